"""Makes each file under sql/ a test."""

from __future__ import annotations

import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pytest

from support.client import ProcessError
from support.sql_file import Mismatch, play_file

# The runtime computes an expression that reads no table, so these files run a second time to reach DuckDB.
EXPRESSION_FOLDERS = {"functions", "semantics"}


class SqlTest(pytest.Item):
    def __init__(self, *, options: Sequence[str] = (), **node: Any) -> None:
        super().__init__(**node)
        self.options = options

    def runtest(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            try:
                play_file(self.path, Path(folder) / "data", self.options)
            except (Mismatch, ProcessError, FileNotFoundError) as fault:
                raise pytest.fail.Exception(str(fault), pytrace=False) from None

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class SqlFile(pytest.File):
    def collect(self) -> Iterator[SqlTest]:
        yield SqlTest.from_parent(self, name=self.path.stem)
        if EXPRESSION_FOLDERS & set(self.path.relative_to(Path(__file__).parent).parts):
            yield SqlTest.from_parent(self, name=f"{self.path.stem} in SQL", options=["--disable", "in-memory"])


def pytest_collect_file(parent: pytest.Collector, file_path: Path) -> SqlFile | None:
    return SqlFile.from_parent(parent, path=file_path) if file_path.suffix == ".test" else None


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--pipelines", type=int, default=300, help="how many random pipelines the property test builds")
    parser.addoption("--rounds", type=int, default=4, help="how many times it changes their sources")
    parser.addoption("--first-seed", type=int, default=0, help="where the seeds of random tests start")
    parser.addoption("--long", action="store_true", help="run the long forms of the tests in faults/ and fuzz/")


@pytest.fixture
def amount(request):
    """Of a quick amount and a long one, that which was asked for."""
    return lambda quick, long: long if request.config.getoption("--long") else quick


def pytest_terminal_summary(terminalreporter):
    """Adds up what the tests have counted with `record_property`."""
    totals = Counter()
    for report in terminalreporter.getreports("passed"):
        for name, count in report.user_properties:
            totals[f"{report.location[0]}: {name}"] += count
    for name, count in sorted(totals.items()) if terminalreporter.config.getoption("--long") else []:
        terminalreporter.write_line(f"{name} {count:,}")


@pytest.fixture
def seed(request):
    return request.config.getoption("--first-seed")


@pytest.fixture
def certificate(tmp_path):
    """A self-signed one for 127.0.0.1, and its key."""
    path, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=firn"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names, "-out", path, "-keyout", key], check=True, capture_output=True)
    return SimpleNamespace(path=path, key=key)
