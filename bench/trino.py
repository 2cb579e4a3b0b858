"""The four pipelines on a Trino coordinator and worker: a refresh after 0.1% more orders, beside a rebuild there."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean, median

from bench.report import at_least, print_heading, print_row, times, verdict
from bench.systems import Firn, seconds, timed_refresh
from bench.trino_load import load_lines
from bench.workload import LINES_PER_ORDER, ORDERS_PER_CUSTOMER, PIPELINES, TABLES, Pipeline
from support.client import Client
from support.trino import Trino, start

# Two of these, S3 and the page cache fit in 24 GiB. Without room for its classes, the JVM often stops to collect them.
JVM = ("-Xms6g", "-Xmx6g", "-XX:MetaspaceSize=1g", "-XX:ReservedCodeCacheSize=512m", "-XX:+UseParallelGC")
SETTINGS = {"query.max-memory-per-node": "3500MB", "query.remote-task.max-error-duration": "5m"}
MOST_SHARE = 0.05
LEAST_SPEED_UP = 8
# A new JVM is slow until it has compiled its planner, so the first refreshes are also reported by themselves.
FIRST_ROUNDS = 3
# These are more than a table takes between two merges of its files, so the files that pile up slow their mean.
ROUNDS = 40


@dataclass(frozen=True)
class Cost:
    seconds: float
    rows: int
    statements: int
    nodes: frozenset[str]


def generate(table: str, first: int, end: int, orders: int) -> str:
    """Rows like those of workload.py, in SQL that the cluster runs by itself."""
    customers = orders // ORDERS_PER_CUSTOMER
    per_order = LINES_PER_ORDER if table == "lines" else 1
    count = customers if table == "customers" else (end - first) * per_order
    numbers = f"(SELECT (SEQ8() + {first * per_order})::NUMBER(10) AS i FROM TABLE(GENERATOR(ROWCOUNT => {count})))"

    def pick(salt: int, choices: int) -> str:
        return f"(i * {48271 + salt * 7919} % 2147483647 * 16807 % 2147483647 % {choices})"

    day = f"DATE '2020-01-01' + FLOOR(i * 2000 / {orders * per_order})"
    columns = {
        "customers": f"i, 'Customer ' || i, {pick(1, 25)}, 'Segment ' || CHR(65 + {pick(2, 5)})",
        "orders": f"i, {pick(3, customers)}, {day}, SUBSTR('FOP', 1 + {pick(4, 3)}, 1), {pick(5, 50000000)} * 0.01",
        "lines": f"FLOOR(i / {per_order}), {pick(6, 2000000)}, 1 + {pick(7, 50)}, {pick(8, 10000000)} * 0.01, "
        f"{pick(9, 11)} * 0.01, SUBSTR('ANR', 1 + {pick(10, 3)}, 1), {day}",
    }
    return f"INSERT INTO {table} SELECT {columns[table]} FROM {numbers}"


def measure(cluster: Trino, action: Callable[[], float]) -> Cost:
    earlier = cluster.queries()
    elapsed = action()
    queries = [each for name, each in cluster.queries().items() if name not in earlier]
    return Cost(elapsed, cluster.rows_read(queries), len(queries), frozenset(cluster.nodes(queries)))


def create(client: Client, name: str, mode: str, query: str) -> float:
    sql = f"CREATE OR REPLACE DYNAMIC TABLE {name} TARGET_LAG = DOWNSTREAM REFRESH_MODE = {mode} AS {query}"
    return seconds(partial(client.execute, sql))


def rebuild(cluster: Trino, client: Client, pipeline: Pipeline, attempts: int) -> Cost:
    """Returns the quickest of the attempts, and checks that the refreshed table has the same rows."""
    name = f"rebuilt_{pipeline.name}"
    costs = [measure(cluster, partial(create, client, name, "FULL", pipeline.query)) for _ in range(attempts)]
    if client.execute(pipeline.summary()).rows != client.execute(pipeline.summary(name)).rows:
        raise SystemExit(f"{pipeline.name} differs from its rebuild.")
    return min(costs, key=lambda cost: cost.seconds)


def report_times(rebuilds: list[Cost], refreshes: list[tuple[Cost, ...]]) -> None:
    print_heading(["Pipeline", "Rebuild", f"First {FIRST_ROUNDS} refreshes", "Faster", f"All {ROUNDS}", "Faster"])
    speed_ups = []
    for pipeline, whole, costs in zip(PIPELINES, rebuilds, refreshes, strict=True):
        elapsed = [cost.seconds for cost in costs]
        first, every = median(elapsed[:FIRST_ROUNDS]), mean(elapsed)
        speed_ups.append((whole.seconds / first, whole.seconds / every))
        cells = [cell for each in (first, every) for cell in (f"{each:.2f} s", times(whole.seconds / each))]
        print_row(pipeline.title, f"{whole.seconds:.1f} s", *cells)
    means = [geometric_mean(column) for column in zip(*speed_ups, strict=True)]
    cells = [cell for each in means for cell in ("", f"{times(each)} ({at_least(LEAST_SPEED_UP, each)})")]
    print_row("All four", "", *cells)


def shares(read: int, rebuilt: int) -> list[str]:
    share = read / rebuilt
    return [f"{rebuilt:,}", f"{read:,}", f"{share:.2%}", verdict(f"{MOST_SHARE:.0%}", share < MOST_SHARE)]


def report_rows(rebuilds: list[Cost], refreshes: list[tuple[Cost, ...]]) -> None:
    print_heading(["Pipeline", "Statements", "Rebuild's rows", "Refresh's rows", "Share", "Target"])
    read = [round(mean(cost.rows for cost in costs)) for costs in refreshes]
    for pipeline, whole, costs, rows in zip(PIPELINES, rebuilds, refreshes, read, strict=True):
        print_row(pipeline.title, str(costs[-1].statements), *shares(rows, whole.rows))
    print_row("All four", "", *shares(sum(read), sum(whole.rows for whole in rebuilds)))


def run(folder: Path, options: Namespace) -> None:
    orders = options.trino_lines // LINES_PER_ORDER
    step = orders // 1000
    with (
        start(folder.resolve() / "cluster", JVM, SETTINGS) as cluster,
        Firn(folder, ["--engine", cluster.url]).connect() as client,
    ):
        load_lines(cluster, client, folder, orders)
        for table in ("customers", "orders"):
            client.execute(f"CREATE TABLE {table} ({TABLES[table]})")
            client.execute(generate(table, 0, orders, orders))
        for each in PIPELINES:
            create(client, each.name, "INCREMENTAL", each.query)
        rounds = []
        for first in range(orders, orders + ROUNDS * step, step):
            for table in ("orders", "lines"):
                client.execute(generate(table, first, first + step, orders))
            rounds.append([measure(cluster, partial(timed_refresh, client, each.name)) for each in PIPELINES])
        rebuilds = [rebuild(cluster, client, each, options.rounds) for each in PIPELINES]

    print(f"{options.trino_lines:,} order lines, and {ROUNDS} times {step:,} more orders with their lines.")
    refreshes = list(zip(*rounds, strict=True))
    report_times(rebuilds, refreshes)
    print()
    report_rows(rebuilds, refreshes)
    nodes = frozenset.intersection(*(cost.nodes for costs in rounds for cost in costs))
    print(f"\nEvery refresh had tasks on: {', '.join(sorted(nodes))}.")
