"""The orders workload, loaded into both systems once for all the parts that use it."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median

from bench.process import Memory, MemoryWatch
from bench.report import print_memory
from bench.systems import Firn, Peer, copy_table, require_same, seconds, timed_refresh
from bench.workload import LINES_PER_ORDER, PIPELINES, TABLES, Changes, generate


def medians(samples: list[list[float]]) -> list[float]:
    """Each pipeline's median, from a list of rounds."""
    return [median(times) for times in zip(*samples, strict=True)]


def load(peer: Peer, firn: Firn, changes: Changes) -> None:
    orders = changes.orders
    tables = [(name, name, 0, orders) for name in TABLES]
    tables += [(f"new_{name}", name, orders, orders + changes.spare) for name in ("orders", "lines")]
    for name, like, first, end in tables:
        copy_table(peer, firn, name, TABLES[like], generate(like, first, end, orders))


class Shop:
    """The sources and the four pipelines. DuckDB gets the changes only when its tables are next needed."""

    def __init__(self, folder: Path, changes: Changes, binary: Path | None = None) -> None:
        self.changes = changes
        self.peer, self.firn = Peer(folder), Firn(folder, binary=binary)
        load(self.peer, self.firn, changes)
        self.client = self.firn.connect()
        # A build's time includes the indexes that it has asked for. An earlier Firn may lack the procedure.
        finish = partial(self.client.execute, "SELECT 1" if binary else "CALL SYSTEM$CHECKPOINT()")
        finish()
        self.builds = [self.create(each.name, "INCREMENTAL", each.query) + seconds(finish) for each in PIPELINES]
        self._rebuilds: list[list[float]] = []
        self._pending: list[str] = []
        self._is_checked = False
        self._memory = [MemoryWatch(self.client.pid)]

    def create(self, table: str, mode: str, query: str) -> float:
        sql = f"CREATE OR REPLACE DYNAMIC TABLE {table} TARGET_LAG = DOWNSTREAM REFRESH_MODE = {mode} AS {query}"
        return seconds(partial(self.client.execute, sql))

    def change(self, statements: list[str]) -> None:
        for sql in statements:
            self.client.execute(sql)
        self._pending += statements
        self._is_checked = False

    def change_both(self, sql: str) -> None:
        """Runs a statement in DuckDB at once too. No earlier one may be waiting for DuckDB."""
        assert not self._pending
        self.client.execute(sql)
        self.peer.execute(sql)
        self._is_checked = False

    def measure(self, make: Callable[[Changes, int], list[str]], count: int) -> list[float]:
        """Changes `count` orders, and gives each pipeline's refresh time."""
        self.change(make(self.changes, count))
        return [timed_refresh(self.client, each.name) for each in PIPELINES]

    def rebuild(self) -> None:
        """Brings DuckDB's sources and its four tables up to date."""
        for sql in self._pending:
            self.peer.execute(sql)
        self._pending.clear()
        self._rebuilds.append([self.peer.rebuild(each.name, each.query) for each in PIPELINES])

    def check(self) -> None:
        """Requires that Firn's four tables equal DuckDB's, unless nothing has changed since they last did."""
        if not self._is_checked:
            self._is_checked = True
            self.rebuild()
            for each in PIPELINES:
                require_same(self.client, self.peer, each.summary())

    def rebuild_times(self) -> list[float]:
        return medians(self._rebuilds)

    def peak_memory(self) -> Memory:
        return Memory(*map(max, zip(*(watch.peak for watch in self._memory), strict=True)))

    def connect_again(self) -> None:
        self.client = self.firn.connect()
        self._memory.append(MemoryWatch(self.client.pid))


class Shops(ExitStack):
    """A shop of each size, loaded when a part first asks for it."""

    def __init__(self, folder: Path, options: Namespace) -> None:
        super().__init__()
        self._folder = folder
        self._options = options
        self._shops: dict[int, Shop] = {}

    def get(self, lines: int) -> Shop:
        if lines not in self._shops:
            folder = self._folder / str(lines)
            folder.mkdir()
            orders = lines // LINES_PER_ORDER
            # Enough new orders for every part's appends.
            spare = self._options.rounds * (orders // 70 + 40) + self._options.scaling_rounds * 20
            shop = self._shops[lines] = Shop(folder, Changes(orders, spare))
            self.callback(shop.peer.connection.close)
            self.callback(lambda: shop.client.kill())
        return self._shops[lines]

    def print_memory(self) -> None:
        for lines, shop in self._shops.items():
            print_memory(shop.peak_memory(), f" on {lines:,} order lines")
            print()
