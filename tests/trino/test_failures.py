"""A refresh of two stages is cut short after the first has been written to Iceberg."""

import http.client
import json
import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.client import ProcessError, StatementError
from support.trino import CATALOG, COORDINATOR, WORKER, Cluster

QUERY = "SELECT total, COUNT(*) AS n FROM (SELECT k, SUM(v) AS total FROM t GROUP BY k) GROUP BY total"
ROWS = "SELECT * FROM d ORDER BY total"


class Relay(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        upstream = http.client.HTTPConnection("127.0.0.1", self.server.upstream)
        try:
            upstream.request(self.command, self.path, body, dict(self.headers))
            reply = upstream.getresponse()
            page = reply.read()
        except (OSError, http.client.HTTPException):
            reply = None
        if not reply or not self.server.lets_through(body.decode(), json.loads(page) if reply.status == 200 else {}):
            self.close_connection = True
            return
        self.send_response(reply.status)
        self.send_header("Content-Length", str(len(page)))
        self.end_headers()
        self.wfile.write(page)

    do_GET = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    """Stands before the coordinator, and strikes when the second MERGE reaches a state."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), Relay)
        self.upstream = upstream
        self.url = f"trino://127.0.0.1:{self.server_port}/{CATALOG}?patience=15"
        self.merges = []
        self.states, self.strike, self.is_cut = (), None, False

    def arm(self, states, strike):
        self.merges, self.states, self.strike = [], states, strike

    def lets_through(self, sql, page):
        if sql.startswith("MERGE"):
            self.merges.append(page["id"])
        if self.strike and [page.get("id")] == self.merges[1:2] and page["stats"]["state"] in self.states:
            strike, self.strike = self.strike, None
            strike()
        return not self.is_cut

    def handle_error(self, *_):
        pass


BEGUN = ("PLANNING", "STARTING", "RUNNING", "FINISHING", "FINISHED")
DONE = ("FINISHED",)


@pytest.fixture
def proxy(trino):
    with Proxy(trino.port) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def firn(connect, proxy):
    with connect(proxy.url) as client:
        client.execute("CREATE TABLE t AS SELECT column1 AS k, column2 AS v FROM VALUES (1, 5), (2, 5), (3, 7)")
        client.execute(f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {QUERY}")
        client.execute("INSERT INTO t VALUES (1, 2), (4, 9)")
        yield client


def require_recovery(firn):
    assert firn.execute(ROWS).rows == [(5, 2), (7, 1)]
    assert firn.refresh("d") == "INCREMENTAL"
    assert firn.execute(ROWS).rows == [(5, 1), (7, 2), (9, 1)]


@pytest.mark.parametrize("states", [BEGUN, DONE], ids=["running", "committed"])
def test_firn_is_killed(firn, proxy, trino, eventually, schema_of, states):
    proxy.arm(states, lambda: os.kill(firn.pid, signal.SIGKILL))
    with pytest.raises(ProcessError):
        firn.refresh("d")
    firn.restart()
    require_recovery(firn)

    table = json.loads(firn.execute("SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('d')").value())["table"]
    versions = f"SELECT count(*), count(died) FROM {table}"
    tables = f"SELECT * FROM {CATALOG}.information_schema.tables WHERE table_schema = '{schema_of(firn, 'd')}'"
    eventually(
        lambda: trino.rows(versions) == [[5, 2]] and len(trino.rows(tables)) == len(["t", "d", "its stage", "owner"])
    )
    assert firn.execute(ROWS).rows == [(5, 1), (7, 2), (9, 1)]


@pytest.mark.short
def test_a_write_whose_answer_is_lost_is_not_sent_again_and_does_not_count(firn, proxy):
    proxy.arm(DONE, lambda: setattr(proxy, "is_cut", True))
    with pytest.raises(StatementError, match=r"300005.*Cannot use the Trino cluster"):
        firn.refresh("d")
    assert len(proxy.merges) == 2
    proxy.is_cut = False
    require_recovery(firn)


@pytest.mark.parametrize("node", [WORKER, COORDINATOR])
def test_a_node_is_killed(trino, firn, proxy, node):
    if not isinstance(trino, Cluster):
        pytest.skip("the cluster is not this test's to kill")
    proxy.arm(("QUEUED",), lambda: trino.kill(node))
    try:
        with pytest.raises(StatementError, match="300005"):
            firn.refresh("d")
        if node == COORDINATOR:
            firn.restart(crash=True)
            with pytest.raises(StatementError, match="Cannot use the Trino cluster"):
                firn.execute("INSERT INTO t VALUES (9, 9)")
    finally:
        trino.start()
    require_recovery(firn)
