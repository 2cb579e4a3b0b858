"""Sinks that keep a table in PostgreSQL equal to one in Firn."""

import datetime as dt
import random
import shutil
import subprocess
import time
from decimal import Decimal

import pytest

from support.client import Client, StatementError, firn_binary
from support.network import Relay, eventually

REPORT = "SELECT * FROM report ORDER BY region NULLS LAST"


@pytest.fixture
def report(live):
    live.execute("CREATE TABLE sales (region STRING, amount INT)")
    live.execute("INSERT INTO sales VALUES ('north', 1), ('south', 2), (NULL, 3)")
    live.execute(
        "CREATE DYNAMIC TABLE report TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "
        "SELECT region, SUM(amount) AS total FROM sales GROUP BY region"
    )


def create_sink(live, endpoint, options="KEY = (region)", name="out", table="report"):
    live.execute(f"CREATE SINK {name} FROM {table} INTO {endpoint} TABLE = '{table}' {options}")


def await_equal(live, database, query=REPORT):
    eventually(lambda: database.run(query), live.rows(query))


@pytest.mark.parametrize("key", ["KEY = (region)", ""])
def test_each_refresh_is_one_transaction_of_what_changed(live, database, report, key):
    create_sink(live, database.endpoint, key)
    assert database.run(REPORT) == [("north", 1), ("south", 2), (None, 3)]
    live.execute("INSERT INTO sales VALUES ('east', 4), (NULL, 5), ('south', 0)")
    live.execute("DELETE FROM sales WHERE region = 'north'")
    assert live.refresh("report") == "INCREMENTAL"
    await_equal(live, database)
    writers = dict(database.run("SELECT region, xmin::text FROM report"))
    assert writers["east"] == writers[None] != writers["south"]


def test_values_arrive_as_they_are(live, database):
    live.execute(
        r"""CREATE TABLE t AS SELECT 1 id, TRUE b, -12.50::NUMBER(5,2) n, 0.1::FLOAT + 0.2 f, 'inf'::FLOAT i,
        'é\t\\N\n' "Odd ""name", TO_BINARY('00FF') x, '1969-07-20'::DATE d, '01:02:03.5'::TIME t,
        '2024-01-01 01:02:03.000004'::TIMESTAMP_NTZ ntz, '2024-01-01 00:00 +0530'::TIMESTAMP_TZ tz,
        [1, NULL, 'NaN'::FLOAT, 'a "NaN"'] v, NULL::STRING nothing"""
    )
    create_sink(live, database.endpoint, "KEY = (id)", table="t")
    values = [True, Decimal("-12.50"), 0.1 + 0.2, float("inf"), "é\t\\N\n", b"\0\xff", dt.date(1969, 7, 20)]
    values += [dt.time(1, 2, 3, 500_000), dt.datetime(2024, 1, 1, 1, 2, 3, 4)]
    values += [dt.datetime(2023, 12, 31, 18, 30, tzinfo=dt.timezone.utc), [1, None, "NaN", 'a "NaN"'], None]
    assert database.run("SELECT * FROM t") == [(1, *values)]
    live.execute("UPDATE t SET id = 2")
    eventually(lambda: database.run("SELECT * FROM t"), [(2, *values)])


def test_the_table_follows_a_replaced_definition(live, database, report):
    create_sink(live, database.endpoint)
    live.execute(
        "CREATE OR REPLACE DYNAMIC TABLE report TARGET_LAG = DOWNSTREAM AS "
        "SELECT region, SUM(amount) / 8 AS total, COUNT(*) AS n FROM sales WHERE amount > 1 GROUP BY region"
    )
    await_equal(live, database)
    live.execute("ALTER DYNAMIC TABLE report RENAME TO renamed")
    live.execute("CREATE TABLE report AS SELECT 'another table' AS region")
    query = "SELECT DISTINCT 'x' AS region, '007' AS total FROM sales"
    live.execute(f"CREATE OR REPLACE DYNAMIC TABLE renamed TARGET_LAG = DOWNSTREAM AS {query}")
    eventually(lambda: database.run(REPORT), [("x", "007", None)])


def test_a_table_that_was_tampered_with_is_written_again(live, database, report):
    create_sink(live, database.endpoint)
    for tampering in ["DELETE FROM report", "DROP TABLE report"]:
        database.run(tampering)
        live.execute("INSERT INTO sales VALUES ('north', 1)")
        live.refresh("report")
        eventually(lambda: database.run("SELECT to_regclass('report')::text"), [("report",)])
        await_equal(live, database)
    database.run("TRUNCATE report")
    await_equal(live, database)


def test_a_copy_of_the_directory_does_not_take_the_table_back_in_time(live, database, report, tmp_path):
    create_sink(live, database.endpoint)
    live.close()
    shutil.copytree(tmp_path / "data", tmp_path / "copy")
    subprocess.run([firn_binary(), "backup", tmp_path / "backup", "--data", tmp_path / "data"], check=True)
    live.restart()
    live.execute("DELETE FROM sales")
    live.refresh("report")
    await_equal(live, database)
    with type(live)(tmp_path / "backup") as backup, type(live)(tmp_path / "copy") as copy:
        assert backup.status("SINK out").state == "SUSPENDED"
        assert "old copy" in copy.await_state("SINK out", "STOPPED")
    assert database.run(REPORT) == []


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("CREATE TABLE report (region text, total numeric); INSERT INTO report VALUES ('mine', 0)", "no sink wrote"),
        ("CREATE TABLE report (region text)", "needs a column total of type numeric"),
        ("CREATE TABLE report (region text, total real)", "has one of type real"),
    ],
)
def test_a_table_that_would_lose_something_is_refused(live, database, report, table, cause):
    database.run(table)
    before = database.run("SELECT * FROM report")
    with pytest.raises(StatementError, match=cause):
        create_sink(live, database.endpoint)
    assert database.run("SELECT * FROM report") == before
    assert live.rows("SHOW SINKS") == []


def test_one_sink_writes_a_table(live, database, report):
    database.run("CREATE TABLE report (region varchar(9), total int)")
    create_sink(live, database.endpoint)
    with pytest.raises(StatementError, match="OUT already writes the table"):
        create_sink(live, database.endpoint, name="second")
    live.execute(live.execute("SELECT GET_DDL('SINK', 'out')").value().rstrip(";"))
    live.execute("DROP SINK out")
    create_sink(live, database.endpoint, name="second")
    await_equal(live, database)


def test_a_key_that_is_not_unique_fails_until_it_is(live, database, report):
    create_sink(live, database.endpoint, table="sales")
    live.execute("INSERT INTO sales VALUES ('north', 7)")
    assert "duplicate key" in live.await_state("SINK out", "FAILING")
    live.execute("DELETE FROM sales WHERE amount = 1")
    assert live.await_state("SINK out", "RUNNING") is None
    await_equal(live, database, "SELECT * FROM sales ORDER BY amount")


def test_a_policy_is_not_bypassed(live, database, report):
    create_sink(live, database.endpoint, "", table="sales")
    live.execute("CREATE MASKING POLICY hide AS (v INT) RETURNS INT -> 0")
    live.execute("ALTER TABLE sales ALTER amount SET MASKING POLICY hide")
    live.execute("INSERT INTO sales VALUES ('west', 9)")
    assert "masking or row access policy" in live.await_state("SINK out", "FAILING")
    assert database.run("SELECT count(*) FROM sales") == [(3,)]


def test_a_stalled_consumer_holds_up_no_refresh(live, database, report):
    live.execute("ALTER DYNAMIC TABLE report SET DATA_RETENTION_TIME_IN_DAYS = 0")
    create_sink(live, database.endpoint)
    with database.connect() as blocker, blocker.transaction():
        blocker.execute("LOCK TABLE report")
        for _ in range(20):
            live.execute("INSERT INTO sales VALUES ('north', 1)")
            assert live.refresh("report") == "INCREMENTAL"
        eventually(lambda: live.status("SINK out").lag_seconds > 0, True)
        live.restart()
    await_equal(live, database)
    eventually(lambda: live.status("SINK out").lag_seconds, 0)


def test_a_sink_that_is_held_up_is_late(database, tmp_path):
    with Client(tmp_path / "manual", ["--clock", "2026-01-01T00:00:00Z"]) as firn:
        firn.execute(database.server.create_secret())
        firn.execute("CREATE TABLE t AS SELECT 1 AS id")
        create_sink(firn, database.endpoint, "KEY = (id)", table="t")

        def health():
            return firn.execute("SELECT state, healthy FROM TABLE(INFORMATION_SCHEMA.HEALTH())").rows

        with database.connect() as blocker, blocker.transaction():
            blocker.execute("LOCK TABLE t")
            firn.execute("INSERT INTO t VALUES (2)")
            firn.execute("CALL SYSTEM$ADVANCE_CLOCK('2 minutes')")
            eventually(health, [("late", False)])
        eventually(health, [("ok", True)])


def test_each_state_is_one_of_firns_whatever_is_killed(live, database, seed, amount):
    server, chance = database.server, random.Random(seed)
    relay = Relay(server.port)
    live.execute("CREATE TABLE moves (account INT, amount INT)")
    live.execute(
        "CREATE DYNAMIC TABLE report TARGET_LAG = '100 milliseconds' REFRESH_MODE = INCREMENTAL AS "
        "SELECT account AS region, SUM(amount) AS total FROM moves GROUP BY account"
    )
    live.execute("INSERT INTO moves VALUES (-1, 0)")
    live.refresh("report")
    create_sink(live, server.endpoint(database.name, relay.port))
    untouched = "SELECT xmin::text FROM report WHERE region = -1"
    first_writer = database.run(untouched)

    def crash_postgres():
        server.kill()
        server.start()

    for _ in range(amount(3, 40)):
        for kill in chance.sample([lambda: live.restart(crash=True), crash_postgres, relay.cut], 3):
            for _ in range(chance.randrange(3, 20)):
                sum_, payer, payee = (chance.randrange(50) for _ in range(3))
                live.execute(f"INSERT INTO moves VALUES ({payee}, {sum_}), ({payer}, -{sum_})")
                assert database.run("SELECT sum(total) FROM report") == [(0,)]
                time.sleep(chance.random() / 50)
            kill()
    live.refresh("report")
    await_equal(live, database)
    assert database.run(untouched) == first_writer
    relay.close()
