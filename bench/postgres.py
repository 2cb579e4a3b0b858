"""The four pipelines beside a second peer: PostgreSQL's REFRESH MATERIALIZED VIEW."""

from __future__ import annotations

from argparse import Namespace
from decimal import Decimal

from bench.orders import KINDS, cells
from bench.report import milliseconds, print_heading, print_row
from bench.shop import Shop, Shops, medians
from bench.workload import PIPELINES, TABLES
from support import postgres as postgres_server
from support.postgres import Postgres


def load(server: Postgres, shop: Shop) -> None:
    """Copies the sources as they now stand."""
    file = shop.firn.folder / "postgres.csv"
    for table, columns in TABLES.items():
        shop.peer.execute(f"COPY {table} TO '{file}' (HEADER false)")
        with file.open("rb") as rows:
            create, copy = f"CREATE TABLE {table} ({columns})", f"COPY {table} FROM STDIN (FORMAT csv, FREEZE)"
            server.execute("BEGIN", create, copy, "COMMIT", f"ANALYZE {table}", stdin=rows)
    file.unlink()
    for each in PIPELINES:
        server.execute(f"CREATE MATERIALIZED VIEW {each.name} AS {each.postgres_query or each.query} WITH NO DATA")
    server.execute("CHECKPOINT")


def check(server: Postgres, shop: Shop) -> None:
    for pipeline in PIPELINES:
        ours = shop.client.execute(pipeline.summary()).rows[0]
        theirs = tuple(map(Decimal, server.execute(pipeline.summary()).split("|")))
        if ours != theirs:
            raise SystemExit(f"{pipeline.summary()} gives {ours} in Firn and {theirs} in PostgreSQL.")


def run(shops: Shops, options: Namespace) -> None:
    shop = shops.get(options.small_lines)
    count, rounds = shop.changes.orders // 1000, range(options.rounds)
    refreshes = {kind: medians([shop.measure(make, count) for _ in rounds]) for kind, make in KINDS.items()}
    shop.check()
    with postgres_server.start(shop.firn.folder) as server:
        load(server, shop)
        views = medians(
            [[server.timed(f"REFRESH MATERIALIZED VIEW {each.name}") for each in PIPELINES] for _ in rounds]
        )
        check(server, shop)
        version = server.execute("SHOW server_version").split()[0]

    print(f"{options.small_lines:,} order lines. Each cell is a time, and how many times faster than PostgreSQL's.")
    print_heading(["", *(each.title for each in PIPELINES), "Geometric mean"])
    print_row(f"PostgreSQL {version}", *map(milliseconds, views), "")
    rows = {"DuckDB's rebuild": shop.rebuild_times()} | {
        f"Firn, 0.1%, {kind}": each for kind, each in refreshes.items()
    }
    for title, durations in rows.items():
        print_row(title, *cells(durations, [view / own for view, own in zip(views, durations, strict=True)]))
