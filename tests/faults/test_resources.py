import errno
import itertools
import os
import re
import resource
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import pytest

from support.client import Client, ProcessError, StatementError, firn_binary
from support.faults import Action, Injector, Steps, verify_all

CLOCK = ["--clock", "2026-01-01T00:00:00Z"]
ROWS = "SELECT SEQ8() AS n, RANDSTR(40, RANDOM()) AS text FROM TABLE(GENERATOR(ROWCOUNT => {}))"


def firn(data, sql):
    return subprocess.run(
        [firn_binary(), "sql", "--data", data, *CLOCK, "--format", "csv", "-c", sql],
        capture_output=True,
        text=True,
        timeout=120,
    )


def files_in(data):
    paths = [*data.glob("data.db*"), *data.glob("log/*")]
    return {path.name: path.read_bytes() for path in paths if path.stat().st_size or path.suffix == ".db"}


def test_a_disk_that_is_full_for_long_suspends_nothing_and_loses_no_history(tmp_path):
    injector = Injector(tmp_path / "data")
    with Client(tmp_path / "data", CLOCK, environment=injector.environment) as client:
        client.execute("CREATE TABLE t AS SELECT 1 AS n")
        client.execute("CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' AS SELECT SUM(n) AS n FROM t")
        client.execute("INSERT INTO t VALUES (2)")
        injector.arm(Action.KEEP_FAILING, Steps.WRITES)
        client.execute("CALL SYSTEM$ADVANCE_CLOCK('481 seconds')")
        assert client.execute("SELECT n FROM d").value() == 1
        injector.disarm()
        client.execute("CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
        client.restart(crash=True)
        assert client.execute("SELECT n FROM d").value() == 3
        errors = "TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(ERROR_ONLY => TRUE))"
        assert client.execute(f"SELECT COUNT_IF(state_message LIKE '%No space left%') FROM {errors}").value() == 10


@pytest.mark.parametrize("steps", [Steps.WRITES, Steps.SYNCS, Steps.STATEMENTS])
def test_a_statement_that_failed_is_not_committed_with_its_transaction(steps, tmp_path):
    injector = Injector(tmp_path / "data")
    with Client(tmp_path / "data", CLOCK, environment=injector.environment) as client:
        for after in itertools.count():
            client.execute("CREATE OR REPLACE TABLE t (id INT AUTOINCREMENT, v INT)")
            client.execute("BEGIN")
            injector.arm(Action.FAIL_ONCE, steps, after, errno.EIO)
            try:
                rows = client.execute("INSERT INTO t (v) SELECT 7 FROM TABLE(GENERATOR(ROWCOUNT => 1))").value()
            except StatementError:
                rows = 0
            was_hit = injector.disarm()
            client.execute("COMMIT")
            assert client.execute("SELECT COUNT(*) FROM t").value() == rows
            if not was_hit:
                break
        assert after > 0


def test_a_failed_sync_ends_a_long_query_so_that_others_can_go_on(tmp_path):
    injector = Injector(tmp_path / "data")
    endless = "SELECT MAX(HASH(SEQ8())) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))"
    with ThreadPoolExecutor() as pool, Client(tmp_path / "data", CLOCK, environment=injector.environment) as client:
        client.execute("CREATE TABLE t (n INT)")
        with Client(tmp_path / "data") as other:
            other.execute("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 60")
            query = pool.submit(other.execute, endless)
            time.sleep(1)
            # The sync that fails is DuckDB's, as the table is created.
            injector.arm(Action.FAIL_ONCE, Steps.SYNCS, 0, errno.EIO)
            with pytest.raises(StatementError, match="300005"):
                client.execute("CREATE OR REPLACE TABLE t AS SELECT 1 AS n")
            injector.disarm()
            with pytest.raises(StatementError, match="300005"):
                query.result()
        client.execute("INSERT INTO t VALUES (2)")
        assert client.execute("SELECT SUM(n) FROM t").value() == 2


def test_a_limit_on_file_size(tmp_path):
    with Client(tmp_path, CLOCK) as client:
        client.execute(f"CREATE TABLE t AS {ROWS.format(10)}")
        resource.prlimit(client.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        for rows in [50_000, 400_000]:
            with pytest.raises(StatementError, match=r"300005.*File too large"):
                client.execute(f"INSERT INTO t {ROWS.format(rows)}")
        resource.prlimit(client.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        client.execute(f"INSERT INTO t {ROWS.format(50_000)}")
        client.restart(crash=True)
        assert client.execute("SELECT COUNT(*) FROM t").value() == 50_010


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere; test_each_step has a read-only disk")
def test_a_directory_that_may_not_be_written(tmp_path):
    firn(tmp_path, "CREATE TABLE t AS SELECT 1 AS n")
    subprocess.run(["chmod", "-R", "a-w", tmp_path], check=True)
    assert "Permission denied" in firn(tmp_path, "INSERT INTO t VALUES (2)").stderr
    subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)
    assert firn(tmp_path, "SELECT * FROM t").stdout == "N\n1\n"


def test_a_refresh_past_the_memory_limit(tmp_path):
    with Client(tmp_path, [*CLOCK, "--memory-limit", "64MB"]) as client:
        client.execute("CREATE TABLE t (n INT)")
        client.execute("INSERT INTO t VALUES (1)")
        client.execute(
            "CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' AS "
            "SELECT ARRAY_SIZE(ARRAY_AGG(REPEAT('x', 1000) || n)) AS n FROM t"
        )
        client.execute("INSERT INTO t SELECT 2 + SEQ8() FROM TABLE(GENERATOR(ROWCOUNT => 200000))")
        with pytest.raises(StatementError, match=r"ran out of memory.*--memory-limit"):
            client.execute("ALTER DYNAMIC TABLE d REFRESH")
        assert client.execute("SELECT n FROM d").value() == 1
        client.execute("DELETE FROM t WHERE n > 3")
        client.execute("CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
        assert client.execute("SELECT n FROM d").value() == 3
        verify_all(client)


def test_long_strings_do_not_take_a_refresh_past_the_memory_limit(tmp_path):
    with Client(tmp_path, [*CLOCK, "--memory-limit", "200MB"]) as client:
        client.execute("CREATE TABLE t (id INT, n INT)")
        query = "SELECT id, LENGTH(REPEAT(id::STRING, n)) AS size FROM t"
        client.execute(f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {query}")
        client.execute("INSERT INTO t SELECT 10000 + SEQ4(), 4000 FROM TABLE(GENERATOR(ROWCOUNT => 30000))")
        assert client.refresh("d") == "INCREMENTAL"
        assert client.execute("SELECT SUM(size) FROM d").value() == 600_000_000
        peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{client.pid}/status").read_text())[0]
        assert int(peak) < 300_000


def test_a_full_disk_holds_writers_back_while_the_merge_is_behind_and_loses_nothing(tmp_path):
    with Client(tmp_path, [*CLOCK, "--memory-limit", "100MB"]) as client:
        client.execute(f"CREATE TABLE t AS {ROWS.format(400_000)}")
        client.execute("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT COUNT(*) AS n FROM t")
        client.execute("CALL SYSTEM$CHECKPOINT()")
        # Each segment of the log has room, and DuckDB's files soon have none.
        resource.prlimit(client.pid, resource.RLIMIT_FSIZE, (12 << 20, resource.RLIM_INFINITY))
        rows = 400_000
        with pytest.raises(StatementError, match=r"300005.*File too large"):
            for _ in range(1000):
                rows += client.execute(f"INSERT INTO t {ROWS.format(10_000)}").value()
        assert client.execute("SELECT COUNT(*) FROM t").value() == rows > 400_000
        resource.prlimit(client.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        client.execute("INSERT INTO t VALUES (0, '')")
        client.restart(crash=True)
        client.refresh("d")
        assert client.execute("SELECT n FROM d").value() == rows + 1


def test_commits_go_on_for_a_while_when_merges_fail(tmp_path):
    injector = Injector(tmp_path / "data")
    with Client(tmp_path / "data", [*CLOCK, "--memory-limit", "64MB"], environment=injector.environment) as client:
        client.execute("CREATE TABLE t (text STRING)")
        injector.arm(Action.KEEP_FAILING, Steps.STATEMENTS)
        rows = 0
        with pytest.raises(StatementError, match="300005"):
            for _ in range(1000):
                rows += client.execute("INSERT INTO t VALUES (REPEAT('x', 100000))").value()
        injector.disarm()
        assert client.execute("SELECT COUNT(*) FROM t").value() == rows > 10
        client.execute("INSERT INTO t VALUES ('')")
        client.restart(crash=True)
        assert client.execute("SELECT COUNT(*) FROM t").value() == rows + 1


def overwrite(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        old = file.read(64)
        file.seek(offset)
        file.write(bytes(byte ^ 0xFF for byte in old))


DAMAGES = {
    "removed": lambda path, size, random: path.unlink(),
    "emptied": lambda path, size, random: os.truncate(path, 0),
    "cut": lambda path, size, random: os.truncate(path, random.randrange(size)),
    "overwritten": lambda path, size, random: overwrite(path, random.randrange(size)),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("pattern", ["data.db", "data.db.wal", "log/*.log", "log/checkpoint", "log/*.records"])
def test_a_damaged_file_is_named_and_neither_served_nor_overwritten(
    pattern, damage, tmp_path, amount, seed, record_property
):
    check = "SELECT HASH_AGG(*) AS hash FROM t"
    with Client(tmp_path, CLOCK) as client:
        client.execute(f"CREATE TABLE t COMMENT = '{'long ' * 4000}' AS {ROWS.format(100_000)}")
        client.execute("CALL SYSTEM$CHECKPOINT()")
        for i in range(5 * (pattern != "data.db")):
            client.execute(f"CREATE TABLE t{i} AS {ROWS.format(100)}")
            client.execute(f"INSERT INTO t {ROWS.format(100)}")
        right = f"HASH\n{client.execute(check).value()}\n"
        client.close() if pattern == "data.db" else client.kill()
    sound = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    target = max(tmp_path.glob(pattern), key=lambda path: len(sound[path]))
    random, refused = Random(seed), 0
    for _ in range(1 if damage in ("removed", "emptied") else amount(4, 100)):
        for path in [*tmp_path.glob("data.db*"), *tmp_path.glob("log/*")]:
            path.unlink()
        for path, content in sound.items():
            path.write_bytes(content)
        DAMAGES[damage](target, len(sound[target]), random)
        damaged = files_in(tmp_path)
        done = firn(tmp_path, check)
        # Some of a file is free space.
        if done.returncode != 0 or done.stdout != right:
            assert (done.returncode, done.stdout) == (1, "") and target.name + "'" in done.stderr, done.stderr
            assert files_in(tmp_path) == damaged
            refused += 1
    assert refused > 0
    record_property("damaged files refused", refused)


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_index_gives_no_wrong_row(damage, tmp_path, amount, seed, record_property):
    with Client(tmp_path, CLOCK) as client:
        client.execute(f"CREATE TABLE t AS {ROWS.format(110_000)}")
        client.execute("CREATE TABLE wanted (n INT)")
        query = "SELECT n, text FROM wanted JOIN t USING (n)"
        client.execute(f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {query}")
        random = Random(seed)
        for _ in range(amount(2, 25)):
            for statement in ["DELETE FROM wanted", "INSERT INTO wanted VALUES (7)"]:
                client.execute(statement)
                client.refresh("d")
            client.execute("CALL SYSTEM$CHECKPOINT()")
            client.close()
            index = max(tmp_path.glob("indexes/*"), key=lambda path: path.stat().st_size)
            DAMAGES[damage](index, index.stat().st_size, random)
            client.restart()
            client.execute("INSERT INTO wanted SELECT n FROM t")
            assert client.refresh("d") == "INCREMENTAL"
            verify_all(client)
    record_property("damaged indexes", amount(2, 25))


@pytest.mark.parametrize("crash", [False, True])
@pytest.mark.parametrize("kept", [20_000, 3_000_000])
def test_a_write_to_another_table_does_not_overwrite_a_truncated_file(crash, kept, tmp_path):
    data = tmp_path / "WALNUT"
    with Client(data, CLOCK) as client:
        client.execute("CREATE TABLE small (n INT)")
        client.restart()
        client.execute(f"CREATE TABLE t AS {ROWS.format(200_000)}")
        client.restart()
        client.execute("INSERT INTO small VALUES (1)")
        client.kill() if crash else client.close()
    os.truncate(data / "data.db", kept)
    damaged = files_in(data)
    assert "data.db' is truncated" in firn(data, "INSERT INTO small VALUES (2)").stderr
    assert files_in(data) == damaged


def test_nothing_is_acknowledged_once_the_data_file_is_gone(tmp_path):
    with Client(tmp_path, CLOCK) as client:
        client.execute("CREATE TABLE t (n INT)")
        (tmp_path / "data.db").unlink()
        with pytest.raises(StatementError, match=r"data\.db' is missing"):
            client.execute("INSERT INTO t VALUES (1)")


def test_a_directory_from_the_future_says_so(tmp_path):
    with Client(tmp_path, ["--clock", "2200-01-01T00:00:00Z"]) as client:
        client.execute("CREATE TABLE t (n INT)")
    done = subprocess.run([firn_binary(), "sql", "--data", tmp_path, "-c", "SELECT 1"], capture_output=True, text=True)
    assert done.returncode == 0 and "days ahead of the system's" in done.stderr


def test_what_is_left_of_a_log_opens_once_its_loss_is_accepted(tmp_path):
    with Client(tmp_path, CLOCK) as client:
        client.execute("CREATE TABLE t AS SELECT 1 AS n")
        size = (tmp_path / "log/1.log").stat().st_size
        client.execute("INSERT INTO t VALUES (2)")
        client.kill()
    os.truncate(tmp_path / "log/1.log", size + 10)
    assert "COMMITTED" in firn(tmp_path, "SELECT 1").stderr
    (tmp_path / "COMMITTED").unlink()
    assert firn(tmp_path, "SELECT * FROM t").stdout == "N\n1\n"


def test_a_wave_is_not_shown_before_its_sync(tmp_path):
    injector = Injector(tmp_path / "data")
    with Client(tmp_path / "data", CLOCK, environment=injector.environment) as client:
        client.execute("CREATE TABLE t AS SELECT 1 AS n")
        client.execute("CREATE DYNAMIC TABLE above TARGET_LAG = DOWNSTREAM AS SELECT SUM(n) AS n FROM t")
        client.execute("CREATE DYNAMIC TABLE below TARGET_LAG = DOWNSTREAM AS SELECT n FROM above")
        client.execute("INSERT INTO t VALUES (2)")
        injector.arm(Action.KEEP_FAILING, Steps.SYNCS, error=errno.EIO)
        for statement in ["ALTER DYNAMIC TABLE below REFRESH", "SELECT n FROM above"]:
            with pytest.raises(StatementError, match="Input/output error"):
                client.execute(statement)
        injector.disarm()
        assert client.execute("SELECT n FROM above").value() == 3
        injector.arm(Action.CUT_POWER, Steps.WRITES)
        with pytest.raises(ProcessError):
            client.execute("INSERT INTO t VALUES (4)")
        injector.disarm()
        client.restart(crash=True)
        assert client.execute("SELECT n FROM above").value() == 3
