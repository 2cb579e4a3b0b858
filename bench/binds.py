"""`executemany` through Snowflake's Python connector, beside COPY INTO of the same rows."""

from __future__ import annotations

import csv
import shutil
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench.process import cpu_seconds, peak_memory_gib
from bench.relay import Relay
from bench.report import at_most, megabytes, milliseconds, print_heading, print_row, times, verdict
from support.server import Server

MOST_RATIO = 2
MEMORY_LIMIT_MB = 256
PEER = "`COPY INTO`"

COLUMNS = "id INT, sku TEXT, price NUMBER(12,2), ordered DATE, shipped TIMESTAMP"
CHECK = """SELECT COUNT(*), SUM(id), COUNT(DISTINCT sku), SUM(price), SUM(DAY(ordered)), MAX(ordered),
    SUM(SECOND(shipped)), MAX(shipped) FROM lines"""
Line = tuple[int, str, Decimal, date, datetime]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def line(n: int) -> Line:
    mixed = n * 2_654_435_761 % 2**32
    ordered = date(2024, 1, 1) + timedelta(days=mixed % 700)
    shipped = datetime(2024, 1, 1) + timedelta(seconds=mixed % 60_000_000)
    return n, f"SKU-{mixed % 50_000}", Decimal(mixed % 100_000).scaleb(-2), ordered, shipped


def summary(lines: list[Line]) -> tuple[object, ...]:
    ids, skus, prices, days, moments = zip(*lines, strict=True)
    dates = sum(day.day for day in days), max(days), sum(moment.second for moment in moments), max(moments)
    return len(lines), sum(ids), len(set(skus)), sum(prices), *dates


def measure(folder: Path, parameters: dict[str, int], load: Callable[[Any], object], expected: object) -> Cost:
    """Each load has a new server, so that the peak memory is its own."""
    options = ["--memory-limit", f"{MEMORY_LIMIT_MB}MB", "--map-url", f"s3://bench={folder / 'bucket'}"]
    with (
        Server(folder / "firn-data", options) as server,
        Relay(server.port) as relay,
        server.connect(port=relay.port, paramstyle="qmark", session_parameters=parameters) as connection,
    ):
        cursor, pid = connection.cursor(), server.process.pid
        cursor.execute(f"CREATE TABLE lines ({COLUMNS})")
        relay.waits.clear()
        cpu_before = cpu_seconds(pid)
        load(cursor)
        cost = Cost(sum(relay.waits), cpu_seconds(pid) - cpu_before, int(peak_memory_gib(pid) * 2**30))
        cursor.execute(CHECK)
        if (found := cursor.fetchone()) != expected:
            raise SystemExit(f"The table has {found}, and not {expected}.")
    shutil.rmtree(folder / "firn-data")
    return cost


def run(folder: Path, rows: int, rounds: int) -> None:
    lines = [line(n) for n in range(rows)]
    expected = summary(lines)
    (folder / "bucket").mkdir()
    with (folder / "bucket/lines.csv").open("w") as file:
        csv.writer(file, lineterminator="\n").writerows(lines)

    def insert(cursor: Any) -> None:
        cursor.executemany("INSERT INTO lines VALUES (?, ?, ?, ?, ?)", lines)

    loads: dict[str, tuple[dict[str, int], Callable[[Any], object]]] = {
        PEER: ({}, lambda cursor: cursor.execute("COPY INTO lines FROM 's3://bench/'")),
        "`executemany`": ({}, insert),
        "`executemany`, staged": ({"CLIENT_STAGE_ARRAY_BINDING_THRESHOLD": 1}, insert),
    }
    samples: dict[str, list[Cost]] = {name: [] for name in loads}
    for _ in range(rounds):
        for name, (parameters, load) in loads.items():
            samples[name].append(measure(folder, parameters, load, expected))

    print(f"{rows:,} rows of five columns. Firn's memory limit is {MEMORY_LIMIT_MB} MB.")
    print_heading(["Loaded by", "Server time", "Processor time", "Ratio", "Peak memory", "Targets"])
    seconds = {name: median(cost.seconds for cost in costs) for name, costs in samples.items()}
    for name, costs in samples.items():
        ratio, peak = seconds[name] / seconds[PEER], max(cost.peak_bytes for cost in costs)
        cpu = median(cost.cpu_seconds for cost in costs)
        targets = f"{at_most(MOST_RATIO, ratio)}; {verdict(f'{MEMORY_LIMIT_MB} MB', peak <= MEMORY_LIMIT_MB * 10**6)}"
        cells = milliseconds(seconds[name]), milliseconds(cpu), times(ratio), megabytes(peak)
        print_row(name, *cells, "" if name == PEER else targets)
