"""Refreshes four pipelines after each of several changes, beside DuckDB rebuilding them."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import dataclass
from statistics import geometric_mean

from bench.report import at_least, at_most, milliseconds, print_heading, print_row, times
from bench.shop import Shops, medians
from bench.workload import PIPELINES, Changes

MOST_BUILD_RATIO = 2.5
APPENDED, SCATTERED = "appended and expired", "scattered updates"
KINDS = {APPENDED: Changes.append_and_expire, SCATTERED: Changes.scatter}


@dataclass(frozen=True)
class Case:
    size: str
    kind: str
    count: int
    # The least geometric mean that is wanted.
    target: int


def cases(orders: int) -> list[Case]:
    return [
        Case("10", APPENDED, 10, 800),
        Case("10", SCATTERED, 10, 800),
        Case("0.1%", APPENDED, orders // 1000, 150),
        Case("0.1%", SCATTERED, orders // 1000, 75),
        Case("1%", APPENDED, orders // 100, 30),
        Case("1%", SCATTERED, orders // 100, 20),
    ]


def cells(durations: list[float], ratios: list[float]) -> list[str]:
    each = [f"{milliseconds(duration)}, {times(ratio)}" for duration, ratio in zip(durations, ratios, strict=True)]
    return [*each, times(geometric_mean(ratios))]


def run(shops: Shops, options: Namespace) -> None:
    shop = shops.get(options.lines)
    refreshes = {}
    for case in cases(shop.changes.orders):
        refreshes[case] = medians([shop.measure(KINDS[case.kind], case.count) for _ in range(options.rounds)])
        if case.count > 10:
            shop.check()
    rebuilds = shop.rebuild_times()

    print(f"{options.lines:,} order lines. Each cell is a refresh's time, and how many times faster than the rebuild.")
    print_heading(["Orders changed, with their lines", *(each.title for each in PIPELINES), "Geometric mean", "Target"])
    for case, durations in refreshes.items():
        ratios = [rebuild / refresh for rebuild, refresh in zip(rebuilds, durations, strict=True)]
        target = at_least(case.target, geometric_mean(ratios))
        print_row(f"{case.size}, {case.kind}", *cells(durations, ratios), target)
    print_row("DuckDB's rebuild", *map(milliseconds, rebuilds), "", "")
    ratios = [build / rebuild for build, rebuild in zip(shop.builds, rebuilds, strict=True)]
    target = at_most(MOST_BUILD_RATIO, geometric_mean(ratios))
    print_row("Firn's first build with its indexes, and times DuckDB's", *cells(shop.builds, ratios), target)

    if options.plot:
        # Only `make bench` installs its library.
        from bench.plot import plot

        curves = {kind: {case.count: each for case, each in refreshes.items() if case.kind == kind} for kind in KINDS}
        plot(options.plot, options.lines, curves, rebuilds)
