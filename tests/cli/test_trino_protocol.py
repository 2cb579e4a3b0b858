"""Trino's client protocol and the choice of engine, against a scripted coordinator."""

import base64
import json
import signal
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.client import firn_binary

HANG_UP = "hang up"
SELECT = "SELECT n FROM t"
INSERT = "INSERT INTO t VALUES (1)"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        server = self.server
        sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        is_own = self.headers["X-Trino-Source"] not in ("firn-janitor", "firn-claim")
        if is_own:
            server.requests.append((self.command, self.path, sql, self.headers))
        step = server.script.pop(0) if is_own and server.script and self.command != "DELETE" else {}
        step = step() if callable(step) else step
        if step == HANG_UP:
            self.close_connection = True
            return
        page = {"id": "q", "stats": {}, **step} if isinstance(step, dict) else step
        body = page if isinstance(page, bytes) else json.dumps(page).encode()
        self.send_response(step if isinstance(step, int) else 200)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = answer

    def log_message(self, *_):
        pass


class Coordinator(ThreadingHTTPServer):
    """Answers with each step of `script` in turn, and after that as if every statement had succeeded at once."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"trino://127.0.0.1:{self.server_port}/lake?patience=2"
        self.script, self.requests = [], []

    def play(self, *steps):
        self.script, self.requests = list(steps), []

    def then(self, number, scheme="http", **page):
        return {"nextUri": f"{scheme}://127.0.0.1:{self.server_port}/page/{number}", **page}

    def seen(self):
        return [f"{method} {path}" for method, path, _, _ in self.requests]

    def handle_error(self, *_):
        pass


@contextmanager
def serving(certificate=None):
    with Coordinator() as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate.path, certificate.key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def coordinator(firn):
    """Later commands need no --engine, since the directory remembers it."""
    with serving() as server:
        assert firn("sql", "--engine", server.url, "-c", "CREATE TABLE t (n INT)").returncode == 0
        yield server


def failure(firn, *arguments):
    done = firn("sql", *arguments)
    assert done.returncode == 1
    return done.stderr


def test_pages_may_be_empty_and_are_asked_for_again_until_they_come(firn, coordinator):
    page = coordinator.then
    coordinator.play(
        503, page(1), page(2, data=[["1"]]), 502, HANG_UP, 429, page(3, data=[]), {"data": [["2"], [None]]}
    )
    assert firn.query(SELECT)["rows"] == [[1], [2], [None]]
    assert coordinator.seen() == ["POST /v1/statement"] * 2 + ["GET /page/1", *["GET /page/2"] * 4, "GET /page/3"]


@pytest.mark.parametrize("fate", [HANG_UP, 502, 504])
def test_a_write_that_may_have_arrived_is_not_sent_again_and_its_rows_never_count(firn, coordinator, fate):
    coordinator.play(fate)
    assert "Cannot use the Trino cluster" in failure(firn, "-c", INSERT)
    assert coordinator.seen() == ["POST /v1/statement"]
    assert "BIGINT '2' AS born" in coordinator.requests[0][2]

    coordinator.play({"updateCount": 1})
    firn.query(f"{INSERT}; {SELECT}")
    assert "born <= 3 AND born NOT IN (2)" in coordinator.requests[-1][2]


def test_a_write_that_was_turned_away_is_sent_again(firn, coordinator):
    coordinator.play(503, 429, {"updateCount": 1})
    assert firn.query(INSERT)["rows"] == [[1]]


def error(name, kind, message="why"):
    return {"error": {"errorName": name, "errorType": kind, "message": message}}


@pytest.mark.parametrize(
    ("step", "said"),
    [
        (error("DIVISION_BY_ZERO", "USER_ERROR"), "100051"),
        (error("EXCEEDED_LOCAL_MEMORY_LIMIT", "INSUFFICIENT_RESOURCES"), "300005 (58030): Trino failed the query q"),
        (error("QUERY_TEXT_TOO_LARGE", "USER_ERROR"), "query.max-length"),
        (404, "lost the query q"),
        (500, "HTTP status 500"),
        (401, "refused the user 'firn'"),
        (b"<html>", "does not answer as Trino does"),
        ({"data": [[]]}, "does not answer as Trino does"),
    ],
)
def test_an_error_after_some_rows_fails_the_query(firn, coordinator, step, said):
    coordinator.play(coordinator.then(1, data=[["1"]]), step)
    assert said in failure(firn, "-c", SELECT)


def test_a_session_property_that_the_cluster_lacks_is_left_out(firn, coordinator):
    name = "parquet_writer_row_group_max_row_count"
    unknown = error("INVALID_SESSION_PROPERTY", "USER_ERROR", f"Session property '{name}' does not exist")
    coordinator.play(coordinator.then(1), unknown, {"updateCount": 1}, {"data": [["1"]]})
    assert firn.query(f"{INSERT}; {SELECT}")["rows"] == [[1]]
    sessions = [headers["X-Trino-Session"] for method, _, _, headers in coordinator.requests if method == "POST"]
    assert [name in session for session in sessions] == [True, False, False]
    assert "lake.dynamic_filtering_wait_timeout" in sessions[-1]


@pytest.mark.parametrize("name", ["INVALID_SESSION_PROPERTY", "PERMISSION_DENIED", "CATALOG_NOT_FOUND"])
def test_a_cluster_that_refuses_the_first_statement_is_quoted(firn, name):
    with serving() as server:
        server.play(error(name, "USER_ERROR", "the cluster's own words"))
        said = failure(firn, "--engine", server.url, "-c", "SELECT 1")
    assert "Trino says: the cluster's own words" in said
    assert ("no Iceberg catalog" in said) == (name == "CATALOG_NOT_FOUND")


def test_rows_that_are_too_many_for_one_statement_go_in_halves(firn, coordinator):
    coordinator.play(error("QUERY_TEXT_TOO_LARGE", "USER_ERROR"), {"updateCount": 1}, {"updateCount": 2})
    assert firn.query("INSERT INTO t VALUES (7), (8), (9)")["rows"] == [[3]]
    sent = [[f"'{n}' AS DECIMAL" in sql for n in (7, 8, 9)] for _, _, sql, _ in coordinator.requests]
    assert sent == [[True, True, True], [True, False, False], [False, True, True]]


def test_an_interrupt_cancels_the_query(firn, coordinator):
    ended = threading.Event()

    def interrupt():
        process.send_signal(signal.SIGINT)
        ended.wait(60)
        return HANG_UP

    coordinator.play(coordinator.then(1), interrupt)
    process = subprocess.Popen([firn_binary(), "sql", "-c", SELECT], cwd=firn.folder, stderr=subprocess.PIPE, text=True)
    said = process.communicate(timeout=60)[1]
    ended.set()
    assert "000604" in said
    assert coordinator.seen()[-1] == "DELETE /page/1"


def test_no_proxy_is_used_and_no_redirect_is_followed(firn, coordinator, monkeypatch):
    with serving() as proxy:
        for name in ("http_proxy", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        coordinator.play(307)
        assert "HTTP status 307" in failure(firn, "-c", SELECT)
        assert (coordinator.seen(), proxy.seen()) == (["POST /v1/statement"], [])


def test_a_silent_coordinator_is_given_up(firn, coordinator):
    ended = threading.Event()
    coordinator.play(lambda: ended.wait(60) and HANG_UP)
    said = failure(firn, "-c", INSERT)
    ended.set()
    assert "silent for 2 seconds" in said
    assert coordinator.seen() == ["POST /v1/statement"]


def test_a_certificate_must_name_the_host(firn, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
    with serving(certificate) as server:
        url = server.url.replace("127.0.0.1", "localhost") + "&tls=true"
        assert "not trusted: hostname mismatch" in failure(firn, "--engine", url, "-c", "SELECT 1")
        assert not server.requests


def test_an_unreachable_cluster_is_named_and_the_catalog_still_answers(firn):
    with serving() as server:
        firn("sql", "--engine", server.url, "-c", "CREATE TABLE t (n INT)")
    assert f"Cannot use the Trino cluster at 127.0.0.1:{server.server_port}" in failure(firn, "-c", INSERT)
    assert firn.query('SHOW TABLES; SELECT "name", "rows" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))')["rows"] == [
        ["T", 0]
    ]
    assert "Cannot use the Trino cluster" in failure(firn, "--data", "new", "--engine", server.url, "-c", "SELECT 1")
    assert firn("sql", "--data", "new", "-c", "CREATE TABLE t (n INT)").returncode == 0


@pytest.mark.parametrize(
    ("name", "header"),
    [("PASSWORD", "Basic " + base64.b64encode(b"etl:s3cret").decode()), ("TOKEN", "Bearer s3cret")],
)
def test_a_secret_goes_only_over_tls_to_a_trusted_server(firn, certificate, monkeypatch, name, header):
    monkeypatch.setenv(f"FIRN_TRINO_{name}", "s3cret")
    with serving(certificate) as server:
        plain = server.url.replace("//", "//etl@")
        create = ["--engine", plain + "&tls=true", "-c", "CREATE TABLE t (n INT)"]
        assert "only over TLS" in failure(firn, "--engine", plain, "-c", "SELECT 1")
        assert "not trusted" in failure(firn, *create)
        assert not server.requests
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
        assert firn("sql", *create).returncode == 0
        assert {(headers["Authorization"], headers["X-Trino-User"]) for *_, headers in server.requests} == {
            (header, "etl")
        }
        server.play(server.then(1, "http"))
        assert "without TLS" in failure(firn, "-c", SELECT)
    assert not [path for path in firn.folder.glob("firn-data/*") if path.is_file() and b"s3cret" in path.read_bytes()]


def test_a_directory_keeps_to_its_engine(firn, coordinator):
    assert f"belongs to the engine {coordinator.url}" in failure(firn, "--engine", "embedded", "-c", "SELECT 1")
    firn("sql", "--data", "own", "-c", "SELECT 1")
    assert "belongs to the engine 'embedded'" in failure(firn, "--data", "own", "--engine", coordinator.url, "-c", "")
    assert "cannot be backed up" in firn("backup", "copy").stderr
    with serving() as other:
        assert "has no such schema" in failure(firn, "--engine", other.url, "-c", SELECT)
        other.play({"data": [["found"]]})
        assert firn("sql", "--engine", other.url, "-c", "SELECT 1").returncode == 0
        other.play({"data": [["5"]]})
        assert firn.query(SELECT)["rows"] == [[5]]


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("duckdb", "trino://"),
        ("trino://127.0.0.1:1", "CATALOG"),
        ("trino://me:s3cret@127.0.0.1:1/lake", "FIRN_TRINO_PASSWORD"),
        ("trino://127.0.0.1:1/lake?ssl=true", "no setting 'ssl'"),
        ("trino://127.0.0.1:1/lake?patience=soon", "whole number"),
    ],
)
def test_a_bad_address_is_bad_usage(firn, address, said):
    done = firn("sql", "--engine", address, "-c", "SELECT 1")
    assert (done.returncode, said in done.stderr, "s3cret" in done.stderr) == (2, True, False)
