"""Who can read a data directory, and the directories that Firn refuses to open."""

import os
import shutil
import stat
from datetime import UTC, datetime, timedelta

import pytest

from support.server import Server

FILL = "CREATE TABLE t AS SELECT 1 AS n; CREATE STREAM s ON TABLE t; INSERT INTO t VALUES (2); COPY INTO @~/a/b FROM t"


@pytest.fixture(autouse=True)
def _generous_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def shared(folder):
    return [path for path in [folder, *folder.rglob("*")] if not path.is_symlink() and path.stat().st_mode & 0o077]


def in_days(days):
    return (datetime.now(UTC) + timedelta(days=days)).strftime("%Y-%m-%dT%H:%M:%SZ")


def test_a_directory_and_its_backups_are_private(firn):
    data = firn.folder / "firn-data"
    (firn.folder / "waiting").mkdir()
    with Server(data) as server:
        firn.query(FILL)
        assert firn("backup", "new").returncode == firn("backup", "waiting", "--url", server.url).returncode == 0
        assert (data / "SOCKET").exists()
        assert shared(data) == []
    assert shared(data) + shared(firn.folder / "new") + shared(firn.folder / "waiting") == []


def test_an_existing_directory_is_made_private_but_not_what_it_links_to(firn):
    firn.query(FILL)
    data = firn.folder / "firn-data"
    for path in [data, *data.rglob("*")]:
        path.chmod(0o755)
    (data / "link").symlink_to(outside := firn.folder / firn.write("outside", ""))
    firn.query("SELECT 1")
    assert (shared(data), shared(outside)) == ([], [outside])


def test_a_folder_that_is_not_firns_keeps_its_permissions(firn):
    (folder := firn.folder / "papers").mkdir()
    firn.write("papers/letter", "")
    assert firn("sql", "--data", folder, "-c", "SELECT 1").returncode == 1
    assert len(shared(folder)) == 2


def test_what_a_firn_without_a_directory_writes_is_private(firn, monkeypatch):
    (scratch := firn.folder / "scratch").mkdir(0o700)
    monkeypatch.setenv("TMPDIR", str(scratch))
    with Server() as server:
        assert firn("sql", "--url", server.url, "-c", FILL).returncode == 0
        assert list(scratch.rglob("b_*")) and shared(scratch) == []


def test_an_unload_to_a_mapped_folder_is_as_open_as_that_folder(firn):
    (bucket := firn.folder / "bucket").mkdir(0o750)
    assert firn("sql", "--map-url", "s3://b=bucket", "-c", "COPY INTO 's3://b/a/b' FROM (SELECT 1)").returncode == 0
    assert [stat.S_IMODE(path.stat().st_mode) for path in sorted(bucket.rglob("*"))] == [0o750, 0o640]


@pytest.mark.parametrize("command", [["sql", "-c", "SELECT 1"], ["serve", "--port", "0"], ["status"]])
@pytest.mark.parametrize("is_emptied", [False, True])
def test_a_directory_that_has_lost_its_data_is_refused(firn, command, is_emptied):
    firn.query(FILL)
    data = firn.folder / "firn-data"
    for path in [data / "COMMITTED", *data.glob("data.db*")]:
        path.unlink()
    if is_emptied:
        (data / "data.db").touch()
    before = sorted(data.rglob("*"))
    done = firn(*command)
    assert (done.returncode, sorted(data.rglob("*"))) == (1, before)
    assert f"data.db' is {'truncated' if is_emptied else 'missing'}" in done.stderr


@pytest.mark.parametrize(
    ("lost", "message"), [("*.wal", "has lost its log 'data.db.wal'"), ("log", "has lost all its commits")]
)
def test_a_directory_whose_only_commits_were_in_a_lost_log_is_refused(firn, lost, message):
    data = firn.folder / "firn-data"
    with Server(data):
        firn.query(FILL)
        shutil.copytree(data, firn.folder / "copy", ignore=shutil.ignore_patterns("SOCKET", "COMMITTED", lost))
    for _ in range(2):
        assert message in firn("sql", "--data", "copy", "-c", "SELECT 1").stderr
    assert list((firn.folder / "copy").rglob("b_*"))


@pytest.mark.parametrize("began_simulated", [False, True])
def test_a_manual_clock_cannot_age_a_directory_in_real_use(firn, began_simulated):
    if began_simulated:
        assert firn("sql", "--clock", in_days(-1), "-c", "SELECT 1").returncode == 0
    firn.query(FILL)
    assert firn("sql", "--clock", in_days(-1), "-c", "CALL SYSTEM$ADVANCE_CLOCK('1 minute')").returncode == 0
    for days, statement in [
        (100, "SELECT 1"),
        (-1, "CALL SYSTEM$ADVANCE_CLOCK('100 days')"),
        (-1, "SELECT SYSTEM$WAIT(100, 'DAYS')"),
    ]:
        done = firn("sql", "--clock", in_days(days), "-c", statement)
        assert (done.returncode, "has run on the real clock" in done.stderr) == (1, True)
    assert firn.query("SELECT n FROM s")["rows"] == [[2]]


def test_a_directory_that_only_tests_have_used_goes_anywhere_in_time(firn):
    for days in [-1, 100, 1000]:
        assert firn("sql", "--clock", in_days(days), "-c", "CALL SYSTEM$ADVANCE_CLOCK('1 day')").returncode == 0
