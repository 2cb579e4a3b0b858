"""Writes this folder's fixture for the format of build/firn. A fixture that has been released is never written again.

The process is killed in a transaction, so that the fixture has a log to replay and a write to undo.
"""

import subprocess
import tarfile
import tempfile
from pathlib import Path

from support.client import Client, firn_binary

HERE = Path(__file__).parent
CLOCK = ["--clock", "2026-01-01T00:00:00Z"]


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False) if entry.name != "./SOCKET" else None


with tempfile.TemporaryDirectory() as folder:
    subprocess.run([firn_binary(), "sql", "--data", folder, *CLOCK, "-f", HERE / "contents.sql"], check=True)
    with Client(folder, CLOCK) as client:
        for statement in ["BEGIN", "DELETE FROM sales", "CALL SYSTEM$CHECKPOINT()"]:
            client.execute(statement)
        with Client(folder) as other:
            other.execute("INSERT INTO shops (shop, name) VALUES (4, 'Quay')")
        client.kill()
    version = Path(folder, "FORMAT").read_text().split()[1]
    with tarfile.open(HERE / f"{version}.tar.xz", "x:xz") as archive:
        archive.add(folder, ".", filter=anonymous)
