"""Controls the library of faults/injector.cpp, which makes one step of a Firn process fail."""

from __future__ import annotations

import enum
import errno
import json
import mmap
import os
from pathlib import Path

from support.client import Client, firn_binary


class Action(enum.IntEnum):
    KILL = 1
    # The same, and what was written to a log but not synced is lost.
    CUT_POWER = 2
    FAIL_ONCE = 3
    KEEP_FAILING = 4


class Steps(enum.IntFlag):
    WRITES = 1
    SYNCS = 2
    OTHER_FILE_CHANGES = 4
    STATEMENTS = 8
    FILES = WRITES | SYNCS | OTHER_FILE_CHANGES
    ALL = FILES | STATEMENTS


_ACTION, _KINDS, _STEPS_LEFT, _ERROR, _HITS, _CLOCK_SHIFT = range(6)


class Injector:
    """For the processes that run with `environment`, on the data directory `data`."""

    def __init__(self, data: Path) -> None:
        control = data.with_suffix(".control")
        control.write_bytes(bytes(mmap.PAGESIZE))
        with control.open("r+b") as file:
            self._cells = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
        self.environment = {
            **os.environ,
            "LD_PRELOAD": str(firn_binary().parent / "tests/libfirn_faults.so"),
            "FAULTS_FOLDER": str(data.resolve()),
            "FAULTS_CONTROL": str(control),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }

    def arm(self, action: Action, steps: Steps, after: int = 0, error: int = errno.ENOSPC) -> None:
        """Lets `after` steps of those kinds pass, and hits the next."""
        for cell, value in [(_KINDS, steps), (_STEPS_LEFT, after), (_ERROR, error), (_HITS, 0), (_ACTION, action)]:
            self._cells[cell] = value

    def disarm(self) -> bool:
        """Returns whether a step was hit."""
        self._cells[_ACTION] = 0
        return self._cells[_HITS] > 0

    def shift_clock(self, seconds: int) -> None:
        """Sets how far the system's clock seems to be from the true time."""
        self._cells[_CLOCK_SHIFT] = seconds


def verify_all(client: Client, *, unless: str | None = None) -> None:
    """Requires that each dynamic table equals its query. `unless` is in a reason for which one may go unchecked."""
    shown = client.execute("SHOW DYNAMIC TABLES")
    names = [str(name) for name, at in zip(shown.column("name"), shown.column("data_timestamp"), strict=True) if at]
    calls = "".join(f", SYSTEM$VERIFY_DYNAMIC_TABLE('{name}')" for name in names)
    for name, outcome in zip(names, client.execute(f"SELECT 0{calls}").rows[0][1:], strict=True):
        found = json.loads(str(outcome))
        assert found["result"] == "EQUAL" or (unless and unless in found.get("reason", "")), (name, outcome)
