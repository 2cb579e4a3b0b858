"""Statements, sessions and files through the Python connector."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest
from snowflake.connector.errors import DatabaseError, IntegrityError, ProgrammingError

from support.server import CONNECTOR_VERSION, Server

WAIT = "SELECT SYSTEM$WAIT(10, 'MINUTES')"
ENDLESS = "SELECT SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => 1e12)) WHERE HASH(n) = 1"


def rows(connection, sql, *binds):
    return connection.cursor().execute(sql, binds or None).fetchall()


def test_a_pipeline_stays_fresh(server, cursor, eventually):
    cursor.execute("CREATE TABLE sales (shop TEXT, amount INT)")
    cursor.execute(
        "CREATE DYNAMIC TABLE totals TARGET_LAG = '1 second' WAREHOUSE = compute_wh "
        "AS SELECT shop, SUM(amount) AS total FROM sales GROUP BY shop"
    )
    assert cursor.executemany("INSERT INTO sales VALUES (%s, %s)", [("a", 1), ("a", 2)]).rowcount == 2
    eventually(lambda: cursor.execute("SELECT * FROM totals").fetchall() == [("a", 3)])
    eventually(lambda: "refresh FIRN.PUBLIC.TOTALS SUCCEEDED INCREMENTAL +1 -0" in server.log)


def test_row_counts_and_context(connection, cursor):
    cursor.execute("CREATE DATABASE shop")
    assert (connection.database, connection.schema, connection.role) == ("SHOP", "PUBLIC", "ACCOUNTADMIN")
    assert cursor.execute("CREATE TABLE t (n INT NOT NULL)").fetchall() == [("Table T successfully created.",)]
    assert cursor.execute("INSERT INTO t VALUES (1), (2), (3)").rowcount == 3
    assert cursor.execute("UPDATE t SET n = 0 WHERE n < 3").rowcount == 2
    assert cursor.execute("DELETE FROM t WHERE n = 3").rowcount == 1
    with pytest.raises(IntegrityError):
        cursor.execute("INSERT INTO t VALUES (NULL)")
    with pytest.raises(ProgrammingError, match="does not exist or not authorized") as failure:
        cursor.execute("SELECT * FROM missing")
    assert (failure.value.errno, failure.value.sqlstate) == (2003, "42S02")


def test_binds(server):
    with server.connect(paramstyle="qmark") as connection:
        assert rows(connection, "SELECT ?, '?', ? + 1 -- ?\nLIMIT ?", "'; DROP", 2, 1) == [("'; DROP", "?", 3)]
        rows(connection, "CREATE TABLE IDENTIFIER(?) AS SELECT ? AS n", "t", 5)
        assert rows(connection, "SELECT n FROM TABLE(?)", "t") == [(5,)]
        assert rows(connection, "SELECT :2, :1, {'a':1}:a::INT, {'b': :2}:b::INT", 7, 8) == [(8, 7, 1, 8)]
        with pytest.raises(ProgrammingError, match="Bind variable :2 not set"):
            rows(connection, "SELECT ?, ?", 1)
        with pytest.raises(ProgrammingError, match="bind variables in a definition"):
            rows(connection, "CREATE VIEW v AS SELECT ? AS n", 1)


def test_describing_changes_nothing(connection, cursor):
    cursor.execute("CREATE TABLE t AS SELECT 1.5::NUMBER(4,1) AS n, 'a'::VARCHAR(7) AS s")
    cursor.execute("CREATE SEQUENCE numbers")
    described = cursor.describe("SELECT * FROM t WHERE n > ?")
    assert [(c.name, c.precision, c.scale, c.internal_size) for c in described] == [
        ("N", 4, 1, None),
        ("S", None, None, 7),
    ]
    assert cursor.describe("INSERT INTO t VALUES (?, ?)")[0].name == "number of rows inserted"
    for sql in (
        "DELETE FROM t",
        "UPDATE t SET n = 0",
        "MERGE INTO t USING t u ON TRUE WHEN MATCHED THEN DELETE",
        "TRUNCATE t",
        "DROP TABLE t",
        "EXECUTE IMMEDIATE 'DROP TABLE t'",
        "USE SCHEMA information_schema",
        "SELECT numbers.NEXTVAL",
        "SHOW TABLES",
        WAIT,
    ):
        assert cursor.describe(sql)
    assert rows(connection, "SELECT n::FLOAT, numbers.NEXTVAL FROM t") == [(1.5, 1)]
    with pytest.raises(ProgrammingError, match="invalid identifier"):
        cursor.describe("UPDATE t SET missing = 1")


def test_several_statements(connection, cursor):
    script = "CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2); SELECT SUM(n), ';' FROM t; -- done"
    with pytest.raises(ProgrammingError, match="count 3 did not match the desired statement count 1"):
        cursor.execute(script)
    cursor.execute(script, num_statements=3)
    assert cursor.fetchall() == [("Table T successfully created.",)]
    assert cursor.nextset().rowcount == 2
    assert cursor.nextset().fetchall() == [(3, ";")]
    assert cursor.nextset() is None
    with pytest.raises(ProgrammingError, match="Division by zero"):
        cursor.execute("DELETE FROM t WHERE n = 1; SELECT 1 / 0; DELETE FROM t", num_statements=0)
    assert rows(connection, "SELECT n FROM t") == [(2,)]


def test_an_async_result_is_there_for_the_users_other_sessions(server, cursor):
    query_id = cursor.execute_async("SELECT SEQ8(), REPEAT('x', 1000) FROM TABLE(GENERATOR(ROWCOUNT => 30000))")[
        "queryId"
    ]
    with server.connect() as other:
        reader = other.cursor()
        reader.get_results_from_sfqid(query_id)
        assert len(reader.fetchall()) == 30000
        with pytest.raises(ProgrammingError, match="RESULT_SCAN of more than 16 MiB"):
            rows(other, f"SELECT COUNT(*) FROM TABLE(RESULT_SCAN('{query_id}'))")
    with server.connect("stranger") as other, pytest.raises(ProgrammingError, match="not found"):
        rows(other, f"SELECT * FROM TABLE(RESULT_SCAN('{query_id}'))")
    cursor.execute("SELECT SEQ8() AS n, REPEAT('x', 1000) FROM TABLE(GENERATOR(ROWCOUNT => 200))")
    assert cursor.execute("SELECT SUM(n) FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))").fetchall() == [(19900,)]


@pytest.mark.parametrize("way", ["abort", "one", "all"])
def test_cancelling(connection, cursor, eventually, way):
    query_id = cursor.execute_async(ENDLESS if way == "abort" else WAIT)["queryId"]
    assert rows(connection, "SELECT 1") == [(1,)]
    assert connection.get_query_status(query_id).name == "RUNNING"
    if way == "abort":
        assert cursor.abort_query(query_id)
    elif way == "one":
        cursor.execute(f"SELECT SYSTEM$CANCEL_QUERY('{query_id}')")
    else:
        assert rows(connection, "SELECT SYSTEM$CANCEL_ALL_QUERIES(CURRENT_SESSION())") == [("1 cancelled.",)]
    eventually(lambda: connection.get_query_status(query_id).name != "RUNNING")
    with pytest.raises(ProgrammingError, match="canceled"):
        connection.get_query_status_throw_if_error(query_id)


@pytest.mark.skipif(CONNECTOR_VERSION >= 5, reason="this connector's execute ignores its timeout")
def test_the_connectors_timeout(cursor):
    with pytest.raises(ProgrammingError) as failure:
        cursor.execute(WAIT, timeout=1)
    assert failure.value.errno == 604


def test_a_statements_timeout(cursor):
    with pytest.raises(ProgrammingError, match="timeout of 1 second"):
        cursor.execute(WAIT, _statement_params={"STATEMENT_TIMEOUT_IN_SECONDS": 1})
    assert cursor.execute("SHOW PARAMETERS LIKE 'STATEMENT_TIMEOUT%'").fetchone()[1] == "0"


def test_a_failure_late_in_a_result_is_not_a_short_result(cursor):
    with pytest.raises(ProgrammingError, match="Division by zero"):
        cursor.execute("SELECT 1 / (900000 - SEQ8()) FROM TABLE(GENERATOR(ROWCOUNT => 1000000))")


def test_an_open_transaction_holds_up_no_one_and_rolls_back_on_closing(server, connection):
    rows(connection, "CREATE TABLE t AS SELECT 1::INT AS n")
    rows(connection, "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS SELECT n FROM t")
    writer = server.connect(autocommit=False)
    rows(writer, "UPDATE t SET n = 2")
    rows(connection, "ALTER DYNAMIC TABLE d REFRESH")
    assert rows(connection, "SELECT * FROM t, d") == [(1, 1)]
    writer.close()
    rows(connection, "UPDATE t SET n = n + 10")
    assert rows(connection, "SELECT n FROM t") == [(11,)]


def test_tokens_are_renewed_and_an_idle_session_rolls_back():
    with Server(options=["--session-timeout", 3]) as server, server.connect() as active:
        rows(active, "CREATE TABLE t AS SELECT 1::INT AS n")
        idle = server.connect(autocommit=False)
        rows(idle, "UPDATE t SET n = 2")
        first_token = active.rest.token
        rows(active, "UPDATE t SET n = n + 10")  # Waits for the lock.
        assert rows(active, "SELECT n FROM t") == [(11,)]
        assert active.rest.token != first_token
        assert active.is_valid()
        with pytest.raises(DatabaseError, match="390111"):
            rows(idle, "COMMIT")
        idle.close(retry=False)


def test_clients_at_once_lose_no_row(server, connection):
    rows(connection, "CREATE TABLE t (client INT, n INT)")

    def work(client):
        with server.connect() as own:
            for n in range(5):
                # Half of them share one session.
                rows(own if client % 2 else connection, f"INSERT INTO t VALUES ({client}, {n})")
                assert rows(own, f"SELECT COUNT(*) FROM t WHERE client = {client}") == [(n + 1,)]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert rows(connection, "SELECT COUNT(*) FROM t") == [(40,)]


def test_put_and_get(cursor, tmp_path):
    (tmp_path / "a.csv").write_text("1,x\n2,y\n")
    (tmp_path / "back").mkdir()
    cursor.execute("CREATE STAGE s")
    cursor.execute("CREATE TABLE t (n INT, s TEXT)")
    assert cursor.execute(f"PUT file://{tmp_path}/*.csv @s/day").fetchone()[6] == "UPLOADED"
    assert cursor.execute("LIST @s").fetchone()[0] == "s/day/a.csv.gz"
    assert cursor.execute("COPY INTO t FROM @s").fetchone()[1:4] == ("LOADED", 2, 2)
    assert cursor.execute(f"GET @s/day file://{tmp_path}/back").fetchone()[2] == "DOWNLOADED"
    assert [gzip.decompress(path.read_bytes()) for path in (tmp_path / "back").rglob("*.gz")] == [b"1,x\n2,y\n"]
    with pytest.raises(ProgrammingError, match="cannot have '\\.\\.'"):
        cursor.execute(f"PUT file://{tmp_path}/a.csv @s/../other")


def test_a_login_names_what_is_missing(server):
    for kind in ("database", "warehouse", "role"):
        with pytest.raises(DatabaseError, match=f"NO_{kind.upper()}"):
            server.connect(**{kind: f"no_{kind}"})
    with server.connect(database="firn", schema="not_yet") as connection:
        assert rows(connection, "SELECT CURRENT_DATABASE(), CURRENT_SCHEMA()") == [("FIRN", None)]
