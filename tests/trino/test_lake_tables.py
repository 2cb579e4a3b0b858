"""PyIceberg and Trino write tables that dynamic tables follow, and read the results by name."""

import json
import secrets
from datetime import UTC, datetime

import pyarrow as pa
import pytest

from support.client import Client, StatementError
from support.trino import CATALOG, TrinoError

CREATE_SALES = "CREATE ICEBERG TABLE sales CATALOG_TABLE_NAME = 'sales' CATALOG_NAMESPACE = '{}' AUTO_REFRESH = FALSE"
TOTALS = "SELECT region, SUM(amount) AS total, COUNT(*) AS n FROM sales GROUP BY region"


def sales(*rows):
    return pa.table(
        {
            "region": pa.array([row[0] for row in rows], pa.string()),
            "amount": pa.array([row[1] for row in rows], pa.int64()),
        }
    )


@pytest.fixture
def namespace(trino):
    name = f"shop_{secrets.token_hex(4)}"
    trino.iceberg().create_namespace(name)
    return name


@pytest.fixture
def upstream(firn, trino, namespace):
    """A table of PyIceberg's, which is SALES in Firn, with the dynamic table TOTALS over it."""
    table = trino.iceberg().create_table(f"{namespace}.sales", sales().schema)
    table.append(sales(("north", 1), ("north", 1), ("south", 5), (None, 7)))
    firn.execute(CREATE_SALES.format(namespace))
    firn.execute(f"CREATE DYNAMIC TABLE totals TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {TOTALS}")
    return table


def view_of(firn, table):
    return json.loads(firn.execute(f"SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('{table}')").value())["view"]


@pytest.fixture
def follow(firn, trino, namespace):
    """Brings TOTALS up to date, checks its view against the same query in Trino, and returns the refresh's action."""

    def refresh():
        firn.execute("ALTER ICEBERG TABLE sales REFRESH")
        action = firn.refresh("totals")
        expected = trino.rows(TOTALS.replace("sales", f"{CATALOG}.{namespace}.sales") + " ORDER BY 1")
        assert (
            trino.rows(f"SELECT region, CAST(total AS BIGINT), n FROM {view_of(firn, 'totals')} ORDER BY 1") == expected
        )
        return action

    return refresh


@pytest.mark.short
def test_appends_deletes_and_rewrites_are_followed(firn, upstream, follow):
    firn.execute("CREATE STREAM changes ON TABLE sales")
    upstream.append(sales(("east", 2)))
    assert follow() == "INCREMENTAL"
    upstream.delete("region = 'south'")
    upstream.append(sales(("north", 1)))
    assert follow() == "INCREMENTAL"
    changes = firn.execute("SELECT metadata$action, region FROM changes ORDER BY 2").rows
    assert changes == [("INSERT", "east"), ("INSERT", "north"), ("DELETE", "south")]


def test_delete_files_compaction_and_expiry(firn, trino, namespace, upstream, follow):
    table = f"{CATALOG}.{namespace}.sales"
    assert follow() == "NO_DATA"
    trino.rows(f"UPDATE {table} SET amount = 8 WHERE region IS NULL")
    assert follow() == "INCREMENTAL"
    trino.rows(f"ALTER TABLE {table} EXECUTE optimize")
    assert follow() == "NO_DATA"
    upstream.refresh().overwrite(upstream.scan().to_arrow())
    assert follow() == "NO_DATA"
    upstream.overwrite(sales(("north", 1), ("west", 3)))
    assert follow() == "INCREMENTAL"

    seen = upstream.current_snapshot().snapshot_id
    upstream.append(sales(("west", 4)))
    upstream.maintenance.expire_snapshots().by_id(seen).commit()
    assert follow() == "REINITIALIZE"
    trino.rows(f"ALTER TABLE {table} ADD COLUMN note VARCHAR")
    trino.rows(f"INSERT INTO {table} VALUES ('west', 1, 'new')")
    assert follow() == "REINITIALIZE"
    assert firn.execute("SELECT MAX(note) FROM sales").value() == "new"
    trino.rows(f"ALTER TABLE {table} DROP COLUMN note")
    for action in ("REINITIALIZE", "INCREMENTAL"):
        trino.rows(f"INSERT INTO {table} VALUES ('west', 1)")
        assert follow() == action


def test_it_follows_by_itself_across_a_crash(firn, upstream, eventually):
    firn.execute("ALTER ICEBERG TABLE sales SET AUTO_REFRESH = TRUE REFRESH_INTERVAL_SECONDS = 1")
    for count in (5, 6):
        upstream.append(sales(("east", 2)))
        firn.restart(crash=True)
        eventually(lambda count=count: firn.execute("SELECT COUNT(*) FROM sales").value() == count)


def test_it_is_a_read_only_table(firn, namespace, upstream):
    with pytest.raises(StatementError, match="other programs write"):
        firn.execute("DELETE FROM sales")
    with pytest.raises(StatementError, match="has no Iceberg table"):
        firn.execute(f"CREATE ICEBERG TABLE t CATALOG_TABLE_NAME = 'missing' CATALOG_NAMESPACE = '{namespace}'")
    with pytest.raises(StatementError, match="already exists"):
        firn.execute("CREATE OR REPLACE SOURCE sales FROM KAFKA BROKERS = '127.0.0.1:1' TOPIC = 't' FORMAT = JSON")
    firn.execute("ALTER ICEBERG TABLE sales RENAME TO sold")
    firn.execute("ALTER ICEBERG TABLE sold REFRESH")
    firn.execute(firn.execute("SELECT GET_DDL('TABLE', 'sold')").value().rstrip(";"))
    assert firn.execute("SHOW ICEBERG TABLES").column("name") == ["SOLD"]
    firn.execute("DROP ICEBERG TABLE IF EXISTS sold")
    assert firn.execute("SHOW SOURCES").rows == firn.execute("SHOW ICEBERG TABLES").rows == []
    assert upstream.scan().count() == 4
    with Client() as embedded, pytest.raises(StatementError, match="--engine"):
        embedded.execute("CREATE ICEBERG TABLE t CATALOG_TABLE_NAME = 't' CATALOG_NAMESPACE = 'n'")


def test_a_table_that_was_empty_gets_the_rows_of_expired_snapshots(firn, trino, namespace):
    table = trino.iceberg().create_table(f"{namespace}.sales", sales().schema)
    firn.execute(CREATE_SALES.format(namespace))
    table.append(sales(("north", 1)))
    first = table.current_snapshot().snapshot_id
    table.append(sales(("south", 2)))
    table.maintenance.expire_snapshots().by_id(first).commit()
    firn.execute("ALTER ICEBERG TABLE sales REFRESH")
    assert firn.execute("SELECT SUM(amount) FROM sales").value() == 3


def test_the_lakes_types_and_a_table_that_starts_empty(firn, trino, namespace):
    rows = pa.table(
        {
            "at": pa.array([datetime(2024, 5, 6, 7, 8, 9, 10, UTC)]),
            "tags": [["a", None]],
            "place": [{"y": 1.5, "x": 2}],
            "two words": [True],
        }
    )
    table = trino.iceberg().create_table(f"{namespace}.events", rows.schema)
    firn.execute(f"CREATE ICEBERG TABLE events CATALOG_TABLE_NAME = 'events' CATALOG_NAMESPACE = '{namespace}'")
    table.append(rows)
    firn.execute("ALTER ICEBERG TABLE events REFRESH")
    read = """SELECT DATE_PART(EPOCH_MICROSECOND, "AT"), TO_JSON(tags), TO_JSON(place), "TWO WORDS" FROM events"""
    assert firn.execute(read).rows == [(1714979289000010, '["a",null]', '{"x":2,"y":1.5}', True)]


def test_nested_values_that_json_lacks_are_text_or_are_refused_by_name(firn, trino, namespace):
    visit = "CAST(ROW(TIMESTAMP '2024-05-06 07:08:09 UTC', 1) AS ROW(seen TIMESTAMP(6) WITH TIME ZONE, uuid INT))"
    tables = {
        "visits": f"{visit} AS visit, MAP(ARRAY[DATE '2024-01-02'], ARRAY[TIME '01:02:03.000000']) AS hours",
        "blobs": "ARRAY[X'01'] AS parts",
    }
    for name, columns in tables.items():
        trino.rows(f"CREATE TABLE {CATALOG}.{namespace}.{name} AS SELECT {columns}")
    create = f"CREATE ICEBERG TABLE {{0}} CATALOG_TABLE_NAME = '{{0}}' CATALOG_NAMESPACE = '{namespace}'"
    firn.execute(create.format("visits"))
    read = "SELECT DATE_PART(EPOCH_SECOND, visit:seen::TIMESTAMP_LTZ), visit:uuid::INT, TO_JSON(hours) FROM visits"
    assert firn.execute(read).rows == [(1714979289, 1, '{"2024-01-02":"01:02:03.000000"}')]
    with pytest.raises(StatementError, match=r"varbinary.*'parts'"):
        firn.execute(create.format("blobs"))


def test_a_view_keeps_its_name_across_rebuilds_and_goes_with_its_table(connect, trino):
    home = f"s{secrets.token_hex(4)}"
    schema = f"{CATALOG}.{home}__firn__public"
    query = 'SELECT n, ARRAY_CONSTRUCT(day) AS v, day::TIMESTAMP_LTZ AS t, day::TIMESTAMP_TZ AS z, n AS "n" FROM t'
    with connect(f"{trino.url}&schema={home}") as firn:
        firn.execute("ALTER SESSION SET TIMEZONE = 'UTC'")
        firn.execute("CREATE TABLE t AS SELECT 1::NUMBER(5) AS n, '2024-01-02'::DATE AS day")
        firn.execute(f"CREATE DYNAMIC TABLE by_day TARGET_LAG = DOWNSTREAM AS {query}")
        read = f"SELECT n, v, to_unixtime(t), to_unixtime(z) FROM {schema}.by_day"
        assert trino.rows(read) == [[1, '["2024-01-02"]', 1704153600, 1704153600]]
        firn.execute("UPDATE t SET n = 2")
        assert trino.rows(f"SELECT n FROM {schema}.by_day") == [[1]]
        firn.execute(
            "CREATE OR REPLACE DYNAMIC TABLE by_day TARGET_LAG = DOWNSTREAM REFRESH_MODE = FULL AS SELECT n AS m FROM t"
        )
        assert trino.rows(f"SELECT m FROM {schema}.by_day") == [[2]]
        firn.execute('ALTER DYNAMIC TABLE by_day RENAME TO "by day"')
        odd = view_of(firn, '"by day"')
        assert trino.rows(f"SELECT m FROM {odd}") == [[2]]
        assert len(trino.rows(f"SHOW TABLES FROM {schema}")) == 1
        firn.execute("CREATE MASKING POLICY hide AS (n NUMBER) RETURNS NUMBER -> 0")
        firn.execute('ALTER DYNAMIC TABLE "by day" MODIFY COLUMN m SET MASKING POLICY hide')
        with pytest.raises(TrinoError, match="does not exist"):
            trino.rows(f"SELECT m FROM {odd}")
