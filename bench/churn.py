"""A tenth of a small table is updated back to back, at zero retention: do disk and memory level off?"""

from __future__ import annotations

import time
from argparse import Namespace
from functools import partial
from pathlib import Path

from bench.process import folder_bytes, resident_bytes
from bench.report import at_most, megabytes, milliseconds, print_heading, print_row, times, verdict
from bench.systems import Firn, seconds

ROWS = 100_000
# Three numbers of eight bytes, and sixteen characters.
ROW_BYTES = 40
MOST_RATIO = 30
IDLE_SECONDS = 30
# Of what the updates added to the memory in use.
MOST_KEPT = 0.25


def run(folder: Path, options: Namespace) -> None:
    firn = Firn(folder)
    with firn.connect() as client:
        client.execute(
            "CREATE TABLE hot DATA_RETENTION_TIME_IN_DAYS = 0 AS SELECT SEQ8() AS id, SEQ8() % 100 AS kind, "
            f"0::INT AS hits, RANDSTR(16, RANDOM()) AS note FROM TABLE(GENERATOR(ROWCOUNT => {ROWS}))"
        )
        client.execute(
            "CREATE DYNAMIC TABLE by_kind TARGET_LAG = '1 second' DATA_RETENTION_TIME_IN_DAYS = 0 AS "
            "SELECT kind, SUM(hits) AS hits FROM hot GROUP BY kind"
        )
        before = resident_bytes(client.pid)
        disk: list[int] = []
        memory = []
        end = time.perf_counter() + options.churn_seconds
        while time.perf_counter() < end:
            client.execute(f"UPDATE hot SET hits = hits + 1 WHERE id % 10 = {len(disk) % 10}")
            disk.append(folder_bytes(firn.data))
            memory.append(resident_bytes(client.pid))
        time.sleep(IDLE_SECONDS)
        after = resident_bytes(client.pid)
        client.restart(crash=True)
        reopening = seconds(partial(client.execute, "SELECT 1"))
        if client.execute("SELECT SUM(hits) FROM by_kind").value() != len(disk) * ROWS // 10:
            raise SystemExit("An update is missing.")

    print(f"{len(disk):,} updates of {ROWS // 10:,} rows in {options.churn_seconds} s.")
    print(f"The rows have {megabytes(ROWS * ROW_BYTES)}.")
    print_heading(["Peak on disk, first half", "Second half", "Times the rows' size", "Target"])
    ratio = max(disk) / (ROWS * ROW_BYTES)
    half = len(disk) // 2
    print_row(megabytes(max(disk[:half])), megabytes(max(disk[half:])), times(ratio), at_most(MOST_RATIO, ratio))
    print_heading(["Memory before", "Peak", f"After {IDLE_SECONDS} s idle", "Target", "Reopening after a kill"])
    target = verdict(f"{MOST_KEPT:.0%} of the rise", after - before <= MOST_KEPT * (max(memory) - before))
    print_row(megabytes(before), megabytes(max(memory)), megabytes(after), target, milliseconds(reopening))
