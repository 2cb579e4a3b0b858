"""Each driver logs in with a key pair and with an access token, and is refused with a wrong key."""

import os
import subprocess
from pathlib import Path

import pytest

from support.keys import KeyPair
from support.server import Server

HERE = Path(__file__).absolute().parent
INSTALLED = HERE.parents[1] / ".deps/drivers"
COMMANDS = {
    "go": [os.environ.get("GO_CHECK", INSTALLED / "go-check"), "logins"],
    "node": ["node", HERE / "node/logins.js"],
    "jdbc": ["java", "-cp", INSTALLED / "snowflake-jdbc.jar", HERE / "jdbc/Logins.java"],
}


@pytest.mark.parametrize("driver", COMMANDS)
def test_logins(driver, tmp_path):
    key = KeyPair()
    with Server() as server, server.connect() as connection:
        cursor = connection.cursor()
        cursor.execute(f"CREATE USER etl PASSWORD = 'unused' RSA_PUBLIC_KEY = '{key.public}'")
        token = cursor.execute("ALTER USER etl ADD PAT t ROLE_RESTRICTION = 'public'").fetchone()[1]
        arguments = [str(server.port), key.save(tmp_path / "right.p8"), KeyPair().save(tmp_path / "wrong.p8"), token]
        done = subprocess.run(
            [*COMMANDS[driver], *arguments],
            env={**os.environ, "NODE_PATH": str(INSTALLED / "node_modules")},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.stdout.split()[-4:] == ["ETL", "390144", "ETL", "ETL"], done.stdout + done.stderr + server.log
