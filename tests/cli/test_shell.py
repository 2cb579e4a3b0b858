import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

import pytest

from support.client import firn_binary

PROMPT = "FIRN.PUBLIC> "
UP = "\x1b[A"


class Shell:
    def __init__(self, folder):
        self.terminal, line = pty.openpty()
        fcntl.ioctl(line, termios.TIOCSWINSZ, struct.pack("4H", 40, 200, 0, 0))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", firn_binary(), "sql"],
            stdin=line,
            stdout=line,
            stderr=line,
            cwd=folder,
            env={**os.environ, "TERM": "xterm"},
        )
        os.close(line)
        self.unread = b""
        self.expect(PROMPT)

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def expect(self, text):
        """What was shown up to the text."""
        while text.encode() not in self.unread:
            assert select.select([self.terminal], [], [], 60)[0], f"no {text!r} in {self.unread!r}"
            self.unread += os.read(self.terminal, 4096)
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode()

    def run(self, keys):
        self.type(keys + "\n")
        shown = self.expect("s\r\n\r\n")  # the end of the timing
        self.expect(PROMPT)
        return shown

    def stop(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


@pytest.fixture
def shell(firn):
    started = Shell(firn.folder)
    yield started
    started.stop()


def test_a_statement_may_span_lines_and_is_timed(shell):
    shown = shell.run("SELECT 'é;' ||\n  'x' AS a;")
    assert "| é;x |" in shown
    assert "1 row in " in shown


def test_earlier_lines_of_a_statement_can_be_edited(shell):
    assert "| 102 |" in shell.run(f"SELECT 1\n+ 92 AS n;{UP}0")


def test_tab_completes_keywords_functions_and_names(shell):
    shell.run("CREATE TABLE harbour AS SELECT -4 AS tonnage;")
    assert "| -4 |" in shell.run("sele\t zeroif\t(tonn\t) AS n FROM harb\t;")


def test_history_outlasts_the_shell(firn, shell):
    shell.run("SELECT 6 *\n7 AS n;")
    shell.type("\x04")
    assert shell.process.wait(60) == 0
    second = Shell(firn.folder)
    try:
        assert "| 42 |" in second.run(UP)
    finally:
        second.stop()


def test_ctrl_c_drops_the_entry(shell):
    shell.type("SELECT nonsense")
    shell.expect("nonsense")
    shell.type("\x03")
    shell.expect(PROMPT)
    assert "| 1 |" in shell.run("SELECT 1;")


def test_ctrl_c_cancels_the_statement_and_keeps_the_shell(shell):
    shell.type("SELECT MAX(RANDOM()) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000));\n")
    shell.expect("Running")
    shell.type("\x03")
    shell.expect("SQL execution canceled")
    shell.expect(PROMPT)
    assert "| 1 |" in shell.run("SELECT 1;")
    shell.type("quit\n")
    assert shell.process.wait(60) == 0


def test_history_keeps_no_secret(firn):
    history = firn.folder / "history"
    history.write_text("_HiStOrY_V2_\nSELECT\\0401;\nCREATE\\040USER\\040old\\040PASSWORD='hush';\nSELECT\\0402;\n")
    shell = Shell(firn.folder)
    try:
        assert "hush" not in history.read_text()
        for entry in [
            "CREATE USER a PASSWORD = 'hush';",
            "SELECT 3; ALTER USER a\nSET password='hush';",
            "ALTER USER a SET pasword = 'hush';",
            "CRATE USER b pw 'hush';",
            "SET pw = $$hush$$;",
            "EXECUTE IMMEDIATE 'ALTER USER a SET PASSWORD = ''hush'' ';",
            "CREATE STAGE s URL = 's3://b' CREDENTIALS = (AWS_KEY_ID = 'a' AWS_SECRET_KEY = 'hush');",
            "SELECT 'firn_pat_hush';",
            "SELECT 'ordinary' AS password, 1 AS assigned WHERE assigned = 1;",
        ]:
            shell.type(entry + "\n")
            shell.expect("\r\n" + PROMPT)
    finally:
        shell.stop()
    lines = history.read_text().replace("\\040", " ").splitlines()
    assert "hush" not in str(lines) and history.stat().st_mode & 0o077 == 0
    assert lines[1:5] == [
        "SELECT 1;",
        "CREATE USER old PASSWORD [withheld]",
        "SELECT 2;",
        "CREATE USER a PASSWORD [withheld]",
    ]
    assert lines[-1] == "SELECT 'ordinary' AS password, 1 AS assigned WHERE assigned = 1;"
