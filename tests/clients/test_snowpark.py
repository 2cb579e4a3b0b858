"""Snowpark as a client, and as the session of a procedure. It needs version 4 of the connector."""

import pytest

snowpark = pytest.importorskip("snowflake.snowpark")
from snowflake.snowpark import functions, types  # noqa: E402


@pytest.fixture
def session(connection):
    made = snowpark.Session.builder.configs({"connection": connection}).create()
    made.create_dataframe([(1, "a b"), (2, "c"), (3, None)], schema=["n", "s"]).write.save_as_table("t")
    yield made
    made.close()


def values(frame):
    return sorted(tuple(row) for row in frame.collect())


def test_functions(session):
    import pandas

    step = 10
    integer = types.IntegerType()
    plus = functions.udf(lambda n: n + step, return_type=integer, input_types=[integer], session=session)
    squared = functions.pandas_udf(
        lambda column: pandas.Series(column) ** 2,
        return_type=types.PandasSeriesType(integer),
        input_types=[types.PandasSeriesType(integer)],
        session=session,
    )
    assert values(session.table("t").select(plus("n"), squared("n"))) == [(11, 1), (12, 4), (13, 9)]

    class Words:
        def process(self, text):
            return [(word,) for word in (text or "").split()]

    schema = types.StructType([types.StructField("word", types.StringType())])
    words = functions.udtf(Words, output_schema=schema, input_types=[types.StringType()], session=session)
    assert values(session.table("t").join_table_function(words("s")).select("n", "word")) == [
        (1, "a"),
        (1, "b"),
        (2, "c"),
    ]


def test_a_permanent_function_with_a_large_closure_and_an_import(session, tmp_path):
    (tmp_path / "rates.py").write_text("RATE = 3\n")
    table = {n: f"name {n}" for n in range(5000)}

    def label(n: int) -> str:
        import rates

        return table[n * rates.RATE]

    session.sql("CREATE STAGE code").collect()
    imports = [str(tmp_path / "rates.py")]
    session.udf.register(
        label, name="label", is_permanent=True, stage_location="@code", imports=imports, immutable=True
    )
    session.sql(
        "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS SELECT label(n) AS l FROM t"
    ).collect()
    session.sql("DROP STAGE code").collect()
    session.sql("UPDATE t SET n = 5 WHERE n = 1").collect()
    session.sql("ALTER DYNAMIC TABLE d REFRESH").collect()
    assert values(session.table("d")) == [("name 15",), ("name 6",), ("name 9",)]


def test_procedures(session):
    def keep_above(inner: snowpark.Session, least: int) -> str:
        import pandas

        inner.table("t").filter(functions.col("n") > least).write.save_as_table("kept", mode="overwrite")
        inner.create_dataframe([(n,) for n in range(2000)], schema=["n"]).write.save_as_table("many")
        inner.write_pandas(pandas.DataFrame({"N": [7, 8]}), "MANY")
        try:
            inner.table("nowhere").collect()
        except snowpark.exceptions.SnowparkSQLException as error:
            return f"{inner.table('kept').to_pandas()['N'].sum()} {inner.table('many').count()} {error.sql_error_code}"

    def doubled(inner):
        return inner.table("t").select((functions.col("n") * 2).alias("twice"))

    packages = ["snowflake-snowpark-python", "pandas"]
    assert functions.sproc(keep_above, packages=packages, session=session)(1) == "5 2002 2003"
    table = functions.sproc(doubled, return_type=types.StructType(), input_types=[], packages=packages, session=session)
    assert values(table()) == [(2,), (4,), (6,)]


def test_a_procedure_moves_only_its_own_files(cursor, tmp_path):
    from snowflake.connector.errors import Error

    (tmp_path / "private.txt").write_text("private")
    cursor.execute("CREATE STAGE s")
    cursor.execute("""
        CREATE PROCEDURE run(statement STRING) RETURNS STRING LANGUAGE PYTHON HANDLER = 'run' AS
        'def run(session, statement): open("own.txt", "w").write("own"); return session.sql(statement).collect()[0][0]'
    """)
    assert cursor.execute("CALL run('PUT file://own.txt @s')").fetchall() == [("own.txt",)]
    for statement in (f"PUT file://{tmp_path}/private.txt @s", f"GET @s file://{tmp_path}"):
        with pytest.raises(Error, match="only in its own temporary folder"):
            cursor.execute(f"CALL run('{statement}')")
    assert [path.name for path in tmp_path.iterdir()] == ["private.txt"]
