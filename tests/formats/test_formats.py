"""A data directory of each format opens whole, refreshes and verifies."""

import json
import tarfile
from pathlib import Path

import duckdb
import pytest

from support.client import Client
from support.faults import verify_all
from support.server import Server

FIXTURES = sorted(Path(__file__).parent.glob("*.tar.xz"))
CLOCK = ["--clock", "2026-01-01T00:00:00Z"]
KEPT = {
    "SUM(net) FROM sales": 28,
    "SUM(net) FROM sales AT (OFFSET => -60)": 14,
    "COUNT(*) FROM shops WHERE note = 'none'": 4,
    "name FROM best": "Harbour",
    "COUNT(*) FROM news": 2,
    "COUNT(*) FROM ticks": 2,
    "numbers.NEXTVAL": 13,
    "gross(8)": 10,
    "DAYOFWEEK('2026-01-04'::DATE)": 1,
    "COUNT(*) FROM @inbox": 3,
    "CONCAT_WS(' ', wide, f, HEX_ENCODE(b), t, yes, s) FROM kinds": f"{10**30} 0.5 00FF 09:30:00 true é\n'",
    "MAX(at)::STRING FROM sales": "2026-01-01 11:00:00.000 -0500",
    "COUNT(*) FROM TABLE(INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(NAME => 'idle'))": 4,
    "COUNT(*) FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY()) WHERE state = 'SUCCEEDED'": 2,
    "COUNT(*) FROM snowflake.account_usage.query_history WHERE query_type = 'CREATE_TASK'": 1,
    "SUM(refresh_count) FROM snowflake.account_usage.warehouse_metering_history": 5,
}


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def data(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path / "data", filter="data")
    return tmp_path / "data"


def test_the_current_format_has_a_fixture(tmp_path):
    Client(tmp_path).close()
    assert f"{(tmp_path / 'FORMAT').read_text().split()[1]}.tar.xz" in [path.name for path in FIXTURES]


def test_it_opens_whole(data):
    with Client(data, CLOCK) as client:
        assert {query: client.execute(f"SELECT {query}").value() for query in KEPT} == KEPT
        client.execute("UNDROP TABLE dropped")
        assert "0 files" in client.execute("COPY INTO loaded FROM @inbox").value()
        # The window of `tags` has another rule than when the directory was made, so it is built again once.
        tags = client.execute("SELECT * FROM tags ORDER BY ALL").rows
        verify_all(client, unless="has changed")
        assert client.refresh("tags") == "REINITIALIZE"
        assert client.execute("SELECT * FROM tags ORDER BY ALL").rows == tags
        client.execute("CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
        verify_all(client)
        client.execute("INSERT INTO sales (shop, net, detail) SELECT 3, 1, {'tags': ['b']}")
        assert [client.refresh(name) for name in ["takings", "idle", "tags"]] == ["INCREMENTAL"] * 3
        verify_all(client)
    with Server(data, CLOCK) as server, server.connect("reporter", "fixture") as connection:
        assert connection.cursor().execute("SELECT name FROM best").fetchall() == [("Old Mill",)]


def test_it_stays_closed_once_its_password_is_gone(data):
    with Client(data, CLOCK) as client:
        client.execute("DROP USER reporter")
    with Server(data, CLOCK) as server:
        assert "A login needs" in server.greeting


@pytest.mark.parametrize("data", FIXTURES[1:], ids=lambda path: path.name, indirect=True)
def test_tokens_and_user_stages_are_kept(data):
    with Client(data, CLOCK) as client:
        assert client.execute("SHOW USER PATS FOR USER reporter").rows[0][:3] == ("NIGHTLY", "REPORTER", "ANALYST")
        assert client.execute("SELECT COUNT(*) FROM @~").value() == 1


@pytest.mark.parametrize("data", FIXTURES[:1], ids=lambda path: path.name, indirect=True)
def test_stages_that_were_kept_by_name_go_to_the_users_of_that_time(data):
    for user in ["REPORTER", "FIRN", "GONE"]:
        folder = data / "stages" / f"user-{user.encode().hex().upper()}" / "in"
        folder.mkdir(parents=True)
        (folder / user).write_text("1")
    with Client(data, CLOCK) as client:
        assert [row[0] for row in client.execute("LIST @~").rows] == ["in/FIRN"]
        client.execute("CREATE USER gone PASSWORD = 'fixture'")
    with Server(data, CLOCK) as server:
        for user, files in [("reporter", ["in/REPORTER"]), ("gone", [])]:
            with server.connect(user, "fixture") as connection:
                assert [row[0] for row in connection.cursor().execute("LIST @~")] == files
    assert len(list(data.rglob("GONE"))) == 1


# The first format keeps its records where a test can edit them.
@pytest.mark.parametrize("data", FIXTURES[:1], ids=lambda path: path.name, indirect=True)
def test_hidden_state_that_another_plan_made_is_rebuilt_and_not_read(data):
    with duckdb.connect(data / "data.db") as stored:
        for number, body in stored.execute("SELECT number, body FROM records WHERE kind = 'progress'").fetchall():
            progress = json.loads(body)
            progress["plan_hash"] ^= 1
            stored.execute("UPDATE records SET body = ? WHERE number = ?", [json.dumps(progress), number])
        for (body,) in stored.execute(
            "SELECT body FROM records WHERE kind = 'version' AND body IS NOT NULL"
        ).fetchall():
            if (version := json.loads(body))["owner"]:
                stored.execute(f"ALTER TABLE t{version['state']['storage']} DROP COLUMN IF EXISTS f1")
    with Client(data, CLOCK) as client:
        assert client.refresh("takings") == "REINITIALIZE"
        client.execute("CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
        verify_all(client)
