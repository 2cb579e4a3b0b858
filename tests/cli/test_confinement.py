"""What user code cannot reach. Each target is a file or a loopback server that the test makes."""

import socket

import pytest

from support.client import Client, StatementError


@pytest.fixture
def client(tmp_path):
    with Client(tmp_path / "data", environment={"PATH": "/usr/bin:/bin:/usr/local/bin", "HIDDEN": "x"}) as opened:
        yield opened


def python(client, body):
    code = "import os, socket\ndef f():\n    " + body
    client.execute(f"CREATE OR REPLACE FUNCTION f() RETURNS STRING LANGUAGE PYTHON HANDLER = 'f' AS $${code}$$")
    return client.execute("SELECT f()").value()


def javascript(client, body):
    client.execute(f"CREATE OR REPLACE FUNCTION f() RETURNS STRING LANGUAGE JAVASCRIPT AS $${body}$$")
    return client.execute("SELECT f()").value()


def test_it_has_no_files_but_its_own(client, tmp_path):
    (tmp_path / "note").write_text("private")
    for body in [
        f"return open('{tmp_path}/note').read()",
        f"open('{tmp_path}/note', 'w')",
        f"os.chmod('{tmp_path}/note', 0)",
        f"os.remove('{tmp_path}/note')",
        f"os.symlink('{tmp_path}/note', 'link')",
        f"os.link('{tmp_path}/note', 'link')",
        f"return str(os.listdir('{tmp_path}/data'))",
    ]:
        with pytest.raises(StatementError, match="PermissionError"):
            python(client, body)
    with pytest.raises(StatementError, match="EACCES"):
        javascript(client, f"return process.mainModule.require('fs').readFileSync('{tmp_path}/note', 'utf8')")
    assert (tmp_path / "note").read_text() == "private"
    assert python(client, "open('own', 'w').write('mine'); return open('own').read()") == "mine"


def test_it_has_no_network_no_processes_and_no_environment(client):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for body in [f"socket.create_connection({listener.getsockname()})", "os.fork()", f"os.kill({client.pid}, 0)"]:
            with pytest.raises(StatementError, match="PermissionError"):
                python(client, body)
    assert python(client, "return os.environ.get('HIDDEN')") is None


@pytest.mark.parametrize(
    ("body", "cause"),
    [("os._exit(3)", "worker"), ("import ctypes; ctypes.string_at(0)", "worker"), ("bytes(8 << 30)", "MemoryError")],
)
def test_a_worker_that_fails_takes_only_its_statement(client, body, cause):
    client.execute("CREATE TABLE t AS SELECT 1 AS n")
    with pytest.raises(StatementError, match=cause):
        python(client, body)
    assert python(client, "print('noise'); return 'fine'") == "fine"
    assert client.execute("SELECT n FROM t").value() == 1


def test_a_timeout_stops_it(client):
    client.execute("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1")
    with pytest.raises(StatementError, match="000630"):
        python(client, "while True: pass")
    client.execute("CREATE PROCEDURE p() RETURNS STRING LANGUAGE JAVASCRIPT AS 'for (;;);'")
    with pytest.raises(StatementError, match="000630"):
        client.execute("CALL p()")


def test_a_missing_interpreter_is_named():
    with (
        Client(environment={"FIRN_PYTHON": "/no/such/python"}) as client,
        pytest.raises(StatementError, match="FIRN_PYTHON"),
    ):
        python(client, "return 'x'")
