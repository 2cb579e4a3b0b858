"""A lookup reads no more of a large table than it needs, and the dynamic table still equals its query."""

import json
import re
from random import Random

import pytest

from support.client import Client

CREATE = "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "
PARTS = 120_000


def numbers(count):
    return f"(SELECT SEQ8() AS i FROM TABLE(GENERATOR(ROWCOUNT => {count})))"


@pytest.fixture
def client():
    with Client(":memory:", ["--clock", "2026-01-01T00:00:00Z"]) as client:
        client.execute(f"CREATE TABLE parts AS SELECT i AS id, 'shade ' || i % 100 AS name FROM {numbers(PARTS)}")
        client.execute(f"CREATE TABLE sales AS SELECT i AS id, i % 12000 AS part FROM {numbers(PARTS)}")
        yield client


def refresh(client):
    """Returns the profile of a refresh, once the table is known to be right and its indexes are built."""
    assert client.refresh("d") == "INCREMENTAL"
    profile = "\n".join(line for (line,) in client.execute("EXPLAIN ANALYZE DYNAMIC TABLE d").rows)
    assert json.loads(client.execute("SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('d')").value())["result"] == "EQUAL"
    client.execute("CALL SYSTEM$CHECKPOINT()")
    return profile


def rows_found(profile, table):
    return sum(map(int, re.findall(rf"Look up \S*{table}: (\d+) row", profile)))


def test_a_selective_filter_gets_a_partial_index(client):
    client.execute(CREATE + "SELECT s.id, name FROM sales s JOIN parts p ON part = p.id WHERE name LIKE '%e 17'")
    # This has the whole index built, which otherwise races with the first round.
    client.execute("INSERT INTO sales VALUES (-1, 17)")
    refresh(client)
    random = Random(1)
    found = []
    for number in range(1, 6):
        client.execute(f"INSERT INTO sales SELECT i + {number * PARTS}, i FROM {numbers(5000)}")
        found.append(rows_found(refresh(client), "PARTS"))
        # Rows enter the index and leave it.
        client.execute(f"UPDATE parts SET name = IFF(name = 'shade 17', NULL, 'shade 17') WHERE id % 499 = {number}")
        client.execute(f"DELETE FROM parts WHERE id % 700 = {17 + 100 * random.randrange(7)}")
        refresh(client)
    assert found[0] == 5000
    assert 0 < max(found[1:]) < 200


@pytest.mark.parametrize("test", ["part = p.id", "EQUAL_NULL(part, p.id)"])
def test_exists_reads_one_row_of_each_key(client, test):
    client.execute(CREATE + f"SELECT * FROM parts p WHERE EXISTS (SELECT 1 FROM sales WHERE {test})")
    for number in range(2):
        client.execute(f"DELETE FROM sales WHERE id BETWEEN {number * 1000} AND {number * 1000 + 999}")
        profile = refresh(client)
    assert rows_found(profile, "SALES") == 1000


def test_exists_tells_a_null_key_from_zero(client):
    client.execute("UPDATE sales SET part = NULL WHERE id IN (0, 12000)")
    client.execute(CREATE + "SELECT * FROM parts p WHERE EXISTS (SELECT 1 FROM sales WHERE part = p.id)")
    for number in range(2, 10):
        client.execute(f"DELETE FROM sales WHERE id = {number * 12000}")
        refresh(client)
    assert client.execute("SELECT MIN(id) FROM d").value() == 1
