"""Random queries and DML over small tables that are full of duplicates and NULLs.

Every relation has the columns a and b (whole numbers), c (a decimal) and s (text), so any operator fits on any other.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence

COLUMNS = "a INT, b INT, c NUMBER(8,2), s STRING"
START = "2026-03-01 23:52:00"
# Stands for the clock: the function in a definition, and the data timestamp in the query that checks it.
NOW = "{now}"


class Dice(random.Random):
    def one(self, *options: str) -> str:
        return self.choice(options)

    def whole(self) -> str:
        return self.one("NULL", "0", "1", "1", "2", "2", "3")

    def row(self) -> str:
        decimal = self.one("NULL", "0", "1.5", "1.5", "-2.25", "10")
        text = self.one("NULL", "''", "'x'", "'x'", "'y'", "'x,y'")
        return f"({self.whole()}, {self.whole()}, {decimal}, {text})"

    def rows(self, most: int) -> str:
        return ", ".join(self.row() for _ in range(self.randint(1, most)))

    def test(self, table: str = "") -> str:
        """A condition on one row."""
        t = table and table + "."
        return self.one(
            f"{t}a {self.one('=', '<>', '<', '>=')} {self.randint(0, 3)}",
            f"{t}b {self.one('<>', '<=', '>')} {self.randint(0, 3)}",
            f"{t}{self.one('a', 'b', 'c', 's')} IS NOT NULL",
            f"({t}a IS NULL OR {t}c > 0)",
            f"{t}a <= {t}b",
            f"{t}s <> 'y'",
            f"{t}b IN (1, 2)",
        )


def change(dice: Dice, table: str, other: str) -> list[str]:
    """Statements that change a table, or that look as if they do."""
    insert = f"INSERT INTO {table} VALUES {dice.rows(3)}"
    delete = f"DELETE FROM {table} WHERE {dice.test()} AND {dice.test()}"
    assignment = dice.one(f"a = {dice.whole()}", f"b = {dice.whole()}", "c = c + 1", "s = 'y'", "a = b, b = a", "a = a")
    update = f"UPDATE {table} SET {assignment} WHERE {dice.test()}"
    merge = (
        f"MERGE INTO {table} t USING (SELECT a, MAX(b) AS b, MIN(c) AS c FROM {other} GROUP BY a) o ON t.a = o.a "
        "WHEN MATCHED AND t.b = o.b THEN DELETE WHEN MATCHED THEN UPDATE SET c = o.c "
        "WHEN NOT MATCHED THEN INSERT (a, b) VALUES (o.a, o.b)"
    )
    weighted = [
        (8, [insert]),
        (4, [delete]),
        (7, [update]),
        (2, [merge]),
        (2, ["BEGIN", insert, update, delete, "COMMIT"]),
        (1, ["BEGIN", update, insert, delete, "ROLLBACK"]),
        (1, [dice.one(f"TRUNCATE TABLE {table}", f"DELETE FROM {table}")]),
        (1, [f"INSERT OVERWRITE INTO {table} VALUES {dice.rows(6)}"]),
    ]
    return dice.choices([statements for _, statements in weighted], [weight for weight, _ in weighted])[0]


class Queries:
    """Each operator takes the number of operators that may still go below it."""

    def __init__(self, dice: Dice, tables: Sequence[str]) -> None:
        self.dice = dice
        self.tables = tables
        self._aliases = 0
        self.operators: list[Callable[[int], str]] = [
            *(self.filter, self.project, self.join, self.join, self.outer_join, self.outer_join, self.union_all),
            *(self.distinct, self.aggregate, self.aggregate, self.summed_matches, self.window, self.top, self.cte),
            *(self.where_subquery, self.where_subquery, self.select_subquery, self.lateral, self.as_of),
            *(self.set_operation, self.grouping_sets, self.pivot, self.unpivot, self.limit, self.flatten, self.clock),
            *(self.framed_window, self.framed_window, self.statistics, self.compared_with_total, self.recursion),
        ]

    def query(self, budget: int) -> str:
        return self.dice.choice(self.operators)(budget - 1)

    def source(self, budget: int) -> str:
        return f"({self.query(budget)})" if budget > 0 else self.dice.choice(self.tables)

    def pair(self, budget: int) -> tuple[str, str]:
        left = self.dice.randint(0, budget)
        return self.source(left), self.source(budget - left)

    def mixed(self) -> str:
        one = self.dice.one
        return (
            f"{one('x.a', 'y.a', 'COALESCE(x.a, y.a)')} AS a, {one('x.b', 'y.b')} AS b, "
            f"{one('x.c', 'y.c', 'x.c + y.c')} AS c, {one('x.s', 'y.s')} AS s"
        )

    def link(self, x: str = "x", y: str = "y") -> str:
        one = self.dice.one
        equal = f"{x}.{one('a', 'b')} = {y}.{one('a', 'b')}"
        return one(
            equal,
            equal,
            f"{equal} AND {self.dice.test(one(x, y))}",
            f"{equal} AND {x}.c {one('<', '<>', '>=')} {y}.c",
            f"{x}.a = {y}.a AND {x}.s = {y}.s",
            f"{x}.a + 1 = {y}.b",
            f"{x}.a IS NOT DISTINCT FROM {y}.a",
            f"{x}.a < {y}.b",
            f"{x}.{one('a', 'c')} BETWEEN {y}.a AND {y}.b",
            f"{y}.c BETWEEN {x}.a - 1 AND {x}.a + 1",
            f"{x}.a::STRING = LENGTH({y}.s)::STRING",
            f"({equal} OR {x}.s = {y}.s)",
        )

    def ordering(self) -> str:
        keys = self.dice.sample(["a", "b", "c", "s"], self.dice.randint(1, 2))
        return ", ".join(key + self.dice.one("", " DESC", " NULLS FIRST") for key in keys)

    def partition(self) -> str:
        return self.dice.one("PARTITION BY a", "PARTITION BY a", "PARTITION BY b, s", "PARTITION BY a % 2", "")

    def totals(self) -> tuple[str, str, str]:
        """Aggregates that fit b, c and s."""
        one = self.dice.one
        whole = one("COUNT(*)", "COUNT(c)", "SUM(b)", "MIN(b)", "MAX(b)", "COUNT(DISTINCT b)", "COUNT_IF(b > 1)")
        decimal = one("SUM(c)", "SUM(c)", "AVG(c)", "MAX(c)", "SUM(DISTINCT c)", "MEDIAN(c)", "SUM(c::FLOAT)")
        text = one("MIN(s)", "MAX(s)", "ANY_VALUE(s)", "'x'", "'x'", "LEFT(LISTAGG(s), 4)", "MAX_BY(s, b)")
        return whole, f"{decimal}::NUMBER(20,2)", text

    def filter(self, budget: int) -> str:
        return f"SELECT a, b, c, s FROM {self.source(budget)} WHERE {self.dice.test()}"

    def project(self, budget: int) -> str:
        one = self.dice.one
        return (
            f"SELECT {one('t.b', 't.a % 2', 'IFF(t.c > 0, t.a, 1)', '2')} AS a, {one('t.a', 'COALESCE(t.b, 0)')} AS b, "
            f"{one('t.c', 'ROUND(t.c / NULLIF(t.a, 0), 2)')} AS c, {one('t.s', 'LEFT(t.s, 1)')} AS s "
            f"FROM {self.source(budget)} t"
        )

    def join(self, budget: int) -> str:
        left, right = self.pair(budget)
        shape = self.dice.one("{} x JOIN {} y ON {}", "{} x JOIN {} y ON {}", "{} x CROSS JOIN {} y WHERE {}")
        return f"SELECT {self.mixed()} FROM " + shape.format(left, right, self.link())

    def outer_join(self, budget: int) -> str:
        left, right = self.pair(budget)
        kind = self.dice.one("LEFT", "LEFT", "RIGHT", "FULL")
        return f"SELECT {self.mixed()} FROM {left} x {kind} JOIN {right} y ON {self.link()}"

    def union_all(self, budget: int) -> str:
        return "SELECT * FROM {} UNION ALL SELECT * FROM {}".format(*self.pair(budget))

    def distinct(self, budget: int) -> str:
        return f"SELECT DISTINCT a, {self.dice.one('b', '1')} AS b, 1.5 AS c, s FROM {self.source(budget)}"

    def aggregate(self, budget: int) -> str:
        key, grouping = self.dice.choice([("a", "GROUP BY a"), ("a", "GROUP BY a"), ("a", "GROUP BY a, s"), ("1", "")])
        having = self.dice.one("", "", "HAVING COUNT(*) > 1", "HAVING MAX(b) >= 1")
        whole, decimal, text = self.totals()
        inner = f"SELECT {key}, {whole}, {decimal}, {text} FROM {self.source(budget)} {grouping} {having}"
        return f"SELECT * FROM ({inner}) AS t(a, b, c, s)"

    def summed_matches(self, budget: int) -> str:
        one = self.dice.one
        left, right = self.pair(budget)
        key, grouping = self.dice.choice([("x.a", "GROUP BY x.a"), ("x.b % 2", "GROUP BY x.b % 2, x.s"), ("1", "")])
        whole = one("COUNT(*)", "COUNT(y.b)", "COUNT_IF(y.b IS NULL)", "SUM(COALESCE(y.b, 7))", "MAX(x.b)", "SUM(x.b)")
        decimal = one("SUM(y.c)", "AVG(y.c)", "AVG(COALESCE(y.c, 1))", "MIN(y.c)", "MAX(IFF(y.c > 0, y.c, 3))")
        text = one("MIN(y.s)", "MAX(x.s)", "MAX(COALESCE(y.s, 'none'))", "'x'")
        rows = f"{left} x LEFT JOIN {right} y ON {self.link()}"
        inner = f"SELECT {key}, {whole}, {decimal}::NUMBER(20,2), {text} FROM {rows} {grouping}"
        return f"SELECT * FROM ({inner}) AS t(a, b, c, s)"

    def window(self, budget: int) -> str:
        one = self.dice.one
        over = f"{self.partition()} ORDER BY {self.ordering()}"
        whole = one("ROW_NUMBER()", "RANK()", "DENSE_RANK()", "LAG(b)", "LEAD(a, 2)", "FIRST_VALUE(b)", "COUNT(b)")
        decimal = one(
            "c",
            f"SUM(c) OVER ({self.partition()})",
            f"MAX(c) OVER ({over} ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)",
        )
        inner = f"SELECT a, {whole} OVER ({over}), {decimal}, s FROM {self.source(budget)}"
        return f"SELECT * FROM ({inner}) AS t(a, b, c, s)"

    def framed_call(self) -> str:
        """A window call that gives a number, and reads only a part of its partition."""
        one = self.dice.one
        over = f"{self.partition()} ORDER BY {self.ordering()}"
        total = one("SUM(c)", "SUM(b)", "COUNT(*)", "COUNT(c)", "AVG(c)", "MIN(c)", "MAX(b)", "SUM(c::FLOAT)")
        frame = one(
            "",
            "ROWS UNBOUNDED PRECEDING",
            "ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING",
            "ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
            "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING",
            "ROWS BETWEEN 2 PRECEDING AND CURRENT ROW",
            "ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING",
            "ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING",
        )
        value = f"{one('FIRST_VALUE', 'LAST_VALUE')}(c) {one('', 'IGNORE NULLS')}"
        near = one("1 PRECEDING AND CURRENT ROW", "1 PRECEDING AND 1 FOLLOWING", "2 PRECEDING AND 1 PRECEDING")
        return one(
            f"{total} OVER ({over} {frame})",
            f"{total} OVER ({over} {frame})",
            f"{total} OVER ({self.partition()} ORDER BY b {one('', 'DESC')} RANGE BETWEEN {near})",
            f"{value} OVER ({over} {frame})",
            f"{one('LAG', 'LEAD')}({one('c', 'c, 2', 'c, 1, b')}) {one('', '', 'IGNORE NULLS')} OVER ({over})",
            f"{one('ROW_NUMBER', 'RANK', 'DENSE_RANK')}() OVER ({over})",
        )

    def framed_window(self, budget: int) -> str:
        calls = f"({self.framed_call()})::INT, ({self.framed_call()})::NUMBER(20,2)"
        return f"SELECT a, x AS b, y AS c, s FROM (SELECT a, s, {calls} FROM {self.source(budget)}) AS t(a, s, x, y)"

    def statistics(self, budget: int) -> str:
        one = self.dice.one
        key, grouping = self.dice.choice([("a", "GROUP BY a"), ("a % 2", "GROUP BY a % 2"), ("1", "")])
        fraction = one("0", "0.1", "0.5", "0.75", "1")
        within = f"({fraction}) WITHIN GROUP (ORDER BY {one('b', 'c', 'c::FLOAT')} {one('', 'DESC')})"
        calls = [f"PERCENTILE_CONT{within}", f"PERCENTILE_DISC{within}", "MEDIAN(b)", "MIN(c)", "AVG(c::FLOAT)"]
        calls += ["STDDEV(c)", "VAR_POP(b)", "COVAR_POP(b, c)", "CORR(b, c)", "SKEW(c)", "VARIANCE(DISTINCT c)"]
        first, second = self.dice.sample(calls, 2)
        inner = f"SELECT {key}, {first}::INT, {second}::NUMBER(20,2), MAX(s) FROM {self.source(budget)} {grouping}"
        return f"SELECT * FROM ({inner}) AS t(a, b, c, s)"

    def compared_with_total(self, budget: int) -> str:
        one = self.dice.one
        source = self.source(budget)
        test = f"x.c {one('>', '>=', '<', '<=')} {one('', '0.5 *')}"
        total = one("AVG", "SUM", "MAX", "COUNT")
        return one(
            f"SELECT * FROM {source} x QUALIFY {test} {total}(b) OVER ({self.partition()})",
            f"SELECT * FROM {source} x WHERE {test} (SELECT {total}(b) FROM {source} y {one('', 'WHERE y.a = x.a')})",
        )

    def recursion(self, budget: int) -> str:
        """The depth is in `b`, which ends the recursion although the links have cycles."""
        one = self.dice.one
        anchor, links = self.pair(budget)
        name = self.alias()
        step = f"SELECT {one('y.b', 'y.a')}, x.b + 1, {one('y.c', 'x.c + y.c')}, {one('x.s', 'y.s')}"
        rows = f"FROM {name} x {one('', '', 'LEFT')} JOIN {links} y ON x.a = y.a WHERE x.b < 2"
        steps = one(f"{step} {rows}", f"{step} {rows} UNION ALL SELECT a, b + 2, c, s FROM {name} WHERE b = 0")
        first = f"SELECT a, 0, c, s FROM {anchor} WHERE {self.dice.test()}"
        return f"WITH RECURSIVE {name} (a, b, c, s) AS ({first} UNION ALL {steps}) SELECT * FROM {name}"

    def top(self, budget: int) -> str:
        one = self.dice.one
        function = one("ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK")
        rank = f"{function}() OVER ({self.partition()} ORDER BY {self.ordering()})"
        bound = one("= 1", "= 1", "<= 2", "= 2", "< 3")
        source = self.source(budget)
        return one(
            f"SELECT a, b, c, s FROM {source} QUALIFY {rank} {bound}",
            f"SELECT a, place AS b, c, s FROM (SELECT *, {rank} AS place FROM {source}) WHERE place {bound}",
        )

    def cte(self, budget: int) -> str:
        name = self.alias()
        uses = self.dice.one(
            f"SELECT {self.mixed()} FROM {name} x {self.dice.one('', 'LEFT')} JOIN {name} y ON {self.link()}",
            f"SELECT * FROM {name} WHERE c = (SELECT MAX(c) FROM {name})",
        )
        return f"WITH {name} AS (SELECT * FROM {self.source(budget)}) {uses}"

    def alias(self) -> str:
        self._aliases += 1
        return f"q{self._aliases}"

    def nested(self, source: str, outer: str) -> tuple[str, str]:
        """A FROM clause and what follows it, most often correlated; and its alias."""
        name = self.alias()
        rows = f"FROM {source} {name} WHERE {self.dice.one(self.link(outer, name), self.link(outer, name), 'TRUE')}"
        deeper = self.alias()
        if self.dice.random() < 0.15:
            table = self.dice.choice(self.tables)
            rows += (
                f" AND EXISTS (SELECT 1 FROM {table} {deeper} WHERE {deeper}.a = {name}.b AND {deeper}.b <> {outer}.a)"
            )
        return rows, name

    def condition(self, source: str) -> str:
        one = self.dice.one
        rows, y = self.nested(source, "x")
        return one(
            f"{one('', 'NOT ')}EXISTS (SELECT 1 {rows})",
            f"{one('', 'NOT ')}EXISTS (SELECT {y}.s {rows} GROUP BY {y}.s HAVING COUNT(*) > 1)",
            f"x.a {one('', 'NOT ')}IN (SELECT {y}.b {rows})",
            f"x.b {one('>', '<=', '<>', '=')} {one('ANY', 'ALL')} (SELECT {y}.a {rows})",
            f"x.c >= (SELECT {one('AVG', 'MIN', 'SUM')}({y}.c) {rows})",
            f"(SELECT COUNT(*) {rows}) {one('= 0', '> 1')}",
        )

    def where_subquery(self, budget: int) -> str:
        left, right = self.pair(budget)
        more = self.dice.one("", "", f" OR {self.dice.test('x')}", f" AND {self.dice.test('x')}")
        return f"SELECT * FROM {left} x WHERE {self.condition(right)}{more}"

    def select_subquery(self, budget: int) -> str:
        left, right = self.pair(budget)
        rows, y = self.nested(right, "x")
        value = self.dice.one(
            f"(SELECT COUNT({y}.c) + 1 {rows})",
            f"(SELECT MAX({y}.b) {rows})",
            f"(SELECT {y}.b {rows} ORDER BY {y}.b DESC LIMIT 1)",
            f"CASE {self.condition(right)} WHEN TRUE THEN 1 WHEN FALSE THEN 0 END",
        )
        return f"SELECT x.a, {value} AS b, x.c, x.s FROM {left} x"

    def lateral(self, budget: int) -> str:
        left, right = self.pair(budget)
        rows, y = self.nested(right, "x")
        inner = self.dice.one(
            f"SELECT {y}.* {rows}",
            f"SELECT {y}.* {rows} ORDER BY {y}.c, {y}.a, {y}.b, {y}.s LIMIT 2",
            f"SELECT MIN({y}.a) AS a, COUNT(*) AS b, SUM({y}.c) AS c, MAX({y}.s) AS s {rows}",
            f"SELECT {y}.* {rows} UNION ALL SELECT x.b, x.a, 1, 'z'",
        )
        shape = self.dice.one(", LATERAL ({}) y", " LEFT JOIN LATERAL ({}) y ON TRUE")
        return f"SELECT {self.mixed()} FROM {left} x" + shape.format(inner)

    def as_of(self, budget: int) -> str:
        left, right = self.pair(budget)
        nearest = f"MATCH_CONDITION (x.b {self.dice.one('>=', '>', '<=')} y.b) {self.dice.one('', 'ON x.a = y.a')}"
        return f"SELECT {self.mixed()} FROM {left} x ASOF JOIN {right} y {nearest}"

    def set_operation(self, budget: int) -> str:
        left, right = self.pair(budget)
        columns = f"a, {self.dice.one('b', '0 AS b')}, 1.5 AS c, {self.dice.one('s', 'NULL::STRING AS s')}"
        return (
            f"SELECT {columns} FROM {left} {self.dice.one('UNION', 'MINUS', 'INTERSECT')} SELECT {columns} FROM {right}"
        )

    def grouping_sets(self, budget: int) -> str:
        sets = self.dice.one("ROLLUP (a, s)", "CUBE (a, s)", "GROUPING SETS ((a), (s))")
        whole, decimal, _ = self.totals()
        inner = f"SELECT a, {whole} + GROUPING(a), {decimal}, s FROM {self.source(budget)} GROUP BY {sets}"
        return f"SELECT * FROM ({inner}) AS t(a, b, c, s)"

    def pivot(self, budget: int) -> str:
        total = self.dice.one("SUM", "MAX", "COUNT")
        rows = f"(SELECT a, b, s FROM {self.source(budget)}) PIVOT ({total}(b) FOR s IN ('x', 'y')) AS p(a, b, c)"
        return f"SELECT a, b, c, 'x' AS s FROM {rows}"

    def unpivot(self, budget: int) -> str:
        rows = f"(SELECT a::INT AS one, b::INT AS two, c FROM {self.source(budget)})"
        nulls = self.dice.one("", "INCLUDE NULLS")
        return f"SELECT a, 1 AS b, c, s FROM {rows} UNPIVOT {nulls} (a FOR s IN (one, two))"

    def limit(self, budget: int) -> str:
        bounds = f"LIMIT {self.dice.randint(1, 4)} {self.dice.one('', 'OFFSET 1')}"
        return f"SELECT * FROM {self.source(budget)} ORDER BY {self.ordering()} {bounds}"

    def flatten(self, budget: int) -> str:
        one = self.dice.one
        value = one(
            "SPLIT(x.s, ',')", "ARRAY_CONSTRUCT(x.a, x.b)", "OBJECT_CONSTRUCT('p', x.a, 'q', ARRAY_CONSTRUCT(x.b))"
        )
        options = one("", ", OUTER => TRUE", ", RECURSIVE => TRUE", ", MODE => 'ARRAY'")
        return (
            f"SELECT x.a, f.index AS b, x.c, {one('f.value::STRING', 'f.path')} AS s "
            f"FROM {self.source(budget)} x, LATERAL FLATTEN(INPUT => {value}{options}) f"
        )

    def clock(self, budget: int) -> str:
        moment = f"DATEADD(minute, 4 * x.b, '{START}'::TIMESTAMP)"
        left, right = self.pair(budget)
        return self.dice.one(
            f"SELECT * FROM {left} x WHERE {moment} > {NOW}",
            f"SELECT * FROM {left} x WHERE {moment} BETWEEN DATEADD(minute, -6, {NOW}) AND {NOW} OR a = 1",
            f"SELECT * FROM {left} x WHERE DATEDIFF(minute, {moment}, {NOW}) < 3",
            f"SELECT DATEDIFF(day, {moment}, {NOW}::DATE) AS a, x.b, c, s FROM {left} x",
            f"SELECT MINUTE({NOW}) % 4 AS a, b, c, s FROM {left}",
            f"SELECT {self.mixed()} FROM {left} x LEFT JOIN {right} y ON x.a = y.a AND {moment} <= {NOW}",
        )
