"""Runs the benchmark. A wrong result stops it; a missed target is printed as SHORT."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench import (
    auto,
    binds,
    bulk,
    chains,
    churn,
    commits,
    dbsp_peer,
    deferred,
    growth,
    limits,
    live,
    load,
    orders,
    postgres,
    restart,
    routines,
    row,
    rules,
    scaling,
    serve,
    start,
    steady,
    tpc,
    trino,
)
from bench.options import parse
from bench.shop import Shops
from bench.systems import seconds

# These share their loaded data. `auto` is last, because it rewrites every row.
SHOP_PARTS: dict[str, Callable[[Shops, Namespace], None]] = {
    "scaling": scaling.run,
    "orders": orders.run,
    "dbsp": dbsp_peer.run,
    "bulk": bulk.run,
    "restart": restart.run,
    "postgres": postgres.run,
    "auto": auto.run,
}
OTHER_PARTS: dict[str, Callable[[Path, Namespace], None]] = {
    "row": row.run,
    "deferred": deferred.run,
    "churn": churn.run,
    "commits": commits.run,
    "tpch": partial(tpc.run, tpc.TPC_H),
    "tpcds": partial(tpc.run, tpc.TPC_DS),
    "chains": chains.run,
    "steady": steady.run,
    "rules": lambda folder, options: rules.run(folder, options.rows, options.rounds),
    "growth": growth.run,
    "routines": routines.run,
    "replication": partial(live.run, live.run_postgres),
    "kafka": partial(live.run, live.run_kafka),
    "load": lambda folder, options: load.run(folder, options.megabytes, options.rounds),
    "serve": lambda folder, options: serve.run(folder, options.rows, options.rounds),
    "binds": lambda folder, options: binds.run(folder, options.bind_rows, options.rounds),
    "limits": lambda _, options: limits.run(options.rounds),
    "start": lambda folder, _: start.run(folder),
    "trino": trino.run,
}


def run_part(name: str, run: Callable[[], None]) -> None:
    print(f"## {name}\n", flush=True)
    print(f"\nThis part took {seconds(run):,.0f} s.\n", flush=True)


def main() -> None:
    options = parse([*SHOP_PARTS, *OTHER_PARTS], __doc__)
    scratch = partial(tempfile.TemporaryDirectory, dir=options.folder, prefix="bench-")
    with scratch() as folder, Shops(Path(folder), options) as shops:
        for name, shop_part in SHOP_PARTS.items():
            if name in options.only:
                run_part(name, partial(shop_part, shops, options))
        shops.print_memory()
    for name, part in OTHER_PARTS.items():
        if name in options.only:
            with scratch() as folder:
                run_part(name, partial(part, Path(folder), options))


main()
