"""Markdown tables of results."""

from __future__ import annotations

import math
from collections.abc import Sequence

from bench.process import Memory
from bench.systems import MEMORY_LIMIT_GB


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(columns: Sequence[str]) -> None:
    print()
    print_row(*columns)
    print("|" + "---|" * len(columns))


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{2 if seconds < 0.001 else 1 if seconds < 0.01 else 0}f} ms"


def megabytes(size: int) -> str:
    return f"{size / 10**6:,.1f} MB"


def times(ratio: float) -> str:
    return f"{ratio:,.{1 if ratio < 100 else 0}f}x"


def percentile(samples: Sequence[float], rank: int) -> float:
    return sorted(samples)[math.ceil(len(samples) * rank / 100) - 1]


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'SHORT'}"


def at_least(target: float, ratio: float) -> str:
    return verdict(f"{target}x", ratio >= target)


def at_most(target: float, ratio: float) -> str:
    return verdict(f"{target}x", ratio <= target)


def print_memory(peak: Memory, where: str = "") -> None:
    limit = MEMORY_LIMIT_GB * 10**9 / 2**30
    target = verdict(f"{limit:.2f} GiB", peak.own_gib <= limit)
    print(
        f"Firn's peak memory{where}: {peak.own_gib:.2f} GiB ({target}), and {peak.mapped_gib:.2f} GiB of mapped files."
    )
