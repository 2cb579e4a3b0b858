"""The four pipelines on a Trino coordinator and worker: a refresh after 0.1% more orders, beside a rebuild there."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

from bench.report import at_least, print_heading, print_row, times, verdict
from bench.systems import Firn, seconds, timed_refresh
from bench.trino_load import load_lines
from bench.workload import LINES_PER_ORDER, ORDERS_PER_CUSTOMER, PIPELINES, TABLES
from support.client import Client
from support.trino import Trino, start

# Two of these, S3 and the page cache fit in 24 GiB. Without room for its classes, the JVM often stops to collect them.
JVM = ("-Xms6g", "-Xmx6g", "-XX:MetaspaceSize=1g", "-XX:ReservedCodeCacheSize=512m", "-XX:+UseParallelGC")
SETTINGS = {"query.max-memory-per-node": "3500MB", "query.remote-task.max-error-duration": "5m"}
MOST_SHARE = 0.05
LEAST_SPEED_UP = 8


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
    sql = f"CREATE DYNAMIC TABLE {name} TARGET_LAG = DOWNSTREAM REFRESH_MODE = {mode} AS {query}"
    return seconds(partial(client.execute, sql))


def shares(read: int, rebuilt: int) -> list[str]:
    share = read / rebuilt
    return [f"{rebuilt:,}", f"{read:,}", f"{share:.2%}", verdict(f"{MOST_SHARE:.0%}", share < MOST_SHARE)]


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
        for first in range(orders, orders + options.rounds * step, step):
            for table in ("orders", "lines"):
                client.execute(generate(table, first, first + step, orders))
            rounds.append([measure(cluster, partial(timed_refresh, client, each.name)) for each in PIPELINES])

        print(f"{options.trino_lines:,} order lines, and {step:,} more orders with their lines.")
        print_heading(
            [
                "Pipeline",
                "Rebuild",
                "Refresh",
                "Faster",
                "Statements",
                "Rebuild's rows",
                "Refresh's rows",
                "Share",
                "Target",
            ]
        )
        read = rebuilt = 0
        speed_ups = []
        for each, costs in zip(PIPELINES, zip(*rounds, strict=True), strict=True):
            rebuild = measure(cluster, partial(create, client, f"rebuilt_{each.name}", "FULL", each.query))
            if client.execute(each.summary()).rows != client.execute(each.summary(f"rebuilt_{each.name}")).rows:
                raise SystemExit(f"{each.name} differs from its rebuild.")
            elapsed, rows = median(cost.seconds for cost in costs), max(cost.rows for cost in costs)
            speed_ups.append(rebuild.seconds / elapsed)
            read, rebuilt = read + rows, rebuilt + rebuild.rows
            print_row(
                each.title,
                *(f"{rebuild.seconds:.1f} s", f"{elapsed:.1f} s", times(rebuild.seconds / elapsed)),
                *(str(costs[-1].statements), *shares(rows, rebuild.rows)),
            )
        mean = geometric_mean(speed_ups)
        print_row("All four", "", "", f"{times(mean)} ({at_least(LEAST_SPEED_UP, mean)})", "", *shares(read, rebuilt))
        nodes = frozenset.intersection(*(cost.nodes for costs in rounds for cost in costs))
        print(f"\nEvery refresh had tasks on: {', '.join(sorted(nodes))}.")
