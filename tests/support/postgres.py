"""A throwaway PostgreSQL server on loopback."""

from __future__ import annotations

import os
import re
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import psycopg

from support.network import eventually, free_port

# PostgreSQL refuses to run as root. Debian's package makes this account.
ACCOUNT = "postgres" if os.geteuid() == 0 else None
USER = "app"
SETTINGS = {"listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
# The benchmark gives PostgreSQL as much room as a server in real use has.
ROOMY = {"shared_buffers": "1GB", "work_mem": "256MB", "max_wal_size": "4GB"}
LOGICAL = {"wal_level": "logical"}


def programs() -> Path:
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = found[-1] if found else shutil.which("initdb")
    if not initdb:
        raise SystemExit("PostgreSQL's server is not installed. scripts/install-postgresql installs it.")
    return Path(initdb).resolve().parent


class Postgres:
    def __init__(self, home: Path, settings: Mapping[str, str]) -> None:
        self.home, self.port, self.password = home, free_port(), secrets.token_hex()
        self._environment = {"PGPASSWORD": self.password, "LC_ALL": "C"}
        (home / "password").write_text(self.password)
        (home / "password").chmod(0o644)
        options = [f"--username={USER}", "--auth=scram-sha-256", "--pwfile=password", "--locale=C", "--encoding=UTF8"]
        if self._spawn("initdb", *options, "--no-sync").wait() != 0:
            raise RuntimeError((home / "log").read_text())
        with (home / "data" / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in {**SETTINGS, **settings}.items())
        self.start()

    def start(self) -> None:
        self._process = self._spawn("postgres", "-p", str(self.port))

        def accepts_connections() -> bool:
            # A server refuses to start while any process of the last one is left.
            if self._process.poll() is not None:
                self._process = self._spawn("postgres", "-p", str(self.port))
            with suppress(psycopg.OperationalError), self.connect():
                return True
            return False

        eventually(accepts_connections, True)

    def kill(self) -> None:
        """Kills all of the server's processes, so that the next start must recover."""
        pid = self._process.pid
        self._process.send_signal(signal.SIGSTOP)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def stop(self) -> None:
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def address(self, database: str = "postgres") -> str:
        return f"host=127.0.0.1 hostaddr=127.0.0.1 port={self.port} user={USER} dbname={database}"

    def connect(self, database: str = "postgres") -> psycopg.Connection[tuple[Any, ...]]:
        return psycopg.connect(self.address(database), password=self.password, autocommit=True)

    def execute(self, *commands: str, stdin: IO[bytes] | None = None) -> str:
        command = [str(programs() / "psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", self.address()]
        command += [f"--command={each}" for each in commands]
        return subprocess.check_output(command, stdin=stdin, env=self._environment, text=True).strip()

    def timed(self, sql: str) -> float:
        """By psql's clock, so that starting and connecting are not charged."""
        return float(re.findall(r"Time: ([\d.]+) ms", self.execute(r"\timing on", sql))[0]) / 1000

    def pgbench(self, *options: str, database: str = "postgres") -> subprocess.Popen[str]:
        command = [str(programs() / "pgbench"), *options, self.address(database)]
        return subprocess.Popen(
            command, env=self._environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    def create_secret(self) -> str:
        """Returns the statement that makes the secret LOGIN in Firn."""
        return f"CREATE OR REPLACE SECRET login TYPE = PASSWORD USERNAME = '{USER}' PASSWORD = '{self.password}'"

    def endpoint(self, database: str = "postgres", port: int | None = None) -> str:
        """Returns the words by which a source or sink names the server, or a relay to it."""
        return f"POSTGRES HOST = '127.0.0.1' PORT = {port or self.port} DATABASE = '{database}' SECRET = login"

    def _spawn(self, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (self.home / "log").open("a") as log:
            command = [str(programs() / program), "-D", "data", *arguments]
            return subprocess.Popen(command, cwd=self.home, user=ACCOUNT, group=ACCOUNT, stdout=log, stderr=log)


@contextmanager
def start(folder: Path, settings: Mapping[str, str] = ROOMY) -> Iterator[Postgres]:
    # That account may be unable to enter root's folders, and /tmp may not be on disk.
    with tempfile.TemporaryDirectory(dir="/var/tmp" if ACCOUNT else folder, prefix="postgres-") as name:
        if ACCOUNT:
            shutil.chown(name, ACCOUNT)
        server = Postgres(Path(name).resolve(), settings)
        try:
            yield server
        finally:
            server.stop()
