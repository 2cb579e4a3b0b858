"""The four pipelines at a lag of one second, under steady writes that keep the sources' size: does anything grow?"""

from __future__ import annotations

import time
from argparse import Namespace
from pathlib import Path
from statistics import median

from bench.history import refreshes, share_within_lag
from bench.process import MemoryWatch, folder_bytes, resident_bytes
from bench.report import at_most, megabytes, milliseconds, percentile, print_heading, print_memory, print_row, times
from bench.shop import load
from bench.systems import Firn, Peer
from bench.workload import LINES_PER_ORDER, PIPELINES, TABLES, Changes, Pipeline
from support.client import Client

LAG = 1
ORDERS_PER_CHANGE = 100
MOST_SLOWDOWN = 1.2
# Of the last quarter's peak over the second quarter's. The first is for warming up.
MOST_GROWTH = 1.1
NO_RETENTION = "DATA_RETENTION_TIME_IN_DAYS = 0"


def write(client: Client, firn: Firn, changes: Changes, duration: int) -> list[tuple[int, int]]:
    """Appends, expires and updates once a second, and gives the memory and disk in use after each time."""
    start = time.perf_counter()
    sizes: list[tuple[int, int]] = []
    while len(sizes) < duration and time.perf_counter() < start + duration:
        for sql in changes.append_and_expire(ORDERS_PER_CHANGE) + changes.scatter(ORDERS_PER_CHANGE):
            client.execute(sql)
        sizes.append((resident_bytes(client.pid), folder_bytes(firn.data)))
        time.sleep(max(0, start + len(sizes) - time.perf_counter()))
    return sizes


def check(client: Client, pipeline: Pipeline) -> None:
    client.execute(f"ALTER DYNAMIC TABLE {pipeline.name} REFRESH")
    if client.execute(pipeline.summary()).rows != client.execute(pipeline.summary(f"({pipeline.query})")).rows:
        raise SystemExit(f"{pipeline.name} does not equal its query.")


def print_refreshes(client: Client, start: float, end: float) -> None:
    span = min(60, (end - start) / 4)
    columns = [f"Median, first {span:.0f} s", f"Median, last {span:.0f} s", "Ratio", "Target", "99th percentile"]
    print_heading(["Refreshes", *columns, "Slowest", "Time within lag"])
    for pipeline in PIPELINES:
        history = refreshes(client, pipeline.name, start - LAG, end)
        worked = [each for each in history if each.action != "NO_DATA" and each.data_timestamp >= start]
        if {each.action for each in worked} != {"INCREMENTAL"}:
            raise SystemExit(f"The refreshes of {pipeline.name} were not all incremental.")
        durations = {each.data_timestamp: each.end - each.start for each in worked}
        first = median(duration for at, duration in durations.items() if at <= min(durations) + span)
        last = median(duration for at, duration in durations.items() if at >= max(durations) - span)
        tail = [milliseconds(percentile(list(durations.values()), rank)) for rank in (99, 100)]
        ratio = [times(last / first), at_most(MOST_SLOWDOWN, last / first)]
        within = f"{share_within_lag(history, LAG, start, end):.2%}"
        print_row(pipeline.title, milliseconds(first), milliseconds(last), *ratio, *tail, within)


def print_sizes(sizes: list[tuple[int, int]]) -> None:
    print_heading(["Peak in each quarter", "First", "Second", "Third", "Last", "Last over second", "Target"])
    for title, samples in zip(("Memory", "Disk"), zip(*sizes, strict=True), strict=True):
        count = len(samples)
        peaks = [max(samples[i * count // 4 : -(-(i + 1) * count // 4)]) for i in range(4)]
        growth = peaks[3] / peaks[1]
        print_row(title, *map(megabytes, peaks), times(growth), at_most(MOST_GROWTH, growth))


def run(folder: Path, options: Namespace) -> None:
    changes = Changes(options.steady_lines // LINES_PER_ORDER, spare=options.steady_seconds * ORDERS_PER_CHANGE)
    firn = Firn(folder)
    load(Peer(folder), firn, changes)
    with firn.connect() as client:
        memory = MemoryWatch(client.pid)
        for table in TABLES:
            client.execute(f"ALTER TABLE {table} SET {NO_RETENTION}")
        for each in PIPELINES:
            properties = f"TARGET_LAG = '{LAG} second' REFRESH_MODE = INCREMENTAL {NO_RETENTION}"
            client.execute(f"CREATE DYNAMIC TABLE {each.name} {properties} AS {each.query}")
        start = time.time()
        sizes = write(client, firn, changes, options.steady_seconds)
        end = time.time()
        for pipeline in PIPELINES:
            check(client, pipeline)
        print(
            f"{options.steady_lines:,} order lines. {len(sizes):,} times in {end - start:,.0f} s, {ORDERS_PER_CHANGE} "
            "orders were appended, as many expired, and as many updated."
        )
        print_refreshes(client, start, end)
        print_sizes(sizes)
        print()
        print_memory(memory.peak)
