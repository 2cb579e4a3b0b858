import pytest
import sqlalchemy as sa

from support.server import CONNECTOR_OPTIONS


@pytest.fixture
def engine(server):
    engine = sa.create_engine(
        f"snowflake://u:p@127.0.0.1:{server.port}/FIRN/PUBLIC?account=firn&warehouse=COMPUTE_WH",
        connect_args=CONNECTOR_OPTIONS,
    )
    yield engine
    engine.dispose()


@pytest.fixture
def tables(engine):
    metadata = sa.MetaData()
    shops = sa.Table(
        "shops",
        metadata,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.String(20), unique=True, nullable=False, comment="As on the sign"),
    )
    sales = sa.Table(
        "sales",
        metadata,
        sa.Column("shop", sa.Integer, sa.ForeignKey("shops.id")),
        sa.Column("amount", sa.Numeric(10, 2)),
        sa.Column("sold", sa.DateTime),
    )
    metadata.create_all(engine)
    return shops, sales


@pytest.mark.usefixtures("tables")
def test_reflection(engine):
    with engine.begin() as connection:
        connection.exec_driver_sql("CREATE VIEW names AS SELECT name FROM shops")
        connection.exec_driver_sql(
            "CREATE DYNAMIC TABLE totals TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh "
            "AS SELECT shop, SUM(amount) AS total FROM sales GROUP BY shop"
        )
    inspector = sa.inspect(engine)
    assert "public" in inspector.get_schema_names()
    assert sorted(inspector.get_table_names()) == ["sales", "shops", "totals"]
    assert inspector.get_view_names() == ["names"]
    assert "FROM shops" in inspector.get_view_definition("names")
    assert inspector.has_table("shops") and not inspector.has_table("missing")
    assert [key["column_names"] for key in inspector.get_unique_constraints("shops")] == [["name"]]
    assert inspector.get_indexes("shops") == []

    metadata = sa.MetaData()
    metadata.reflect(engine)
    shops, sales = metadata.tables["shops"], metadata.tables["sales"]
    assert [column.name for column in shops.primary_key] == ["id"]
    assert (shops.c.name.type.length, shops.c.name.nullable, shops.c.name.comment) == (20, False, "As on the sign")
    assert (sales.c.amount.type.precision, sales.c.amount.type.scale) == (10, 2)
    assert sales.c.shop.references(shops.c.id)
    assert sa.Table("totals", sa.MetaData(), autoload_with=engine).c.keys() == ["shop", "total"]


def test_transactions(engine, tables):
    shops = tables[0]
    with engine.connect() as connection:
        connection.execute(shops.insert(), [{"name": "north"}, {"name": "south"}])
        connection.commit()
        connection.execute(shops.delete())
        connection.rollback()
        assert connection.scalars(sa.select(shops.c.name).order_by(shops.c.name)).all() == ["north", "south"]


def test_put_though_the_dialect_hides_the_connectors_version(engine, tmp_path):
    (tmp_path / "a.csv").write_text("1\n")
    with engine.connect() as connection:
        for name, status in [("*.csv", "UPLOADED"), ("a.csv", "SKIPPED")]:
            assert connection.exec_driver_sql(f"PUT file://{tmp_path}/{name} @~").one()[6] == status
        assert connection.exec_driver_sql("SELECT $1 FROM @~").all() == [("1",)]
