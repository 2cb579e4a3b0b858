"""A folder of src/ includes only the folders above it in the table of docs/architecture.md."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
TABLE = (ROOT / "docs/architecture.md").read_text().split("| `src/` |")[1].split("\n\n")[0]
ORDER = re.findall(r"^\| `(\w+)/` \|", TABLE, re.M)


def test_the_table_has_each_folder_once():
    assert sorted(ORDER) == sorted(folder.name for folder in (ROOT / "src").iterdir())


def test_includes_run_one_way():
    includes = [
        (path.relative_to(ROOT / "src"), included)
        for path in ROOT.glob("src/**/*.*")
        for included in re.findall(r'^#include "([^"]+)"', path.read_text(), re.M)
    ]
    assert includes
    upward = [
        f"{path} includes {included}"
        for path, included in includes
        if ORDER.index(included.split("/")[0]) > ORDER.index(path.parts[0])
    ]
    assert upward == []
