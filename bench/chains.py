"""Many dynamic tables in chains, all at a lag of one second: what they cost idle, and whether they keep up."""

from __future__ import annotations

import time
from argparse import Namespace
from pathlib import Path
from statistics import mean

from bench.history import refreshes, share_within_lag
from bench.process import MemoryWatch, cpu_seconds
from bench.report import print_heading, print_memory, print_row, verdict
from bench.systems import Firn
from support.client import Client

LAG = 1
MOST_IDLE_SHARE = 0.05
LEAST_SHARE_WITHIN_LAG = 0.99
FIRST_ROWS = 100
# For the work that creating the tables leaves behind.
SETTLING_SECONDS = 6


class Chain:
    """A source, and dynamic tables that each add one to the value of the table before."""

    def __init__(self, client: Client, number: int, length: int) -> None:
        self._client = client
        self._source = f"source_{number}"
        self._rows = 0
        self.tables = [f"link_{number}_{i}" for i in range(length)]
        client.execute(f"CREATE TABLE {self._source} (id INT, v INT)")
        self.write(FIRST_ROWS)
        for before, table in zip([self._source, *self.tables], self.tables, strict=False):
            query = f"SELECT id, v + 1 AS v FROM {before} WHERE id >= 0"
            client.execute(f"CREATE DYNAMIC TABLE {table} TARGET_LAG = '{LAG} second' AS {query}")

    def write(self, count: int) -> None:
        values = ", ".join(f"({i}, {i})" for i in range(self._rows, self._rows + count))
        self._client.execute(f"INSERT INTO {self._source} VALUES {values}")
        self._rows += count

    def is_current(self) -> bool:
        wanted = (self._rows, sum(range(self._rows)) + self._rows * len(self.tables))
        return self._client.execute(f"SELECT COUNT(*), SUM(v) FROM {self.tables[-1]}").rows == [wanted]

    def check(self) -> None:
        self._client.execute(f"ALTER DYNAMIC TABLE {self.tables[-1]} REFRESH")
        if not self.is_current():
            raise SystemExit(f"{self.tables[-1]} has the wrong rows.")


def idle_share(client: Client, duration: float) -> float:
    time.sleep(SETTLING_SECONDS)
    start, used = time.perf_counter(), cpu_seconds(client.pid)
    time.sleep(duration)
    return (cpu_seconds(client.pid) - used) / (time.perf_counter() - start)


def write_in_turn(chains: list[Chain], end: float) -> list[bool]:
    """For each write, whether its chain's last table had it one lag later. This does not rely on history."""
    arrived: list[bool] = []
    while time.time() < end:
        chain = chains[len(arrived) % len(chains)]
        chain.write(1)
        time.sleep(LAG)
        arrived.append(chain.is_current())
    return arrived


def run(folder: Path, options: Namespace) -> None:
    with Firn(folder).connect() as client:
        memory = MemoryWatch(client.pid)
        began = time.perf_counter()
        chains = [Chain(client, number, options.chain_length) for number in range(options.chains)]
        tables = [table for chain in chains for table in chain.tables]
        print(f"{len(tables):,} dynamic tables in {len(chains)} chains, made in {time.perf_counter() - began:.0f} s.")
        print_heading(["Measure", "Result", "Target"])
        idle = idle_share(client, options.chain_seconds / 2)
        print_row("Idle: share of a core", f"{idle:.1%}", verdict(f"{MOST_IDLE_SHARE:.0%}", idle < MOST_IDLE_SHARE))

        start, used = time.time(), cpu_seconds(client.pid)
        arrived = write_in_turn(chains, start + options.chain_seconds)
        end = time.time()
        busy = (cpu_seconds(client.pid) - used) / (end - start)
        shares = [share_within_lag(refreshes(client, table, start - LAG, end), LAG, start, end) for table in tables]
        for chain in chains:
            chain.check()
        print_row(f"{len(arrived)} writes in {end - start:.0f} s: share of a core", f"{busy:.1%}", "")
        target = verdict(f"{LEAST_SHARE_WITHIN_LAG:.0%}", mean(shares) >= LEAST_SHARE_WITHIN_LAG)
        print_row("Time within lag, over all tables", f"{mean(shares):.2%}", target)
        print_row("Time within lag, for the worst table", f"{min(shares):.2%}", "")
        print_row("Writes at the end of their chain a second later", f"{sum(arrived)} of {len(arrived)}", "")
        print()
        print_memory(memory.peak)
