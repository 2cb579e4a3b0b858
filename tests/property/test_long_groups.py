"""In very long groups, a refresh reads about as many rows as it changes, and still equals its query."""

import re
from random import Random

import pytest

from support.client import Client
from support.long_groups import CASES, ROWS, TABLES

CLOCK = ["--clock", "2026-01-01T00:00:00Z"]
CREATE = "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "


def fill(client, rows):
    numbers = f"(SELECT SEQ8() AS i FROM TABLE(GENERATOR(ROWCOUNT => {rows})))"
    for table, columns in TABLES.items():
        client.execute(f"CREATE TABLE {table} ({columns})")
        client.execute(f"INSERT INTO {table} {ROWS[table].format(rows=rows, numbers=numbers)}")


def assert_equals_query(client, query):
    """Even the last bit of a FLOAT must agree."""
    summary = "SELECT COUNT(*), HASH_AGG(*) FROM "
    assert client.execute(summary + "d").rows == client.execute(f"{summary}({query})").rows


@pytest.mark.parametrize("case", CASES.values(), ids=list(CASES))
def test_one_changed_row_reads_few(case):
    rows = 20_000
    with Client(":memory:", CLOCK) as client:
        fill(client, rows)
        client.execute(CREATE + case.query)
        for number in range(3):
            client.execute(case.change.format(rows=rows, n=number, next=rows + number))
            assert client.refresh("d") == "INCREMENTAL"
        profile = "\n".join(line for (line,) in client.execute("EXPLAIN ANALYZE DYNAMIC TABLE d").rows)
        assert "DuckDB" not in profile
        assert 0 < max(map(int, re.findall(r"(\d+) rows?,", profile))) < 50, profile
        assert_equals_query(client, case.query)


def scattered_change(random, rows, number):
    some = f"id % {random.choice([23, 997, 20_011])} = {random.randrange(23)}"
    return random.choice(
        [
            f"INSERT INTO events SELECT id + {number * rows}, g, v + 1, x / 3, doc FROM events "
            f"WHERE {some} AND id < {rows}",
            f"UPDATE events SET v = {rows} - v, x = -x * 1e20 WHERE {some} AND ABS(x) < 1000",
            f"UPDATE events SET g = NULLIF(g + 1, 2), v = NULLIF(v % 7, 0) WHERE {some}",
            f"DELETE FROM events WHERE v > {rows - number * 700}",
            f"UPDATE marks SET low = low - 3, high = high + id % 100 WHERE {some}",
        ]
    )


@pytest.mark.parametrize("title", ["LAG", "MAX, when it leaves", "MEDIAN", "Above the average", "ASOF JOIN"])
def test_ordered_index_files_follow_changes(title, tmp_path, amount, seed):
    rows = 130_000
    random = Random(f"{seed} {title}")
    query = CASES[title].query
    with Client(tmp_path, CLOCK) as client:
        fill(client, rows)
        client.execute(CREATE + query)
        for number in range(1, amount(8, 100)):
            client.execute(scattered_change(random, rows, number))
            assert client.refresh("d") in ("INCREMENTAL", "NO_DATA")
            if random.random() < 0.2:
                client.execute("CALL SYSTEM$CHECKPOINT()")
                client.restart(crash=random.random() < 0.5)
            assert_equals_query(client, query)
