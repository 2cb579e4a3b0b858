"""TPC-H's and TPC-DS's queries after 0.1% of the facts are added and as many removed, beside DuckDB rebuilding each."""

from __future__ import annotations

import json
import subprocess
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean, median

from bench.process import MemoryWatch
from bench.report import at_least, milliseconds, print_heading, print_memory, print_row, times, verdict
from bench.systems import Firn, Peer, drop, refresh, require_same_rows, seconds
from support.client import Client, StatementError

EXPORT = Path(__file__).parents[1] / "tests" / "tpc" / "export.py"


@dataclass(frozen=True)
class Suite:
    name: str
    title: str
    # Each family is tables that share a key, by which rows are added and removed. The first has every key.
    families: list[dict[str, str]]
    facts: str
    least_mean: int
    least_each: int
    # So many tables exist at a time, which bounds the disk that their stored stages take.
    group: int


TPC_H = Suite("tpch", "TPC-H", [{"orders": "o_orderkey", "lineitem": "l_orderkey"}], "orders", 40, 5, 6)
TPC_DS = Suite(
    "tpcds",
    "TPC-DS",
    [
        {"store_sales": "ss_ticket_number", "store_returns": "sr_ticket_number"},
        {"catalog_sales": "cs_order_number", "catalog_returns": "cr_order_number"},
        {"web_sales": "ws_order_number", "web_returns": "wr_order_number"},
    ],
    "sales and returns",
    10,
    1,
    20,
)


@dataclass
class Query:
    suite: Suite
    name: str
    text: str
    columns: int
    build: float = 0
    refreshes: list[float] = field(default_factory=list)
    actions: set[str] = field(default_factory=set)
    rebuild: float = 0
    error: str = ""

    @property
    def ratio(self) -> float:
        return self.rebuild / self.refresh

    @property
    def refresh(self) -> float:
        return median(self.refreshes[1:])


def generate(suite: Suite, scale: float, options: Namespace) -> Path:
    """The generator's files, which are kept for the next run."""
    files: Path = options.folder.resolve() / f"{suite.name}-{scale:g}"
    if not (files / "suite.json").exists():
        files.mkdir(exist_ok=True)
        command = [options.generator.absolute(), EXPORT, suite.name, str(scale), files]
        subprocess.run(command, check=True, cwd=files, stdout=subprocess.DEVNULL)
    return files


def load(peer: Peer, firn: Firn, files: Path, tables: dict[str, list[list[str]]]) -> None:
    for table, columns in tables.items():
        create = f"CREATE TABLE {table} ({', '.join(' '.join(column) for column in columns)})"
        peer.execute(f"{create}; INSERT INTO {table} FROM '{files / table}.parquet'")
        with firn.connect() as client:
            client.execute(create)
        firn.load(files / f"{table}.parquet", table)


def hold_back(client: Client, peer: Peer, family: dict[str, str], count: int) -> Iterator[list[str]]:
    """Sets the last keys aside. Each of the `count` changes adds some of them, and removes as many of the first."""
    first_table, first_key = next(iter(family.items()))
    keys = f"SELECT DISTINCT {first_key} AS k FROM {first_table}"
    step = int(str(peer.execute(f"SELECT COUNT(*) FROM ({keys})")[0][0])) // 1000
    if count > 100 or step == 0:
        raise SystemExit("The suite needs fewer rounds, or a larger scale.")
    numbered = f"SELECT k, row_number() OVER (ORDER BY k) - 1 AS i FROM ({keys})"
    bounds = [key for (key,) in peer.execute(f"SELECT k FROM ({numbered}) WHERE i % {step} = 0 ORDER BY 1")]
    added, removed = bounds[-count - 1 :], bounds[1 : count + 1]
    for table, key in family.items():
        held = f"FROM {table} WHERE {key} >= {added[0]}"
        for sql in (f"CREATE TABLE new_{table} AS SELECT * {held}", f"DELETE {held}"):
            client.execute(sql)
            peer.execute(sql)
    return (
        [
            sql
            for table, key in family.items()
            for sql in (
                f"INSERT INTO {table} SELECT * FROM new_{table} WHERE {key} >= {first} AND {key} < {end}",
                f"DELETE FROM {table} WHERE {key} < {oldest}",
            )
        ]
        for (first, end), oldest in zip(pairwise(added), removed, strict=True)
    )


def create(client: Client, query: Query) -> None:
    columns = ", ".join(f"c{i}" for i in range(query.columns))
    sql = f"CREATE DYNAMIC TABLE {query.name} ({columns}) TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "
    try:
        query.build = seconds(partial(client.execute, sql + query.text))
    except StatementError as error:
        query.error = str(error)


def sample(client: Client, query: Query) -> None:
    try:
        elapsed, action = refresh(client, query.name)
    except StatementError as error:
        query.error = str(error)
    else:
        query.refreshes.append(elapsed)
        query.actions.add(action)


def check(client: Client, peer: Peer, query: Query) -> None:
    """TPC-DS's queries leave ties under a LIMIT, and divide, so DuckDB may rightly differ. Firn verifies those."""
    if query.suite is TPC_H:
        order = ", ".join(str(i + 1) for i in range(query.columns))
        return require_same_rows(client, peer, f"SELECT * FROM {query.name} ORDER BY {order}")
    outcome = str(client.execute(f"SELECT SYSTEM$VERIFY_DYNAMIC_TABLE('{query.name}')").value())
    if json.loads(outcome)["result"] != "EQUAL":
        raise SystemExit(f"{query.name} does not equal its query: {outcome}")


def measure(client: Client, peer: Peer, group: list[Query], changes: list[list[str]]) -> float:
    """The first change only shows Firn which indexes it lacks. Gives the time that building those then took."""
    for query in group:
        create(client, query)
    indexing = 0.0
    for statements in changes:
        for sql in statements:
            client.execute(sql)
        for query in group:
            if not query.error:
                sample(client, query)
        if statements is changes[0]:
            indexing = seconds(partial(client.execute, "CALL SYSTEM$CHECKPOINT()"))
    peer.execute("; ".join(sql for statements in changes for sql in statements))
    for query in group:
        if not query.error:
            # The first run may have to read its columns from disk.
            query.rebuild = min(peer.rebuild(query.name, query.text) for _ in range(2))
            check(client, peer, query)
        if query.build:
            drop(client, "DYNAMIC TABLE", query.name)
    return indexing


def print_query(query: Query) -> None:
    if query.error:
        print_row(query.name, "", "", "", f"Failed: {' '.join(query.error.split())}", "", "")
    else:
        durations = map(milliseconds, (query.refresh, query.rebuild))
        firsts = map(milliseconds, (query.build, query.refreshes[0]))
        print_row(query.name, *durations, times(query.ratio), "/".join(sorted(query.actions)), *firsts)


def print_summary(suite: Suite, queries: list[Query]) -> None:
    done = [query for query in queries if not query.error]
    changed = [query for query in done if query.actions != {"NO_DATA"}]
    print_heading(["Queries", "Times faster", "Target"])
    if len(done) < len(queries):
        print_row(f"{len(queries) - len(done)} failed", "", verdict("None", False))
    for title, some in ((f"all {len(done)}", done), (f"the {len(changed)} whose inputs changed", changed)):
        if some:
            mean = geometric_mean(query.ratio for query in some)
            print_row(
                f"Geometric mean of {title}", times(mean), at_least(suite.least_mean, mean) if some is changed else ""
            )
    if done:
        slowest = min(done, key=lambda query: query.ratio)
        print_row(f"The slowest, {slowest.name}", times(slowest.ratio), at_least(suite.least_each, slowest.ratio))
        print_row("Slower than the rebuild", f"{sum(query.ratio < 1 for query in done)} queries", "")


def run(suite: Suite, folder: Path, options: Namespace) -> None:
    scale = options.scale if suite is TPC_H else options.ds_scale
    files = generate(suite, scale, options)
    described = json.loads((files / "suite.json").read_text())
    peer, firn = Peer(folder), Firn(folder)
    load(peer, firn, files, described["tables"])
    # One query has an alias that DuckDB reserves.
    texts = {
        f"Q{number}": text.strip().rstrip(";").replace(") AT,", ') "AT",')
        for number, text in described["queries"].items()
        if not options.queries or int(number) in options.queries
    }
    queries = [Query(suite, name, text, len(peer.execute(f"DESCRIBE {text}"))) for name, text in texts.items()]
    groups = [queries[i : i + suite.group] for i in range(0, len(queries), suite.group)]
    print(f"{suite.title} at scale {scale:g}, with 0.1% of the {suite.facts} added and as many removed.")
    print_heading(["Query", "Refresh", "DuckDB's rebuild", "Times faster", "Action", "First build", "First refresh"])
    with firn.connect() as client:
        memory = MemoryWatch(client.pid)
        rounds = options.rounds + 1
        families = [hold_back(client, peer, family, len(groups) * rounds) for family in suite.families]
        indexing = 0.0
        for group in groups:
            changes = [[sql for family in families for sql in next(family)] for _ in range(rounds)]
            indexing += measure(client, peer, group, changes)
            for query in group:
                print_query(query)
        print_summary(suite, queries)
        print(f"\nAfter the first refreshes, building indexes and merging took {indexing:,.0f} s in all.")
        print_memory(memory.peak)
