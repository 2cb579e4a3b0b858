"""What docs/limits.md states. Each process has a cap on its memory, and the client gives up on one that hangs."""

import json
import resource
import subprocess
import time
from http.client import HTTPConnection

import pytest

from support import shapes
from support.client import Client, StatementError, firn_binary
from support.server import Server
from support.shapes import CHANGE, DEEP, SETUP, WIDE, Shape, each, nested, select

OPTIONS = ["--clock", "2026-01-01T00:00:00Z"]
MEMORY_CAP = 4 << 30
MAINTAIN = "CREATE OR REPLACE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "


def cap_memory(pid):
    # AddressSanitizer reserves terabytes.
    if "sanitize" not in firn_binary().parts:
        resource.prlimit(pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))


@pytest.fixture
def client():
    with Client(options=OPTIONS) as firn:
        cap_memory(firn.pid)
        for statement in SETUP:
            firn.execute(statement)
        yield firn


def run(client, shape):
    for statement in shape.objects:
        client.execute(statement)
    return client.execute(shape.query)


def check_maintained(client, shape):
    for statement in [*shape.objects, MAINTAIN + shape.query, CHANGE]:
        client.execute(statement)
    assert client.refresh("d") == "INCREMENTAL"
    assert client.execute("SELECT COUNT(*) FROM d").value() > 0
    assert client.difference("d", shape.query) == ([], [])


@pytest.mark.parametrize("kind", WIDE)
def test_a_wide_query_is_maintained(client, kind, amount):
    size, make = WIDE[kind]
    check_maintained(client, make(amount(size if kind in ("IN numbers", "VALUES rows", "ORs") else size // 10, size)))


@pytest.mark.parametrize("kind", DEEP)
def test_a_deep_query_is_maintained(client, kind, amount):
    check_maintained(client, DEEP[kind](amount(4, 7)))


def test_many_rows_are_inserted(client):
    client.execute(MAINTAIN + "SELECT COUNT(*) AS n, SUM(k) AS total FROM t")
    client.execute("INSERT INTO t VALUES " + each(50_000, "({i}, 'v')"))
    assert client.refresh("d") == "INCREMENTAL"
    assert client.execute("SELECT * FROM d").rows == [(50_003, 2 + sum(range(50_000)))]


def test_a_long_or_keeps_its_nulls_and_its_join(client):
    condition = each(2000, "(k = {i} AND NULLIF(s, 'v2') = 'v{i}')", " OR ")
    assert client.execute(f"SELECT {condition} FROM t ORDER BY k").rows == [(False,), (True,), (None,)]
    client.execute("CREATE TABLE big AS SELECT SEQ8() AS k FROM TABLE(GENERATOR(ROWCOUNT => 300000))")
    on = each(50, "(a.k = b.k AND a.k + b.k = 2 * {i})", " OR ")
    assert client.execute(f"SELECT COUNT(*) FROM big a JOIN big b ON {on}").value() == 50


def test_long_runs_keep_their_order_and_their_rows(client):
    assert client.execute("SELECT " + each(100, "'{i}'", " || ")).value() == each(100, "{i}", "")
    numbers = each(100, "SELECT {i} AS n", " UNION ALL ")
    assert client.execute(f"{numbers} ORDER BY n").column("N") == list(range(100))
    others = each(40, "SELECT n FROM c WHERE n <> {i}", " INTERSECT ")
    assert client.execute(f"WITH c AS ({numbers}) {others} ORDER BY n").column("N") == list(range(40, 100))


@pytest.mark.parametrize("kind", ["scalar subqueries", "IN subqueries"])
def test_nested_subqueries_do_not_double_the_work(client, kind):
    check_maintained(client, DEEP[kind](32))


TERMS = "at most 200000 operators and values"
PAST_A_LIMIT = {
    "parentheses": (201, "more than 200 levels"),
    "CASE in ELSE": (3000, "more than 200 levels"),
    "sums": (100_000, "more than 500 levels"),
    "joins": (501, "more than 500 levels"),
    "functions that double": (30, TERMS),
    "functions of themselves": (30, "at most 1000 levels"),
    "function chain": (41, "more than 40 deep"),
    "lambdas": (9, "at most 8 lambdas"),
    "views that double": (30, "at most 5000 sources"),
    "UNION ALL": (5001, "at most 5000 sources"),
    "CTE chain": (401, "more than 400 deep"),
    "columns": (10_001, "at most 10000 columns"),
    "stars that double": (40, "at most 10000 columns"),
    "alias chain": (502, "at most 500 aliases"),
    "windows": (501, "at most 500 different PARTITION BY"),
    "CUBE": (13, "at most 4096 grouping sets"),
    "ROLLUP": (256, "at most 65536 grouping sets times keys"),
}


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_growth_is_refused(client, kind):
    size, message = PAST_A_LIMIT[kind]
    with pytest.raises(StatementError, match=message):
        run(client, DEEP[kind](size))
    assert client.execute("SELECT COUNT(*) FROM t").value() == 3


TOO_LONG = "100078.*134217728 bytes"
TOO_DEEP = "100069.*the most is 1000 levels"
MEGABYTE = "REPEAT(s, 500000)"
TOO_LARGE = {
    "tokens": (lambda: select("1" + ",1" * 2_000_000), "at most 4000000 tokens"),
    "table": (lambda: Shape(f"CREATE TABLE w ({each(10_001, 'c{i} INT')})"), "at most 10000 columns"),
    "pivot": (
        lambda: Shape("SELECT * FROM (SELECT SEQ8() a FROM TABLE(GENERATOR(99999))) PIVOT (COUNT(*) FOR a IN (ANY))"),
        "at most 10000 columns",
    ),
    "tall views": (lambda: shapes.views(30, "SELECT k" + " + 1" * 480 + " AS k FROM c{i}"), "at most 4000 operations"),
    "views in tall expressions": (
        lambda: shapes.views(30, "SELECT (SELECT MAX(k) FROM c{i})" + " + 1" * 300 + " AS k"),
        "at most 1000 levels",
    ),
    "REPEAT": (lambda: select("REPEAT(s, 1e15)"), TOO_LONG),
    "LPAD": (lambda: select("LPAD(s, 1e15)"), TOO_LONG),
    "REPLACE": (lambda: select(f"REPLACE({MEGABYTE}, 'v', {MEGABYTE})"), TOO_LONG),
    "REGEXP_REPLACE": (lambda: select(f"REGEXP_REPLACE({MEGABYTE}, 'v', {MEGABYTE})"), TOO_LONG),
    "ARRAY_REPEAT": (lambda: select(f"ARRAY_REPEAT({MEGABYTE}::VARIANT, 1e6)"), TOO_LONG),
    "ARRAY_TO_STRING": (lambda: select(f"ARRAY_TO_STRING(ARRAY_REPEAT(k, 1e6), {MEGABYTE})"), TOO_LONG),
    "EDITDISTANCE": (lambda: select(f"EDITDISTANCE({MEGABYTE}, {MEGABYTE})"), "too long to compare"),
    "JAROWINKLER": (lambda: select(f"JAROWINKLER_SIMILARITY({MEGABYTE}, {MEGABYTE})"), "too long to compare"),
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_size_is_refused(client, kind):
    make, message = TOO_LARGE[kind]
    with pytest.raises(StatementError, match=message):
        run(client, make())
    assert client.execute("SELECT COUNT(*) FROM t").value() == 3


def test_no_part_of_an_overlong_statement_runs(client):
    with pytest.raises(StatementError, match="at most 33554432 bytes"):
        client.execute(f"DELETE FROM t {' ' * (33 << 20)} WHERE s = ';' {' ' * 100_000}")
    assert client.execute("SELECT COUNT(*) FROM t").value() == 3


def test_common_tables_that_double_are_not_written_out(client):
    query = DEEP["CTE unions that double"](60).query
    assert len(client.execute(query).rows) == 3
    client.execute(MAINTAIN + query)
    client.execute(CHANGE)
    assert client.refresh("d") == "INCREMENTAL"
    assert sorted(client.execute("SELECT * FROM d").rows, key=str) == sorted(client.execute(query).rows, key=str)


@pytest.mark.parametrize("step", ["[v]", "{'a': v}", "OBJECT_INSERT({}, 'a', v)", "TRANSFORM([1], x -> v)"])
def test_functions_cannot_build_json_past_its_depth(client, step):
    start = "SELECT 0, PARSE_JSON('" + nested(990, "[@]", "1") + "')"
    query = (
        f"WITH RECURSIVE r (n, v) AS ({start} UNION ALL SELECT n + 1, ({step})::VARIANT FROM r) SELECT MAX(v) FROM r"
    )
    with pytest.raises(StatementError, match=TOO_DEEP):
        client.execute(query)


def test_json_at_and_past_its_depth(client, tmp_path):
    client.execute("CREATE STAGE files FILE_FORMAT = (TYPE = JSON)")
    client.execute("CREATE TABLE docs (v VARIANT)")
    for depth in (1000, 1001, 1_000_000):
        document = nested(depth, '{"a":@}', "1")
        path = tmp_path / f"{depth}.json"
        path.write_text(document)
        client.execute(f"PUT 'file://{path}' @files")
        for statement in [f"INSERT INTO docs SELECT PARSE_JSON('{document}')", f"COPY INTO docs FROM @files/{depth}."]:
            if depth == 1000:
                client.execute(statement)
                continue
            with pytest.raises(StatementError, match=TOO_DEEP):
                client.execute(statement)
        load = [firn_binary(), "load", "--data", ":memory:", path, "--into", "loaded"]
        loaded = subprocess.run(load, capture_output=True, text=True, timeout=120)
        assert loaded.returncode == (depth > 1000) and ("too deeply" in loaded.stderr) == (depth > 1000), loaded.stderr
    assert client.execute("SELECT COUNT(*) FROM docs, FLATTEN(v, RECURSIVE => TRUE)").value() == 2000
    assert client.execute("SELECT LENGTH(MAX(v)) FROM docs").value() == 6001


def test_a_long_chain_of_dynamic_tables(client, amount):
    length = amount(60, 1000)
    options = "TARGET_LAG = DOWNSTREAM INITIALIZE = ON_SCHEDULE"
    for i in range(length):
        source = f"d{i - 1}" if i else "t"
        client.execute(f"CREATE DYNAMIC TABLE d{i} {options} AS SELECT k + 1 AS k FROM {source}")
    client.refresh(f"d{length - 1}")
    client.execute(CHANGE)
    assert client.refresh(f"d{length - 1}") == "INCREMENTAL"
    assert client.execute(f"SELECT MAX(k) FROM d{length - 1}").value() == 3 + length


def post(connection, path, body, token="any"):
    text = body if isinstance(body, str) else json.dumps(body)
    connection.request("POST", path, text, {"Authorization": f"Bearer {token}"})
    return json.load(connection.getresponse())


@pytest.fixture
def http():
    # With no limit on the stack, the C library gives each thread only 2 MiB.
    limits = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (limits[1], limits[1]))
    try:
        server = Server(options=OPTIONS)
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, limits)
    with server:
        cap_memory(server.process.pid)
        connection = HTTPConnection("127.0.0.1", server.port, timeout=120)
        yield connection
        connection.close()


def test_the_deepest_queries_fit_a_threads_stack(http, amount):
    deepest = [DEEP["CASE in ELSE"](195), DEEP["CTE chain"](398), DEEP["derived tables"](95)]
    slow = [
        shapes.functions(2, "f{i}(x" + " + 1" * 480 + ")"),
        DEEP["view chain"](398),
        DEEP["CTE chain of groups"](398),
    ]
    for shape in deepest + amount([], slow):
        for statement in [*SETUP, *shape.objects, MAINTAIN + shape.query, CHANGE, "ALTER DYNAMIC TABLE d REFRESH"]:
            reply = post(http, "/api/v2/statements", {"statement": statement})
            assert "data" in reply, reply


def test_a_deep_request_body(http):
    body = '{"statement": "SELECT 1", "parameters": {"x": ' + nested(400_000, "[@]", "1") + "}}"
    assert post(http, "/api/v2/statements", body)["data"] == [["1"]]


def test_the_limit_on_sessions(http):
    login = {"data": {"LOGIN_NAME": "many", "PASSWORD": "unchecked"}}
    for _ in range(10_000):
        assert post(http, "/session/v1/login-request", login)["success"]
    assert "10000 sessions" in post(http, "/session/v1/login-request", login)["message"]


def test_the_oldest_results_make_room(http):
    def fetch(handle):
        http.request("GET", f"/api/v2/statements/{handle}", headers={"Authorization": "Bearer any"})
        return json.load(http.getresponse())

    query = {"statement": "SELECT REPEAT('x', 100000)"}
    handles = [post(http, "/api/v2/statements", query)["statementHandle"] for _ in range(1400)]
    deadline = time.monotonic() + 60
    while "data" in (oldest := fetch(handles[0])):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert "no longer kept" in oldest["message"]
    assert fetch(handles[-1])["data"] == [["x" * 100_000]]
