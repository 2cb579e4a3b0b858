"""What a commit, a refresh and a start cost after very many commits, beside their cost after a thousand."""

from __future__ import annotations

import subprocess
import time
from argparse import Namespace
from functools import partial
from pathlib import Path
from statistics import median

from bench.report import at_most, milliseconds, print_heading, print_row, times
from bench.systems import Firn, seconds, timed_refresh

FEW = 1000
MOST_RATIO = 1.5
COMMITS_PER_REFRESH = 100
SAMPLES = 300
STARTS = 11
INSERT = "INSERT INTO events VALUES ({0} % 100, {0})"


def fill(folder: Path, commits: int) -> Firn:
    folder.mkdir()
    firn = Firn(folder)
    script = folder / "fill.sql"
    with script.open("w") as out:
        print("CREATE TABLE events (kind INT, amount INT);", file=out)
        query = "SELECT kind, COUNT(*) AS n FROM events GROUP BY kind"
        print(f"CREATE DYNAMIC TABLE by_kind TARGET_LAG = DOWNSTREAM AS {query};", file=out)
        for i in range(1, commits + 1):
            print(
                INSERT.format(i) + ";" + "ALTER DYNAMIC TABLE by_kind REFRESH;" * (i % COMMITS_PER_REFRESH == 0),
                file=out,
            )
    command = [str(firn.binary), "sql", "--data", str(firn.data), "--format", "json", "-f", str(script)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return firn


def start(firn: Firn) -> float:
    began = time.perf_counter()
    with firn.connect() as client:
        client.execute("SELECT 1")
        return time.perf_counter() - began


def run(folder: Path, options: Namespace) -> None:
    sizes = (FEW, options.commits)
    pair = [fill(folder / str(i), commits) for i, commits in enumerate(sizes)]
    # The two take turns, so that a slow spell of the machine falls on both.
    samples = {"Start": [[start(firn) for firn in pair] for _ in range(STARTS)], "Commit": [], "Refresh": []}
    with pair[0].connect() as few, pair[1].connect() as many:
        for i in range(SAMPLES):
            samples["Commit"].append([seconds(partial(client.execute, INSERT.format(i))) for client in (few, many)])
            samples["Refresh"].append([timed_refresh(client, "by_kind") for client in (few, many)])
        if [client.execute("SELECT SUM(n) FROM by_kind").value() for client in (few, many)] != [
            size + SAMPLES for size in sizes
        ]:
            raise SystemExit("A commit is missing.")

    print(f"One-row commits at the default retention, with a refresh after every {COMMITS_PER_REFRESH}.")
    print_heading(["", *(f"After {size:,}" for size in sizes), "Ratio", "Target"])
    for title, pairs in samples.items():
        first, later = map(median, zip(*pairs, strict=True))
        print_row(
            title, milliseconds(first), milliseconds(later), times(later / first), at_most(MOST_RATIO, later / first)
        )
