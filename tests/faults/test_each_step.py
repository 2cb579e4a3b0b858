"""Hits each step of each kind of work in turn. It must then be all there or not at all, as its caller was told."""

import contextlib
import errno
import itertools
import re
import shutil
from dataclasses import dataclass
from random import Random

import pytest

from support.client import Client, ProcessError, StatementError
from support.faults import Action, Injector, Steps, verify_all

CLOCK = ["--clock", "2026-01-01T00:00:00Z"]
SETUP = """
CREATE TABLE t (k INT, v INT) DATA_RETENTION_TIME_IN_DAYS = 0;
CREATE TABLE u (k INT, name STRING);
INSERT INTO t VALUES (1, 1), (1, 2), (2, 3), (3, 4);
INSERT INTO u VALUES (1, 'a'), (2, 'b'), (3, 'c');
CREATE STREAM s ON TABLE u;
CREATE DYNAMIC TABLE sums TARGET_LAG = DOWNSTREAM AS SELECT name, SUM(v) AS total FROM t JOIN u USING (k) GROUP BY name;
CREATE DYNAMIC TABLE best TARGET_LAG = '1 minute' AS
  SELECT total % 2 AS odd, MAX(total) AS most FROM sums GROUP BY 1 ORDER BY 2 LIMIT 1;
INSERT INTO u VALUES (4, 'd');
UPDATE t SET v = 7 WHERE v = 2
"""


@dataclass
class Scenario:
    """One transaction. Faults start after `before`. Without statements, the work is to open and close the directory."""

    statements: str = ""
    before: str = ""
    # What a killed process ran last.
    left_by_crash: str = ""
    new_directory: bool = False
    # What the directory has beyond the usual tables.
    more_setup: str = ""
    disabled: str = ""


OPEN = "BEGIN; UPDATE t SET v = v + 1; DELETE FROM u WHERE k = 1; INSERT OVERWRITE INTO t SELECT k, 2 * v FROM t"
WARM = "ALTER DYNAMIC TABLE best REFRESH; DELETE FROM t WHERE k = 3; ALTER DYNAMIC TABLE best REFRESH"
CHECKPOINT = "CALL SYSTEM$CHECKPOINT()"
# Its index is large enough to be a file.
LARGE = """
CREATE TABLE large AS SELECT SEQ4() AS k, 'The name of number ' || SEQ4() AS name
  FROM TABLE(GENERATOR(ROWCOUNT => 110000));
CREATE DYNAMIC TABLE named TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS
  SELECT v, name FROM t JOIN large USING (k)
"""
WORKS = {
    "insert": Scenario("INSERT INTO t VALUES (4, 5)"),
    "widening insert": Scenario("INSERT INTO t VALUES (4, 1e30)"),
    "merge": Scenario(
        "MERGE INTO t USING u ON t.k = u.k WHEN MATCHED THEN UPDATE SET v = 0 "
        "WHEN NOT MATCHED THEN INSERT VALUES (u.k, 9)"
    ),
    "bulk update": Scenario("UPDATE t SET v = -v", before="INSERT INTO t VALUES (4, 5)", disabled="write-behind"),
    "bulk commit": Scenario(OPEN + "; COMMIT", disabled="write-behind"),
    "merge of the log": Scenario(CHECKPOINT, before=f"{WARM}; {OPEN}; ROLLBACK; UPDATE t SET v = -v"),
    "merge of an open transaction": Scenario(f"{OPEN}; {CHECKPOINT}; COMMIT"),
    "rollback of what is merged": Scenario(f"ROLLBACK; {CHECKPOINT}", before=f"{OPEN}; {CHECKPOINT}"),
    "index build": Scenario(
        f"ALTER DYNAMIC TABLE named REFRESH; {CHECKPOINT}", before="UPDATE t SET k = k + 1", more_setup=LARGE
    ),
    "truncate": Scenario("TRUNCATE TABLE t"),
    "commit": Scenario(OPEN + "; COMMIT"),
    "rollback": Scenario(f"ROLLBACK; {CHECKPOINT}", before=OPEN),
    "stream": Scenario("INSERT INTO t SELECT k, 0 FROM s"),
    "load": Scenario("COPY INTO t FROM @%t", before="COPY INTO @%t FROM t"),
    "replace": Scenario("CREATE OR REPLACE TABLE t AS SELECT k, -v AS v FROM t"),
    "add column": Scenario("ALTER TABLE t ADD COLUMN w INT DEFAULT 6"),
    "clone": Scenario("CREATE TABLE twin CLONE t"),
    "drop": Scenario("DROP DYNAMIC TABLE best"),
    "create dynamic table": Scenario(
        "CREATE DYNAMIC TABLE more TARGET_LAG = '1 hour' AS SELECT COUNT(*) AS n FROM sums"
    ),
    "refresh": Scenario("ALTER DYNAMIC TABLE best REFRESH", before=WARM + "; UPDATE t SET v = -v"),
    "reinitialize": Scenario(
        "ALTER DYNAMIC TABLE best REFRESH", before="CREATE OR REPLACE TABLE u AS SELECT 1 AS k, 'z' AS name"
    ),
    "scheduled refresh and clean-up": Scenario("CALL SYSTEM$ADVANCE_CLOCK('50 seconds')", before="TRUNCATE TABLE t"),
    "recovery and checkpoint": Scenario(left_by_crash=OPEN),
    "replay and merge": Scenario(left_by_crash=f"{WARM}; UPDATE t SET v = -v; {OPEN}; {CHECKPOINT}"),
    "creation": Scenario(new_directory=True),
}
FAULTS = {
    "kill": (Action.KILL, Steps.ALL, 0),
    "power cut": (Action.CUT_POWER, Steps.WRITES | Steps.SYNCS, 0),
    "one error": (Action.FAIL_ONCE, Steps.ALL, errno.EIO),
    "full disk": (Action.KEEP_FAILING, Steps.WRITES | Steps.SYNCS, errno.ENOSPC),
    "read-only disk": (Action.KEEP_FAILING, Steps.FILES, errno.EROFS),
}
CAUSES = "Input/output error|No space left|Read-only file system|failed to sync|out of memory"


def run(client, script):
    for statement in filter(str.strip, script.split(";")):
        client.execute(statement)


def contents(client):
    """Of all but the dynamic tables, which may be at either timestamp so long as they verify."""
    shown = client.execute("SHOW TABLES")
    plain = [
        name for name, dynamic in zip(shown.column("name"), shown.column("is_dynamic"), strict=True) if dynamic == "N"
    ]
    reads = [f"(SELECT HASH_AGG(*) FROM {name})" for name in plain] + ["(SELECT COUNT(*) FROM s)"] * ("U" in plain)
    with contextlib.suppress(StatementError):
        return shown.column("name"), client.execute(f"SELECT {', '.join(['0', *reads])}").rows
    # Its table was replaced, so the stream is stale.
    return shown.column("name"), client.execute(f"SELECT {', '.join(reads[:-1])}").rows


def check_promise(client):
    verify_all(client, unless="an input has changed")
    if names := client.execute("SHOW DYNAMIC TABLES").column("name"):
        run(client, f"UPDATE t SET v = v + 1; ALTER DYNAMIC TABLE {', '.join(names)} REFRESH")
        verify_all(client)


class Trial:
    def __init__(self, work, folder):
        self.work, self.start, self.data = work, folder / "start", folder / "data"
        self.injector = Injector(self.data)
        self.start.mkdir()
        if not work.new_directory:
            with Client(self.start, CLOCK) as client:
                run(client, f"{SETUP}; {work.more_setup}")
                client.restart()
                run(client, work.left_by_crash)
                client.kill() if work.left_by_crash else client.close()
        with self.open(fresh=True) as client:
            run(client, work.before + "; ROLLBACK")
            self.old = contents(client)
        with self.open(fresh=True) as client:
            run(client, f"{work.before}; {work.statements}")
            self.new = contents(client)

    def open(self, fresh=False):
        if fresh:
            shutil.rmtree(self.data, ignore_errors=True)
            shutil.copytree(self.start, self.data, ignore=shutil.ignore_patterns("SOCKET", "*.index"))
        options = [*CLOCK, "--disable", self.work.disabled] if self.work.disabled else CLOCK
        return Client(self.data, options, environment=self.injector.environment)

    def hit(self, action, steps, error, after):
        """Returns False if the work has no such step."""
        if not self.work.statements:
            self.injector.arm(action, steps, after, error)
        with self.open(fresh=True) as client:
            if self.work.statements:
                run(client, "SELECT 1; " + self.work.before)
                self.injector.arm(action, steps, after, error)
            try:
                allowed = self.attempt(client)
            except ProcessError as end:
                killed = action in (Action.KILL, Action.CUT_POWER) and "status -9" in str(end)
                refused = not self.work.statements and re.search(f"status 1,.*300005.*({CAUSES})", str(end))
                assert killed or refused, end
                allowed = [self.old, self.new]
            client.kill()
        if not self.injector.disarm():
            return False
        with self.open() as client:
            assert contents(client) in allowed
            check_promise(client)
        return True

    def attempt(self, client):
        """Returns what the next opening may find."""
        if not self.work.statements:
            client.close()
            return [self.old]
        try:
            run(client, self.work.statements)
            expected = self.new
        except StatementError as error:
            assert "300005" in str(error) or error.code == "002753", error
            assert any(cause in error.message for cause in CAUSES.split("|")), error
            expected = self.old
            with contextlib.suppress(StatementError):
                client.execute("ROLLBACK")
        # The cause is gone, and the same process carries on.
        self.injector.disarm()
        assert contents(client) == expected
        check_promise(client)
        return [contents(client)]


@pytest.mark.parametrize("name", WORKS)
def test_each_step(name, tmp_path, amount, seed, record_property):
    trial = Trial(WORKS[name], tmp_path)
    random = Random(f"{seed} {name}")
    stride = amount(20, 1)
    hits = 0
    for fault in random.sample(list(FAULTS), amount(3, len(FAULTS))):
        # The first step, which any work has, and some of the rest.
        for after in itertools.chain([0], itertools.count(1 + random.randrange(stride), stride)):
            print(fault, "after", after, "steps")
            if not trial.hit(*FAULTS[fault], after):
                break
            hits += 1
    assert hits > 0
    record_property("steps hit", hits)


def test_commits_that_follow_a_torn_write_which_could_not_be_taken_back(tmp_path):
    assert Trial(WORKS["reinitialize"], tmp_path).hit(*FAULTS["read-only disk"], 0)
