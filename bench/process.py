"""What a process has used, as Linux reports it."""

from __future__ import annotations

import os
import re
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple


def _counter(pid: int, file: str, name: str) -> int:
    return int(re.findall(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)[0])


def peak_memory_gib(pid: int) -> float:
    return _counter(pid, "status", "VmHWM") / 2**20


def resident_bytes(pid: int) -> int:
    """Without mapped files, which the system takes back when it needs the room."""
    return _counter(pid, "status", "RssAnon") * 1024


class Memory(NamedTuple):
    own_gib: float
    mapped_gib: float


class MemoryWatch:
    """Linux keeps one peak for a process's own memory and its mapped files together, so the two are sampled."""

    def __init__(self, pid: int) -> None:
        self.peak = Memory(0, 0)
        Thread(target=self._sample, args=[pid], daemon=True).start()

    def _sample(self, pid: int) -> None:
        # It ends with the process.
        with suppress(OSError, IndexError):
            while True:
                now = (_counter(pid, "status", name) / 2**20 for name in ("RssAnon", "RssFile"))
                self.peak = Memory(*map(max, self.peak, now))
                time.sleep(0.05)


def bytes_read(pid: int) -> int:
    """From the page cache too."""
    return _counter(pid, "io", "rchar")


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def folder_bytes(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        # A checkpoint removes files.
        with suppress(FileNotFoundError):
            total += path.stat().st_size
    return total
