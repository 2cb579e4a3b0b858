"""A reload under a RELY key gives the loaded rows, whether or not the key holds, and only their differences."""

from collections import Counter
from random import Random

import pytest

from support.client import Client


@pytest.mark.parametrize("keys", [4, 1000])
def test_a_reload_changes_only_what_differs(keys, tmp_path, seed):
    random = Random(seed + keys)
    with Client(tmp_path, ["--clock", "2026-01-01T00:00:00Z"]) as client:
        client.execute("CREATE TABLE t (k INT PRIMARY KEY RELY, v INT)")
        client.execute("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS SELECT * FROM t")
        old = []
        for _ in range(25):
            rows = [(k, v if random.random() < 0.8 else random.randrange(3)) for k, v in old if random.random() < 0.8]
            rows += [(random.randrange(keys), random.randrange(3)) for _ in range(2)]
            random.shuffle(rows)
            load = "INTO t VALUES " + ", ".join(map(str, rows))
            ways = [[f"INSERT OVERWRITE {load}"], ["BEGIN", "TRUNCATE TABLE t", f"INSERT {load}", "COMMIT"]]
            client.execute("CREATE OR REPLACE STREAM news ON DYNAMIC TABLE d")
            for statement in ["BEGIN", "INSERT OVERWRITE INTO t VALUES (0, 9)", "ROLLBACK", *random.choice(ways)]:
                client.execute(statement)
            if random.random() < 0.2:
                client.restart(crash=True)
            assert client.refresh("d") in ("INCREMENTAL", "NO_DATA")
            assert Counter(client.execute("SELECT * FROM d").rows) == Counter(rows)
            inserted = client.execute("SELECT k, v FROM news WHERE METADATA$ACTION = 'INSERT'").rows
            assert Counter(inserted) == Counter(rows) - Counter(old)
            old = rows
