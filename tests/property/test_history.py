"""After any DML, streams and Time Travel agree with the rows that a reader saw, and frozen rows stay as they were."""

from collections import Counter

import pytest

from property.pipelines import COLUMNS, START, Dice, Queries, change
from support.client import Client

ROUNDS = 4
VIEWS = [
    "SELECT x.a, y.b, x.c, y.s FROM t1 x JOIN t2 y ON x.a = y.a",
    "SELECT x.a, y.b, y.c, x.s FROM t1 x LEFT JOIN t2 y ON x.b = y.b",
    "SELECT * FROM t1 WHERE b > 0 UNION ALL SELECT b, a, c, s FROM t2",
]


@pytest.fixture
def client():
    with Client(":memory:", ["--clock", START.replace(" ", "T") + "Z"]) as opened:
        yield opened


def create_sources(client, dice):
    for table in ("t1", "t2", "t3"):
        client.execute(f"CREATE TABLE {table} ({COLUMNS})")
        client.execute(f"INSERT INTO {table} VALUES {dice.rows(7)}")


def change_sources(client, dice):
    for _ in range(dice.randint(1, 4)):
        for sql in change(dice, dice.one("t1", "t2"), "t3"):
            client.execute(sql)


def bag(client, query):
    return Counter(client.execute(query).rows)


@pytest.mark.parametrize("seed", range(6))
def test_a_copy_kept_from_a_stream_equals_its_source(client, seed):
    dice = Dice(seed)
    create_sources(client, dice)
    query = Queries(dice, ["t1", "t2"]).aggregate(1)
    client.execute(f"CREATE VIEW v AS {VIEWS[seed % len(VIEWS)]}")
    client.execute(
        f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = {dice.one('AUTO', 'FULL')} AS {query}"
    )
    sources = {"t1": "TABLE", "v": "VIEW", "d": "DYNAMIC TABLE"}
    for name, kind in sources.items():
        client.execute(f"CREATE STREAM s_{name} ON {kind} {name} SHOW_INITIAL_ROWS = TRUE")
        client.execute(f"CREATE TABLE copy_{name} AS SELECT a, b, c, s, METADATA$ROW_ID AS id FROM s_{name}")
    past = []
    for _ in range(ROUNDS):
        change_sources(client, dice)
        client.execute("ALTER DYNAMIC TABLE d REFRESH")
        now = client.execute("SELECT CURRENT_TIMESTAMP()").value()
        for name in sources:
            rows = bag(client, f"SELECT * FROM {name}")
            past.append((f"SELECT * FROM {name} AT(TIMESTAMP => '{now}')", rows))
            halves = f"SELECT METADATA$ROW_ID AS id, a, b, c, s FROM s_{name} WHERE METADATA$ACTION ="
            client.execute("BEGIN")
            client.execute(f"DELETE FROM copy_{name} c USING ({halves} 'DELETE') gone WHERE c.id = gone.id")
            client.execute(f"INSERT INTO copy_{name} (id, a, b, c, s) {halves} 'INSERT'")
            client.execute("COMMIT")
            assert bag(client, f"SELECT a, b, c, s FROM copy_{name}") == rows, name
        client.execute("CALL SYSTEM$ADVANCE_CLOCK('1 hour')")
    for query, rows in past:
        assert bag(client, query) == rows, query


@pytest.mark.parametrize("seed", range(6))
def test_a_stream_replays_through_new_types_and_audit_columns(client, seed):
    dice = Dice(seed)
    create_sources(client, dice)
    client.execute("CREATE VIEW v AS SELECT a, s FROM t1")
    clock = dice.one("CURRENT_DATE()", "CURRENT_TIMESTAMP()", "HOUR(CURRENT_TIMESTAMP())")
    mode = dice.one("AUTO", "FULL")
    client.execute(
        f"CREATE DYNAMIC TABLE d TARGET_LAG = '2 hours' REFRESH_MODE = {mode} AS SELECT *, {clock} AS at FROM v"
    )
    client.execute("CREATE STREAM news ON DYNAMIC TABLE d SHOW_INITIAL_ROWS = TRUE")
    # Each type holds every value of the others, so one spelling serves for all.
    values = "a::INT AS a, s, at"
    copy, past = Counter(), []
    for _ in range(2 * ROUNDS):
        if dice.one(True, False):
            change_sources(client, dice)
        if dice.one(True, False):
            kind = dice.one("INT", "NUMBER(12,2)", "FLOAT", "STRING")
            client.execute(f"CREATE OR REPLACE VIEW v AS SELECT a::{kind} AS a, s FROM t1")
        client.execute(f"CALL SYSTEM$ADVANCE_CLOCK('{dice.one(1, 100, 150)} minutes')")
        if dice.one(True, False):
            client.execute("ALTER DYNAMIC TABLE d REFRESH")
        client.execute(f"CREATE OR REPLACE TABLE feed AS SELECT METADATA$ACTION AS action, {values} FROM news")
        for action, *row in client.execute("SELECT * FROM feed").rows:
            copy[tuple(row)] += 1 if action == "INSERT" else -1
        rows = bag(client, f"SELECT {values} FROM d")
        assert copy == rows
        past.append((client.execute("SELECT CURRENT_TIMESTAMP()").value(), rows))
    for time, rows in past:
        assert bag(client, f"SELECT {values} FROM d AT(TIMESTAMP => '{time}')") == rows, time


@pytest.mark.parametrize("seed", range(6))
def test_a_row_freezes_with_exactly_the_commits_made_before(client, seed):
    dice = Dice(seed)
    create_sources(client, dice)
    query = Queries(dice, ["t1", "t2"]).aggregate(0) if seed % 2 else "SELECT * FROM t1"
    client.execute(f"CREATE DYNAMIC TABLE upstream TARGET_LAG = DOWNSTREAM AS {query}")
    # The rows with a = 0 freeze after one hour, those with a = 1 after two, and so on.
    region = f"a < DATEDIFF(hour, '{START}'::TIMESTAMP_LTZ, CURRENT_TIMESTAMP())"
    mode = dice.one("INCREMENTAL", "FULL")
    source = dice.one("upstream", f"({query})")
    settings = f"TARGET_LAG = DOWNSTREAM REFRESH_MODE = {mode} FROZEN WHERE ({region})"
    client.execute(f"CREATE DYNAMIC TABLE d {settings} AS SELECT * FROM {source}")
    frozen = bag(client, f"SELECT * FROM ({query}) WHERE a < 0")
    for hour in range(ROUNDS):
        change_sources(client, dice)
        if dice.one(True, False, False):
            assert client.refresh("d") in (mode, "NO_DATA")
            change_sources(client, dice)
        frozen += bag(client, f"SELECT * FROM ({query}) WHERE a = {hour}")
        client.execute("CALL SYSTEM$ADVANCE_CLOCK('1 hour')")
    change_sources(client, dice)
    assert client.refresh("d") in (mode, "NO_DATA")
    active = bag(client, f"SELECT * FROM ({query}) WHERE a >= {ROUNDS} OR a IS NULL")
    assert bag(client, "SELECT * FROM d") == frozen + active


@pytest.mark.parametrize("seed", range(8))
def test_a_refresh_keeps_the_frozen_rows_and_computes_the_rest(client, seed):
    dice = Dice(seed)
    create_sources(client, dice)
    queries = Queries(dice, ["t1", "t2"])
    tables = {}
    for operator in (
        queries.project,
        queries.outer_join,
        queries.distinct,
        queries.aggregate,
        queries.top,
        queries.limit,
    ):
        name, query = f"d{len(tables)}", operator(0)
        mode = dice.one("INCREMENTAL", "INCREMENTAL", "FULL")
        client.execute(
            f"CREATE DYNAMIC TABLE {name} TARGET_LAG = DOWNSTREAM REFRESH_MODE = {mode} FROZEN WHERE (a < 2) AS {query}"
        )
        tables[name] = (query, mode, bag(client, f"SELECT * FROM {name} WHERE a < 2"))
    for _ in range(ROUNDS):
        change_sources(client, dice)
        for name, (query, mode, frozen) in tables.items():
            assert client.refresh(name) in (mode, "NO_DATA"), query
            active = bag(client, f"SELECT * FROM ({query}) WHERE a >= 2 OR a IS NULL")
            assert bag(client, f"SELECT * FROM {name}") == frozen + active, query
