"""Writers, long transactions, refreshes, DDL, backups and clean-up all at once, while readers check the total."""

import itertools
import re
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from support import bank
from support.client import Client, StatementError, firn_binary
from support.faults import verify_all
from support.server import Server

# A lock was refused; or a source is away just now, or was when the refresh took its timestamp.
EXPECTED = re.compile("^000625|does not exist|was dropped")
DDL = [
    ["CREATE OR REPLACE TABLE {0} AS SELECT id, balance FROM {0}"],
    ["ALTER TABLE {0} ADD COLUMN note STRING", "ALTER TABLE {0} DROP COLUMN note"],
    ["ALTER TABLE {0} RENAME TO away", "ALTER TABLE away RENAME TO {0}"],
    [
        "ALTER TABLE {0} SET DATA_RETENTION_TIME_IN_DAYS = 1",
        "DROP TABLE {0}",
        "UNDROP TABLE {0}",
        "ALTER TABLE {0} SET DATA_RETENTION_TIME_IN_DAYS = 0",
    ],
    ["INSERT OVERWRITE INTO {0} SELECT * FROM {0}"],
]


def succeeds(client, *statements):
    try:
        for statement in statements:
            client.execute(statement)
    except StatementError as error:
        assert EXPECTED.search(str(error)), (statement, error)
        client.execute("ROLLBACK")
        return False
    return True


class Crowd:
    def __init__(self, folder):
        self.folder, self.numbers, self.committed = folder, itertools.count(), set()

    def write(self, client, random, pause=0.0):
        number = next(self.numbers)
        if succeeds(client, *bank.transfer(random, number)):
            time.sleep(pause)
            if random.random() < 0.2:
                client.execute("ROLLBACK")
            elif succeeds(client, "COMMIT"):
                self.committed.add(number)

    def write_slowly(self, client, random):
        self.write(client, random, pause=random.uniform(0, 0.3))
        time.sleep(0.3)

    def refresh(self, client, random):
        succeeds(client, f"ALTER DYNAMIC TABLE {random.choice(list(bank.TABLES))} REFRESH")
        time.sleep(0.05)

    def change_schema(self, client, random):
        table = random.choice(["current_accounts", "savings"])
        for statement in random.choice(DDL):
            while not succeeds(client, statement.format(table)):
                pass
        for name in bank.TABLES:
            client.execute(f"ALTER DYNAMIC TABLE {name} RESUME")
        time.sleep(0.2)

    def read(self, client, _):
        bank.check_totals(client)

    def merge(self, client, random):
        client.execute("CALL SYSTEM$CHECKPOINT()")
        time.sleep(random.uniform(0, 0.5))

    def back_up(self, _, __):
        copy = self.folder / f"copy-{next(self.numbers)}"
        before = set(self.committed)
        subprocess.run(
            [firn_binary(), "backup", copy, "--data", self.folder / "data"], check=True, stdout=subprocess.DEVNULL
        )
        with Client(copy, ["--clock", "2000-01-01T00:00:00Z"]) as restored:
            bank.check_totals(restored)
            if len(restored.execute("SHOW TABLES LIKE '%s'").rows) == 5:
                assert before <= bank.check_books(restored)
        time.sleep(2)


def test_all_at_once(tmp_path, amount, seed, record_property):
    crowd, turns, stop = Crowd(tmp_path), Counter(), threading.Event()
    parts = [
        crowd.write,
        crowd.write,
        crowd.write_slowly,
        crowd.refresh,
        crowd.change_schema,
        crowd.read,
        crowd.merge,
        crowd.back_up,
    ]

    def play(index):
        random = Random(seed * len(parts) + index)
        try:
            with Client(tmp_path / "data") as client:
                client.execute("ALTER SESSION SET LOCK_TIMEOUT = 5")
                while not stop.is_set():
                    parts[index](client, random)
                    turns[parts[index].__name__] += 1
        finally:
            stop.set()

    with Server(tmp_path / "data") as server, Client(tmp_path / "data") as client:
        bank.create(client)
        with ThreadPoolExecutor(len(parts)) as pool:
            players = [pool.submit(play, index) for index in range(len(parts))]
            stop.wait(amount(12, 180))
            stop.set()
        for player in players:
            player.result()
        assert bank.check_books(client) == crowd.committed
        history = "TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(RESULT_LIMIT => 10000))"
        assert client.execute(f"SELECT COUNT_IF(refresh_action = 'INCREMENTAL') FROM {history}").value() > 0
        client.execute("ALTER DYNAMIC TABLE agreed REFRESH")
        verify_all(client)
        assert "nternal error" not in server.log
    assert len(turns) == len(set(parts)) and crowd.committed
    record_property("transfers", len(crowd.committed))
    for name, count in turns.items():
        record_property(name, count)
