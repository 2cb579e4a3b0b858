import json
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from support.server import Server

CLOCK = ["--clock", "2026-01-01T00:00:00Z"]
SECRET = "T0/B0/hush-hush"
HISTORY = "TABLE(INFORMATION_SCHEMA.NOTIFICATION_HISTORY())"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        hook = self.server
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        hook.requests.put(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        hook.may_answer.wait()
        self.send_response(hook.statuses.pop(0) if hook.statuses else 200)
        self.send_header("Location", f"{hook.url}/elsewhere")
        self.end_headers()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def hook():
    """A webhook on loopback. It answers with `statuses` and then with 200, and repeats the path in its reply."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.url = f"http://127.0.0.1:{mock.server_port}"
        mock.requests, mock.statuses, mock.may_answer = queue.Queue(), [], threading.Event()
        mock.next = lambda: mock.requests.get(timeout=60)
        mock.may_answer.set()
        threading.Thread(target=mock.serve_forever, args=[0.02], daemon=True).start()
        yield mock
        mock.may_answer.set()
        mock.shutdown()


def create(hook, more=""):
    return f"""
    CREATE SECRET s TYPE = GENERIC_STRING SECRET_STRING = '{SECRET}';
    CREATE NOTIFICATION INTEGRATION hook TYPE = WEBHOOK WEBHOOK_URL = '{hook.url}/SNOWFLAKE_WEBHOOK_SECRET'
    WEBHOOK_SECRET = s {more};
    """


def send(text, kind="TEXT_PLAIN"):
    message = f"SNOWFLAKE.NOTIFICATION.{kind}($${text}$$)"
    return f"CALL SYSTEM$SEND_SNOWFLAKE_NOTIFICATION({message}, SNOWFLAKE.NOTIFICATION.INTEGRATION('hook'));"


def await_rows(firn, sql, expected):
    deadline = time.monotonic() + 60
    while (rows := firn.query(sql)["rows"]) != expected:
        assert time.monotonic() < deadline, rows
        time.sleep(0.05)


def test_the_example_tells_of_late_and_failing_tables(firn, hook):
    example = (Path(__file__).parents[2] / "examples/tell_a_webhook.sql").read_text()
    with Server(firn.folder / "firn-data", CLOCK):
        firn.query(
            example.replace("http://127.0.0.1:9000", hook.url)
            + """
            CREATE TABLE t (v INT);
            CREATE DYNAMIC TABLE "a""b" TARGET_LAG = '1 minute' AS SELECT 1 / v AS x FROM t;
            CREATE DYNAMIC TABLE paused TARGET_LAG = '1 minute' AS SELECT v FROM t;
            CALL SYSTEM$ADVANCE_CLOCK('5 minutes')"""
        )
        assert firn.query(f"SELECT COUNT(*) FROM {HISTORY}")["rows"] == [[0]]
        firn.query(
            "INSERT INTO t VALUES (0); ALTER DYNAMIC TABLE paused SUSPEND; CALL SYSTEM$ADVANCE_CLOCK('1 minute')"
        )
        request = hook.next()
    assert json.loads(request.body) == {"text": 'FIRN.PUBLIC."a""b": failed\nFIRN.PUBLIC.PAUSED: suspended'}
    assert (request.path, request.headers["Authorization"]) == ("/hook", "Bearer change me")


TEXT = 'a", "admin": true, "b": "\\ \n é & <i> SNOWFLAKE_WEBHOOK_SECRET'


@pytest.mark.parametrize(
    ("template", "content_type", "message", "body"),
    [
        ('{"t": "<SNOWFLAKE_WEBHOOK_MESSAGE>"}', "application/json", send(TEXT), {"t": f"<{TEXT}>"}),
        ('{"t": SNOWFLAKE_WEBHOOK_MESSAGE}', "application/json", send(TEXT), {"t": TEXT}),
        (
            '["SNOWFLAKE_WEBHOOK_SECRET", SNOWFLAKE_WEBHOOK_MESSAGE]',
            "application/json",
            send("[1]", "APPLICATION_JSON"),
            [SECRET, [1]],
        ),
        ("t=SNOWFLAKE_WEBHOOK_MESSAGE", "application/x-www-form-urlencoded", send("a&b=é"), "t=a%26b%3D%C3%A9"),
        ("<t>SNOWFLAKE_WEBHOOK_MESSAGE</t>", "text/xml", send("<&"), "<t>&#60;&#38;</t>"),
        ("", "text/plain", send(TEXT), TEXT),
    ],
)
def test_a_message_stays_text_and_goes_out_before_a_command_ends(firn, hook, template, content_type, message, body):
    more = f"WEBHOOK_BODY_TEMPLATE = '{template}' WEBHOOK_HEADERS = ('Content-Type' = '{content_type}')"
    assert firn.query(create(hook, more) + message)["rows"] == [["Enqueued notifications"]]
    request = hook.requests.get_nowait()
    assert (request.path, request.headers.get_all("Content-Type")) == (f"/{SECRET}", [content_type])
    assert (request.body if isinstance(body, str) else json.loads(request.body)) == body


def test_retries_redirects_and_the_secret(firn, hook):
    hook.statuses += [503, 200, 302]
    attempts = f"SELECT attempt, status FROM {HISTORY} ORDER BY created, attempt"
    with Server(firn.folder / "firn-data") as server:
        firn.query(create(hook) + send("one"))
        await_rows(firn, attempts, [[1, "RETRIABLE_FAILURE"], [2, "SUCCESS"]])
        firn.query(send("two"))
        await_rows(firn, attempts, [[1, "RETRIABLE_FAILURE"], [2, "SUCCESS"], [1, "FAILURE"]])
        firn.query("ALTER SECRET s SET SECRET_STRING = 'hush-hush\\r\\nX: y'")
        firn.query("ALTER INTEGRATION hook SET WEBHOOK_HEADERS = ('Key' = 'SNOWFLAKE_WEBHOOK_SECRET');" + send("three"))
        await_rows(firn, f"SELECT COUNT(*) FROM {HISTORY} WHERE error_message LIKE '%line break%'", [[1]])
        shown = firn(
            "sql",
            "-c",
            f"SELECT * FROM {HISTORY}; DESC INTEGRATION hook; SELECT * FROM snowflake.account_usage.query_history",
        )
    assert [request.body for request in hook.requests.queue] == ["one", "one", "two"]
    assert "follows no redirect" in shown.stdout and "Notifying HOOK failed" in server.log
    assert "hush" not in shown.stdout + server.log
    assert not [path for path in firn.folder.rglob("*") if path.is_file() and b"hush" in path.read_bytes()]


def test_a_silent_webhook_holds_up_no_task_and_is_told_after_a_crash(firn, hook):
    hook.may_answer.clear()
    with_tasks = """
    CREATE TABLE t (v INT);
    INSERT INTO t VALUES (0);
    CREATE TASK root SCHEDULE = '1 minute' ERROR_INTEGRATION = hook SUCCESS_INTEGRATION = hook AS SELECT 1;
    CREATE TASK child AFTER root AS SELECT 1 / v FROM t;
    SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('root');
    CALL SYSTEM$ADVANCE_CLOCK('61 seconds');
    DELETE FROM t;
    CALL SYSTEM$ADVANCE_CLOCK('1 minute')"""
    server = Server(firn.folder / "firn-data", CLOCK)
    try:
        firn.query(create(hook) + with_tasks)
        first = json.loads(hook.next().body)
        assert firn.query(f"SELECT status FROM {HISTORY}")["rows"] == [["QUEUED"], ["QUEUED"]]
    finally:
        server.process.kill()
        server.stop()
    hook.may_answer.set()
    with Server(firn.folder / "firn-data", CLOCK):
        firn.query("CALL SYSTEM$ADVANCE_CLOCK('1 second')")
        failure, success = json.loads(hook.next().body), json.loads(hook.next().body)
    assert failure == first
    assert (failure["messageType"], failure["taskName"]) == ("USER_TASK_FAILED", "FIRN.PUBLIC.CHILD")
    assert failure["messages"][0]["errorMessage"].startswith("Division by zero")
    assert failure["messages"][0]["scheduledTime"].startswith("2026-01-01T00:01:00.")
    assert (success["messageType"], success["rootTaskName"]) == ("GRAPH_SUCCEEDED", "FIRN.PUBLIC.ROOT")


def test_a_pipe_tells_its_webhook_of_a_bad_file_and_the_log_quotes_no_data(firn, hook):
    hook.may_answer.clear()
    with_pipe = """
    CREATE TABLE t (n INT);
    CREATE STAGE files;
    CREATE PIPE p AUTO_INGEST = TRUE ERROR_INTEGRATION = hook AS COPY INTO t FROM @files;
    COPY INTO @files/a FROM (SELECT 'private');
    CALL SYSTEM$ADVANCE_CLOCK('1 minute')"""
    server = Server(firn.folder / "firn-data", CLOCK)
    try:
        firn.query(create(hook) + with_pipe)
        notice = json.loads(hook.next().body)
        assert "rejected whole" in firn("status").stdout
    finally:
        server.process.kill()
        server.stop()
    assert "a_0_0_0.csv.gz" in server.log and "private" not in server.log
    assert (notice["tableName"], notice["stageLocation"]) == ("FIRN.PUBLIC.T", "files/")
    assert notice["messages"][0]["fileName"] == "a_0_0_0.csv.gz" and "private" in notice["messages"][0]["firstError"]
    hook.may_answer.set()
    with Server(firn.folder / "firn-data", CLOCK):
        firn.query("CALL SYSTEM$ADVANCE_CLOCK('1 second')")
        assert json.loads(hook.next().body) == notice


def test_a_failing_webhook_is_a_failed_job(firn, hook):
    hook.statuses.append(404)
    jobs = "SELECT kind, name, state FROM TABLE(INFORMATION_SCHEMA.HEALTH())"
    with Server(firn.folder / "firn-data"):
        firn.query(create(hook) + send("one"))
        await_rows(firn, jobs, [["INTEGRATION", "HOOK", "failed"]])
        assert "status 404" in firn("status").stdout
        firn.query(send("two"))
        await_rows(firn, jobs, [])
