"""`executemany` with bind variables, whose values go in the request or through a stage."""

import gzip
import json
import random
from datetime import date, datetime, time
from decimal import Decimal

import pytest
from snowflake.connector.errors import DatabaseError, ProgrammingError

from support.server import Server

THRESHOLD = "CLIENT_STAGE_ARRAY_BINDING_THRESHOLD"
ROUTES = {"inline": 0, "staged": 1}


def connect(server, route):
    return server.connect(paramstyle="qmark", session_parameters={THRESHOLD: ROUTES[route]})


@pytest.fixture(params=ROUTES)
def route(request):
    return request.param


@pytest.fixture
def cursor(server, route):
    with connect(server, route) as connection:
        yield connection.cursor()


def rows(cursor, sql):
    return cursor.execute(sql).fetchall()


def arrays(kind, *columns):
    return {str(n): {"type": kind, "value": values} for n, values in enumerate(columns, 1)}


def test_all_rows_are_one_statement(cursor, route):
    cursor.execute("CREATE TABLE t (n INT, day DATE, seen TIMESTAMP)")
    given = [(n, date(2020, 1, 2) if n else None, datetime(2020, 1, 2, 3, 4, 5) if n else None) for n in range(9000)]
    assert cursor.executemany("INSERT INTO t VALUES (? + 0, ?, ?)", given).rowcount == 9000
    assert rows(cursor, "SELECT * FROM t ORDER BY n") == given
    history = "SELECT COUNT(*) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY()) WHERE query_text ILIKE 'PUT%'"
    assert rows(cursor, history) == [(1 if route == "staged" else 0,)]
    assert cursor.executemany("DELETE FROM t WHERE n < ?", [(100,), (8998,)]).rowcount == 8998
    with pytest.raises(ProgrammingError, match="Division by zero"):
        cursor.executemany("INSERT INTO t (n) VALUES (1 / ?)", [(2,), (0,)])
    assert rows(cursor, "SELECT n FROM t ORDER BY n") == [(8998,), (8999,)]


TEXTS = ["", " a ", 'say "x"', "a,b", "a\nb", "a\r\nb", "\\", "\\N", "NULL", "\ufeffø", "007"]


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("DATE", [date(1970, 3, 1), date(9999, 12, 31), date(1, 1, 1), date(1970, 1, 1)]),
        ("TIME", [time(1, 2, 3), time(0, 0, 0, 5)]),
        ("TIMESTAMP_NTZ", [datetime(1970, 3, 1), datetime(1969, 12, 31, 23, 0, 0, 1), datetime(9999, 12, 31)]),
        ("TIMESTAMP_NTZ", [datetime(1970, 1, 2)]),
        ("INT", [86_400_000, -(10**37)]),
        ("NUMBER(30,10)", [Decimal("1.5"), Decimal("-0.0000000001")]),
        ("FLOAT", [0.1, 1e300, float("inf")]),
        ("BOOLEAN", [True, False]),
        ("BINARY", [b"\0\xff", b"12"]),
        ("TEXT", ["86400000"]),
        ("TEXT", TEXTS),
    ],
)
def test_values_arrive_unchanged_beside_a_null(cursor, kind, values):
    given = [(value, n) for n, value in enumerate([*values, None])]
    for statement in [
        "INSERT INTO t VALUES (?, ?)",
        "INSERT INTO t (v, n) SELECT ?, ?",
        "UPDATE t SET v = ? WHERE n = ?",
        f"MERGE INTO t USING (SELECT 1) ON FALSE WHEN NOT MATCHED THEN INSERT VALUES (?::{kind}, ?)",
        "MERGE INTO t USING (SELECT ? AS v, ? AS n) s ON FALSE WHEN NOT MATCHED THEN INSERT VALUES (s.v, s.n)",
    ]:
        cursor.execute(f"CREATE OR REPLACE TABLE t (v {kind}, n INT)")
        if statement.startswith("UPDATE"):
            cursor.executemany("INSERT INTO t (n) VALUES (?)", [(n,) for _, n in given])
        cursor.executemany(statement, given)
        assert rows(cursor, "SELECT * FROM t ORDER BY n") == given, statement


@pytest.mark.parametrize(
    "expression",
    [
        "COALESCE(?, NULL)",
        "COALESCE(?, NULL::DATE)",
        "TO_DATE(?)",
        "DATEADD(DAY, 0, ?)",
        "IFF(TRUE, ?, CURRENT_DATE())",
        "DATE_TRUNC('DAY', ?::TIMESTAMP)",
        "(SELECT ?)",
    ],
)
def test_a_date_in_an_expression_stays_that_date(cursor, expression):
    given = list(enumerate([date(9999, 12, 31), date(1970, 3, 1), date(1, 1, 1), date(2026, 5, 6), None]))
    cursor.execute("CREATE TABLE t (n INT, day DATE)")
    cursor.executemany(f"INSERT INTO t SELECT ?, {expression}", given)
    assert rows(cursor, "SELECT * FROM t ORDER BY n") == given


def test_counts_of_no_known_unit_are_refused(cursor):
    cursor.execute("CREATE TABLE t (seen TIMESTAMP)")
    given = [("1700000001000",), (None,)]
    with pytest.raises(ProgrammingError, match="seconds, milliseconds or nanoseconds"):
        cursor.executemany("INSERT INTO t VALUES (?)", given)
    cursor.executemany("INSERT INTO t SELECT TO_TIMESTAMP(?::NUMBER, 3)", given)
    assert rows(cursor, "SELECT MAX(seen), COUNT(*) FROM t") == [(datetime(2023, 11, 14, 22, 13, 21), 2)]


def test_numbers_neither_lose_nor_gain_digits(cursor):
    cursor.execute("CREATE TABLE t (twice NUMBER(20,9), shown TEXT)")
    given = [(Decimal("0.123456789"), Decimal("1.5")), (Decimal(2), Decimal("2.25")), (None, None)]
    cursor.executemany("INSERT INTO t VALUES (? * 2, ?)", given)
    assert rows(cursor, "SELECT * FROM t ORDER BY 1") == [(Decimal("0.246913578"), "1.5"), (4, "2.25"), (None, None)]


def test_a_dynamic_table_takes_the_rows_incrementally(cursor):
    cursor.execute("CREATE TABLE t (id INT AUTOINCREMENT, n INT, note TEXT DEFAULT 'none')")
    cursor.execute("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS SELECT * FROM t")
    cursor.executemany("INSERT INTO t (n) VALUES (?)", [(n,) for n in (7, 5, 6)])
    cursor.execute("ALTER DYNAMIC TABLE d REFRESH")
    assert rows(cursor, "SELECT * FROM d ORDER BY id") == [(1, 7, "none"), (2, 5, "none"), (3, 6, "none")]
    history = "SELECT refresh_action FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY())"
    assert rows(cursor, f"{history} ORDER BY data_timestamp DESC LIMIT 1") == [("INCREMENTAL",)]


def test_each_row_of_an_insert_from_its_own_table_sees_the_rows_before(cursor):
    cursor.execute("CREATE TABLE t (n INT)")
    cursor.executemany("INSERT INTO t SELECT :1 WHERE :1 NOT IN (SELECT n FROM t)", [(1,), (2,), (1,)])
    assert rows(cursor, "SELECT n FROM t ORDER BY n") == [(1,), (2,)]


@pytest.mark.parametrize("failing", ["VALUES (10 / ?)", "SELECT MAX(n) / ? FROM t"])
def test_a_failed_insert_leaves_the_transaction_as_it_was(cursor, failing):
    cursor.execute("CREATE TABLE t (n INT)")
    cursor.execute("BEGIN")
    cursor.executemany("INSERT INTO t VALUES (?)", [(1,), (2,)])
    with pytest.raises(DatabaseError, match="Division by zero"):
        cursor.executemany(f"INSERT INTO t {failing}", [(1,), (2,), (0,)])
    assert rows(cursor, "SELECT n FROM t ORDER BY n") == [(1,), (2,)]
    cursor.execute("ROLLBACK")
    assert rows(cursor, "SELECT n FROM t") == []


@pytest.mark.parametrize(
    "failing",
    [
        "UPDATE t SET n = n + 10 / ?",
        "DELETE FROM t WHERE n = 2 / ? OR n > 2",
        "MERGE INTO t USING (SELECT 2 / ? AS n) s ON t.n = s.n WHEN MATCHED THEN DELETE",
    ],
)
def test_a_failed_change_leaves_nothing_for_a_commit_a_stream_or_a_restart(wire_to, tmp_path, failing):
    with Server(tmp_path) as server:
        wire = wire_to(server)
        wire.login()
        for sql in ("CREATE TABLE t AS SELECT 1::INT AS n", "CREATE STREAM s ON TABLE t", "BEGIN"):
            wire.rows(sql)
        wire.rows("INSERT INTO t VALUES (2)")
        assert "Division by zero" in wire.query(failing, bindings=arrays("FIXED", ["2", "0"]))["message"]
        wire.rows("INSERT INTO t VALUES (3)")
        wire.rows("COMMIT")
        assert wire.rows("SELECT n, METADATA$ACTION FROM s ORDER BY n") == [["2", "INSERT"], ["3", "INSERT"]]
    with Server(tmp_path) as server, server.connect() as connection:
        assert rows(connection.cursor(), "SELECT n FROM t ORDER BY n") == [(1,), (2,), (3,)]


def test_by_default_no_array_is_staged_and_so_loses_its_type(server):
    with server.connect(paramstyle="qmark") as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE t (v VARIANT)")
        cursor.executemany("INSERT INTO t SELECT TO_VARIANT(?)", [(n,) for n in range(70_000)])
        assert rows(cursor, "SELECT TYPEOF(v), COUNT(*) FROM t GROUP BY 1") == [("INTEGER", 70_000)]


def test_staging_needs_no_schema_and_no_privilege(server):
    with connect(server, "staged") as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE t (n INT)")
        cursor.execute("GRANT INSERT ON TABLE t TO ROLE sysadmin")
        cursor.execute("CREATE DATABASE gone")
        cursor.execute("DROP DATABASE gone")
        cursor.execute("USE ROLE sysadmin")
        assert cursor.executemany("INSERT INTO firn.public.t VALUES (?)", [(1,), (2,)]).rowcount == 2
        assert rows(cursor, "SHOW STAGES IN ACCOUNT") == []


def test_a_bind_stage_is_read_with_the_roles_privileges(wire):
    for sql in (
        "CREATE TABLE t (n INT, s TEXT)",
        "CREATE STAGE s",
        "COPY INTO @s/a/ FROM (SELECT 1, 'x') FILE_FORMAT = (TYPE = CSV)",
        "GRANT INSERT ON TABLE t TO ROLE sysadmin",
    ):
        wire.rows(sql)
    insert = "INSERT INTO t VALUES (?, ?)"
    assert wire.rows(insert, bindStage="@s/a") == [["1"]]
    assert "no file in '@s/b'" in wire.query(insert, bindStage="@s/b")["message"]
    wire.rows("USE ROLE sysadmin")
    assert "not authorized" in wire.query(insert, bindStage="@s/a")["message"]


def test_arrays_may_be_larger_than_any_other_request(wire):
    wire.rows("CREATE TABLE t (s TEXT)")
    values = [f"{n:01000}" for n in range(68_000)]
    body = json.dumps({"sqlText": "INSERT INTO t VALUES (?)", "bindings": arrays("TEXT", values)})
    assert len(body) > 64 << 20
    assert wire.send("/queries/v1/query-request", body)[1]["data"]["rowset"] == [["68000"]]
    assert wire.rows("SELECT SUM(s::INT) FROM t") == [[str(sum(range(68_000)))]]


@pytest.mark.parametrize("style", [{}, {"separators": (",", ":"), "ensure_ascii": False}, {"indent": 1}])
def test_an_array_is_read_alike_however_its_json_is_written(wire, style):
    values = random.Random(0).choices(["plain", "", '","', "]", *TEXTS, None], k=20_000)
    wire.rows("CREATE TABLE t (n INT, s TEXT)")
    bindings = arrays("TEXT", list(map(str, range(len(values)))), values)
    body = json.dumps({"bindings": bindings, "sqlText": "INSERT INTO t VALUES (?, ?)"}, **style).encode()
    headers = {"Content-Encoding": "gzip"}
    assert wire.send("/queries/v1/query-request", gzip.compress(body), headers=headers)[1]["success"]
    with wire.server.connect() as connection:
        assert rows(connection.cursor(), "SELECT * FROM t ORDER BY n") == list(enumerate(values))


def test_arrays_of_different_lengths_are_refused(wire):
    wire.rows("CREATE TABLE t (a INT, b INT)")
    reply = wire.query("INSERT INTO t VALUES (?, ?)", bindings=arrays("FIXED", ["1", "2"], ["3"]))
    assert "the same number of values" in reply["message"]
