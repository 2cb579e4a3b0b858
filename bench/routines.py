"""User code: a Python function beside DuckDB's own, and a Scripting loop beside PL/pgSQL."""

from __future__ import annotations

import inspect
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from bench.report import at_most, milliseconds, print_heading, print_row, times
from bench.systems import Firn, Peer, copy_table, require_same, seconds
from support import postgres as postgres_server

ROWS = 1_000_000
QUERY = "SELECT SUM(score(n, name)) FROM people"
LOOP = f"DECLARE total BIGINT := 0; BEGIN FOR i IN 1 TO {ROWS} LOOP total := total + i; END LOOP; RETURN total; END"


def score(n: int, name: str) -> int:
    return n % 7 + len(name.title())


def print_comparison(title: str, own: float, peer_name: str, peers: float, most: float) -> None:
    print_row(title, milliseconds(own), peer_name, milliseconds(peers), times(own / peers), at_most(most, own / peers))


def run(folder: Path, options: Namespace) -> None:
    def typical(action: Callable[[], object]) -> float:
        return median(seconds(action) for _ in range(options.rounds))

    peer, firn = Peer(folder), Firn(folder)
    copy_table(peer, firn, "people", "n BIGINT, name VARCHAR", f"SELECT i, 'name ' || i FROM range({ROWS}) t(i)")
    peer.connection.create_function("score", score)
    print_heading(["", "Firn", "Peer", "Its time", "Ratio", "Target"])
    with firn.connect() as client:
        client.execute(
            "CREATE FUNCTION score(n BIGINT, name VARCHAR) RETURNS BIGINT LANGUAGE PYTHON HANDLER = 'score' "
            f"AS $${inspect.getsource(score)}$$"
        )
        own, peers = (typical(partial(system.execute, QUERY)) for system in (client, peer))
        require_same(client, peer, QUERY)
        print_comparison(f"A Python function of {ROWS:,} rows", own, "DuckDB", peers, 1.5)

        client.execute(f"CREATE PROCEDURE add_up() RETURNS BIGINT AS $${LOOP}$$")
        own = typical(partial(client.execute, "CALL add_up()"))
        with postgres_server.start(folder) as server:
            server.execute(
                f"CREATE FUNCTION add_up() RETURNS BIGINT LANGUAGE plpgsql AS $${LOOP.replace(' TO ', '..')}$$"
            )
            peers = median(server.timed("SELECT add_up()") for _ in range(options.rounds))
            if int(server.execute("SELECT add_up()")) != client.execute("CALL add_up()").value():
                raise SystemExit("The loop gives different totals.")
        print_comparison(f"A loop of {ROWS:,} assignments", own, "PL/pgSQL", peers, 3)
