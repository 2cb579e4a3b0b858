"""Statements of any size, each large in one way. They read `t`, which SETUP makes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

SETUP = ["CREATE OR REPLACE TABLE t (k INT, s STRING)", "INSERT INTO t VALUES (1, 'v1'), (2, 'v2'), (-1, 'w')"]
CHANGE = "UPDATE t SET k = k + 2, s = 'v3' WHERE k = 1"


@dataclass(frozen=True)
class Shape:
    query: str
    objects: list[str] = field(default_factory=list)  # Statements that make what the query reads.


def each(count: int, pattern: str, between: str = ", ") -> str:
    """The pattern for each i from 0, with `{i}` and `{next}` filled in."""
    return between.join(pattern.format(i=i, next=i + 1) for i in range(count))


def nested(depth: int, pattern: str, core: str) -> str:
    before, after = pattern.split("@")
    return before * depth + core + after * depth


def common_tables(count: int, step: str) -> Shape:
    steps = each(count, f"c{{next}} AS ({step})")
    return Shape(f"WITH c0 AS (SELECT k FROM t), {steps} SELECT k FROM c{count}")


def views(count: int, step: str) -> Shape:
    steps = [f"CREATE OR REPLACE VIEW c{i + 1} AS {step.format(i=i)}" for i in range(count)]
    return Shape(f"SELECT k FROM c{count}", ["CREATE OR REPLACE VIEW c0 AS SELECT k FROM t", *steps])


def functions(count: int, step: str) -> Shape:
    bodies = ["x + 1", *(step.format(i=i) for i in range(count))]
    made = [f"CREATE OR REPLACE FUNCTION f{i}(x INT) RETURNS INT AS '{body}'" for i, body in enumerate(bodies)]
    return Shape(f"SELECT f{count}(k) AS k FROM t", made)


def aliases(count: int, step: str) -> Shape:
    return Shape(f"SELECT a{count} FROM (SELECT k AS a0, {each(count, step + ' AS a{next}')} FROM t)")


def where(condition: str) -> Shape:
    return Shape(f"SELECT k FROM t WHERE {condition}")


def select(expression: str) -> Shape:
    return Shape(f"SELECT {expression} AS x FROM t")


# Each with a size that must work, in a query and in a dynamic table.
WIDE: dict[str, tuple[int, Callable[[int], Shape]]] = {
    "IN numbers": (20_000, lambda n: where(f"k IN ({each(n, '{i}')})")),
    "IN texts": (20_000, lambda n: where("s IN (" + each(n, "'v{i}'") + ")")),
    "NOT IN": (20_000, lambda n: where(f"k NOT IN ({each(n, '{i}3')})")),
    "IN pairs": (20_000, lambda n: where("(k, s) IN (" + each(n, "({i}, 'v{i}')") + ")")),
    "IN as a value": (20_000, lambda n: select(f"k IN ({each(n, '{i}')})")),
    "VALUES rows": (
        50_000,
        lambda n: Shape("SELECT k, b FROM t JOIN (VALUES " + each(n, "({i}, 'v{i}')") + ") v (a, b) ON k = a"),
    ),
    "VALUES with casts": (
        20_000,
        lambda n: Shape("SELECT k, b FROM t JOIN (VALUES " + each(n, "({i}, '{i}'::INT)") + ") v (a, b) ON k = a"),
    ),
    "ORs": (2_000, lambda n: where(each(n, "k = {i}", " OR "))),
    "ORs of ANDs": (2_000, lambda n: where(each(n, "(k = {i} AND s = 'v{i}')", " OR "))),
    "ORs of LIKEs": (2_000, lambda n: where(each(n, "s LIKE '%{i}%'", " OR "))),
    "ANDs": (2_000, lambda n: where(each(n, "k <> {i}3", " AND "))),
    "CASE branches": (2_000, lambda n: select("CASE " + each(n, "WHEN k = {i} THEN 'v{i}'", " ") + " END")),
    "DECODE branches": (2_000, lambda n: select("DECODE(k, " + each(n, "{i}, 'v{i}'") + ")")),
    "concatenations": (2_000, lambda n: select(each(n, "s", " || "))),
    "array elements": (2_000, lambda n: select(f"[k, {each(n, '{i}')}]")),
    "columns": (2_000, lambda n: Shape(f"SELECT {each(n, 'k + {i} AS c{i}')} FROM t")),
    "aggregates": (1_000, lambda n: Shape(f"SELECT {each(n, 'SUM(k + {i}) AS c{i}')} FROM t GROUP BY s")),
    "UNION ALL branches": (500, lambda n: Shape(each(n, "SELECT k + {i} AS k FROM t", " UNION ALL "))),
    "bytes of a text": (4_000_000, lambda n: where(f"s <> '{'x' * n}'")),
    "bytes of comments": (4_000_000, lambda n: where("-- comment\n" * (n // 11) + "k > 0")),
    "JSON keys": (100_000, lambda n: select("PARSE_JSON('{" + each(n, '"k{i}":{i}') + "}')['k' || k]::INT")),
}

# These go deeper, or double, with each step.
DEEP: dict[str, Callable[[int], Shape]] = {
    "parentheses": lambda n: select(nested(n, "(@)", "k")),
    "sums": lambda n: select(each(n, "k", " + ")),
    "quotients": lambda n: select(each(n, "k", " / ")),
    "casts": lambda n: select("k" + "::STRING::INT" * n),
    "NOTs": lambda n: where("NOT " * n + "k > 0"),
    "calls": lambda n: select(nested(n, "ABS(@)", "k")),
    "CASE in ELSE": lambda n: select(nested(n, "CASE WHEN k = 0 THEN 0 ELSE @ END", "k")),
    "CASE operands": lambda n: select(nested(n, "CASE @ WHEN 1 THEN 2 WHEN 2 THEN 1 END", "k")),
    "NULLIF": lambda n: select(nested(n, "NULLIF(@, 0)", "k")),
    "GREATEST": lambda n: select(nested(n, "GREATEST(@, 0)", "k")),
    "LEAST of the last": lambda n: select(nested(n, "LEAST(k, @)", "k + 1")),
    "DECODE": lambda n: select(nested(n, "DECODE(@, 1, 2, 2, 1)", "k")),
    "IN lists": lambda n: select(nested(n, "(@ IN (TRUE, k > 1))", "(k > 0)")),
    "LIKE ANY": lambda n: select(nested(n, "(@::STRING LIKE ANY ('v%', 't%'))", "s")),
    "ARRAY_CONTAINS": lambda n: select(nested(n, "ARRAY_CONTAINS(@::VARIANT, [k, TRUE])", "1")),
    "NULLIF in WHERE": lambda n: where(nested(n, "NULLIF(@, 0)", "k") + " > 0"),
    "NULLIF in a branch": lambda n: select("IFF(k > 0, " + nested(n, "NULLIF(@, 0)", "k") + ", 0)"),
    "NULLIF of subqueries": lambda n: select(nested(n, "NULLIF((SELECT MAX(k) + @ FROM t), 0)", "1")),
    "DIV0": lambda n: select(nested(n, "DIV0(1, @)", "k::FLOAT")),
    "REPLACE": lambda n: select(nested(n, "REPLACE(@, 'a', 'b')", "s")),
    "SUBSTR": lambda n: select(nested(n, "SUBSTR(@, k)", "s")),
    "DATEADD": lambda n: select(nested(n, "DATEADD(MONTH, k, @)", "'2020-01-01'::DATE")),
    "BETWEEN": lambda n: select(nested(n, "(@ BETWEEN FALSE AND TRUE)", "(k > 0)")),
    "arrays": lambda n: select(nested(n, "[@]", "k")),
    "paths": lambda n: select("TO_VARIANT(k):a" + ".a" * n),
    "lambdas": lambda n: select(nested(n, "TRANSFORM([k], x -> @)", "k")),
    "derived tables": lambda n: Shape(nested(n, "SELECT k + 1 AS k FROM (@)", "SELECT k FROM t")),
    "derived tables that double": lambda n: Shape(
        nested(n, "SELECT k - k AS k FROM (@) WHERE k < 9", "SELECT k FROM t")
    ),
    "scalar subqueries": lambda n: select(nested(n, "(SELECT MAX(k) + @ FROM t)", "1")),
    "IN subqueries": lambda n: Shape(nested(n, "SELECT k FROM t WHERE k IN (@)", "SELECT k FROM t")),
    "subqueries side by side": lambda n: where(each(n, "k IN (SELECT k + {i} FROM t)", " OR ")),
    "joins": lambda n: Shape("SELECT t.k FROM t " + each(n, "JOIN t t{i} ON t{i}.k = t.k", " ")),
    "left joins": lambda n: Shape("SELECT t.k FROM t " + each(n, "LEFT JOIN t t{i} ON t{i}.k = t.k", " ")),
    "full joins": lambda n: Shape("SELECT k FROM t " + each(n, "FULL JOIN t t{i} USING (k)", " ")),
    "UNION ALL": lambda n: Shape(each(n, "SELECT k FROM t", " UNION ALL ")),
    "EXCEPT": lambda n: Shape(each(n, "SELECT k + {i} AS k FROM t", " EXCEPT ")),
    "INTERSECT": lambda n: Shape(each(n, "SELECT k FROM t", " INTERSECT ")),
    "windows": lambda n: Shape(f"SELECT {each(n, 'SUM(k) OVER (PARTITION BY k + {i}) AS c{i}')} FROM t"),
    "distinct counts": lambda n: Shape(f"SELECT {each(n, 'COUNT(DISTINCT k + {i}) AS c{i}')} FROM t"),
    "CUBE": lambda n: Shape(f"SELECT COUNT(*) AS n FROM t GROUP BY CUBE ({each(n, 'k + {i}')})"),
    "ROLLUP": lambda n: Shape(f"SELECT COUNT(*) AS n FROM t GROUP BY ROLLUP ({each(n, 'k + {i}')})"),
    "columns": lambda n: Shape(f"SELECT {each(n, 'k AS c{i}')} FROM t"),
    "stars that double": lambda n: Shape(
        f"SELECT COUNT(*) AS n FROM ({nested(n, 'SELECT *, * FROM (@)', 'SELECT k FROM t')})"
    ),
    "CTE chain": lambda n: common_tables(n, "SELECT k + 1 AS k FROM c{i}"),
    "CTE chain of groups": lambda n: common_tables(n, "SELECT MAX(k) + 1 AS k FROM c{i} GROUP BY k"),
    "CTEs that double": lambda n: common_tables(n, "SELECT a.k FROM c{i} a JOIN c{i} b ON a.k = b.k"),
    "CTE unions that double": lambda n: common_tables(n, "SELECT k FROM c{i} UNION SELECT k FROM c{i}"),
    "view chain": lambda n: views(n, "SELECT k + 1 AS k FROM c{i}"),
    "views that double": lambda n: views(n, "SELECT a.k FROM c{i} a JOIN c{i} b ON a.k = b.k"),
    "function chain": lambda n: functions(n, "f{i}(x) + 1"),
    "functions that double": lambda n: functions(n, "f{i}(x + 1) - f{i}(x + 2)"),
    "functions of themselves": lambda n: functions(n, "f{i}(f{i}(x))"),
    "parameters that double": lambda n: Shape(
        f"SELECT {nested(n, 'twice(@)', 'k')} AS x FROM t",
        ["CREATE OR REPLACE FUNCTION twice(x INT) RETURNS INT AS 'ABS(x) - ABS(x - 1)'"],
    ),
    "grouped aliases that double": lambda n: Shape(
        f"SELECT MAX(k) AS a0, {each(n, 'a{i} - a{i} AS a{next}')} FROM t GROUP BY s"
    ),
    "alias chain": lambda n: aliases(n, "a{i} + 1"),
    "aliases that double": lambda n: aliases(n, "a{i} - a{i}"),
}
