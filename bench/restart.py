"""How much of its directory Firn reads between starting and answering its first statement, and how soon
its refreshes are as quick as before."""

from __future__ import annotations

import time
from argparse import Namespace
from statistics import geometric_mean

from bench.process import bytes_read, folder_bytes
from bench.report import megabytes, milliseconds, print_heading, print_row, verdict
from bench.shop import Shop, Shops, medians
from bench.workload import Changes

# Room for the catalog and the storage's own metadata.
MOST_SHARE = 0.01
MOST_SLOWDOWN = 1.5
MOST_SECONDS = 60


def pace(shop: Shop) -> float:
    """The geometric mean of the four refreshes after ten scattered updates."""
    return geometric_mean(medians([shop.measure(Changes.scatter, 10) for _ in range(3)]))


def run(shops: Shops, options: Namespace) -> None:
    shop = shops.get(options.lines)
    shop.check()
    before = pace(shop)
    shop.check()
    shop.client.close()
    stored = folder_bytes(shop.firn.data)
    start = time.perf_counter()
    shop.connect_again()
    shop.client.execute("SHOW DYNAMIC TABLES")
    elapsed = time.perf_counter() - start
    read = bytes_read(shop.client.pid)
    while (after := pace(shop)) > MOST_SLOWDOWN * before and time.perf_counter() < start + MOST_SECONDS:
        pass
    recovery = time.perf_counter() - start
    shop.check()
    print(f"A restart on {options.lines:,} order lines, until `SHOW DYNAMIC TABLES` has answered.")
    print_heading(["Time", "Read", "Data directory", "Share", "Target"])
    target = verdict(f"{MOST_SHARE:.0%}", read <= MOST_SHARE * stored)
    print_row(milliseconds(elapsed), megabytes(read), megabytes(stored), f"{read / stored:.2%}", target)
    print_heading(["Ten scattered orders, before", "After", "Reached after", "Target"])
    target = verdict(f"{MOST_SLOWDOWN}x within {MOST_SECONDS} s", after <= MOST_SLOWDOWN * before)
    print_row(milliseconds(before), milliseconds(after), f"{recovery:.1f} s", target)
