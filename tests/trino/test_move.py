"""`firn move` takes a directory from the embedded engine to the cluster, and the console works there."""

import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.browser import open_browser
from support.client import Client, firn_binary
from support.server import Server

TOTALS = (
    "SELECT COUNT(*) AS groups, SUM(total) AS total FROM (SELECT k, SUM(n) AS total FROM t GROUP BY k) WHERE total > 1"
)


def move(data, url):
    return subprocess.run([firn_binary(), "move", "--data", data, "--engine", url], capture_output=True, text=True)


@pytest.mark.short
def test_rows_history_streams_and_grants_move(trino, tmp_path):
    data = tmp_path / "data"
    with Client(data) as firn:
        firn.execute("CREATE TABLE t AS SELECT column1 AS k, column2 AS n FROM VALUES (1, 1), (1, 2), (2, 3), (3, 9)")
        first = firn.execute("SELECT LAST_QUERY_ID()").value()
        for sql in (
            f"CREATE DYNAMIC TABLE totals TARGET_LAG = DOWNSTREAM AS {TOTALS}",
            "CREATE STREAM s ON TABLE t",
            "DELETE FROM t WHERE k = 2",
            "CREATE ROLE reader",
            "GRANT SELECT ON TABLE t TO reader",
        ):
            firn.execute(sql)
        reads = [
            f"SELECT * FROM t AT(STATEMENT => '{first}') ORDER BY n",
            "SELECT * FROM s",
            "SELECT * FROM totals",
            "SHOW GRANTS TO ROLE reader",
        ]
        before = [firn.execute(sql).rows for sql in reads]
    assert "Moved 2 tables" in move(data, trino.url).stdout
    with Client(data, timeout=300) as firn:
        assert "firn_" in firn.execute("SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('t')").value()
        assert [firn.execute(sql).rows for sql in reads] == before
        firn.execute("INSERT INTO t VALUES (1, 4)")
        assert firn.refresh("totals") == "INCREMENTAL"
        assert firn.difference("totals", TOTALS) == ([], [])
    assert "already" in move(data, trino.url).stderr


@pytest.mark.parametrize("as_files", [True, False])
def test_every_type_and_what_was_dropped_move(trino, tmp_path, as_files):
    data = tmp_path / "data"
    query = "SELECT b, SUM(k) AS k FROM v GROUP BY b"
    with Client(data) as firn:
        firn.execute((Path(__file__).parent / "values.sql").read_text())
        for sql in (
            "CREATE TABLE empty (n INT)",
            f"CREATE DYNAMIC TABLE gone TARGET_LAG = DOWNSTREAM AS {query}",
            "DROP DYNAMIC TABLE gone",
        ):
            firn.execute(sql)
        before = firn.execute("SELECT * FROM v ORDER BY id").rows
    assert move(data, trino.url if as_files else trino.url.partition("&")[0]).returncode == 0
    with Client(data, timeout=300) as firn:
        assert firn.execute("SELECT * FROM v ORDER BY id").rows == before
        assert firn.execute("SELECT * FROM empty").rows == []
        firn.execute("UNDROP DYNAMIC TABLE gone")
        firn.execute("DELETE FROM v WHERE id = 1")
        assert firn.refresh("gone") == "REINITIALIZE"
        assert firn.difference("gone", query) == ([], [])


def test_statistics_are_planned_again_and_a_recursion_is_named(trino, tmp_path):
    data = tmp_path / "data"
    create = "CREATE DYNAMIC TABLE {} TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {}"
    query = "SELECT k, SUM(f) AS total, VAR_POP(f) AS spread, MEDIAN(k) AS middle FROM t GROUP BY k"
    steps = "WITH RECURSIVE r (n) AS (SELECT k FROM t UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT n FROM r"
    with Client(data) as firn:
        firn.execute("CREATE TABLE t AS SELECT 1::INT AS k, 1::FLOAT AS f")
        firn.execute(create.format("statistics", query))
        firn.execute(create.format("steps", steps))
    assert "STEPS: A recursive CTE" in move(data, trino.url).stderr
    with Client(data) as firn:
        firn.execute("DROP DYNAMIC TABLE steps")
    assert move(data, trino.url).returncode == 0
    with Client(data, timeout=300) as firn:
        for action in ("REINITIALIZE", "INCREMENTAL"):
            firn.execute("INSERT INTO t VALUES (1, 4)")
            assert firn.refresh("statistics") == action
        assert firn.execute("SELECT total, spread FROM statistics").rows == [(9, 2)]


def test_a_move_that_fails_leaves_the_directory_as_it_was(trino, tmp_path):
    data = tmp_path / "data"
    with Client(data) as firn:
        firn.execute("CREATE TABLE t AS SELECT 'word' AS s")
        firn.execute("CREATE DYNAMIC TABLE sounds TARGET_LAG = DOWNSTREAM AS SELECT SOUNDEX(s) AS s FROM t")
        assert "in use" in move(data, trino.url).stderr
    assert "FIRN.PUBLIC.SOUNDS" in move(data, trino.url).stderr
    with Client(data) as firn:
        firn.execute("DROP DYNAMIC TABLE sounds")
    schemas = trino.rows("SHOW SCHEMAS FROM lake")
    assert move(data, trino.url.rpartition(":")[0] + f":{trino.port}").returncode == 1
    assert trino.rows("SHOW SCHEMAS FROM lake") == schemas
    with Client(data, ["--engine", "embedded"]) as firn:
        assert firn.execute("SELECT s FROM t").value() == "word"
    assert move(data, trino.url).returncode == 0


def test_the_consoles_pages_load(trino, tmp_path):
    with (
        Server(tmp_path / "data", ["--engine", trino.url]) as server,
        server.connect() as connection,
        open_browser() as browser,
    ):
        connection.execute_string("""CREATE TABLE t AS SELECT 'unusual' AS word;
            CREATE STREAM s ON TABLE t SHOW_INITIAL_ROWS = TRUE;
            CREATE DYNAMIC TABLE d TARGET_LAG = '1 hour' AS SELECT word FROM t""")
        page = browser.new_page()
        for route, text in {
            "graph": "1 fresh",
            "table/FIRN.PUBLIC.D": "unusual",
            "object/FIRN.PUBLIC.S": "INSERT",
            "usage": "FIRN.PUBLIC.T",
        }.items():
            page.goto(f"{server.url}/#/{route}")
            expect(page.get_by_text(text).first).to_be_visible()
            expect(page.get_by_role("alert")).to_have_count(0)
