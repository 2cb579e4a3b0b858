import http.client
import json
import signal
import subprocess
from contextlib import closing

import pytest

from support.client import firn_binary
from support.server import Server

CLOCK = ["--clock", "2026-01-01T00:00:00Z"]
PIPELINE = """
CREATE TABLE t (k INT, v INT);
INSERT INTO t VALUES (1, 2);
CREATE DYNAMIC TABLE shares TARGET_LAG = DOWNSTREAM AS SELECT k, 10 / v AS share FROM t;
CREATE DYNAMIC TABLE total TARGET_LAG = '1 minute' AS SELECT SUM(share) AS n FROM shares JOIN t USING (k);
"""


def run(firn, sql, *options):
    done = firn("sql", *options, "-c", sql)
    assert done.returncode == 0, done.stderr


def status(firn, *options):
    done = firn("status", "--format", "json", *options)
    report = json.loads(done.stdout)
    assert report["healthy"] == (done.returncode == 0)
    return report, {table["name"].split(".")[-1]: table for table in report["tables"]}


def test_a_healthy_graph_is_a_tree(firn):
    run(firn, PIPELINE + "CALL SYSTEM$ADVANCE_CLOCK('1 minute')", *CLOCK)
    done = firn("status", "--clock", "2026-01-01T00:01:00Z")
    assert (done.returncode, done.stdout.splitlines()) == (
        0,
        [
            "TABLE                    STATE    TARGET LAG             ACTUAL LAG  LAST REFRESH",
            "FIRN.PUBLIC.T",
            "├─ FIRN.PUBLIC.SHARES    ok       DOWNSTREAM (1 minute)  12.0 s      NO_DATA",
            "│  └─ FIRN.PUBLIC.TOTAL  ok       1 minute               12.0 s      NO_DATA",
            "└─ FIRN.PUBLIC.TOTAL     (above)",
        ],
    )


def test_late(firn):
    run(firn, PIPELINE, *CLOCK)
    report, tables = status(firn)
    assert not report["healthy"] and tables["TOTAL"]["state"] == "late"
    assert "Nothing is refreshing" in report["warnings"][0]
    # Looking changes nothing.
    assert status(firn)[1]["TOTAL"]["data_timestamp"] == tables["TOTAL"]["data_timestamp"]


def test_a_failure_names_the_table_that_caused_it(firn):
    run(firn, PIPELINE + "INSERT INTO t VALUES (2, 0); CALL SYSTEM$ADVANCE_CLOCK('50 seconds')", *CLOCK)
    report, tables = status(firn, *CLOCK)
    assert not report["healthy"]
    assert (tables["SHARES"]["state"], tables["TOTAL"]["state"]) == ("failed", "upstream failed")
    assert tables["TOTAL"]["caused_by"] == "FIRN.PUBLIC.SHARES" and "Division by zero" in tables["TOTAL"]["error"]
    assert "Error in FIRN.PUBLIC.TOTAL: Its input FIRN.PUBLIC.SHARES failed" in firn("status", *CLOCK).stdout


def test_a_downstream_table_that_nothing_drives_is_only_a_warning(firn):
    run(firn, PIPELINE + "DROP DYNAMIC TABLE total", *CLOCK)
    report, _ = status(firn)
    assert report["healthy"] and "nothing drives it" in report["warnings"][0]


def test_a_view_between_two_tables_keeps_them_linked(firn):
    reader = "CREATE VIEW v AS SELECT n FROM total; CREATE DYNAMIC TABLE last TARGET_LAG = '1 hour' AS SELECT n FROM v"
    run(firn, PIPELINE + reader, *CLOCK)
    assert status(firn, *CLOCK)[1]["LAST"]["inputs"] == ["FIRN.PUBLIC.V", "FIRN.PUBLIC.TOTAL"]
    assert list(status(firn, "total", *CLOCK)[1]) == ["SHARES", "TOTAL"]


def test_names_stay_text(firn):
    run(firn, PIPELINE + 'ALTER DYNAMIC TABLE total RENAME TO "a""]\n<b>\x1b[2J"', *CLOCK)
    graph = firn("status", "--format", "mermaid", *CLOCK).stdout
    assert graph.startswith("flowchart LR\n") and "  n0 --> n1\n" in graph and "<b>" not in graph
    assert graph.count('"') == 6
    assert "\x1b" not in firn("status", *CLOCK).stdout
    assert firn("sql", "--format", "mermaid").returncode == 2


def test_a_role_sees_what_it_may(firn):
    grants = """CREATE ROLE r; GRANT USAGE ON DATABASE firn TO r; GRANT USAGE ON SCHEMA public TO r;
        GRANT SELECT ON DYNAMIC TABLE total TO r;
        INSERT INTO t VALUES (2, 0); CALL SYSTEM$ADVANCE_CLOCK('50 seconds')"""
    run(firn, PIPELINE + grants, *CLOCK)
    report, tables = status(firn, "--role", "r", *CLOCK)
    assert tables["TOTAL"]["state"] == "unknown" and "Without MONITOR" in report["warnings"][0]
    assert [(name, table["error"], table["inputs"]) for name, table in tables.items()] == [("TOTAL", None, [])]


def test_a_row_access_policy_hides_the_count_of_rows(firn):
    setup = """CREATE ROLE r; GRANT USAGE ON DATABASE firn TO r; GRANT USAGE ON SCHEMA public TO r;
        CREATE ROW ACCESS POLICY none AS (n INT) RETURNS BOOLEAN -> FALSE;
        CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM ROW ACCESS POLICY none ON (n) AS SELECT COUNT(*) AS n FROM t;
        GRANT SELECT ON DYNAMIC TABLE d TO r"""
    run(firn, PIPELINE + setup, *CLOCK)
    assert status(firn, *CLOCK)[1]["D"]["rows"] == 1
    assert status(firn, "--role", "r", *CLOCK)[1]["D"]["rows"] is None


def test_watch_goes_on_until_it_is_stopped(firn):
    with Server(firn.folder / "firn-data", CLOCK):
        command = [firn_binary(), "status", "--watch", "--format", "json"]
        with subprocess.Popen(command, cwd=firn.folder, stdout=subprocess.PIPE) as watch:
            assert json.loads(watch.stdout.readline())["tables"] == []
            run(firn, PIPELINE)
            while len(json.loads(watch.stdout.readline())["tables"]) < 2:
                pass
            watch.send_signal(signal.SIGINT)
    assert watch.returncode == 0


@pytest.mark.parametrize("command", [["status"], ["wait", "t"]])
def test_a_mistyped_directory_is_not_made(firn, command):
    done = firn(*command, "--data", "nowhere")
    assert done.returncode == 1 and "does not exist" in done.stderr and not (firn.folder / "nowhere").exists()


@pytest.mark.parametrize("served", [False, True])
def test_wait_returns_once_the_tables_have_the_commit(firn, served):
    run(firn, PIPELINE.replace("1 minute", "2 seconds"))
    server = Server(firn.folder / "firn-data") if served else None
    run(firn, "INSERT INTO t VALUES (2, 5)")
    assert firn("wait", "total", "shares").returncode == 0
    assert firn.query("SELECT n FROM total")["rows"] == [[7]]
    assert server is None or server.stop() == 0


def test_wait_needs_no_refresh_if_nothing_bears_on_the_table(firn):
    run(firn, PIPELINE + "CREATE TABLE other AS SELECT 1 AS n", *CLOCK)
    assert firn("wait", "total", "--timeout", "0", *CLOCK).returncode == 0
    for change in ["INSERT INTO t VALUES (2, 5)", "CREATE OR REPLACE TABLE t (k INT, v INT)"]:
        run(firn, "ALTER DYNAMIC TABLE total REFRESH;" + change, *CLOCK)
        done = firn("wait", "total", "--timeout", "100ms", *CLOCK)
        assert done.returncode == 1 and "Still behind: FIRN.PUBLIC.TOTAL" in done.stderr


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("ALTER DYNAMIC TABLE shares SUSPEND", "suspended"),
        ("ALTER DYNAMIC TABLE total SET TARGET_LAG = DOWNSTREAM", "no lag drives it"),
        ("INSERT INTO t VALUES (3, 0)", "Its input FIRN.PUBLIC.SHARES failed"),
        ("DROP DYNAMIC TABLE total", "does not exist"),
    ],
)
def test_wait_says_why_it_would_wait_for_ever(firn, sql, cause):
    run(firn, f"{PIPELINE} INSERT INTO t VALUES (2, 5); {sql}", *CLOCK)
    done = firn("wait", "total")
    assert done.returncode == 1 and cause in done.stderr


def test_a_task_that_failures_suspended_shows_everywhere(firn):
    task = """
    CREATE TASK load SCHEDULE = '1 minute' SUSPEND_TASK_AFTER_NUM_FAILURES = 2 AS DELETE FROM nowhere;
    ALTER TASK load RESUME;
    CALL SYSTEM$ADVANCE_CLOCK('5 minutes')"""
    with Server(firn.folder / "firn-data", CLOCK) as server:
        run(firn, task)
        with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as client:
            client.request("GET", "/metrics")
            metrics = client.getresponse().read().decode().splitlines()
        assert status(firn)[0]["jobs"][0]["failures"] == 2
    labels = '{kind="task",database="FIRN",schema="PUBLIC",name="LOAD"}'
    assert {f"firn_job_stopped{labels} 1", f"firn_job_failures_total{labels} 2"} <= set(metrics)
    assert (
        server.log.count("Task FIRN.PUBLIC.LOAD failed: ") == server.log.count("Task FIRN.PUBLIC.LOAD stopped: ") == 1
    )

    report, _ = status(firn)
    [job] = report["jobs"]
    assert not report["healthy"] and (job["kind"], job["state"]) == ("task", "stopped") and "NOWHERE" in job["error"]
    text = firn("status").stdout
    assert "task FIRN.PUBLIC.LOAD  stopped" in text and "Error in task FIRN.PUBLIC.LOAD: " in text
    assert firn("status", "--format", "csv").stdout.splitlines()[1].startswith("FIRN.PUBLIC.LOAD,stopped,")
    assert status(firn, "--role", "public")[0]["jobs"] == []
