"""Sources: PostgreSQL beside its own COPY and logical replica, and Kafka beside COPY INTO."""

from __future__ import annotations

import json
import re
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from queue import Queue
from statistics import median
from threading import Thread
from typing import NamedTuple

from bench.process import MemoryWatch
from bench.report import at_most, milliseconds, percentile, print_heading, print_row, times, verdict
from bench.systems import seconds
from support import kafka, pgbench, postgres
from support.client import Client
from support.network import eventually
from support.postgres import Postgres

MEMORY_LIMIT_BYTES = 10**9
# A probe is a row of history that changes no balance. No teller of pgbench's has this number.
PROBE = "INSERT INTO pgbench_history (tid, delta) VALUES (0, 0)"
PROBE_SECONDS = 0.05
PROBES = "UNION ALL SELECT 'probes', 1 FROM pgbench_history WHERE tid = 0"
REPORT = pgbench.BALANCES.replace(pgbench.AMOUNTS, f"{pgbench.AMOUNTS} {PROBES}")
TOTALS = "SELECT COUNT(*), SUM(record_content:ms::INT) FROM {}"


class Load(NamedTuple):
    transactions_per_second: float
    latencies: list[float]


def open_firn(folder: Path) -> Client:
    return Client(folder, ["--memory-limit", "1GB"], timeout=1800)


def settled(firn: Client, sql: str) -> float:
    """Times a statement together with the work that it puts off."""
    return seconds(lambda: (firn.execute(sql), firn.execute("CALL SYSTEM$CHECKPOINT()")))


def print_ratio(title: str, own: float, peer: str, peers: float, most: float | None) -> None:
    target = at_most(most, own / peers) if most else ""
    print_row(title, milliseconds(own), peer, milliseconds(peers), times(own / peers), target)


def under_pgbench(server: Postgres, duration: int, probes_shown: Callable[[], int]) -> Load:
    """Runs pgbench as fast as it goes, and times each probe from its commit until a reader sees it.

    Probes go on at their own pace while the reader waits, so a stall counts once for each probe that it holds up.
    """
    server.execute("DELETE FROM pgbench_history WHERE tid = 0", "CHECKPOINT")
    eventually(probes_shown, 0)
    writer = server.pgbench("--no-vacuum", "--client=4", "--protocol=prepared", f"--time={duration}")
    commits: Queue[float | None] = Queue()

    def probe() -> None:
        with server.connect() as connection:
            while writer.poll() is None:
                connection.execute(PROBE)
                commits.put(time.perf_counter())
                time.sleep(PROBE_SECONDS)
        commits.put(None)

    Thread(target=probe).start()
    latencies: list[float] = []
    shown = 0
    while (committed := commits.get()) is not None:
        while shown <= len(latencies) and (shown := probes_shown()) <= len(latencies):
            time.sleep(0.001)
        latencies.append(time.perf_counter() - committed)
    return Load(float(re.findall(r"tps = ([\d.]+)", writer.communicate()[0])[0]), latencies)


def follow_with_replica(folder: Path, server: Postgres, options: Namespace) -> Load:
    with postgres.start(folder) as replica, replica.connect() as reader:
        pgbench.fill(replica, 1)
        reader.execute(f"TRUNCATE {', '.join(pgbench.TABLES)}; CREATE INDEX ON pgbench_history (tid) WHERE tid = 0")
        server.execute("CREATE PUBLICATION bank FOR ALL TABLES")
        reader.execute(
            f"CREATE SUBSCRIPTION bank CONNECTION '{server.address()} password={server.password}' PUBLICATION bank"
        )
        eventually(lambda: replica.execute("SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel"), "t", 1800)
        replica.execute("ANALYZE", "CHECKPOINT")
        count = "SELECT count(*) FROM pgbench_history WHERE tid = 0"
        load = under_pgbench(server, options.live_seconds, lambda: int(reader.execute(count).fetchall()[0][0]))
        reader.execute("DROP SUBSCRIPTION bank")
        return load


def follow_with_firn(firn: Client, server: Postgres, options: Namespace) -> Load:
    firn.execute(f"CREATE DYNAMIC TABLE report TARGET_LAG = '100 milliseconds' REFRESH_MODE = INCREMENTAL AS {REPORT}")
    count = "SELECT ZEROIFNULL(SUM(n)) FROM report WHERE kind = 'probes'"
    load = under_pgbench(server, options.live_seconds, lambda: int(str(firn.execute(count).value())))
    with server.connect() as connection:
        expected = set(connection.execute(REPORT).fetchall())
    eventually(lambda: set(firn.execute("SELECT * FROM report").rows), expected)
    return load


def run_postgres(folder: Path, options: Namespace) -> list[str]:
    with postgres.start(folder, postgres.ROOMY | postgres.LOGICAL) as server, open_firn(folder / "bank") as firn:
        memory = MemoryWatch(firn.pid)
        pgbench.fill(server, options.pgbench_scale)
        server.execute("CHECKPOINT")
        firn.execute(server.create_secret())
        exports = [rf"\copy {table} TO '{folder / table}'" for table in pgbench.TABLES]
        peers = median(seconds(lambda: server.execute(*exports)) for _ in range(options.rounds))
        copies = []
        for _ in range(options.rounds):
            firn.execute("DROP SOURCE IF EXISTS bank")
            copies.append(settled(firn, pgbench.create_source(server.endpoint())))
        print_ratio(f"First copy of {options.pgbench_scale * 100_000:,} accounts", median(copies), "COPY TO", peers, 2)

        own = follow_with_firn(firn, server, options)
        firn.execute("DROP SOURCE bank")
        firn.close()
        replica = follow_with_replica(folder, server, options)
        for rank, most in [(50, None), (99, 5)]:
            late, peers = percentile(own.latencies, rank), percentile(replica.latencies, rank)
            print_ratio(f"Commit to report under pgbench, p{rank}", late, "Logical replica", peers, most)
        # A follower that falls behind shows the last probe only after the backlog of the whole run.
        kept_up = options.live_seconds / (options.live_seconds + own.latencies[-1])
        return [
            f"Firn applied at {kept_up:.2%} of pgbench's pace ({verdict('99%', kept_up >= 0.99)}).",
            f"pgbench ran {own.transactions_per_second:,.0f} transactions a second beside Firn, and "
            f"{replica.transactions_per_second:,.0f} beside the replica. Of Firn's {len(own.latencies):,} probes, "
            f"the slowest took {milliseconds(max(own.latencies))}.",
            memory_sentence("PostgreSQL", memory),
        ]


def memory_sentence(system: str, memory: MemoryWatch) -> str:
    peak = memory.peak.own_gib * 2**30
    return f"Firn's peak memory with {system}: {peak / 10**9:.2f} GB ({verdict('1 GB', peak <= MEMORY_LIMIT_BYTES)})."


def click(number: int) -> str:
    page = f"/products/{number * 7919 % 10_007}"
    return json.dumps({"id": number, "user": f"user-{number % 50_000}", "page": page, "ms": number % 977, "ok": True})


def run_kafka(folder: Path, options: Namespace) -> list[str]:
    with kafka.start(folder) as broker, open_firn(folder / "clicks") as firn:
        memory = MemoryWatch(firn.pid)
        topic, file = broker.create_topic(4), folder.resolve() / "clicks.json"
        records = [click(number) for number in range(options.records)]
        broker.send(topic, records)
        file.write_text("\n".join(records))
        firn.execute("CREATE STAGE files")
        firn.execute(f"PUT 'file://{file}' @files AUTO_COMPRESS = FALSE")
        copies, reads = [], []
        create = f"CREATE SOURCE clicks FROM KAFKA BROKERS = '{broker.address}' TOPIC = '{topic}'"
        for _ in range(options.rounds):
            firn.execute("CREATE OR REPLACE TABLE copied (record_content VARIANT)")
            copies.append(settled(firn, "COPY INTO copied FROM @files FILE_FORMAT = (TYPE = JSON)"))
            firn.execute("DROP SOURCE IF EXISTS clicks")
            reads.append(settled(firn, create))
        totals = (firn.execute(TOTALS.format(table)) for table in ("copied", "clicks"))
        if len({result.rows[0] for result in totals}) != 1:
            raise SystemExit("The topic and the file give different rows.")
        print_ratio(f"{options.records:,} records from Kafka", median(reads), "COPY INTO", median(copies), 1.5)
        return [memory_sentence("Kafka", memory)]


def run(part: Callable[[Path, Namespace], list[str]], folder: Path, options: Namespace) -> None:
    print_heading(["", "Firn", "Peer", "Its time", "Ratio", "Target"])
    print("", *part(folder, options), sep="\n")
