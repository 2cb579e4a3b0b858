"""Commands that go through another Firn: the one that holds the directory, or a server at a URL."""

import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from firndb import ServerError
from support.client import Client, StatementError, firn_binary
from support.server import Server

ENDLESS = "SELECT SUM(SEQ8() % 7) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))"
PIPELINE = """CREATE TABLE t (n INT); INSERT INTO t VALUES (1);
              CREATE DYNAMIC TABLE total TARGET_LAG = '200 milliseconds' AS SELECT SUM(n) AS n FROM t"""


def eventually(check):
    deadline = time.monotonic() + 60
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def open_shell(firn, *options):
    shell = Client(firn.folder / "firn-data", options)
    shell.execute("SELECT 1")
    return shell


@pytest.fixture(params=["shell", "server", "url"])
def guest(request, firn):
    """Runs a command while another Firn holds the data."""
    if request.param == "shell":
        with open_shell(firn):
            yield firn
        return
    with Server(firn.folder / "firn-data") as server:
        way = ["--url", server.url] if request.param == "url" else []
        yield lambda *arguments, **more: firn(*arguments, *way, **more)


def test_statements_print_and_fail_as_they_do_alone(guest, firn):
    script = firn.write("s.sql", "SELECT 1.50 AS a, 'é\"' AS b, NULL AS c, [1] AS d;\n\nSELECT nothing;\nSELECT 3;")
    for form in ("table", "csv", "json"):
        command = ["sql", "-f", script, "--format", form, "--continue"]
        alone, through = firn(*command, "--data", ":memory:"), guest(*command)
        assert (through.returncode, through.stdout, through.stderr) == (1, alone.stdout, alone.stderr)
    many = guest(
        "sql", "--format", "csv", "-c", "SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 50000)) ORDER BY 1"
    )
    assert many.stdout.split() == ["N", *map(str, range(50000))]
    assert "'NOWHERE' does not exist" in guest("sql", "--database", "nowhere", "-c", "SELECT 1").stderr


def test_load_and_verify(guest, firn):
    assert guest("sql", "-c", PIPELINE).returncode == 0
    numbers = firn.write("numbers.csv", "n\n" + "".join(f"{n}\n" for n in range(300_000)))
    assert "Loaded 300,000 rows" in guest("load", numbers, "--into", "t").stdout
    refused = guest("load", firn.write("words.csv", "n\n1\ntwo\n"), "--into", "t")
    assert refused.returncode == 1
    assert "'words.csv'" in refused.stderr
    assert "line 3" in refused.stderr
    piped = guest("load", "-", "--into", "t", "--totals", "skip", stdin="n,\n0,\nTotal,0\n")
    assert piped.stderr == "standard input: skipped 1 row: 1 of totals.\n"
    guest("sql", "-c", "ALTER DYNAMIC TABLE total REFRESH")
    assert guest("sql", "--format", "csv", "-c", "SELECT n FROM total").stdout.split() == ["N", "44999850001"]
    assert "FIRN.PUBLIC.TOTAL,EQUAL" in guest("verify", "--format", "csv").stdout
    assert "TOTAL" not in guest("verify", "--role", "public").stdout
    assert not any((firn.folder / "firn-data/stages/working").iterdir())


def test_put_and_get_use_the_commands_own_files(guest, firn):
    content = os.urandom(2_500_000)
    firn.write("a.bin", content)
    firn.write("b.bin", "")
    put = "PUT file://*.bin @s AUTO_COMPRESS = FALSE"
    done = guest("sql", "--format", "csv", "-c", f"CREATE STAGE s; {put}; {put}; GET @s file://out")
    assert "a.bin,a.bin,2500000,0,NONE,NONE,SKIPPED" in done.stdout
    assert [(firn.folder / "out" / name).read_bytes() for name in ("a.bin", "b.bin")] == [content, b""]
    failed = guest("sql", "--continue", "-c", "GET @s file://a.bin/below; PUT file://missing @s; SELECT 'fine'")
    assert "Cannot write" in failed.stderr
    assert "doesn't exist" in failed.stderr
    assert "fine" in failed.stdout


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_guest_that_is_stopped_rolls_back(firn, ending):
    with open_shell(firn) as shell:
        shell.execute("CREATE TABLE t (n INT) AS SELECT 1")
        command = [firn_binary(), "sql", "--format", "json", "-c", f"BEGIN; UPDATE t SET n = 2; {ENDLESS}"]
        with subprocess.Popen(command, cwd=firn.folder, stdout=subprocess.PIPE, text=True) as guest:
            guest.stdout.readline()
            guest.stdout.readline()
            guest.send_signal(ending)
        shell.execute("UPDATE t SET n = n + 10")
        assert shell.execute("SELECT n FROM t").value() == 11


def test_commands_that_start_together_all_run(firn):
    def add(n):
        return firn("sql", "-c", f"CREATE TABLE IF NOT EXISTS t (n INT); BEGIN; INSERT INTO t VALUES ({n}); COMMIT")

    with ThreadPoolExecutor(6) as pool:
        assert [done.stderr for done in pool.map(add, range(18)) if done.returncode != 0] == []
    assert firn.query("SELECT COUNT(DISTINCT n), COUNT(*) FROM t")["rows"] == [[18, 18]]


@pytest.mark.parametrize("leave", [Client.close, Client.kill])
def test_a_guest_carries_on_when_its_host_leaves(firn, leave):
    host = open_shell(firn)
    with open_shell(firn) as guest:
        guest.execute('CREATE SCHEMA "mixed Case"')
        guest.execute("ALTER SESSION SET TIMEZONE = 'Asia/Tokyo'")
        leave(host)
        here = guest.execute("SELECT CURRENT_SCHEMA(), TO_CHAR(TO_TIMESTAMP_LTZ(0), 'HH24')")
        assert here.rows == [("mixed Case", "09")]
        firn.query(PIPELINE + "; INSERT INTO t VALUES (2)")
        eventually(lambda: guest.execute("SELECT n FROM public.total").value() == 3)


def test_a_host_waits_for_a_guests_transaction(firn):
    host = open_shell(firn)
    with open_shell(firn) as guest, ThreadPoolExecutor() as pool:
        for statement in ("CREATE TABLE t (n INT)", "BEGIN", "INSERT INTO t VALUES (1)"):
            guest.execute(statement)
        leaving = pool.submit(host.close)
        time.sleep(1.5)
        assert not leaving.done()
        guest.execute("COMMIT")
        leaving.result()
        assert guest.execute("SELECT n FROM t").rows == [(1,)]


def test_a_guest_whose_transaction_is_lost_stops(firn):
    host, guest = open_shell(firn), open_shell(firn)
    for statement in ("CREATE TABLE t (n INT)", "BEGIN", "INSERT INTO t VALUES (1)"):
        guest.execute(statement)
    host.kill()
    with pytest.raises(StatementError, match="rolled back its transaction"):
        guest.execute("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)")
    guest.close()
    assert firn.query("SELECT COUNT(*) FROM t")["rows"] == [[0]]


def test_a_shell_gives_way_to_a_server_and_outlives_it(firn):
    with open_shell(firn) as shell:
        shell.execute("CREATE TABLE t (n INT) AS SELECT 1")
        with Server(firn.folder / "firn-data") as server:
            shell.execute("INSERT INTO t VALUES (2)")
            assert "3" in firn("sql", "--url", server.url, "-c", "SELECT SUM(n) FROM t").stdout
            with pytest.raises(ServerError, match="in use by another server"):
                Server(firn.folder / "firn-data")
        assert shell.execute("SELECT SUM(n) FROM t").value() == 3


def test_a_directory_with_a_long_path(firn):
    data = firn.folder / ("long" * 40)
    with Client(data) as shell:
        shell.execute("CREATE TABLE t (n INT)")
        assert firn("sql", "--data", data, "-c", "INSERT INTO t VALUES (1)").returncode == 0


@pytest.mark.parametrize("option", [["--strict"], ["--clock", "2026-01-01T00:00:00Z"], ["--map-url", "s3://b/p=."]])
def test_an_option_that_the_host_lacks_is_refused(firn, option):
    with open_shell(firn):
        done = firn("sql", *option, "-c", "SELECT 1")
    assert (done.returncode, done.stdout) == (1, "")
    assert option[0] in done.stderr


def test_a_url_needs_the_password_and_gives_only_that_users_rights(firn, monkeypatch):
    firn.query(PIPELINE + "; CREATE USER reader PASSWORD = 'correct horse'")
    with Server(firn.folder / "firn-data") as server:
        assert "needs --user" in firn("sql", "--url", server.url, "-c", "SELECT 1").stderr
        login = ["--url", server.url, "--user", "reader"]
        monkeypatch.setenv("FIRN_PASSWORD", "wrong")
        assert "password is wrong" in firn("sql", *login, "-c", "SELECT 1").stderr
        monkeypatch.setenv("FIRN_PASSWORD", "correct horse")
        assert (
            "READER,PUBLIC"
            in firn("sql", *login, "--format", "csv", "-c", "SELECT CURRENT_USER(), CURRENT_ROLE()").stdout
        )
        assert firn("sql", *login, "--role", "accountadmin", "-c", "SELECT 1").returncode == 1
        assert firn("load", *login, firn.write("n.csv", "n\n5\n"), "--into", "firn.public.t").returncode == 1
        assert "TOTAL" not in firn("verify", *login).stdout
        assert firn.query("SELECT CURRENT_ROLE(), SUM(n) FROM t")["rows"] == [["ACCOUNTADMIN", 1]]
        assert "horse" not in server.log


def test_a_session_at_a_url_ends_with_its_user(firn, monkeypatch):
    firn.query("CREATE USER reader PASSWORD = 'right'")
    monkeypatch.setenv("FIRN_PASSWORD", "right")
    with Server(firn.folder / "firn-data") as server:
        command = [firn_binary(), "sql", "--url", server.url, "--user", "reader", "--format", "json"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as shell:
            print("SELECT CURRENT_USER();", file=shell.stdin, flush=True)
            assert "READER" in shell.stdout.readline()
            firn.query("CREATE OR REPLACE USER reader; GRANT ROLE accountadmin TO USER reader")
            assert "ended its session" in "".join(shell.communicate("USE ROLE accountadmin;", timeout=60))


def test_a_changed_password_rolls_back_an_idle_session_at_a_url(firn, monkeypatch):
    firn.query(PIPELINE + "; ALTER USER firn SET PASSWORD = 'old'")
    monkeypatch.setenv("FIRN_PASSWORD", "old")
    with Server(firn.folder / "firn-data") as server:
        command = [firn_binary(), "sql", "--url", server.url, "--user", "firn", "--format", "json"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as shell:
            print("BEGIN; UPDATE t SET n = 100;", file=shell.stdin, flush=True)
            assert "updated" in shell.stdout.readline() + shell.stdout.readline()
            firn.query("ALTER USER firn SET PASSWORD = 'new'")
            assert firn.query("UPDATE t SET n = n + 1; SELECT n FROM t")["rows"] == [[2]]
            assert "ended its session" in "".join(shell.communicate("COMMIT;", timeout=60))


def test_a_url_takes_a_new_password_or_a_token(firn, monkeypatch):
    firn.query("CREATE USER reader PASSWORD = 'first' MUST_CHANGE_PASSWORD = TRUE")
    with Server(firn.folder / "firn-data") as server:
        command = ["sql", "--url", server.url, "--user", "reader", "-c", "SELECT CURRENT_USER()"]
        monkeypatch.setenv("FIRN_PASSWORD", "first")
        assert "FIRN_NEW_PASSWORD" in firn(*command).stderr
        monkeypatch.setenv("FIRN_NEW_PASSWORD", "first")
        assert "must differ" in firn(*command).stderr
        monkeypatch.setenv("FIRN_NEW_PASSWORD", "second")
        assert "READER" in firn(*command).stdout
        assert "password is wrong" in firn(*command).stderr
        for password in ["second", firn.query("ALTER USER reader ADD PAT t")["rows"][0][1]]:
            monkeypatch.setenv("FIRN_PASSWORD", password)
            assert "READER" in firn(*command).stdout


def test_a_url_with_tls(firn, certificate, monkeypatch):
    with Server(options=["--tls-cert", certificate.path, "--tls-key", certificate.key]) as server:
        command = ["sql", "--format", "csv", "-c", "SELECT REPEAT('x', 3000000) AS x", "--url"]
        assert "not trusted" in firn(*command, server.url).stderr
        assert "needs https" in firn(*command, server.url.replace("https", "http")).stderr
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate.path))
        assert firn(*command, server.url).stdout == "X\n" + "x" * 3_000_000 + "\n"
        assert "not trusted" in firn(*command, server.url.replace("127.0.0.1", "localhost")).stderr


def test_a_url_that_leads_nowhere(firn):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = firn("sql", "--url", f"http://127.0.0.1:{closed.getsockname()[1]}", "-c", "SELECT 1")
    assert done.returncode == 1
    assert "Connection refused" in done.stderr
    assert "needs a scheme" in firn("sql", "--url", "127.0.0.1", "-c", "SELECT 1").stderr
    assert not (firn.folder / "firn-data").exists()
