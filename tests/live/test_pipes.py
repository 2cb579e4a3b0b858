"""Pipes over files that are still being written, and under kills."""

import random
import time
from functools import partial

import pytest

from support.client import Client
from support.network import Relay
from support.s3 import CREDENTIALS, S3Server


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    server = S3Server(tmp_path_factory.mktemp("s3"))
    yield server
    server.kill()


def test_a_file_is_loaded_when_its_writer_is_done(tmp_path):
    (tmp_path / "in").mkdir()
    with Client(options=["--clock", "2026-01-01T00:00:00Z", "--map-url", f"s3://in={tmp_path / 'in'}"]) as firn:

        def rows_after_a_minute():
            firn.execute("CALL SYSTEM$ADVANCE_CLOCK('1 minute')")
            return firn.execute("SELECT n FROM t ORDER BY n").column("N")

        firn.execute("CREATE TABLE t (n INT)")
        firn.execute("CREATE STAGE s URL = 's3://in/'")
        firn.execute("CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @s")
        path = tmp_path / "in" / "a.csv"
        with path.open("wb", buffering=0) as file:
            file.write(b"1\n2")
            assert rows_after_a_minute() == []
            file.write(b"0\n")
        assert rows_after_a_minute() == [1, 20]
        path.write_text("1\n20\n3\n")
        assert rows_after_a_minute() == [1, 20]
        assert "has changed" in firn.execute("SELECT error_message FROM ERROR_TABLE(p)").value()


def test_kills_lose_and_repeat_nothing(s3, tmp_path, seed, amount):
    chance = random.Random(seed)
    relay = Relay(s3.port, partial(random.Random(seed).randrange, 60_000))
    victims = ["server", *["firn"] * 4] * amount(1, 10)
    chance.shuffle(victims)
    files, size = 0, 2000
    with Client(tmp_path / "data") as firn:
        firn.execute("CREATE TABLE t (n INT)")
        firn.execute(f"CREATE STAGE s URL = 's3://kills/' ENDPOINT = '127.0.0.1:{relay.port}' {CREDENTIALS}")
        firn.execute("CREATE PIPE p AUTO_INGEST = TRUE AS COPY INTO t FROM @s ON_ERROR = CONTINUE")
        for victim in victims:
            for _ in range(4):
                lines = "".join(f"{n}\n" for n in range(files * size, (files + 1) * size))
                s3.put("kills", f"{files}.csv", f"{lines}bad{files}\n".encode())
                files += 1
            time.sleep(chance.uniform(0, 1.5))
            if victim == "firn":
                firn.restart(crash=True)
            else:
                s3.kill()
                s3.start()
            counts = "SELECT COUNT(*), COUNT(DISTINCT n), (SELECT COUNT(*) FROM ERROR_TABLE(p)) FROM t"
            ((rows, distinct, rejected),) = firn.execute(counts).rows
            assert rows == distinct == rejected * size
        deadline = time.monotonic() + amount(60, 600)
        while firn.execute(counts).rows[0][0] < files * size and time.monotonic() < deadline:
            time.sleep(0.2)
        status = firn.execute("SELECT SYSTEM$PIPE_STATUS('p')").value()
        assert firn.execute(counts).rows == [(files * size, files * size, files)], status
    relay.close()
    assert relay.cuts > 0
