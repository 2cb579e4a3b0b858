"""What one changed row costs in very long groups, on two sizes of data of which one is ten times the other."""

from __future__ import annotations

import json
from argparse import Namespace
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from bench.process import MemoryWatch
from bench.report import at_most, milliseconds, print_heading, print_memory, print_row, times
from bench.systems import Firn, drop, seconds, timed_refresh
from support.client import Client
from support.long_groups import CASES, ROWS, TABLES, Case

MOST_RATIO = 2
CHANGES = 15


class Size:
    """The tables at one size, in a schema of their own."""

    def __init__(self, client: Client, rows: int) -> None:
        self.client, self.rows, self.numbers = client, rows, count()
        client.execute(f"CREATE SCHEMA rows_{rows}")
        self.use()
        numbers = f"(SELECT SEQ8() AS i FROM TABLE(GENERATOR(ROWCOUNT => {rows})))"
        for table, columns in TABLES.items():
            client.execute(f"CREATE TABLE {table} ({columns})")
            client.execute(f"INSERT INTO {table} {ROWS[table].format(rows=rows, numbers=numbers)}")

    def use(self) -> None:
        self.client.execute(f"USE SCHEMA rows_{self.rows}")

    def refresh(self, case: Case, number: int) -> float:
        self.use()
        self.client.execute(case.change.format(rows=self.rows, n=number, next=self.rows + number))
        return timed_refresh(self.client, "result")

    def create(self, case: Case) -> float:
        """Gives the time up to the end of a first refresh, and of the index builds that follow."""
        self.use()
        create = "CREATE DYNAMIC TABLE result TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "
        build = seconds(partial(self.client.execute, create + case.query))
        first = self.refresh(case, next(self.numbers))
        return build + first + seconds(partial(self.client.execute, "CALL SYSTEM$CHECKPOINT()"))

    def check_and_drop(self) -> None:
        self.use()
        outcome = str(self.client.execute("SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('result')").value())
        if json.loads(outcome)["result"] != "EQUAL":
            raise SystemExit(f"A table does not equal its query: {outcome}")
        drop(self.client, "DYNAMIC TABLE", "result")


def run(folder: Path, options: Namespace) -> None:
    print(f"One changed row, in four groups. Each time is the median of {CHANGES} refreshes.")
    rows = options.rows // 10, options.rows
    print_heading(["Query", *(f"{each:,} rows" for each in rows), "Ratio", "Target", "First build with its indexes"])
    with Firn(folder).connect() as client:
        memory = MemoryWatch(client.pid)
        sizes = [Size(client, each) for each in rows]
        for title, case in CASES.items():
            _, build = (size.create(case) for size in sizes)
            samples = [[size.refresh(case, next(size.numbers)) for size in sizes] for _ in range(CHANGES)]
            small, large = (median(column) for column in zip(*samples, strict=True))
            for size in sizes:
                size.check_and_drop()
            ratio = large / small
            print_row(
                title, *map(milliseconds, (small, large)), times(ratio), at_most(MOST_RATIO, ratio), milliseconds(build)
            )
        print()
        print_memory(memory.peak)
