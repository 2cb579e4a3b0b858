"""Fixed costs: statements that touch one row, in units of DuckDB's own one-row insert."""

from __future__ import annotations

import subprocess
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from resource import RUSAGE_CHILDREN, getrusage
from statistics import median

from bench.process import cpu_seconds
from bench.report import at_most, milliseconds, percentile, print_heading, print_row, times, verdict
from bench.systems import Firn, Peer, copy_table, require_same, seconds, timed_refresh
from support.client import Client

COLUMNS = "id BIGINT, owner BIGINT, balance DECIMAL(12,2), note VARCHAR"
TOTALS = "SELECT owner, COUNT(*) AS n, SUM(balance) AS balance FROM accounts GROUP BY owner"
CHECKSUM = "SELECT COUNT(*), SUM(balance * (owner + 1)) FROM "
# It is prime to any power of ten, so that multiplying by it scatters the keys and repeats none.
SCATTER = 2_654_435_761
CHAIN_LENGTH = 10
CLIENTS = 8
LEAST_GAIN = 2
# Of two cores.
FULL_SHARE = 0.9
SEED_ROWS = 10_000


class Accounts:
    """A large table whose primary key is in no order. Each statement is kept, for DuckDB to run too."""

    def __init__(self, client: Client, rows: int) -> None:
        self.client = client
        self.inserts: list[str] = []
        self.updates: list[str] = []
        self._rows = rows
        self._random = Random(0)

    def next_insert(self) -> str:
        i = len(self.inserts)
        self.inserts.append(f"INSERT INTO accounts VALUES ({self._rows + i}, {i % 1000}, {i % 500}.25, 'Account {i}')")
        return self.inserts[-1]

    def insert(self) -> float:
        return seconds(partial(self.client.execute, self.next_insert()))

    def update(self) -> float:
        self.updates.append(
            f"UPDATE accounts SET balance = balance + 1 WHERE id = {self._random.randrange(self._rows)}"
        )
        return seconds(partial(self.client.execute, self.updates[-1]))

    def refresh(self, table: str) -> float:
        self.insert()
        return timed_refresh(self.client, table)

    def time_until_shown(self, table: str) -> float:
        """From a commit's answer until a query of the table, which is asked again and again, has its row."""
        count = f"SELECT SUM(n) FROM {table}"
        self.insert()
        start = time.perf_counter()
        while self.client.execute(count).value() != self._rows + len(self.inserts):
            if time.perf_counter() > start + 60:
                raise SystemExit(f"{table} does not show a commit.")
        elapsed = time.perf_counter() - start
        time.sleep(self._random.uniform(0, 0.02))
        return elapsed


def create(client: Client, table: str, lag: str, query: str) -> None:
    client.execute(f"CREATE DYNAMIC TABLE {table} TARGET_LAG = {lag} REFRESH_MODE = INCREMENTAL AS {query}")


def measure_statements(accounts: Accounts, rounds: int) -> list[tuple[str, list[float], int, float]]:
    """Each statement's title, its times, the percentile that counts, and the target."""
    client = accounts.client

    def repeat(action: Callable[[], float]) -> list[float]:
        return [action() for _ in range(rounds)]

    inserts = repeat(accounts.insert)
    # The first few updates scan the table, and lead Firn to index it.
    first_updates = sum(accounts.update() for _ in range(5))
    indexing = seconds(partial(client.execute, "CALL SYSTEM$CHECKPOINT()"))
    print(f"The first five updates took {milliseconds(first_updates)}, and the index then {milliseconds(indexing)}.")
    updates = repeat(accounts.update)
    create(client, "link_0", "DOWNSTREAM", TOTALS)
    refreshes = repeat(partial(accounts.refresh, "link_0"))
    for i in range(1, CHAIN_LENGTH):
        create(client, f"link_{i}", "DOWNSTREAM", f"SELECT owner, n + 1 AS n, balance FROM link_{i - 1} WHERE n > 0")
    chains = repeat(partial(accounts.refresh, f"link_{CHAIN_LENGTH - 1}"))
    create(client, "prompt", "'10 milliseconds'", TOTALS)
    delays = repeat(partial(accounts.time_until_shown, "prompt"))
    client.execute("DROP DYNAMIC TABLE prompt")
    return [
        ("INSERT", inserts, 50, 1),
        ("UPDATE by key", updates, 50, 1.5),
        ("Refresh of an aggregate", refreshes, 50, 1),
        (f"Refresh of a chain of {CHAIN_LENGTH}", chains, 50, 2.5),
        ("From a commit until a table at a lag of 10 ms shows it, 99th percentile", delays, 99, 15),
    ]


def commit_rate(firn: Firn, accounts: Accounts, clients: int, each: int) -> tuple[float, float]:
    """Commits a second from so many processes, and how many cores they and Firn kept busy."""
    scripts = [firn.folder / f"client-{i}.sql" for i in range(clients)]
    for script in scripts:
        script.write_text(";\n".join(accounts.next_insert() for _ in range(each)))

    def used() -> float:
        return cpu_seconds(accounts.client.pid) + sum(getrusage(RUSAGE_CHILDREN)[:2])

    start, used_before = time.perf_counter(), used()
    command = [str(firn.binary), "sql", "--data", str(firn.data), "--format", "json", "-f"]
    writers = [subprocess.Popen([*command, script], stdout=subprocess.DEVNULL) for script in scripts]
    if any(writer.wait() != 0 for writer in writers):
        raise SystemExit("A client failed.")
    elapsed = time.perf_counter() - start
    return clients * each / elapsed, (used() - used_before) / elapsed


def print_rates(firn: Firn, accounts: Accounts, rounds: int) -> None:
    print_heading(["Clients", "Commits a second", "Cores busy", "Gain", "Target"])
    alone, cores = commit_rate(firn, accounts, 1, 2 * CLIENTS * rounds)
    print_row("1", f"{alone:,.0f}", f"{cores:.1f}", "", "")
    rate, cores = commit_rate(firn, accounts, CLIENTS, 4 * rounds)
    target = verdict(f"{LEAST_GAIN}x, or both cores full", rate >= LEAST_GAIN * alone or cores >= 2 * FULL_SHARE)
    print_row(str(CLIENTS), f"{rate:,.0f}", f"{cores:.1f}", times(rate / alone), target)


def print_seed(client: Client, peer: Peer, rounds: int) -> None:
    rows = ", ".join(
        f"({i}, 'Name {i}', {i % 997}.50, '2024-{1 + i % 12:02}-15', {i % 2 == 0})" for i in range(SEED_ROWS)
    )
    durations = []
    for execute in (client.execute, peer.execute):
        execute("CREATE TABLE seed (id BIGINT, name VARCHAR, price DECIMAL(9,2), day DATE, is_even BOOLEAN)")
        durations.append(median(seconds(partial(execute, f"INSERT INTO seed VALUES {rows}")) for _ in range(rounds)))
    require_same(client, peer, "SELECT COUNT(DISTINCT name), SUM(price * id), SUM(MONTH(day)) FROM seed WHERE is_even")
    ratio = durations[0] / durations[1]
    print_heading(["", "Firn", "DuckDB", "Ratio", "Target"])
    print_row(
        f"`INSERT ... VALUES` of {SEED_ROWS:,} rows", *map(milliseconds, durations), times(ratio), at_most(1, ratio)
    )


def run(folder: Path, options: Namespace) -> None:
    peer, firn, rows = Peer(folder), Firn(folder), options.row_table
    source = f"SELECT i * {SCATTER} % {rows}, i % 1000, i % 9973 * 0.01, 'Account ' || i FROM range({rows}) t(i)"
    copy_table(peer, firn, "accounts", COLUMNS, source)
    peer.execute("CHECKPOINT")
    with firn.connect() as client:
        client.execute("ALTER TABLE accounts ADD PRIMARY KEY (id)")
        accounts = Accounts(client, rows)
        print(f"One row at a time, {options.row_rounds} times, in a table of {rows:,}.")
        measured = measure_statements(accounts, options.row_rounds)
        # In a run of their own: between Firn's statements, DuckDB would start each with cold caches.
        unit = median(seconds(partial(peer.execute, sql)) for sql in accounts.inserts)
        peer.execute(";".join(accounts.updates))
        timed_refresh(client, last := f"link_{CHAIN_LENGTH - 1}")
        require_same(client, peer, CHECKSUM + last, f"{CHECKSUM} ({TOTALS})")
        print_heading(["", "Time", f"In DuckDB's one-row inserts of {milliseconds(unit)}", "Target"])
        for title, samples, rank, most in measured:
            own = percentile(samples, rank)
            print_row(title, milliseconds(own), times(own / unit), at_most(most, own / unit))
        print_rates(firn, accounts, options.row_rounds)
        if client.execute("SELECT COUNT(DISTINCT id) FROM accounts").value() != rows + len(accounts.inserts):
            raise SystemExit("A client's row is missing.")
        print_seed(client, peer, options.rounds)
