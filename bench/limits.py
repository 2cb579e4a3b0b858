"""What ten times the input costs, for each way in which a statement can be large."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from bench.report import at_most, milliseconds, print_heading, print_row, times
from bench.systems import seconds
from support.client import Client
from support.shapes import CHANGE, DEEP, SETUP, WIDE, Shape

# "About ten times", with room for caches and noise.
MOST_RATIO = 15
DEEP_SIZES = {
    **dict.fromkeys(["NULLIF", "GREATEST", "CASE operands", "DECODE", "DIV0", "BETWEEN", "DATEADD", "SUBSTR"], 100),
    "NULLIF in WHERE": 100,
    "NULLIF in a branch": 100,
    "parameters that double": 100,
    "aliases that double": 400,
    "grouped aliases that double": 100,
    "derived tables that double": 90,
    "sums": 400,
    "calls": 150,
    "joins": 60,
    "left joins": 50,
    "CTE chain": 300,
    "view chain": 300,
    "alias chain": 400,
}


def costs(shape: Shape) -> tuple[float, float]:
    """Of the query; and of creating it as a dynamic table, with one incremental refresh."""
    with Client(options=["--clock", "2026-01-01T00:00:00Z"]) as client:
        for statement in [*SETUP, *shape.objects]:
            client.execute(statement)
        create = f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {shape.query}"
        query, *maintenance = (
            seconds(partial(client.execute, statement))
            for statement in [shape.query, create, CHANGE, "ALTER DYNAMIC TABLE d REFRESH"]
        )
        assert client.difference("d", shape.query) == ([], [])
    return query, sum(maintenance)


def least_costs(shape: Shape, rounds: int) -> list[float]:
    return [min(samples) for samples in zip(*(costs(shape) for _ in range(rounds)), strict=True)]


def compare(kind: str, size: int, make: Callable[[int], Shape], rounds: int) -> None:
    small, large = least_costs(make(size // 10), rounds), least_costs(make(size), rounds)
    ratios = [much / little for little, much in zip(small, large, strict=True)]
    cells = [cell for cost, ratio in zip(large, ratios, strict=True) for cell in (milliseconds(cost), times(ratio))]
    print_row(kind, f"{size:,}", *cells, at_most(MOST_RATIO, max(ratios)))


def run(rounds: int) -> None:
    print_heading(["Input", "Size", "Query", "Against a tenth", "Create and refresh", "Against a tenth", "Target"])
    for kind, (size, make) in WIDE.items():
        compare(kind, size, make, rounds)
    for kind, size in DEEP_SIZES.items():
        compare(kind, size, DEEP[kind], rounds)
