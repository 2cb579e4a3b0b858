from __future__ import annotations

import os
import subprocess
import tempfile
import weakref
from collections.abc import Generator, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from firndb import _offline
from firndb._program import executable
from firndb._tail import Batch, tail

if TYPE_CHECKING:
    from snowflake.connector import SnowflakeConnection

_Self = TypeVar("_Self", bound="Server")


class ServerError(Exception):
    """The server did not start, or did not end cleanly. The message has the end of its log."""


def _end(process: subprocess.Popen[str]) -> None:
    process.terminate()
    try:
        process.communicate(timeout=60)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()


class Server:
    """`firn serve` on loopback. It is ready when the constructor returns, and a `with` block stops it.

    Args:
        data: The data directory. By default nothing is kept.
        clock: Where to start a manual clock. By default time is real.
        init: A file of SQL to run first, once for each data directory.
        strict: Whether to refuse whatever Snowflake would refuse.
        port: By default any that is free.
        options: More arguments for `firn serve`.
    """

    def __init__(
        self,
        data: str | os.PathLike[str] = ":memory:",
        *,
        clock: str | datetime | None = None,
        init: str | os.PathLike[str] | None = None,
        strict: bool = False,
        port: int = 0,
        options: Sequence[str | os.PathLike[str]] = (),
    ) -> None:
        # The caller may connect with nothing but the port.
        _offline.stop_metadata_probes()
        command = [executable(), "serve", "--data", data, "--host", "127.0.0.1", "--port", str(port), *options]
        if clock is not None:
            command += ["--clock", clock.isoformat() if isinstance(clock, datetime) else clock]
        if init is not None:
            command += ["--init", init]
        if strict:
            command += ["--strict"]
        descriptor, name = tempfile.mkstemp(prefix="firn-", suffix=".log")
        self._log = Path(name)
        weakref.finalize(self, self._log.unlink, missing_ok=True)
        with os.fdopen(descriptor, "w") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, text=True
            )
        # Not tied to this object, whose connections may outlive it. It runs at exit at the latest.
        self._end = weakref.finalize(self.process, _end, self.process)
        assert self.process.stdout
        self._greeting = self.process.stdout.readline() + self.process.stdout.readline()
        if not self._greeting:
            self._end()
            raise ServerError(f"Firn did not start:\n{self.log[-2000:]}")
        self.url: str = self._greeting.splitlines()[0].split()[-1]
        self.port: int = int(self.url.rpartition(":")[2])

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *_: object) -> None:
        if status := self.stop():
            raise ServerError(f"Firn ended with status {status}:\n{self.log[-2000:]}")

    @property
    def log(self) -> str:
        """A line for each refresh and each failure so far."""
        return self._log.read_text(errors="replace")

    def stop(self) -> int:
        """Rolls back open transactions and waits for the server to end. Returns its exit status."""
        self._end()
        return self.process.returncode

    def tail(self, table: str, **more: Any) -> Generator[Batch, None, None]:
        """Follows a table of this server, as `firndb.tail` does, which is given `more` too."""
        return tail(self.url, table, **more)

    def connection_parameters(self, user: str = "firn", password: str = "unchecked", **more: Any) -> dict[str, Any]:
        """The arguments for `snowflake.connector.connect`. It also sets the variables that keep that offline."""
        _offline.set_environment()
        login = {"account": "firn", "user": user, "password": password, "host": "127.0.0.1", "port": self.port}
        session = {"CLIENT_TELEMETRY_ENABLED": False, **more.get("session_parameters", {})}
        return {**login, **_offline.connector_options(), **more, "session_parameters": session}

    def connect(self, user: str = "firn", password: str = "unchecked", **more: Any) -> SnowflakeConnection:
        """A connection of Snowflake's own connector, which is given `more` too."""
        parameters = self.connection_parameters(user, password, **more)
        try:
            import snowflake.connector
        except ModuleNotFoundError as missing:
            raise ModuleNotFoundError("A connection needs: pip install snowflake-connector-python") from missing
        return snowflake.connector.connect(**parameters)
