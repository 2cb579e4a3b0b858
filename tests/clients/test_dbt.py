"""Takes the example project through dbt's commands."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.keys import KeyPair
from support.server import Server

ROOT = Path(__file__).parents[2]


class Project:
    def __init__(self, folder, server, cursor):
        self.folder, self.server, self.cursor = folder, server, cursor

    def dbt(self, arguments, **variables):
        command = [ROOT / ".deps/dbt/bin/dbt", *arguments.split(), "--vars", json.dumps(variables)]
        environment = {**os.environ, "FIRN_PORT": str(self.server.port)}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def rows(self, sql):
        return self.cursor.execute(sql).fetchall()

    def takings(self):
        return {harbour: float(sum) for harbour, sum in self.rows("SELECT * FROM analytics.harbour_takings")}

    def dynamic_tables(self):
        return self.rows('SHOW DYNAMIC TABLES IN analytics ->> SELECT "created_on", "target_lag" FROM $1')


@pytest.fixture
def project(tmp_path):
    folder = shutil.copytree(ROOT / "examples/dbt", tmp_path / "project", ignore=shutil.ignore_patterns("target"))
    with Server(options=["--init", folder / "init.sql"]) as server, server.connect(database="ferries") as connection:
        yield Project(folder, server, connection.cursor())


def test_the_commands(project):
    assert "OK connection ok" in project.dbt("debug --connection")
    assert "PASS=10 WARN=0 ERROR=0" in project.dbt("build")
    assert project.takings() == {"North Quay": 426, "Old Pier": 260}

    project.rows("INSERT INTO analytics.crossings VALUES (5, 3, '2026-05-02 11:00', 4), (6, 3, '2026-05-03', 8)")
    project.rows("UPDATE analytics.routes SET fare = 5 WHERE route = 3")
    project.dbt("run")
    assert project.rows("SELECT passengers FROM analytics.daily_passengers ORDER BY day") == [(132,), (40,), (8,)]
    project.dbt("snapshot")
    fares = "SELECT fare, dbt_valid_to IS NULL FROM analytics.fare_history WHERE route = 3 ORDER BY fare"
    assert project.rows(fares) == [(3.25, False), (5, True)]

    project.dbt("docs generate")
    model = json.loads((project.folder / "target/catalog.json").read_text())["nodes"]["model.ferries.harbour_takings"]
    assert model["metadata"]["type"] == "DYNAMIC TABLE"
    assert model["columns"]["HARBOUR"]["comment"] == "Where the crossings began."


def test_a_dynamic_table_model(project):
    run = "run --select +harbour_takings"
    project.dbt("seed")
    project.dbt(run)
    [(created, lag)] = project.dynamic_tables()
    assert lag == "1 minute"

    project.rows("DELETE FROM analytics.crossings WHERE route = 2")
    project.rows("ALTER DYNAMIC TABLE analytics.harbour_takings REFRESH")
    history = "SELECT refresh_action FROM TABLE(information_schema.dynamic_table_refresh_history())"
    assert ("INCREMENTAL",) in project.rows(history)

    assert "No configuration changes" in project.dbt(run)
    project.dbt(run, lag="5 minutes")
    assert project.dynamic_tables() == [(created, "5 minutes")]
    project.dbt(run + " --full-refresh")
    assert project.dynamic_tables()[0][0] > created

    for kind in ("table", "dynamic_table"):
        project.dbt(run, takings_as=kind)
        assert len(project.dynamic_tables()) == (kind == "dynamic_table")
        assert project.takings() == {"North Quay": 342, "Old Pier": 260}


PYTHON_MODEL = """
def model(dbt, session):
    dbt.config(materialized="incremental", unique_key="route", packages=["pandas"])
    frame = dbt.ref("routes").to_pandas()
    return frame.assign(RETURN_FARE=2 * frame["FARE"], AGAIN=dbt.is_incremental)
"""


def test_a_python_model(project):
    (project.folder / "models/return_fares.py").write_text(PYTHON_MODEL)
    project.dbt("seed")
    fares = "SELECT return_fare, again FROM analytics.return_fares WHERE route = 3"
    project.dbt("run --select return_fares")
    assert project.rows(fares) == [(6.5, False)]
    project.rows("UPDATE analytics.routes SET fare = 5 WHERE route = 3")
    project.dbt("run --select return_fares")
    assert project.rows(fares) == [(10, True)]


def test_a_service_user_with_a_key_or_a_token(project):
    key = KeyPair()
    project.rows(f"CREATE USER dbt TYPE = SERVICE RSA_PUBLIC_KEY = '{key.public}'")
    project.rows("GRANT ROLE transformer TO USER dbt")
    token = project.rows("ALTER USER dbt ADD PAT runs ROLE_RESTRICTION = 'transformer'")[0][1]
    profile = project.folder / "profiles.yml"
    original = profile.read_text()
    for credential in [f"private_key_path: {key.save(project.folder / 'key.p8')}", f"password: {token}"]:
        profile.write_text(original.replace("password: unchecked", credential))
        assert "OK connection ok" in project.dbt("debug --connection")
