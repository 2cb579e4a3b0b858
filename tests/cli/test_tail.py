import json
import signal
import subprocess
from contextlib import contextmanager

import pytest

from support.client import firn_binary
from support.server import Server

TABLE = "CREATE TABLE t (k INT, v STRING); INSERT INTO t VALUES (1, 'a');"


def once(firn, *options, table="t"):
    done = firn("tail", table, "--once", "--format", "json", *options)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0, events
    return changes_in(events), events[-1]["position"] if events else None


def changes_in(events):
    return [(event["action"], *event["row"].values()) for event in events if event["event"] == "change"]


@contextmanager
def following(firn, *arguments):
    """Gives a function that returns the changes of the next batch."""
    command = [firn_binary(), "tail", "--format", "json", *arguments]
    with subprocess.Popen(command, cwd=firn.folder, stdout=subprocess.PIPE, text=True) as process:

        def next_batch():
            events = []
            while not events or events[-1]["event"] != "commit":
                events.append(json.loads(process.stdout.readline()))
            return changes_in(events)

        try:
            yield next_batch
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_it_resumes_with_nothing_lost_or_repeated(firn):
    firn.query(TABLE)
    rows, first = once(firn)
    assert rows == [("INSERT", 1, "a")]
    assert once(firn, "--from", first) == ([], None)
    firn.query("UPDATE t SET v = 'b'; INSERT INTO t VALUES (2, 'gone'); DELETE FROM t WHERE k = 2")
    rows, second = once(firn, "--from", first)
    assert rows == [("DELETE", 1, "a"), ("INSERT", 1, "b")]
    firn.query("INSERT OVERWRITE INTO t VALUES (3, NULL)")
    assert once(firn, "--from", second)[0] == [("DELETE", 1, "b"), ("INSERT", 3, None)]


def test_a_grid_and_csv(firn):
    firn.query(TABLE)
    *grid, position = firn("tail", "t", "--once").stdout.splitlines()
    assert grid[1::2] == ["|   | K | V |", "| + | 1 | a |"]
    done = firn("tail", "t", "--once", "--format", "csv")
    header, row = done.stdout.splitlines()
    assert header == "K,V,METADATA$ACTION,METADATA$ISUPDATE,METADATA$ROW_ID" and row.startswith("1,a,INSERT,")
    assert done.stderr.strip() == position


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("CREATE OR REPLACE TABLE t (k INT, v STRING)", "was replaced"),
        ("DROP TABLE t", "does not exist"),
        ("ALTER TABLE t ADD COLUMN w INT", "other columns"),
        ("ALTER TABLE t RENAME COLUMN v TO w", "other columns"),
        ("DELETE FROM t; CALL SYSTEM$ADVANCE_CLOCK('25 hours')", "has expired"),
    ],
)
def test_a_gap_is_an_error(firn, change, message):
    with Server(firn.folder / "firn-data", ["--clock", "2026-01-01T00:00:00Z"]):
        firn.query(TABLE + "CALL SYSTEM$ADVANCE_CLOCK('3 days')")
        position = once(firn)[1]
        firn.query("CALL SYSTEM$ADVANCE_CLOCK('3 days')")
        assert once(firn, "--from", position) == ([], None)
        firn.query(change)
        done = firn("tail", "t", "--from", position)
    assert (done.returncode, done.stdout) == (1, "") and message in done.stderr


def test_bad_arguments(firn):
    firn.query(TABLE + "CREATE VIEW v AS SELECT * FROM t")
    assert "is a view" in firn("tail", "v").stderr
    assert "not a position" in firn("tail", "t", "--from", "yesterday").stderr


def test_it_goes_on_as_a_server_comes_and_goes(firn):
    firn.query(TABLE + "CREATE DYNAMIC TABLE d TARGET_LAG = '1 second' AS SELECT COUNT(*) AS n FROM t")
    with following(firn, "d") as next_batch:
        assert next_batch() == [("INSERT", 1)]
        firn.query("INSERT INTO t VALUES (2, 'b')")
        assert next_batch() == [("DELETE", 1), ("INSERT", 2)]
        with Server(firn.folder / "firn-data"):
            firn.query("INSERT INTO t VALUES (3, 'c')")
            assert next_batch() == [("DELETE", 2), ("INSERT", 3)]
        firn.query("INSERT INTO t VALUES (4, 'd')")
        assert next_batch() == [("DELETE", 3), ("INSERT", 4)]


def test_a_shell_that_holds_the_data_can_end(firn):
    firn.query(TABLE)
    command = [firn_binary(), "sql", "--format", "json"]
    with subprocess.Popen(command, cwd=firn.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as shell:
        print("SELECT 1;", file=shell.stdin, flush=True)
        shell.stdout.readline()
        with following(firn, "t") as next_batch:
            next_batch()
            shell.communicate("DELETE FROM t;", timeout=60)
            assert next_batch() == [("DELETE", 1, "a")]


def test_through_a_url_and_without_retention(firn):
    with Server() as server:
        firn("sql", "--url", server.url, "-c", TABLE + "ALTER TABLE t SET DATA_RETENTION_TIME_IN_DAYS = 0")
        with following(firn, "t", "--url", server.url) as next_batch:
            assert next_batch() == [("INSERT", 1, "a")]
            firn("sql", "--url", server.url, "-c", "BEGIN; DELETE FROM t; INSERT INTO t VALUES (2, 'b'); COMMIT")
            assert next_batch() == [("DELETE", 1, "a"), ("INSERT", 2, "b")]
