import os
import subprocess
import sys
from datetime import datetime, timezone
from pathlib import Path

import pytest

import firndb

ROOT = Path(__file__).parents[2]
MARKED = """
import pytest

pytestmark = pytest.mark.firn(clock="2030-05-01T00:00:00Z")

@pytest.mark.firn(strict=True)
@pytest.mark.parametrize("again", range(2))
def test_each_has_a_firn_of_its_own(firn, again):
    sql = firn.cursor().execute
    sql("CREATE TABLE t (n INT)")
    assert sql("SELECT YEAR(CURRENT_DATE())").fetchone() == (2030,)
    with pytest.raises(Exception, match="002755"):
        sql("CREATE DYNAMIC TABLE d TARGET_LAG = '1 second' WAREHOUSE = compute_wh AS SELECT n FROM t")
"""


def test_the_fixtures(tmp_path):
    (tmp_path / "test_marked.py").write_text(MARKED)
    command = [sys.executable, "-m", "pytest", "-p", "firndb.pytest_plugin", "--strict-markers"]
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "python")}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout


def test_data_outlasts_a_server(tmp_path):
    with firndb.Server(tmp_path, clock=datetime(2026, 3, 1, tzinfo=timezone.utc)) as server, server.connect() as first:
        first.cursor().execute("CREATE TABLE t AS SELECT CURRENT_DATE()::STRING AS day")
    with firndb.Server(tmp_path) as server, server.connect() as second:
        assert second.cursor().execute("SELECT * FROM t").fetchall() == [("2026-03-01",)]
    assert server.stop() == 0


def test_a_server_that_cannot_start_says_why():
    with pytest.raises(firndb.ServerError, match="is not a time"):
        firndb.Server(clock="noon")


def test_a_server_ends_with_the_program_that_started_it():
    program = "import firndb; print(firndb.Server().process.pid)"
    pid = int(subprocess.check_output([sys.executable, "-c", program], cwd=ROOT / "python"))
    assert not Path(f"/proc/{pid}").exists()


def test_a_server_stops_the_connectors_probes_before_anything_connects(monkeypatch):
    monkeypatch.delenv("SNOWFLAKE_DISABLE_PLATFORM_DETECTION")
    with firndb.Server():
        assert os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] == "true"


@pytest.mark.filterwarnings("error::UserWarning", "error::FutureWarning")
def test_the_connector_takes_the_options_without_a_warning():
    with firndb.Server() as server, server.connect() as connection:
        assert connection.is_valid()
