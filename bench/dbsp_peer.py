"""The four pipelines beside dbsp, the engine of Feldera. It keeps everything in memory, and syncs nothing."""

from __future__ import annotations

import re
import subprocess
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from pathlib import Path
from statistics import geometric_mean

import numpy

from bench.orders import KINDS, cases
from bench.report import at_most, milliseconds, print_heading, print_row, times
from bench.shop import Shop, Shops, medians
from bench.systems import Peer, timed_refresh
from bench.workload import PIPELINES, Pipeline

MOST_RATIOS = {"10": 1.5, "0.1%": 0.4}
# The columns that the circuits read, as whole numbers.
COLUMNS = {
    "customers": ["id", "nation"],
    "orders": ["id", "customer_id", "placed - DATE '1970-01-01'", "ascii(status)", "total * 100"],
    "lines": ["order_id", "quantity", "price * 100", "discount * 100", "ascii(flag)"],
}
ROWS_PER_LOAD = 1_000_000
# Pairs of a table and a file of its changed rows.
Step = list[tuple[str, Path]]


class Circuit:
    """One pipeline's process."""

    def __init__(self, pipeline: Pipeline, process: subprocess.Popen[str]) -> None:
        self.pipeline = pipeline
        self._process = process
        self._sums: list[int] = []

    def step(self, files: Step) -> float:
        assert self._process.stdin and self._process.stdout
        own = [f"{table}\t{file}" for table, file in files if re.search(rf"(FROM|JOIN) {table}\b", self.pipeline.query)]
        if not own:
            return 0
        print("\t".join(own), file=self._process.stdin, flush=True)
        seconds, *sums = self._process.stdout.readline().split()
        self._sums = list(map(int, sums))
        return float(seconds)

    def require_same(self, peer: Peer) -> None:
        """The circuit's sums have the digits of DuckDB's, without their point."""
        wanted = [int(str(Decimal(str(cell))).replace(".", "")) for cell in peer.execute(self.pipeline.summary())[0]]
        if self._sums[: len(wanted)] != wanted:
            raise SystemExit(f"{self.pipeline.name} gives {self._sums} in dbsp and {wanted} in DuckDB.")


@contextmanager
def circuit(program: Path, pipeline: Pipeline) -> Iterator[Circuit]:
    with subprocess.Popen(
        [program, pipeline.name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Circuit(pipeline, process)
        finally:
            process.kill()


def export(peer: Peer, file: Path, table: str, source: str, weight: int) -> tuple[str, Path]:
    columns = ", ".join(f"({column})::BIGINT AS c{i}" for i, column in enumerate([*COLUMNS[table], str(weight)]))
    numpy.column_stack(list(peer.connection.execute(f"SELECT {columns} FROM {source}").fetchnumpy().values())).tofile(
        file
    )
    return table, file


def load(peer: Peer, folder: Path, circuits: Sequence[Circuit]) -> None:
    for table in COLUMNS:
        end = int(str(peer.execute(f"SELECT max(rowid) + 1 FROM {table}")[0][0]))
        for first in range(0, end, ROWS_PER_LOAD):
            rows = f"{table} WHERE rowid >= {first} AND rowid < {first + ROWS_PER_LOAD}"
            step = [export(peer, folder / "load.rows", table, rows, 1)]
            for each in circuits:
                each.step(step)


def change(shop: Shop, folder: Path, statements: list[str]) -> Step:
    """Runs the statements in Firn and in DuckDB, and gives the rows that they add and remove."""
    step: Step = []

    def note(table: str, source: str, weight: int) -> None:
        step.append(export(shop.peer, folder / f"{len(step)}.rows", table, source, weight))

    for sql in statements:
        verb, table = re.findall(r"(\w+) (?:INTO |FROM )?(\w+)", sql)[0]
        chosen = f"{table} WHERE {sql.partition(' WHERE ')[2]}"
        if verb != "INSERT":
            note(table, chosen, -1)
        shop.change_both(sql)
        if verb != "DELETE":
            note(table, chosen, 1)
    return step


def run(shops: Shops, options: Namespace) -> None:
    shop = shops.get(options.lines)
    shop.check()
    samples = {}
    with ExitStack() as stack:
        circuits = [stack.enter_context(circuit(options.dbsp, each)) for each in PIPELINES]
        load(shop.peer, shop.firn.folder, circuits)
        for case in (case for case in cases(shop.changes.orders) if case.size in MOST_RATIOS):
            ours, theirs = [], []
            for _ in range(options.rounds):
                step = change(shop, shop.firn.folder, KINDS[case.kind](shop.changes, case.count))
                ours.append([timed_refresh(shop.client, each.name) for each in PIPELINES])
                theirs.append([each.step(step) for each in circuits])
            samples[case] = list(zip(medians(ours), medians(theirs), strict=True))
        shop.check()
        for each in circuits:
            each.require_same(shop.peer)

    print(f"{options.lines:,} order lines. Each cell is Firn's refresh, and then dbsp's step.")
    print_heading(
        ["Orders changed, with their lines", *(each.title for each in PIPELINES), "Firn's time over dbsp's", "Target"]
    )
    for case, pairs in samples.items():
        ratio = geometric_mean(own / peer for own, peer in pairs)
        cells = [f"{milliseconds(own)}; {milliseconds(peer)}" for own, peer in pairs]
        print_row(f"{case.size}, {case.kind}", *cells, times(ratio), at_most(MOST_RATIOS[case.size], ratio))
