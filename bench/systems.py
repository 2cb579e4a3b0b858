"""The two systems under measurement, each with its data on disk."""

from __future__ import annotations

import math
import subprocess
import time
from collections.abc import Callable, Sequence
from datetime import date
from itertools import zip_longest
from pathlib import Path

import duckdb

from support.client import Cell, Client, firn_binary

MEMORY_LIMIT_GB = 4
MEMORY_LIMIT = f"{MEMORY_LIMIT_GB}GB"


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Peer:
    """Plain DuckDB, with its own types and settings."""

    def __init__(self, folder: Path) -> None:
        self.connection = duckdb.connect(str(folder / "peer.db"), config={"autoinstall_known_extensions": False})
        self.connection.execute("SET enable_progress_bar = false")

    def execute(self, sql: str) -> list[tuple[object, ...]]:
        return self.connection.execute(sql).fetchall()

    def rebuild(self, table: str, query: str) -> float:
        # A checkpoint that earlier statements have made due is not charged to the rebuild.
        self.execute("CHECKPOINT")
        return seconds(lambda: self.execute(f"CREATE OR REPLACE TABLE {table} AS {query}"))


class Firn:
    """Firn, through its command line and its SQL."""

    def __init__(self, folder: Path, options: Sequence[str] = (), binary: Path | None = None) -> None:
        self.binary = binary or firn_binary()
        self.folder = folder
        self.data = folder / "firn-data"
        self._options = ["--memory-limit", MEMORY_LIMIT, *options]

    def connect(self) -> Client:
        return Client(self.data, self._options, timeout=3600, binary=self.binary)

    def load(self, file: Path, table: str) -> None:
        command = [str(self.binary), "load", str(file), "--into", table, "--data", str(self.data), *self._options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def copy_table(peer: Peer, firn: Firn, name: str, columns: str, rows: str) -> None:
    """Declares a table in both systems, and fills it with DuckDB's query `rows`."""
    create = f"CREATE TABLE {name} ({columns})"
    file = firn.folder / f"{name}.parquet"
    peer.execute(create)
    peer.execute(f"INSERT INTO {name} {rows}")
    peer.execute(f"COPY {name} TO '{file}'")
    with firn.connect() as client:
        client.execute(create)
    firn.load(file, name)
    file.unlink()


def drop(client: Client, kind: str, name: str) -> None:
    """Drops a table so that its space is freed."""
    client.execute(f"ALTER {kind} {name} SET DATA_RETENTION_TIME_IN_DAYS = 0")
    client.execute(f"DROP {kind} {name}")


def require_same(client: Client, peer: Peer, query: str, peer_query: str | None = None) -> None:
    ours, theirs = client.execute(query).rows[0], peer.execute(peer_query or query)[0]
    if ours != theirs:
        raise SystemExit(f"{query} gives {ours} in Firn and {theirs} in DuckDB.")


def _same_cell(ours: Cell, theirs: object) -> bool:
    if isinstance(theirs, float) and ours is not None:
        # DuckDB divides in floating point, and Snowflake to at least six decimals.
        return math.isclose(float(ours), theirs, rel_tol=1e-9, abs_tol=1e-6)
    return ours == (theirs.isoformat() if isinstance(theirs, date) else theirs)


def require_same_rows(client: Client, peer: Peer, query: str) -> None:
    """For a query that orders its rows."""
    for ours, theirs in zip_longest(client.execute(query).rows, peer.execute(query), fillvalue=()):
        if len(ours) != len(theirs) or not all(map(_same_cell, ours, theirs)):
            raise SystemExit(f"{query} gives the row {ours} in Firn and {theirs} in DuckDB.")


def refresh(client: Client, table: str) -> tuple[float, str]:
    """The time of the whole statement as a client sees it, its durable commit included, and its action in history."""
    elapsed = seconds(lambda: client.execute(f"ALTER DYNAMIC TABLE {table} REFRESH"))
    history = f"TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => '{table}', RESULT_LIMIT => 1))"
    return elapsed, str(client.execute(f"SELECT refresh_action FROM {history}").value())


def timed_refresh(client: Client, table: str, expected: str = "INCREMENTAL") -> float:
    elapsed, action = refresh(client, table)
    if action != expected:
        raise SystemExit(f"The refresh of {table} was {action}, not {expected}.")
    return elapsed
