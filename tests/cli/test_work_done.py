"""How much a small change asks of DuckDB, by its trace."""

import os
import re

import pytest

from support.client import Client

SETUP = [
    "CREATE TABLE sites AS SELECT SEQ4() AS id, 'Site ' || SEQ4() AS name FROM TABLE(GENERATOR(ROWCOUNT => 150000))",
    "CREATE TABLE readings (site INT, at TIMESTAMP, detail VARIANT)",
    """CREATE DYNAMIC TABLE by_site TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS
    SELECT UPPER(name) AS name, DATE_TRUNC('day', at) AS day, SUM(detail:kwh::INT) AS kwh
    FROM readings JOIN sites ON id = site GROUP BY ALL""",
    """CREATE DYNAMIC TABLE best TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS
    SELECT * FROM by_site QUALIFY ROW_NUMBER() OVER (PARTITION BY day ORDER BY kwh DESC) = 1""",
]
WORK = [
    "INSERT INTO readings SELECT 7, '2026-01-01 09:00', PARSE_JSON('{\"kwh\": 2}')",
    "UPDATE sites SET name = name || '!' WHERE id = 7",
    "ALTER DYNAMIC TABLE best REFRESH",
    "SELECT name FROM sites WHERE id IN (7, 90000)",
]


@pytest.mark.parametrize(("off", "needs_sql"), [([], False), (["--disable", "mirrors"], True)])
def test_a_small_change_and_its_refresh_issue_no_sql(capfd, off, needs_sql):
    with Client(":memory:", off, environment={**os.environ, "FIRN_TRACE": "1"}) as client:
        # The first rounds lead Firn to build its indexes.
        for statement in [*SETUP, *[*WORK, "CALL SYSTEM$CHECKPOINT()"] * 3, *WORK]:
            client.execute(statement)
        capfd.readouterr()
        for statement in WORK:
            client.execute(statement)
        # A merge may run in the background meanwhile, but it selects nothing.
        assert bool(re.search(r"ms  (SELECT|WITH|CREATE)", capfd.readouterr().err)) == needs_sql
        assert client.execute("SELECT name, kwh FROM best").rows == [("SITE 7!!!!!", 10)]


def test_a_value_that_matches_many_rows_is_not_looked_up_again(capfd):
    with Client(":memory:", environment={**os.environ, "FIRN_TRACE": "1"}) as client:
        client.execute("CREATE TABLE t AS SELECT SEQ4() % 3 AS k FROM TABLE(GENERATOR(ROWCOUNT => 150000))")
        for _ in range(2):
            capfd.readouterr()
            assert client.execute("SELECT COUNT(*) FROM t WHERE k = 1").value() == 50_000
        assert len(re.findall(r"ms  SELECT", capfd.readouterr().err)) == 1


def test_a_dropped_table_keeps_no_index(tmp_path):
    with Client(tmp_path, ["--clock", "2026-01-01T00:00:00Z"]) as client:
        for statement in [*SETUP, *[*WORK, "CALL SYSTEM$CHECKPOINT()"] * 3]:
            client.execute(statement)
        assert list(tmp_path.glob("indexes/*"))
        client.execute("DROP TABLE sites")
        client.execute("CALL SYSTEM$ADVANCE_CLOCK('10 seconds')")
        assert not list(tmp_path.glob("indexes/*"))
        client.execute("UNDROP TABLE sites")
        assert client.execute("SELECT name FROM sites WHERE id = 7").value() == "Site 7!!!"


def test_an_unknown_optimization_is_bad_usage(firn):
    done = firn("sql", "--disable", "mirrors,speed", "-c", "SELECT 1")
    assert done.returncode == 2
    assert "speed" in done.stderr


def test_a_small_table_that_is_updated_all_the_time_is_read_without_sql(capfd):
    queries = {
        "SELECT * FROM totals ORDER BY name": [("a", 100), ("b", 7), (None, 0)],
        "SELECT n FROM totals WHERE name = 'a'": [(100,)],
        "SELECT COUNT(name), SUM(n) FROM totals": [(2, 107)],
    }
    with Client(":memory:", environment={**os.environ, "FIRN_TRACE": "1"}) as client:
        client.execute("CREATE TABLE totals AS SELECT * FROM VALUES ('a', 0), ('b', 7), (NULL, 0) v(name, n)")
        client.execute("ALTER TABLE totals ALTER n SET DATA TYPE NUMBER(38, 0)")
        for _ in range(99):
            client.execute("UPDATE totals SET n = n + 1 WHERE name = 'a'")
        client.execute("SET before = LAST_QUERY_ID()")
        for statement in ["BEGIN", "DELETE FROM totals WHERE n = 7", *queries, "ROLLBACK", *queries]:
            client.execute(statement)
        client.execute("UPDATE totals SET n = n + 1 WHERE name = 'a'")
        capfd.readouterr()
        assert {query: client.execute(query).rows for query in queries} == queries
        assert not re.search(r"ms  (SELECT|WITH|CREATE)", capfd.readouterr().err)
        assert client.execute("SELECT SUM(n) FROM totals AT (STATEMENT => $before)").value() == 106
