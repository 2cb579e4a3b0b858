"""Expressions and queries over stored rows give the embedded engine's answers, types and errors, or are refused."""

import functools
import math
from pathlib import Path

import pytest

from support.client import Client, StatementError

HERE = Path(__file__).parent
LINES = [line for line in (HERE / "expressions.txt").read_text().splitlines() if line and not line.startswith("#")]
SHORT = pytest.mark.short
AGGREGATES = [
    "COUNT(*) ; COUNT(i) ; COUNT(DISTINCT i) ; COUNT(DISTINCT i, k) ; COUNT_IF(k > 1) ; SUM(d) ; SUM(k)",
    "SUM(DISTINCT i) ; SUM(f) ; AVG(f) ; MIN(s) ; MAX(ts) ; MAX(f) ; MIN(tz) ; MAX(o)",
    "AVG(d) ; AVG(k) ; AVG(w) ; MEDIAN(w) ; MEDIAN(i) ; ANY_VALUE(a) ; BOOLOR_AGG(k > 2)",
    "LISTAGG(d, ',') WITHIN GROUP (ORDER BY id DESC) ; LISTAGG(DISTINCT i) ; ARRAY_AGG(s) WITHIN GROUP (ORDER BY id)"
    " ; ARRAY_AGG(DISTINCT k) ; OBJECT_AGG(id::STRING, o) ; MAX_BY(s, id) ; MIN_BY(id, day) ; MODE(k)",
    "MEDIAN(d) ; MEDIAN(f) ; PERCENTILE_CONT(0.3) WITHIN GROUP (ORDER BY k) ; APPROX_COUNT_DISTINCT(i)"
    " ; PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY s DESC) ; STDDEV(k) ; VARIANCE(k) ; CORR(k, id) ; BITOR_AGG(id)",
    "VARIANCE(k + 99999999999999999999999999999999999) ; VAR_POP(d) ; VARIANCE(DISTINCT id - 3) ; STDDEV_POP(d)"
    " ; VARIANCE(id * 100000000000001) ; STDDEV(id + 9007199254740993) ; VARIANCE(id / 7000) ; VARIANCE(f)",
]
QUERIES = [
    "SELECT id, VAR_POP(DISTINCT k) OVER (PARTITION BY b), VARIANCE(d) OVER (ORDER BY id) FROM v ORDER BY id",
    "SELECT i, s FROM v ORDER BY i DESC, s NULLS FIRST",
    "SELECT UPPER(u) FROM v ORDER BY d, id LIMIT 3 OFFSET 2",
    "SELECT id, id FROM (SELECT * FROM v ORDER BY day DESC) WHERE id > 2",
    "SELECT id, x.key, x.path, x.index, x.value FROM v, LATERAL FLATTEN(o, OUTER => TRUE) x ORDER BY 1, 3",
    "SELECT id, (SELECT s FROM v y WHERE y.k < v.k ORDER BY k DESC, id LIMIT 1) FROM v ORDER BY id",
    "SELECT id, i NOT IN (SELECT k FROM v y WHERE y.id < v.id), k > ALL (SELECT id - 6 FROM v) FROM v ORDER BY id",
    "SELECT x.id, y.id FROM v x ASOF JOIN v y MATCH_CONDITION (x.day > y.day) ON x.b = y.b ORDER BY 1",
    "SELECT x.id, y.id FROM v x FULL JOIN v y ON EQUAL_NULL(x.f, y.k) ORDER BY 1, 2",
    "SELECT x.id FROM v x JOIN (SELECT id, b FROM v WHERE id = 4) y ON EQUAL_NULL(x.id, y.id) AND EQUAL_NULL(x.b, y.b)",
    "SELECT b, k, SUM(d) FROM v GROUP BY ROLLUP (b, k) ORDER BY 1, 2, 3",
    "WITH RECURSIVE r (n) AS (SELECT MAX(k) FROM v UNION ALL SELECT n - 2 FROM r WHERE n > 0) SELECT n FROM r"
    " ORDER BY n",
    "SELECT id, SOUNDEX('Robert'), n FROM v JOIN (SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 9000))) ON n = id"
    " ORDER BY id",
    "SELECT id, "
    + ", ".join(
        f"{call} {nulls} NULLS OVER (ORDER BY b RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)"
        for call in ("FIRST_VALUE(s)", "LAST_VALUE(k)", "NTH_VALUE(d, 2)")
        for nulls in ("IGNORE", "RESPECT")
    )
    + " FROM v ORDER BY id",
    "SELECT COUNT(*) FROM v WHERE k <> 0 AND 10 / k > 1",
]
ERRORS = [
    "i / k",
    "f / k",
    "w * w * w",
    "d::NUMBER(3,1)",
    "written::NUMBER",
    "written::DATE",
    "s::BOOLEAN",
    "s::VARCHAR(2)",
    "o::NUMBER",
    "PARSE_JSON(j)",
    "SQRT(f)",
    "BITOR(bin, X'01')",
    "TRANSLATE(s, 'l', u)",
    "REGEXP_REPLACE(s, '(')",
    "TO_DATE(s, 'YYYY')",
    "(SELECT id FROM v y WHERE y.i = v.i)",
]


@pytest.fixture(scope="module")
def engines(trino):
    with Client() as embedded, Client(options=["--engine", trino.url]) as cluster:
        for client in (embedded, cluster):
            client.execute((HERE / "values.sql").read_text())
        yield embedded, cluster


def same(ours, theirs, kind):
    if kind == "FLOAT" and not any(isinstance(each, str | None) for each in (ours, theirs)):
        return math.isclose(ours, theirs, rel_tol=1e-14)
    return ours == theirs


def require_same(engines, query, names=None):
    wanted, found = (client.execute(query) for client in engines)
    assert (found.types, len(found.rows)) == (wanted.types, len(wanted.rows))
    differences = [
        f"{name} in row {number}: {theirs!r}, not {ours!r}"
        for number, rows in enumerate(zip(wanted.rows, found.rows, strict=True), 1)
        for name, kind, ours, theirs in zip(names or wanted.columns, wanted.types, *rows, strict=True)
        if not same(ours, theirs, kind)
    ]
    assert not differences, "\n".join(differences)


def require_same_list(engines, line, rest):
    expressions = line.split(" ; ")
    require_same(engines, f"SELECT {', '.join(expressions)} FROM v {rest}", expressions)


@pytest.mark.parametrize(
    "line",
    [pytest.param(line, marks=[SHORT] * (n % 8 == 1)) for n, line in enumerate(LINES)],
    ids=lambda line: line[:20],
)
def test_expressions(engines, line):
    require_same_list(engines, line, "ORDER BY id")


@pytest.mark.parametrize(
    ("start", "step"),
    [
        ("OBJECT_CONSTRUCT()", "OBJECT_INSERT({}, 'k{}', id)"),
        ("ARRAY_CONSTRUCT(id)", "ARRAY_APPEND({}, id + {})"),
        ("s", "REPLACE({}, '{}', 'x')"),
        ("s", "REPLACE({}, id::STRING, '{}')"),
    ],
)
def test_a_long_chain_of_calls(engines, start, step):
    require_same_list(engines, functools.reduce(step.format, range(20), start), "ORDER BY id")


def test_another_time_zone(engines):
    line = (
        "ltz::STRING ; ts::TIMESTAMP_LTZ ; TRY_TO_TIMESTAMP_TZ(written) ; DATE_TRUNC(day, ltz) ; DATEADD(day, 1, ltz)"
    )
    try:
        for client in engines:
            client.execute("ALTER SESSION SET TIMEZONE = 'America/Los_Angeles'")
        require_same_list(engines, line, "ORDER BY id")
    finally:
        for client in engines:
            client.execute("ALTER SESSION UNSET TIMEZONE")


@pytest.mark.parametrize("rest", ["GROUP BY b ORDER BY b", "WHERE id < 0"])
@pytest.mark.parametrize("line", AGGREGATES, ids=lambda line: line[:20])
def test_aggregates(engines, line, rest):
    require_same_list(engines, line, rest)


@pytest.mark.parametrize("query", QUERIES, ids=lambda line: line[:30])
def test_queries(engines, query):
    require_same(engines, query)


def test_many_rows_of_every_type_arrive_whole(engines):
    rows = (HERE / "values.sql").read_text().removeprefix("CREATE TABLE v AS")
    for client in engines:
        client.execute(f"CREATE TABLE many AS SELECT * FROM ({rows}), TABLE(GENERATOR(ROWCOUNT => 500))")
    require_same(engines, "SELECT *, COUNT(*) FROM many GROUP BY ALL ORDER BY id")


@pytest.mark.parametrize("expression", ERRORS)
def test_errors(engines, expression):
    codes = []
    for client in engines:
        with pytest.raises(StatementError) as raised:
            client.execute(f"SELECT {expression} FROM v WHERE id <> 7")
        codes.append(raised.value.code)
    assert codes[0] == codes[1]


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ("SOUNDEX(s)", "SOUNDEX"),
        ("UPPER(REGEXP_SUBSTR(s, u))", "REGEXP_SUBSTR.*constant"),
        ("SKEW(f)", "SKEW"),
        ("PARSE_XML(s)", "PARSE_XML"),
        ("[s]::ARRAY(INT)", ".*ARRAY"),
    ],
)
def test_what_trino_lacks_is_refused_at_creation(engines, expression, name):
    create = f"CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' INITIALIZE = ON_SCHEDULE AS SELECT {expression} AS x FROM v"
    with pytest.raises(StatementError, match=f"does not support `?{name}"):
        engines[1].execute(create)
    assert not engines[1].execute("SHOW DYNAMIC TABLES").rows
