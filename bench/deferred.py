"""The work that a refresh puts off: the first read after it, and the rate of change that can be kept up.

With --earlier, another build of Firn does the same in the same run, and is the peer.
"""

from __future__ import annotations

import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from bench.orders import KINDS, cases
from bench.report import at_least, at_most, milliseconds, print_heading, print_row, times
from bench.shop import Shop, medians
from bench.systems import seconds, timed_refresh
from bench.workload import LINES_PER_ORDER, PIPELINES, Changes

LEAST_GAIN = 3


def open_shop(folder: Path, lines: int, rounds: int, binary: Path | None) -> Shop:
    folder.mkdir()
    orders = lines // LINES_PER_ORDER
    return Shop(folder, Changes(orders, rounds * (orders // 80 + 10)), binary)


def refresh_and_read(shop: Shop, statements: list[str]) -> list[float]:
    shop.change(statements)
    return [
        timed_refresh(shop.client, each.name) + seconds(partial(shop.client.execute, each.summary()))
        for each in PIPELINES
    ]


def print_reads(shops: list[Shop], options: Namespace) -> None:
    print(
        f"{options.small_lines:,} order lines. A refresh and then a read of all its table's rows, as a geometric mean."
    )
    print_heading(["Orders changed, with their lines", "Firn", "The earlier Firn", "Ratio", "Target"])
    for case in cases(shops[0].changes.orders):
        rounds = [
            [refresh_and_read(shop, KINDS[case.kind](shop.changes, case.count)) for shop in shops]
            for _ in range(options.rounds)
        ]
        own, *earlier = (geometric_mean(medians(list(samples))) for samples in zip(*rounds, strict=True))
        compared = (
            [milliseconds(earlier[0]), times(own / earlier[0]), at_most(1, own / earlier[0])] if earlier else [""] * 3
        )
        print_row(f"{case.size}, {case.kind}", milliseconds(own), *compared)


def keep_up(shop: Shop, duration: int, has_checkpoint: bool) -> list[float]:
    """Changes 0.1% of the orders and refreshes all four tables, again and again. So no table falls behind.

    Gives the orders changed a second: in the first fifth of the time, in the last, and in all with the final merge.
    """
    count = shop.changes.orders // 1000
    start = time.perf_counter()
    ends = []
    while time.perf_counter() < start + duration:
        shop.change(shop.changes.renew(count))
        shop.client.execute(f"ALTER DYNAMIC TABLE {', '.join(each.name for each in PIPELINES)} REFRESH")
        ends.append(time.perf_counter() - start)
    if has_checkpoint:
        shop.client.execute("CALL SYSTEM$CHECKPOINT()")
    whole = len(ends) * count / (time.perf_counter() - start)
    for each in PIPELINES:
        if shop.client.execute(each.summary()).rows != shop.client.execute(each.summary(f"({each.query})")).rows:
            raise SystemExit(f"{each.name} does not equal its query.")
    fifth = duration / 5
    return [sum(at <= fifth for at in ends) * count / fifth, sum(at > 4 * fifth for at in ends) * count / fifth, whole]


def print_rates(shops: list[Shop], duration: int) -> None:
    print(f"\nFor {duration} s, 0.1% of the orders are replaced and all four tables refreshed, back to back.")
    print_heading(["Orders replaced a second", "First fifth", "Last fifth", "In all", "Times the earlier", "Target"])
    own, *earlier = (keep_up(shop, duration, shop is shops[0]) for shop in shops)
    gain = [times(own[2] / earlier[0][2]), at_least(LEAST_GAIN, own[2] / earlier[0][2])] if earlier else ["", ""]
    print_row("Firn", *(f"{rate:,.0f}" for rate in own), *gain)
    for rates in earlier:
        print_row("The earlier Firn", *(f"{rate:,.0f}" for rate in rates), "", "")


def run(folder: Path, options: Namespace) -> None:
    binaries = [None, options.earlier] if options.earlier else [None]
    shops = [open_shop(folder / str(i), options.small_lines, options.rounds, each) for i, each in enumerate(binaries)]
    try:
        print_reads(shops, options)
        for shop in shops:
            shop.check()
        print_rates(shops, options.sustained_seconds)
    finally:
        for shop in shops:
            shop.client.kill()
