"""An operand is planned and evaluated once, however often its function needs it, and on no more rows than written."""

import subprocess

import pytest

from support.client import Client, StatementError, firn_binary
from support.shapes import CHANGE, DEEP, SETUP, Shape, each, nested

MAINTAIN = "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "
MANY = "TABLE(GENERATOR(ROWCOUNT => 500))"
COIN = "UNIFORM(0, 1, RANDOM())"
# It equals 6 / (k - 1), so it fails where k is 1, and is too large to copy.
RISKY = nested(8, "NULLIF(@, 99)", "(6 / (k - 1))::INT")


@pytest.fixture(params=[[], ["--disable", "in-memory"]], ids=["runtime", "duckdb"])
def client(request):
    with Client(options=["--clock", "2026-01-01T00:00:00Z", *request.param]) as firn:
        for statement in SETUP:
            firn.execute(statement)
        yield firn


def values(client, query):
    return sorted((row[-1] for row in client.execute(query).rows), key=lambda value: (value is not None, value))


# The depth, and the values for the rows of `t`, in order.
EXPECTED = {
    "NULLIF": (100, [-1, 1, 2]),
    "NULLIF in WHERE": (100, [1, 2]),
    "NULLIF in a branch": (100, [0, 1, 2]),
    "NULLIF of subqueries": (30, [61, 61, 61]),
    "GREATEST": (100, [0, 1, 2]),
    "LEAST of the last": (100, [-1, 1, 2]),
    "CASE operands": (101, [None, 1, 2]),
    "DECODE": (101, [None, 1, 2]),
    "DIV0": (101, [-1, 0.5, 1]),
    "BETWEEN": (100, [True, True, True]),
    "IN lists": (101, [True, True, True]),
    "LIKE ANY": (60, [False, True, True]),
    "ARRAY_CONTAINS": (60, [False, False, True]),
    "REPLACE": (100, ["v1", "v2", "w"]),
    "SUBSTR": (100, ["", "v1", "w"]),
    "DATEADD": (96, ["2012-01-01", "2028-01-01", "2036-01-01"]),
    "sums": (400, [-400, 400, 800]),
    "parameters that double": (100, [-1, 1, 1]),
    "aliases that double": (100, [0, 0, 0]),
    "grouped aliases that double": (60, [0, 0, 0]),
    "derived tables that double": (90, [0, 0, 0]),
    "alias chain": (100, [99, 101, 102]),
}


@pytest.mark.parametrize("kind", EXPECTED)
def test_deep_nesting_gives_the_right_value_and_is_maintained(client, kind):
    depth, expected = EXPECTED[kind]
    shape = DEEP[kind](depth)
    for statement in [*shape.objects, MAINTAIN + shape.query]:
        client.execute(statement)
    assert values(client, shape.query) == expected
    client.execute(CHANGE)
    assert client.refresh("d") == "INCREMENTAL"
    assert client.difference("d", shape.query) == ([], [])


def test_deep_nesting_in_dml(client):
    def deep(core):
        return nested(60, "GREATEST(NULLIF(@, 99), -99)", core)

    client.execute(f"INSERT INTO t VALUES ({deep('7')}, 'a'), ({deep('99')}, 'b')")
    client.execute(f"UPDATE t SET k = {deep('k * 10')} WHERE {deep('k')} > 1")
    client.execute(f"DELETE FROM t WHERE {deep('k')} = 1")
    client.execute(
        f"MERGE INTO t USING (SELECT -1 AS j) ON {deep('k')} = j WHEN MATCHED THEN UPDATE SET k = {deep('5')}"
    )
    assert values(client, "SELECT k FROM t") == [None, 5, 20, 70]


def test_a_deep_key_is_recognised_in_the_select_list(client):
    key = nested(30, "GREATEST(@, 1)", "k")
    assert client.execute(f"SELECT NULLIF({key}, 2), COUNT(*) FROM t GROUP BY {key} ORDER BY 2").rows == [
        (None, 1),
        (1, 2),
    ]


def test_subqueries_stand_beside_a_bound_operand(client):
    deep = nested(20, "GREATEST(@, (SELECT MIN(k) + 1 FROM t))", "k")
    assert values(client, f"SELECT {deep} FROM t") == [0, 1, 2]


@pytest.mark.parametrize(
    ("expression", "possible"),
    [
        (f"NULLIF({COIN}, 0)", [None, 1]),
        (f"GREATEST(NULLIF({COIN}, 0), 5)", [None, 5]),
        (f"LEAST(5, NULLIF({COIN}, 0))", [None, 1]),
        (f"GREATEST(NULLIF({COIN}, 0), NULLIF({COIN}, 0) * 2)", [None, 2]),
        (f"DIV0(4, {COIN})", [0, 4]),
        (f"{COIN} IN (0, 1)", [True]),
        (f"{COIN}::STRING LIKE ANY ('0', '1')", [True]),
        (f"({COIN}, 0) < (1, 1)", [True]),
        (f"({COIN}, 0) IN ((0, 0), (1, 0))", [True]),
        (f"CASE {COIN} WHEN 0 THEN 1 WHEN 1 THEN (SELECT 1) END", [1]),
    ],
)
def test_a_random_operand_is_drawn_once(client, expression, possible):
    assert values(client, f"SELECT DISTINCT {expression} FROM {MANY}") == possible


@pytest.mark.parametrize("pattern", ["NULLIF(@, 0)", "GREATEST(@, 0)", "LEAST(9, @)", "1 / DIV0(1, @::FLOAT)"])
def test_a_sequence_is_drawn_once(client, pattern):
    client.execute("CREATE SEQUENCE ids ORDER")
    assert client.execute("SELECT " + nested(3, pattern, "ids.NEXTVAL")).value() == 1
    assert client.execute("SELECT ids.NEXTVAL").value() == 2


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("IFF(k = 1, 0, x + x)", [-6, 0, 12]),
        ("CASE WHEN k = 2 THEN x WHEN k = 1 THEN 0 ELSE -x END", [0, 3, 6]),
        ("COALESCE(IFF(k = 2, x, NULL), NULLIF(k, -1), x)", [-3, 1, 6]),
        ("IFF(k IN (1, x), 0, x)", [-3, 0, 6]),
        ("IFF(IFF(k = 2, x, 0) > 0, 1, IFF(k < 0, x, 0))", [-3, 0, 1]),
    ],
)
def test_an_operand_of_an_untaken_branch_does_not_raise(client, body, expected):
    client.execute(f"CREATE FUNCTION f(k INT, x INT) RETURNS INT AS '{body}'")
    query = f"SELECT f(k, {RISKY}) AS x FROM t"
    assert values(client, query) == expected
    client.execute(MAINTAIN + query)
    client.execute("INSERT INTO t SELECT * FROM t")
    assert client.refresh("d") == "INCREMENTAL"
    assert values(client, "SELECT x FROM d") == sorted(expected * 2)


@pytest.mark.parametrize("fallback", [f"DECODE({RISKY}, 0, 0, 6, 6, -3)", "NULLIF(6 / (k - 1), 0)"])
def test_an_unneeded_fallback_does_not_raise(client, fallback):
    assert values(client, f"SELECT COALESCE(IFF(k = 1, 0, NULL), {fallback}) FROM t") == [-3, 0, 6]


def test_a_condition_that_guards_an_operand_still_short_circuits(client):
    client.execute("CREATE FUNCTION f(k INT, x INT, y INT) RETURNS INT AS 'IFF(k = 1 OR x > 0, y + y, 0)'")
    assert values(client, f"SELECT f(k, {RISKY}, {nested(8, 'NULLIF(@, 99)', 'k')}) FROM t") == [0, 2, 4]


def test_a_tall_expression_raises_only_where_it_is_evaluated(client):
    tall = RISKY + " + 0" * 100
    assert values(client, f"SELECT IFF(k = 1, 0, {tall}) FROM t") == [-3, 0, 6]
    assert values(client, f"SELECT k FROM t WHERE k <> 1 AND {tall} > 0") == [2]
    assert values(client, f"SELECT k FROM t WHERE {each(100, 'k <> {i}3', ' AND ')} AND k <> 1 AND {tall} > 0") == [2]
    with pytest.raises(StatementError, match=r"(?s)Division by zero.*6 / \(k - 1\)"):
        client.execute(f"SELECT {tall} FROM t")


@pytest.mark.parametrize("kind", ["joins", "left joins", "full joins"])
def test_a_long_chain_of_joins_keeps_its_rows(client, kind):
    assert values(client, f"SELECT k FROM ({DEEP[kind](40).query}) WHERE k > 0") == [1, 2]


def test_a_long_chain_of_joins_casts_only_the_rows_that_it_keeps(client):
    client.execute("CREATE TABLE texts AS SELECT * FROM VALUES (0, 'x'), (1, '1'), (2, '5') AS v (k, s)")
    joins = each(30, "JOIN texts g{i} ON g{i}.k = c.k", " ")
    query = f"SELECT SUM(z) FROM (SELECT k, s::INT AS z FROM texts) c {joins} JOIN t ON t.k = c.k AND t.k > 0"
    assert values(client, query) == [6]


def printed_length(shape: Shape):
    script = ";\n".join([*SETUP, *shape.objects, shape.query])
    command = [firn_binary(), "sql", "--data", ":memory:", "--disable", "in-memory"]
    run = subprocess.run(command, input=script, env={"FIRN_TRACE": "1"}, capture_output=True, text=True, check=True)
    return max(len(line) for line in run.stderr.splitlines())


@pytest.mark.parametrize(
    "kind",
    ["GREATEST", "CASE operands", "DIV0", "BETWEEN", "DATEADD", "parameters that double", "alias chain", "left joins"],
)
def test_the_printed_sql_grows_as_the_statement_does(kind):
    short, long = (printed_length(DEEP[kind](depth)) for depth in (40, 120))
    assert 1.5 * short < long < 4 * short
