"""Runs each page's `sh`, `sql` and `python` blocks in order, in a folder that has the examples.

A comment on the line before a block, `<!-- not run: why -->`, leaves it out. One such as `<!-- setup: command -->` runs
a command that the reader need not see, and `<!-- fails -->` marks a block that must exit with 1. An `output` block
shows all that the block before it prints, with `...` for a part of a line that varies.
"""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import support.server  # noqa: F401
from support.client import firn_binary

ROOT = Path(__file__).parents[2]
PIECE = re.compile(r"<!-- setup: (.*?) -->|(?:<!-- (not run|fails)[^\n]*\n)?```(\w*)\n(.*?)```", re.DOTALL)
# It gives servers a free port, and ends what would wait for Ctrl-C.
WRAPPER = """#!/bin/sh
case "$*" in
  serve*) exec {firn} "$@" --port {port} ;;
  "demo --serve") exec timeout --foreground --preserve-status 10 {firn} "$@" --port 0 ;;
  *--watch*) exec timeout --foreground --preserve-status 3 {firn} "$@" ;;
  *) exec {firn} "$@" ;;
esac
"""
# The trace of commands goes to the real standard error, and so stays out of the output that is compared.
PRELUDE = """exec 9>&2; BASH_XTRACEFD=9; set -ex
trap 'kill $(jobs -p) 2>/dev/null || true; wait' EXIT
await() { for _ in $(seq 600); do (: </dev/tcp/127.0.0.1/$FIRN_PORT) 2>/dev/null && return; sleep 0.1; done; false; }
"""


def command_for(language, text):
    if language == "sh":
        return re.sub(r"( &)( +#.*)?$", r"\1 await", text, flags=re.MULTILINE)
    if language == "sql":
        return f"firn sql -c {shlex.quote(text)}"
    if language == "python" and text.startswith(("def test_", "import pytest")):
        return f"echo {shlex.quote(text)} >test_page.py; pytest test_page.py"
    if language == "python":
        return f"python -c {shlex.quote(text)}"
    return None


def read_page(page):
    """Returns the page's commands, and the output that it shows by the name of the file that will hold the real one."""
    commands, shown = [], {}
    for setup, mark, language, text in PIECE.findall(page.read_text()):
        if setup:
            commands.append(setup)
        elif language == "output":
            name = f"output-{len(shown)}.txt"
            shown[name] = text
            commands[-1] = f"{{ {commands[-1]}\n}} >{name} 2>&1"
        elif mark != "not run" and (command := command_for(language, text)):
            if mark == "fails":
                command = f"status=0; {{ {command}\n}} || status=$?; test $status = 1"
            commands.append(command)
    return commands, shown


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if read_page(page)[0]]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page(page, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("target", "logs"))
    wrapper = tmp_path / "bin/firn"
    wrapper.parent.mkdir()
    wrapper.write_text(WRAPPER.format(firn=shlex.quote(str(firn_binary())), port=port))
    wrapper.chmod(0o755)
    folders = [wrapper.parent, Path(sys.executable).parent, ROOT / ".deps/dbt/bin", os.environ["PATH"]]
    environment = {name: value for name, value in os.environ.items() if name not in ("FIRN_DATA", "FIRN_BASELINES")}
    environment.update(PATH=":".join(map(str, folders)), FIRN_PORT=port)
    environment.update(PYTHONPATH=str(ROOT / "python"), PYTEST_PLUGINS="firndb.pytest_plugin")
    commands, shown = read_page(page)
    script = PRELUDE + "\n".join(commands).replace("8085", port)
    done = subprocess.run(
        ["bash", "-c", script], cwd=tmp_path, env=environment, input="", capture_output=True, text=True, timeout=600
    )
    printed = {path.name: path.read_text() for path in tmp_path.glob("output-*.txt")}
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:] + "".join(printed.values())
    for name, text in shown.items():
        pattern = ".*".join(map(re.escape, text.strip().split("...")))
        assert re.fullmatch(pattern, re.sub(r" +$", "", printed[name], flags=re.MULTILINE).strip()), printed[name]


def test_the_readme_links_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"](docs/{page.name})" not in readme] == []


def test_the_readme_shows_the_example_test():
    assert (ROOT / "examples/test_totals.py").read_text() in (ROOT / "README.md").read_text()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings], anchor
