import contextlib
import itertools
import os
import signal
import threading
from random import Random

import pytest

from support import bank
from support.client import Client, ProcessError
from support.faults import Action, Injector, Steps, verify_all

HISTORY = "TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(RESULT_LIMIT => 10000))"


@pytest.mark.parametrize("part", range(4))
def test_kill_at_random_moments(part, tmp_path, amount, seed, record_property):
    random = Random(seed + part)
    numbers = itertools.count()
    acknowledged, in_doubt = set(), set()
    kills = amount(4, 250)
    with Client(tmp_path) as client:
        bank.create(client)
        for _ in range(kills):
            if random.random() < 0.2:
                # This one is killed as it recovers or starts.
                client.restart(crash=random.random() < 0.5)
            killer = threading.Timer(random.uniform(0, 0.4), os.kill, [client.pid, signal.SIGKILL])
            killer.start()
            with contextlib.suppress(ProcessError):
                for number in numbers:
                    for statement in bank.transfer(random, number):
                        client.execute(statement)
                    in_doubt = {number}
                    client.execute("COMMIT")
                    acknowledged.add(number)
                    if random.random() < 0.01:
                        client.execute("CALL SYSTEM$CHECKPOINT()")
            killer.join()
            client.restart(crash=True)
            found = bank.check_books(client)
            assert acknowledged <= found <= acknowledged | in_doubt
            acknowledged = found
            bank.check_totals(client)
            verify_all(client)
        assert client.execute(f"SELECT state_message FROM {HISTORY} WHERE state = 'FAILED'").rows == []
        cut_short = client.execute(f"SELECT COUNT(*) FROM {HISTORY} WHERE state_message LIKE '%cut short%'").value()
    assert acknowledged or kills < 10
    record_property("kills", kills)
    record_property("commits", len(acknowledged))
    record_property("refreshes shown as cut short", cut_short)


def test_a_refresh_that_was_cut_short_shows_in_history_and_counts_for_nothing(tmp_path):
    injector = Injector(tmp_path / "data")
    with Client(tmp_path / "data", ["--clock", "2026-01-01T00:00:00Z"], environment=injector.environment) as client:
        client.execute("CREATE TABLE t AS SELECT 1 AS n")
        client.execute("CREATE DYNAMIC TABLE d TARGET_LAG = '1 minute' AS SELECT MEDIAN(n) * 2 AS n FROM t")
        client.execute("INSERT INTO t VALUES (2)")
        for _ in range(6):
            # DuckDB computes a median.
            injector.arm(Action.KILL, Steps.STATEMENTS)
            with pytest.raises(ProcessError):
                client.execute("CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
            injector.disarm()
            client.restart(crash=True)
            assert client.execute("SELECT n FROM d").value() == 2
        client.execute("CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
        client.restart()
        history = client.execute(f"SELECT state, state_message FROM {HISTORY} ORDER BY data_timestamp").rows
        assert [state for state, _ in history[:8]] == ["SUCCEEDED", *["CANCELLED"] * 6, "SUCCEEDED"]
        assert "cut short" in history[1][1] and client.execute("SELECT n FROM d").value() == 3
