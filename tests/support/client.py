"""A Firn process, driven through `firn sql --format json`."""

from __future__ import annotations

import functools
import json
import os
import re
import select
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from types import TracebackType

# Numbers with a point or an exponent are Decimals, so that no digit is lost.
Cell = None | bool | int | Decimal | str
Row = tuple[Cell, ...]


def firn_binary() -> Path:
    """$FIRN_BINARY, else the repository's build/firn."""
    return Path(os.environ.get("FIRN_BINARY", Path(__file__).parents[2] / "build" / "firn")).resolve()


@functools.cache
def optimizations() -> list[str]:
    """The names that `--disable` takes."""
    usage = subprocess.run([firn_binary(), "--help"], capture_output=True, text=True, check=True).stdout
    return str(re.findall(r"--disable NAME:\{(.*?)\}", usage)[0]).split(",")


class StatementError(Exception):
    """Firn refused a statement. The connection is still usable."""

    def __init__(self, code: str, sqlstate: str, message: str) -> None:
        super().__init__(f"{code} ({sqlstate}): {message}")
        self.code = code
        self.sqlstate = sqlstate
        self.message = message


class ProcessError(Exception):
    """Firn died or stopped answering."""


@dataclass(frozen=True)
class Result:
    columns: list[str]
    types: list[str]
    rows: list[Row]

    def column(self, name: str) -> list[Cell]:
        index = self.columns.index(name)
        return [row[index] for row in self.rows]

    def value(self) -> Cell:
        """The one cell of a result that has one row and one column."""
        ((cell,),) = self.rows
        return cell


class Client:
    """One connection. As a context manager it stops the process on leaving."""

    def __init__(
        self,
        data: Path | str = ":memory:",
        options: Sequence[str] = (),
        timeout: float = 120,
        environment: Mapping[str, str] | None = None,
        binary: Path | None = None,
    ) -> None:
        program = str(binary or firn_binary())
        self._command = [program, "sql", "--data", str(data), "--format", "json", "--continue", *options]
        self._timeout = timeout
        self._environment = environment
        self._process = self._start()

    def __enter__(self) -> Client:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if kind is None:
            self.close()
        else:
            self.kill()

    @property
    def pid(self) -> int:
        return self._process.pid

    def execute(self, sql: str) -> Result:
        """Runs exactly one statement."""
        assert self._process.stdin
        try:
            self._process.stdin.write(sql.encode() + b"\n;\n")
            self._process.stdin.flush()
        except BrokenPipeError:
            raise ProcessError(f"Firn exited with status {self._process.wait()}") from None
        reply = json.loads(self._read_line(), parse_float=Decimal)
        if "error" in reply:
            raise StatementError(reply["error"]["code"], reply["error"]["sqlstate"], reply["error"]["message"])
        return Result(reply["columns"], reply["types"], [tuple(row) for row in reply["rows"]])

    def refresh(self, table: str) -> str:
        """Refreshes a dynamic table, and returns the action in its history."""
        self.execute(f"ALTER DYNAMIC TABLE {table} REFRESH")
        history = f"TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => '{table}'))"
        return str(self.execute(f"SELECT refresh_action FROM {history} ORDER BY data_timestamp DESC LIMIT 1").value())

    def difference(self, table: str, query: str) -> tuple[list[Row], list[Row]]:
        """The rows of `query` that the table lacks, and those it has beyond them, counting duplicates."""
        stored = Counter(self.execute(f"SELECT * FROM {table}").rows)
        wanted = Counter(self.execute(query).rows)
        return list((wanted - stored).elements()), list((stored - wanted).elements())

    def restart(self, *, crash: bool = False) -> None:
        """Opens the same data again, after a clean exit or after SIGKILL."""
        if crash:
            self.kill()
        else:
            self.close()
        self._process = self._start()

    def close(self) -> None:
        """Ends the input, and requires that Firn exits by itself with nothing more to say."""
        if self._process.returncode is not None:
            return
        try:
            rest, _ = self._process.communicate(timeout=self._timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise ProcessError("Firn did not exit at the end of its input") from None
        if rest or self._process.returncode not in (0, 1):
            raise ProcessError(f"Firn exited with status {self._process.returncode}, after printing {rest!r}")

    def kill(self) -> None:
        if self._process.returncode is None:
            self._process.kill()
            self._process.communicate()

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=self._environment)

    def _read_line(self) -> bytes:
        assert self._process.stdout
        pipe = self._process.stdout.fileno()
        line = bytearray()
        while not line.endswith(b"\n"):
            if not select.select([pipe], [], [], self._timeout)[0]:
                raise ProcessError(f"Firn gave no answer in {self._timeout:g} seconds")
            piece = os.read(pipe, 1 << 20)
            if not piece:
                raise ProcessError(f"Firn exited with status {self._process.wait()}")
            line += piece
        return bytes(line)
