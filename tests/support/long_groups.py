"""Queries over a few very long groups, each with a change of one row that affects only a few of its own."""

from __future__ import annotations

from dataclasses import dataclass

TABLES = {
    "events": "id BIGINT, g BIGINT, v BIGINT, x DOUBLE, doc VARCHAR",
    "groups": "g BIGINT, name VARCHAR",
    "marks": "id BIGINT, low BIGINT, high BIGINT",
    "tree": "id BIGINT, parent BIGINT",
}
# Each table's rows, from a column `i` that counts from zero. Firn and DuckDB read these alike.
ROWS = {
    "events": "SELECT i, i % 4, i * 7919 % {rows}, i * 7919 % 1000 / 8.0, CAST(i AS VARCHAR) FROM {numbers}",
    "groups": "SELECT i, 'Group ' || i FROM {numbers} WHERE i < 6",
    "marks": "SELECT i, i, i + 5 FROM {numbers} WHERE i % 10 = 0",
    "tree": "SELECT i, CASE WHEN i > 0 THEN CAST(FLOOR(i / 10) AS BIGINT) END FROM {numbers} "
    "WHERE i % 2 = 0 OR i < {rows} / 10",
}

# In a change, {n} is its number, and {next} an id or a value beyond all earlier ones.
APPEND = "INSERT INTO events VALUES ({next}, 1, {n} * 31, 0.1, '{next}')"
APPEND_LARGEST = "INSERT INTO events VALUES ({next}, 1, {next}, 0.1, '{next}')"
REMOVE_LARGEST = "DELETE FROM events WHERE v = {rows} - 1 - {n}"
MOVE_MARK = "UPDATE marks SET low = low + 1, high = high + 2 WHERE id = 500 + {n} * 10"


@dataclass(frozen=True)
class Case:
    query: str
    change: str


def over(call: str, frame: str = "") -> Case:
    return Case(f"SELECT id, {call} OVER (PARTITION BY g ORDER BY id {frame}) AS m FROM events", APPEND)


CASES = {
    "Running SUM": over("SUM(v)"),
    "LAG": over("LAG(v)"),
    "Moving average": over("AVG(v)", "ROWS 6 PRECEDING"),
    "Running SUM of FLOAT": over("SUM(x)"),
    "RANK, with no partition": Case("SELECT id, RANK() OVER (ORDER BY v) AS m FROM events", APPEND_LARGEST),
    "Hot key under LEFT JOIN": Case("SELECT name, id AS m FROM groups LEFT JOIN events USING (g)", APPEND),
    "Hot key under EXISTS": Case(
        "SELECT g AS m FROM groups p WHERE EXISTS (SELECT 1 FROM events e WHERE e.g = p.g)", APPEND
    ),
    "Hot key above EXISTS": Case(
        "SELECT id AS m FROM events e WHERE EXISTS (SELECT 1 FROM groups p WHERE p.g = e.g)",
        "INSERT INTO groups VALUES (1, 'Again')",
    ),
    "MAX, when it leaves": Case("SELECT g, MAX(v) AS m FROM events GROUP BY g", REMOVE_LARGEST),
    "MAX over a join": Case("SELECT name, MAX(v) AS m FROM events JOIN groups USING (g) GROUP BY name", REMOVE_LARGEST),
    "MEDIAN": Case("SELECT g, MEDIAN(v) AS m FROM events GROUP BY g", APPEND),
    "Top 10, when a winner leaves": Case("SELECT id, v AS m FROM events ORDER BY v DESC LIMIT 10", REMOVE_LARGEST),
    "Above the average": Case("SELECT id AS m FROM events WHERE v > (SELECT AVG(v) FROM events)", APPEND),
    "Above its group's average": Case("SELECT id AS m FROM events QUALIFY v > AVG(v) OVER (PARTITION BY g)", APPEND),
    "SUM and STDDEV of FLOAT": Case("SELECT g, SUM(x) + STDDEV(x) AS m FROM events GROUP BY g", APPEND),
    "Range join, a new point": Case("SELECT e.id AS m FROM events e JOIN marks ON v BETWEEN low AND high", APPEND),
    "Range join, a new range": Case("SELECT e.id AS m FROM events e JOIN marks ON v BETWEEN low AND high", MOVE_MARK),
    "ASOF JOIN": Case("SELECT e.id, low AS m FROM events e ASOF JOIN marks MATCH_CONDITION (v >= low)", MOVE_MARK),
    "Computed join key": Case("SELECT v AS m FROM events JOIN marks ON doc::BIGINT = low", MOVE_MARK),
    "A leaf moves in a hierarchy": Case(
        "WITH RECURSIVE walk (id, m) AS (SELECT id, 0 FROM tree WHERE parent IS NULL UNION ALL "
        "SELECT t.id, m + 1 FROM tree t JOIN walk w ON t.parent = w.id) SELECT id, m FROM walk",
        "UPDATE tree SET parent = 7 WHERE id = {rows} - 2 - {n} * 2",
    ),
}
