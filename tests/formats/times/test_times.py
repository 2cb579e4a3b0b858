"""The times in a directory of format 1 are the same times after its migration, and can then gain nanoseconds."""

import tarfile
from pathlib import Path

import pytest

from support.client import Client

CLOCK = ["--clock", "2026-01-01T00:00:00Z"]
EXACT = "YYYY-MM-DD HH24:MI:SS.FF9"
TIMES = f"TO_CHAR(n, '{EXACT}'), TO_CHAR(l, '{EXACT}'), TO_CHAR(z, '{EXACT} TZHTZM'), TO_CHAR(t, 'HH24:MI:SS.FF9')"
QUERIES = {
    "bounds": "SELECT t, MIN(n), MAX(z) FROM visits GROUP BY t",
    "parsed": "SELECT id, written::TIMESTAMP, {'seen': l} FROM visits",
}


@pytest.fixture
def client(tmp_path):
    with tarfile.open(Path(__file__).with_name("1.tar.xz")) as archive:
        archive.extractall(tmp_path / "data", filter="data")
    with Client(tmp_path / "data", CLOCK) as opened:
        yield opened


@pytest.mark.parametrize("crash", [False, True])
def test_live_and_deleted_rows_keep_their_times(client, crash):
    client.execute("SELECT 1")
    client.restart(crash=crash)
    far, early = "9999-12-31 23:59:59.000001000", "1969-12-31 23:59:59.999999000"
    assert client.execute(f"SELECT {TIMES} FROM visits WHERE id IN (2, 4) ORDER BY id").rows == [
        (far, "9999-12-31 22:59:59.000001000", f"{far} +0100", "23:59:59.000001000"),
        (None,) * 4,
    ]
    assert client.execute(f"SELECT {TIMES} FROM news").rows == [
        (early, "1970-01-01 07:29:59.999999000", f"{early} -0730", "23:59:59.999999000")
    ]
    assert client.execute("SELECT DISTINCT l::DATE, z::DATE FROM stamped").rows == [("2026-01-01",) * 2]


def test_only_a_table_whose_answer_has_changed_is_built_again(client):
    client.execute("INSERT INTO visits (id, n, t) VALUES (5, '2026-01-01 09:00:00.000000001', '10:00')")
    assert {name: client.refresh(name) for name in QUERIES} == {"bounds": "INCREMENTAL", "parsed": "REINITIALIZE"}
    for name, query in QUERIES.items():
        assert client.execute(f"SELECT COUNT(*) FROM ({query} MINUS SELECT * FROM {name})").value() == 0
    assert client.execute("SELECT DATE_PART(ns, n), TYPEOF(doc:seen) FROM parsed WHERE id = 3").rows == [
        (900, "TIMESTAMP_LTZ")
    ]


def test_a_tables_own_extension_outlasts_its_schemas(client):
    client.execute("ALTER SCHEMA public SET MAX_DATA_EXTENSION_TIME_IN_DAYS = 1")
    client.execute("CALL SYSTEM$ADVANCE_CLOCK('30 days')")
    assert client.execute("SELECT id FROM news").value() == 1
