"""A Trino coordinator and a worker on loopback, as examples/trino says: tables in S3, a catalog in PostgreSQL."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow.fs
from pyiceberg.catalog.sql import SqlCatalog

from support import postgres, s3
from support.network import free_port

EXAMPLE = Path(__file__).parents[2] / "examples" / "trino"
CATALOG = BUCKET = "lake"
# Firn takes the keys of the lake from its environment. Amazon's libraries must not look for any elsewhere.
KEYS = {"AWS_ACCESS_KEY_ID": s3.KEY_ID, "AWS_SECRET_ACCESS_KEY": s3.SECRET_KEY, "AWS_EC2_METADATA_DISABLED": "true"}
os.environ.update(KEYS)
COORDINATOR, WORKER = "coordinator", "worker"
# Statements are short, so the JVM's optimizing compiler would take more time than it saves.
QUICK_JVM = ("-Xms2g", "-Xmx3g", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=512m", "-XX:+UseSerialGC")
NEEDED_JVM = (
    "--add-modules=jdk.incubator.vector",
    "-Djdk.attach.allowAttachSelf=true",
    "-Dconfig=etc/config.properties",
)
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def installation() -> Path:
    """$TRINO_PREFIX, else the environment that `make test-trino` creates."""
    return Path(os.environ.get("TRINO_PREFIX", Path(__file__).parents[2] / ".deps" / "trino")).resolve()


def read_properties(path: Path) -> dict[str, str]:
    lines = path.read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))


def write_properties(path: Path, properties: Mapping[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))


class TrinoError(Exception):
    pass


class Trino:
    """A client of a cluster, for looking at what Firn has done there. `places` are the variables of the example."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self.places = places
        self.port = int(places["COORDINATOR_URL"].rpartition(":")[2])
        self.settings = f"location=s3://{BUCKET}/firn&s3_endpoint={places['S3_ENDPOINT']}"
        self.url = f"trino://127.0.0.1:{self.port}/{CATALOG}?{self.settings}"

    def files(self) -> pyarrow.fs.FileSystem:
        """The lake's S3, with paths such as `lake/folder/file`."""
        return pyarrow.fs.S3FileSystem(
            access_key=s3.KEY_ID,
            secret_key=s3.SECRET_KEY,
            region="us-east-1",
            endpoint_override=self.places["S3_ENDPOINT"],
        )

    def stage(self, name: str, folder: str) -> str:
        """Returns the statement that makes a stage of a folder in the lake's bucket."""
        endpoint = self.places["S3_ENDPOINT"]
        return f"CREATE STAGE {name} URL = 's3://{BUCKET}/{folder}/' ENDPOINT = '{endpoint}' {s3.CREDENTIALS}"

    def iceberg(self) -> SqlCatalog:
        """PyIceberg's way into the same catalog."""
        login = "{CATALOG_USER}:{CATALOG_PASSWORD}@{CATALOG_HOST}".format(**self.places)
        store = {
            "s3.endpoint": self.places["S3_ENDPOINT"],
            "s3.region": "us-east-1",
            "s3.access-key-id": s3.KEY_ID,
            "s3.secret-access-key": s3.SECRET_KEY,
        }
        return SqlCatalog(CATALOG, uri=f"postgresql+psycopg://{login}/postgres", warehouse=f"s3://{BUCKET}", **store)

    def fetch(self, path: str, body: str | None = None, session: str = "") -> Any:
        url = path if "://" in path else f"http://127.0.0.1:{self.port}{path}"
        # Other programs have time zones of their own.
        headers = {"X-Trino-User": "firn", "X-Trino-Session": session, "X-Trino-Time-Zone": "America/New_York"}
        request = urllib.request.Request(url, body.encode() if body else None, headers)
        with DIRECT.open(request, timeout=120) as reply:
            return json.load(reply)

    def rows(self, sql: str, session: str = "") -> list[list[Any]]:
        """`session` has properties, as `name=value`."""
        rows: list[list[Any]] = []
        page = self.fetch("/v1/statement", sql, session)
        while True:
            if "error" in page:
                raise TrinoError(page["error"]["message"])
            rows += page.get("data", [])
            if "nextUri" not in page:
                return rows
            page = self.fetch(page["nextUri"])

    def queries(self) -> dict[str, Any]:
        """Those that Firn's statements and refreshes have sent and the coordinator remembers, by id."""
        known = self.fetch("/v1/query")
        return {each["queryId"]: each for each in known if (each["session"].get("source") or "").startswith("firn_")}

    def rows_read(self, queries: Iterable[Any]) -> int:
        """From tables' files, before any filter."""
        details = (self.fetch(f"/v1/query/{each['queryId']}?pruned=true") for each in queries)
        return sum(each["queryStats"]["physicalInputPositions"] for each in details)

    def nodes(self, queries: Iterable[Any]) -> set[str]:
        """Those that ran a task of theirs."""
        details = (self.fetch(f"/v1/query/{each['queryId']}") for each in queries)
        stages = [stage for each in details if "stages" in each for stage in each["stages"]["stages"]]
        return {task["taskStatus"]["nodeId"] for stage in stages for task in stage["tasks"]}


class Cluster(Trino):
    def __init__(self, folder: Path, places: Mapping[str, str], jvm: tuple[str, ...], settings: Mapping[str, object]):
        super().__init__({**places, "COORDINATOR_URL": f"http://127.0.0.1:{free_port()}"})
        self._folder = folder
        self._jvm = jvm
        self._ports = {COORDINATOR: self.port, WORKER: free_port()}
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        for node in (COORDINATOR, WORKER):
            self._configure(node, settings)

    def start(self) -> None:
        """Starts whichever nodes are not running, and waits until both take work."""
        for node in {COORDINATOR, WORKER} - set(self._processes):
            home = self._folder / node
            server = installation() / "server"
            command = [str(installation() / "bin/java"), *self._jvm, *NEEDED_JVM, "-cp", f"{server}:{server}/*", "Main"]
            own = {"COORDINATOR": str(node == COORDINATOR).lower(), "PORT": str(self._ports[node])}
            environment = {**self.places, **KEYS, **own, "LANG": "C.UTF-8"}
            with (home / "log").open("ab") as log:
                self._processes[node] = subprocess.Popen(command, cwd=home, env=environment, stdout=log, stderr=log)
        deadline = time.monotonic() + 300
        while not self._is_up():
            for node, process in self._processes.items():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise TrinoError(f"The {node} did not start:\n{(self._folder / node / 'log').read_text()[-3000:]}")
            time.sleep(0.5)

    def kill(self, *nodes: str) -> None:
        """Without names, it kills all that run."""
        for node in nodes or list(self._processes):
            process = self._processes.pop(node)
            process.kill()
            process.wait()

    def _is_up(self) -> bool:
        try:
            if any(self.fetch(f"http://127.0.0.1:{port}/v1/info")["starting"] for port in self._ports.values()):
                return False
            return self.rows("SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'") == [[2]]
        except (OSError, TrinoError):
            return False

    def _configure(self, node: str, settings: Mapping[str, object]) -> None:
        etc = self._folder / node / "etc"
        local = {
            "node.environment": "firn",
            "node.id": node,
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.log.enabled": "false",
            "plugin.dir": installation() / "plugin",
            "query.max-history": 200,
            "query.min-expire-age": "1m",
            "task.info.max-age": "30s",
            "query.remote-task.max-error-duration": "10s",
            "exchange.max-error-duration": "10s",
        }
        write_properties(
            etc / "config.properties", {**read_properties(EXAMPLE / "config.properties"), **local, **settings}
        )
        write_properties(etc / "catalog" / f"{CATALOG}.properties", read_properties(EXAMPLE / "lake.properties"))


@contextmanager
def start(
    folder: Path, jvm: tuple[str, ...] = QUICK_JVM, settings: Mapping[str, object] | None = None
) -> Iterator[Cluster]:
    """Starts S3, the catalog and both nodes, and stops them on leaving."""
    with ExitStack() as stack:
        (folder / "s3").mkdir(parents=True)
        store = s3.S3Server(folder / "s3")
        stack.callback(store.kill)
        store.put(BUCKET, "created", b"1")
        catalog = stack.enter_context(postgres.start(folder, {}))
        catalog.execute((EXAMPLE / "catalog.sql").read_text())
        places = {
            "S3_ENDPOINT": f"http://127.0.0.1:{store.port}",
            "CATALOG_HOST": f"127.0.0.1:{catalog.port}",
            "CATALOG_USER": postgres.USER,
            "CATALOG_PASSWORD": catalog.password,
        }
        cluster = Cluster(folder, places, jvm, settings or {})
        stack.callback(cluster.kill)
        cluster.start()
        yield cluster


if __name__ == "__main__":
    # A cluster that stays up saves each run of the tests half a minute. Give them what this prints, as $TRINO_PLACES.
    with tempfile.TemporaryDirectory() as name, start(Path(name)) as running:
        print(json.dumps(running.places), flush=True)
        signal.pause()
