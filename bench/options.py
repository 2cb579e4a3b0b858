"""The benchmark's command line."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path


def parse(parts: Sequence[str], description: str | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=description)
    # `make bench-trino` installs what it needs.
    usual = [part for part in parts if part != "trino"]
    parser.add_argument(
        "--only", nargs="+", choices=parts, default=usual, metavar="PART", help=f"of {', '.join(parts)}"
    )
    for name, default, meaning in [
        ("--lines", 60_000_000, "order lines for orders, dbsp, scaling, bulk and restart"),
        ("--rounds", 3, "changes of each kind; the median counts"),
        ("--scaling-rounds", 21, "ten-order changes at each size"),
        ("--row-rounds", 500, "one-row changes"),
        ("--row-table", 5_000_000, "rows in the table of the row part"),
        ("--sustained-seconds", 300, "of changes back to back, in the deferred part"),
        ("--churn-seconds", 120, "of updates back to back"),
        ("--commits", 1_000_000, "commits in the commits part"),
        ("--chains", 50, "chains of dynamic tables"),
        ("--chain-length", 20, "dynamic tables in a chain"),
        ("--chain-seconds", 60, "of writes to the chains, after half as long idle"),
        ("--steady-lines", 1_000_000, "order lines under steady writes"),
        ("--steady-seconds", 1200, "of steady writes"),
        ("--rows", 10_000_000, "rows for rules, growth and serve"),
        ("--bind-rows", 1_000_000, "rows for binds"),
        ("--pgbench-scale", 50, "hundreds of thousands of accounts, for replication"),
        ("--live-seconds", 60, "of pgbench beside Firn, and again beside a replica"),
        ("--records", 2_000_000, "records for kafka"),
        ("--trino-lines", 40_000_000, "order lines on Trino"),
        ("--megabytes", 1000, "of CSV to load"),
    ]:
        parser.add_argument(name, type=positive, default=default, metavar="N", help=f"{meaning} (default: {default})")
    for name, meaning in [
        ("--small-lines", "order lines for scaling, postgres and deferred (default: a tenth of --lines)"),
        ("--auto-lines", "order lines for auto (default: --small-lines)"),
    ]:
        parser.add_argument(name, type=positive, metavar="N", help=meaning)
    parser.add_argument("--scale", type=float, default=10.0, help="of TPC-H (default: 10)")
    parser.add_argument("--ds-scale", type=float, default=1.0, help="of TPC-DS (default: 1)")
    parser.add_argument("--queries", type=positive, nargs="+", metavar="N", help="of TPC-H and TPC-DS (default: all)")
    parser.add_argument("--earlier", type=Path, metavar="FIRN", help="another build, as the peer of the deferred part")
    parser.add_argument(
        "--dbsp", type=Path, default=Path(".deps/dbsp/release/dbsp-peer"), help="as `make bench` builds"
    )
    parser.add_argument("--generator", type=Path, default=Path(".deps/tpc/bin/python"), help="as `make tpc` installs")
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="plot the orders part's times")
    parser.add_argument("--folder", type=Path, default=Path("build"), help="where the data lies meanwhile")
    options = parser.parse_args()
    if options.plot and "orders" not in options.only:
        parser.error("--plot needs the orders part")
    options.small_lines = options.small_lines or options.lines // 10
    options.auto_lines = options.auto_lines or options.small_lines
    return options


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)
