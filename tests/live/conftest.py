"""Real servers on loopback, each started once for a file of tests, and a Firn for each test."""

import secrets
from types import SimpleNamespace

import pytest

from support import kafka, postgres
from support.client import Client
from support.network import eventually


class Firn(Client):
    def rows(self, sql):
        return self.execute(sql).rows

    def status(self, connector):
        """Returns the row of DESCRIBE for `SOURCE name` or `SINK name`."""
        result = self.execute(f"DESCRIBE {connector}")
        return SimpleNamespace(**dict(zip(result.columns, result.rows[0], strict=True)))

    def await_state(self, connector, state):
        """Returns the connector's error, once it is in that state."""
        eventually(lambda: self.status(connector).state, state)
        return self.status(connector).error

    def await_rows(self, sql, rows):
        eventually(lambda: self.rows(sql), rows)


@pytest.fixture
def live(tmp_path):
    with Firn(tmp_path / "data") as client:
        yield client


@pytest.fixture(scope="module")
def postgres_server(tmp_path_factory):
    with postgres.start(tmp_path_factory.mktemp("postgres"), postgres.LOGICAL) as server:
        yield server


class Database:
    def __init__(self, server):
        self.server, self.name = server, f"db_{secrets.token_hex(4)}"
        server.execute(f"CREATE DATABASE {self.name}")
        self.endpoint = server.endpoint(self.name)

    def connect(self):
        return self.server.connect(self.name)

    def run(self, sql):
        """Runs statements as one transaction, and returns the rows of the first."""
        with self.connect() as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def leftovers(self):
        """Returns the names of the database's slots and publications."""
        slots = "SELECT slot_name FROM pg_replication_slots WHERE database = current_database()"
        return self.run(f"{slots} UNION ALL SELECT pubname FROM pg_publication")


@pytest.fixture
def database(postgres_server, live):
    """A new database in PostgreSQL, and the secret LOGIN for it in Firn."""
    live.execute(postgres_server.create_secret())
    yield Database(postgres_server)
    live.close()
    slots = "FROM pg_replication_slots"
    postgres_server.execute(f"SELECT pg_drop_replication_slot(slot_name) {slots} WHERE NOT active")


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with kafka.start(tmp_path_factory.mktemp("kafka")) as server:
        yield server
