import json
import os
import re
import time

import pytest

from support.client import Client
from support.trino import Trino, start

PATIENCE = 300


@pytest.fixture(scope="session")
def trino(tmp_path_factory):
    """A new cluster, or the one on loopback that $TRINO_PLACES describes."""
    if places := os.environ.get("TRINO_PLACES"):
        yield Trino(json.loads(places))
    else:
        with start(tmp_path_factory.mktemp("trino")) as cluster:
            yield cluster


@pytest.fixture
def connect(trino, tmp_path):
    """Opens the test's data directory on the cluster."""
    return lambda url=None, options=(): Client(tmp_path / "data", ["--engine", url or trino.url, *options], PATIENCE)


@pytest.fixture
def firn(connect):
    with connect() as client:
        yield client


@pytest.fixture
def eventually():
    def wait(condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "it never came to pass"
            time.sleep(0.5)

    return wait


@pytest.fixture
def schema_of():
    def find(client, table):
        text = client.execute(f"SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('{table}')").value()
        return re.search(r"firn_\w+", text)[0]

    return find
