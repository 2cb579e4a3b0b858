"""All error codes stand in one table, and docs/errors.md lists them. FIRN_UPDATE_GOLDEN=1 writes that list anew."""

import os
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
TABLE = ROOT / "src/base/error_codes.h"
PAGE = ROOT / "docs/errors.md"
CODE = re.compile(r'((?:/// .*\n)*)inline constexpr ErrorCode (k\w+)\{(\d+), "(\w{5})"\};')
HEADING = "| Number | SQLSTATE | Meaning |\n|---|---|---|\n"


def other_sources():
    return {path: path.read_text() for path in ROOT.glob("src/**/*.*") if path != TABLE}


def test_the_page_lists_every_code_with_its_meaning():
    codes = CODE.findall(TABLE.read_text())
    assert codes
    assert [name for comment, name, _, _ in codes if not comment] == []
    rows = "".join(
        f"| {int(number):06} | {state} | {' '.join(comment.replace('///', '').split())} |\n"
        for comment, _, number, state in codes
    )
    wanted = PAGE.read_text().partition(HEADING)[0] + HEADING + rows
    if os.environ.get("FIRN_UPDATE_GOLDEN"):
        PAGE.write_text(wanted)
    assert PAGE.read_text() == wanted


def test_no_code_is_defined_elsewhere():
    assert [path for path, text in other_sources().items() if re.search(r'\{\d+, "[0-9A-Z]{5}"\}', text)] == []


def test_every_code_is_used():
    used = set(re.findall(r"errc::(k\w+)", "".join(other_sources().values())))
    assert {name for _, name, _, _ in CODE.findall(TABLE.read_text())} - used == set()
