"""A load of Parquet that is in S3, beside Trino's own CREATE TABLE AS from the same files."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import duckdb
import pyarrow.fs
import pyarrow.parquet

from bench.process import peak_memory_gib
from bench.report import at_most, print_heading, print_row, times, verdict
from bench.systems import seconds
from bench.workload import TABLES, generate
from support.client import Client
from support.trino import BUCKET, CATALOG, Trino

FILES = 8
MOST_RATIO = 1.5
MOST_GB = 1


def write_files(trino: Trino, folder: Path, name: str, orders: int, share: int) -> None:
    """Puts the first of so many shares of the order lines in a folder of the lake, and makes that a Trino table."""
    local, urls = folder / "lines.parquet", []
    step = orders // share // FILES
    with duckdb.connect() as peer:
        for number in range(FILES):
            peer.execute(f"CREATE OR REPLACE TABLE lines ({TABLES['lines']})")
            peer.execute(f"INSERT INTO lines {generate('lines', number * step, (number + 1) * step, orders)}")
            peer.execute(f"COPY lines TO '{local}'")
            path = f"{BUCKET}/{name}/{number}.parquet"
            pyarrow.fs.copy_files(str(local), path, destination_filesystem=trino.files())
            urls.append(f"s3://{path}")
    catalog = trino.iceberg()
    catalog.create_namespace_if_not_exists("peer")
    catalog.create_table(f"peer.{name}", pyarrow.parquet.read_schema(local)).add_files(urls)


def compare(trino: Trino, client: Client, name: str) -> tuple[float, float]:
    """Returns the seconds of Trino, and then of Firn, which loads the table `name`."""
    # Firn turns this off too.
    without_statistics = f"{CATALOG}.collect_extended_statistics_on_write=false"
    copy = f"CREATE TABLE {CATALOG}.peer.{name}_copy AS SELECT * FROM {CATALOG}.peer.{name}"
    theirs = seconds(partial(trino.rows, copy, without_statistics))
    client.execute(f"CREATE TABLE {name} ({TABLES['lines']})")
    client.execute(trino.stage(name, name))
    load = f"COPY INTO {name} FROM @{name} FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE"
    return theirs, seconds(partial(client.execute, load))


def load_lines(trino: Trino, client: Client, folder: Path, orders: int) -> None:
    """Fills the table LINES. A tenth of the rows goes first, so that the JVM has compiled both ways of loading."""
    write_files(trino, folder, "warm_up", orders, 10)
    write_files(trino, folder, "lines", orders, 1)
    compare(trino, client, "warm_up")
    theirs, ours = compare(trino, client, "lines")
    totals = "SELECT COUNT(*), CAST(SUM(quantity * part) AS VARCHAR) FROM {}"
    if list(client.execute(totals.format("lines")).rows[0]) != trino.rows(totals.format(f"{CATALOG}.peer.lines"))[0]:
        raise SystemExit("The loaded table differs from its files.")
    peak = peak_memory_gib(client.pid) * 2**30 / 10**9
    print_heading(["Load", "Trino's CREATE TABLE AS", "Firn's COPY", "Ratio", "Target", "Firn's peak memory", "Target"])
    print_row(
        f"{FILES} Parquet files in S3",
        f"{theirs:.1f} s",
        f"{ours:.1f} s",
        times(ours / theirs),
        at_most(MOST_RATIO, ours / theirs),
        f"{peak:.2f} GB",
        verdict(f"{MOST_GB} GB", peak <= MOST_GB),
    )
    print()
