"""The command, its login rules, and requests that no driver would send."""

import gzip
import http.client
import json
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from firndb import ServerError
from support.server import Server

QUERY = "/queries/v1/query-request"
INSERT = json.dumps({"sqlText": "INSERT INTO t VALUES (1)"}).encode()


def test_init_runs_once_and_sigterm_rolls_back(tmp_path, wire_to):
    script = tmp_path / "init.sql"
    script.write_text("CREATE TABLE t (n INT);\nINSERT INTO t VALUES (1)")
    for _ in range(2):
        with Server(tmp_path / "data", ["--init", script]) as server:
            assert "any login is accepted" in server.greeting
            wire = wire_to(server)
            assert wire.send("/health", method="GET") == (200, {"status": "ok"})
            wire.login()
            assert wire.rows("SELECT n FROM t") == [["1"]]
            wire.rows("BEGIN")
            wire.rows("INSERT INTO t VALUES (2)")
            wire.query("SELECT SYSTEM$WAIT(1, 'HOURS')", asyncExec=True)
            assert server.stop() == 0


def test_a_failed_init_stops_the_start_and_runs_again(tmp_path, wire_to):
    script = tmp_path / "init.sql"
    script.write_text("SELECT 1;\nSELECT nothing;")
    with pytest.raises(ServerError, match=r"init\.sql, line 2"):
        Server(tmp_path / "data", ["--init", script])
    script.write_text("CREATE TABLE t (n INT)")
    with Server(tmp_path / "data", ["--init", script]) as server:
        wire = wire_to(server)
        wire.login()
        assert wire.rows("SELECT n FROM t") == []


def test_a_port_in_use(server):
    with pytest.raises(ServerError, match="already in use"):
        Server(port=server.port)


def test_passwords_close_the_server_and_stay_out_of_the_log(server, wire, wire_to):
    wire.rows("CREATE USER loader PASSWORD = 'hush-one'")
    assert not wire.query("CREATE USER other PASSWORD 'hush-two'")["success"]
    client = wire_to(server)
    assert client.login("nobody", "hush-one")["code"] == "390100"
    assert client.login("loader", "hush-three")["code"] == "390100"
    assert client.login("loader", "hush-one")["success"]
    assert client.rows("SELECT CURRENT_USER(), CURRENT_ROLE()") == [["LOADER", "PUBLIC"]]
    assert not client.query("USE ROLE accountadmin")["success"]
    assert server.log.count("failed") == 4
    assert "hush" not in server.log and client.token not in server.log


@pytest.mark.parametrize(
    "change",
    [
        ["DROP USER loader", "CREATE USER loader"],
        ["CREATE OR REPLACE USER loader"],
        ["ALTER USER loader RENAME TO former", "CREATE USER loader LOGIN_NAME = 'newcomer'"],
        ["ALTER USER loader SET DISABLED = TRUE"],
    ],
)
def test_a_session_ends_with_its_user(server, wire, wire_to, change):
    wire.rows("CREATE TABLE t AS SELECT 1::INT AS n")
    wire.rows("CREATE USER loader PASSWORD = 'right' DEFAULT_ROLE = accountadmin")
    wire.rows("GRANT ROLE accountadmin TO USER loader")
    idle, busy = wire_to(server), wire_to(server)
    idle.login("loader", "right")
    busy.login("loader", "right")
    busy.rows("BEGIN")
    busy.rows("UPDATE t SET n = 2")
    busy.query("SELECT SYSTEM$WAIT(1, 'HOURS')", asyncExec=True)
    for statement in [*change, "GRANT ROLE accountadmin TO USER loader"]:
        wire.rows(statement)
    bearer = {"Authorization": f"Bearer {idle.token}"}
    assert idle.send("/api/v2/statements", {"statement": "SELECT 1"}, headers=bearer)[0] == 401
    assert idle.query("SELECT 1")["code"] == "390111"
    wire.rows("UPDATE t SET n = n + 10")
    assert wire.rows("SELECT n FROM t") == [["11"]]


def test_a_cancelled_request_starts_no_further_statement(wire):
    several = {"parameters": {"MULTI_STATEMENT_COUNT": 0}, "asyncExec": True}
    query = wire.query("USE SCHEMA public;" * 20_000 + "CREATE SCHEMA late", **several)["data"]["queryId"]
    assert wire.send(f"/queries/{query}/abort-request")[1]["success"]
    assert wire.send(f"/queries/{query}/result", method="GET")[1]["code"] == "000604"
    assert wire.rows("SHOW SCHEMAS LIKE 'late'") == []


def test_small_statements_do_not_push_out_a_result_in_chunks(server, wire, eventually):
    data = wire.query("SELECT REPEAT('x', 700) FROM TABLE(GENERATOR(ROWCOUNT => 2049))")["data"]
    small = wire.query("SELECT 1")["data"]["queryId"]
    wire.query("COMMIT;" * 50_000, parameters={"MULTI_STATEMENT_COUNT": 0})
    eventually(lambda: wire.send(f"/queries/{small}/result", method="GET")[1]["code"] == "000709")
    chunk = data["chunks"][0]["url"].removeprefix(server.url)
    assert wire.send(chunk, method="GET", headers=data["chunkHeaders"]) == (200, ["x" * 700])


def test_repeated_failures_are_slowed_even_at_once(server, wire, wire_to):
    wire.rows("CREATE USER loader PASSWORD = 'right'")
    start = time.monotonic()
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: wire_to(server).login("loader", "wrong")["code"], range(6))) == {"390100"}
    assert wire_to(server).login("loader", "right")["success"]
    assert time.monotonic() - start >= 0.25 + 0.5 + 1 + 2


def test_host_and_origin(wire_to):
    with Server(options=["--allow-host", "firn.test"]) as server:
        for headers, status in [
            ({"Host": "localhost:1"}, 200),
            ({"Host": "FIRN.test"}, 200),
            ({"Origin": server.url}, 200),
            ({"Host": "page.test"}, 403),
            ({"Host": "127.0.0.1.page.test"}, 403),
            ({"Origin": "http://page.test"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "null"}, 403),
        ]:
            found = wire_to(server).send("/session/v1/login-request", {"data": {"LOGIN_NAME": "u"}}, headers=headers)
            assert (found[0], found[1]["success"]) == (status, status == 200), headers


def test_tls(certificate):
    with Server(options=["--tls-cert", certificate.path, "--tls-key", certificate.key]) as server:
        assert server.url.startswith("https://")
        secure = http.client.HTTPSConnection(
            "127.0.0.1", server.port, context=ssl.create_default_context(cafile=certificate.path)
        )
        statement = json.dumps({"statement": f"SELECT REPEAT('{'x' * 100_000}', 30)"})
        secure.request("POST", "/api/v2/statements", statement, {"Authorization": "Bearer any"})
        assert json.load(secure.getresponse())["data"] == [["x" * 3_000_000]]
    with pytest.raises(ServerError, match="not the certificate's key"):
        Server(options=["--tls-cert", certificate.path, "--tls-key", certificate.path])


def test_a_repeated_request_runs_once(wire):
    wire.rows("CREATE TABLE t (n INT)")
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: wire.query("INSERT INTO t VALUES (1)", request_id="same"), range(8)))
    assert all(reply == replies[0] and reply["success"] for reply in replies)
    assert wire.rows("SELECT COUNT(*) FROM t") == [["1"]]


def test_malformed_requests_run_nothing(wire):
    wire.rows("CREATE TABLE t (n INT)")
    packed = {"Content-Encoding": "gzip"}
    for body, headers, status, cause in [
        (INSERT[:-1], {}, 200, "not valid JSON"),
        (INSERT[:-1] + b",}", {}, 200, "not valid JSON"),
        (b'{"sqlText": "\xff"}', {}, 200, "not valid JSON"),
        (b"[" * 100_000 + b"]" * 100_000, {}, 200, "must be a JSON object"),
        (b"{}", {}, 200, "no sqlText"),
        (INSERT[:-1] + b', "bindings": {"1": 2}}', {}, 200, "must be a JSON object"),
        (INSERT[:-1] + b', "bindings": {"1": {"type": "DATE", "value": "x"}}}', {}, 200, "not a valid DATE"),
        (INSERT[:-1] + b', "parameters": {"TIMEZONE": "Nowhere"}}', {}, 200, "TIMEZONE"),
        (INSERT, packed, 200, "not valid gzip"),
        (gzip.compress(INSERT)[:-4], packed, 200, "not valid gzip"),
        (gzip.compress(INSERT + b" " * (65 << 20), 1), packed, 413, "64 MiB"),
        (INSERT, {"Content-Length": str(5121 << 20)}, 413, "5120 MiB"),
        (INSERT, {"Content-Encoding": "br"}, 415, "gzip"),
        (INSERT, {"X-Long": "x" * 20_000}, 431, "16 KiB"),
        (INSERT, {"Authorization": 'Snowflake Token="guess"'}, 200, "New login required"),
        (INSERT + b" " * (2 << 20), {"Authorization": ""}, 413, "1 MiB"),
    ]:
        found, reply = wire.send(QUERY, body, headers=headers)
        assert (found, reply["success"]) == (status, False), cause
        assert cause in reply["message"] and reply["code"].isdigit() and reply["data"]["sqlState"]
    assert wire.rows("SELECT COUNT(*) FROM t") == [["0"]]
    assert wire.send(QUERY, iter([INSERT[:5], INSERT[5:]]))[1]["success"]  # In chunks.


def test_a_slow_or_garbled_request():
    with Server(options=["--request-timeout", 1]) as server:
        unfinished = f"POST {QUERY} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{{"
        for text, status in [("GET /health HT", b"408"), (unfinished, b"408"), ("\x01\r\n\r\n", b"200")]:
            with socket.create_connection(("127.0.0.1", server.port), timeout=60) as raw:
                raw.sendall(text.encode())
                reply = raw.makefile("rb").read()
            assert reply.split()[1] == status and b'"success":false' in reply


def test_anothers_query_is_as_unknown_as_one_that_never_ran(server, wire, wire_to):
    wire.rows("ALTER USER firn SET PASSWORD = 'one long password'")
    wire.login("firn", "one long password")
    wire.rows("CREATE USER stranger PASSWORD = 'another long one'")
    data = wire.query("SELECT REPEAT('private', 100) FROM TABLE(GENERATOR(ROWCOUNT => 2049))")["data"]
    running = wire.query("SELECT SYSTEM$WAIT(1, 'HOURS')", asyncExec=True)["data"]["queryId"]
    session = wire.rows("SELECT CURRENT_SESSION()")[0][0]
    other = wire_to(server)
    other.login("stranger", "another long one")
    assert other.send(f"/queries/{data['queryId']}/result", method="GET")[1]["code"] == "000709"
    assert other.send(f"/monitoring/queries/{data['queryId']}", method="GET")[1]["data"] == {"queries": []}
    assert not other.send(f"/queries/{running}/abort-request")[1]["success"]
    assert other.rows(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({session})") == [["0 cancelled."]]
    assert wire.send(f"/monitoring/queries/{running}", method="GET")[1]["data"]["queries"][0]["status"] == "RUNNING"
    chunk = data["chunks"][0]["url"].removeprefix(server.url)
    assert other.send(chunk, method="GET")[0] == 404
    assert other.send(chunk, method="GET", headers=data["chunkHeaders"]) == (200, ["private" * 100])


def test_named_binds_and_paths(wire):
    bindings = {"a": {"type": "VARIANT", "value": '{"a": 3}'}, "b": {"type": "FIXED", "value": "2"}}
    sql = "SELECT v:a::INT, CASE WHEN :b = 2 THEN :b END FROM (SELECT :a AS v) LIMIT :b"
    assert wire.rows(sql, bindings=bindings) == [["3", "2"]]


def test_an_update_with_array_binds_is_all_or_nothing(wire):
    def divide(*divisors):
        return wire.query("UPDATE t SET n = n / ?", bindings={"1": {"type": "FIXED", "value": divisors}})

    wire.rows("CREATE TABLE t AS SELECT 60::INT AS n")
    assert divide("2", "3")["data"]["rowset"] == [["2", "0"]]
    assert "Division by zero" in divide("2", "0")["message"]
    assert wire.rows("SELECT n FROM t") == [["10"]]
