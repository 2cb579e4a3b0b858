"""A throwaway Kafka broker on loopback."""

from __future__ import annotations

import secrets
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from support.network import Relay, eventually, free_port

JARS = Path(__file__).parents[2] / ".deps/kafka/lib"
USER = "app"


class Kafka:
    """Beside its plain listener the broker has one behind a relay, and one that takes TLS and SASL."""

    def __init__(self, home: Path) -> None:
        if not JARS.exists():
            raise SystemExit("Kafka is not installed. `make test-live` installs it.")
        self._home, self.password = home, secrets.token_hex()
        ports = {name: free_port() for name in ("PLAIN", "RELAYED", "SECURE", "CONTROLLER")}
        self.relay = Relay(ports["RELAYED"])
        self.address, self.relayed, self.secure = (
            f"127.0.0.1:{port}" for port in (ports["PLAIN"], self.relay.port, ports["SECURE"])
        )
        self.certificate = self._make_certificate()
        login = "org.apache.kafka.common.security.{} required{};"
        settings = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "log.dirs": home / "data",
            "controller.quorum.voters": f"1@127.0.0.1:{ports['CONTROLLER']}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "PLAIN",
            "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items()),
            "advertised.listeners": f"PLAIN://{self.address},RELAYED://{self.relayed},SECURE://{self.secure}",
            "listener.security.protocol.map": "PLAIN:PLAINTEXT,RELAYED:PLAINTEXT,SECURE:SASL_SSL,CONTROLLER:PLAINTEXT",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.secure.plain.sasl.jaas.config": login.format(
                "plain.PlainLoginModule", f' user_{USER}="{self.password}"'
            ),
            "listener.name.secure.scram-sha-512.sasl.jaas.config": login.format("scram.ScramLoginModule", ""),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": home / "keys.pem",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            # A broker that was killed cannot register again until its session has expired.
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
        }
        (home / "settings").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        scram = f"SCRAM-SHA-512=[name={USER},password={self.password}]"
        formatting = ["format", "--cluster-id", secrets.token_hex(11), "--config", "settings", "--add-scram", scram]
        if self._java("kafka.tools.StorageTool", *formatting).wait() != 0:
            raise RuntimeError((home / "log").read_text())
        self.start()

    def start(self) -> None:
        self._process = self._java("kafka.Kafka", "settings")
        self.admin = AdminClient(self.settings())

        def is_serving() -> bool:
            if self._process.poll() is not None:
                raise RuntimeError((self._home / "log").read_text())
            with suppress(KafkaException):
                return bool(self.admin.list_topics(timeout=1).brokers)
            return False

        eventually(is_serving, True, 180)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def settings(self, **more: Any) -> dict[str, Any]:
        """Returns a client's properties. An underscore in a name stands for a point."""
        own = {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 500}
        return own | {name.replace("_", "."): value for name, value in more.items()}

    def create_topic(self, partitions: int = 1, name: str | None = None) -> str:
        name = name or f"topic-{secrets.token_hex(4)}"
        self.admin.create_topics([NewTopic(name, partitions, 1)])[name].result()
        eventually(lambda: len(self._partitions(name)), partitions)
        return name

    def send(self, topic: str, values: Iterable[str | bytes | None], **more: Any) -> None:
        producer = Producer(self.settings(enable_idempotence=True, queue_buffering_max_messages=10_000_000))
        for value in values:
            producer.produce(topic, value, **more)
        assert producer.flush(120) == 0

    def read(self, topic: str) -> list[Message]:
        """Returns the committed records, in order within each partition."""
        unfinished = set(self._partitions(topic))
        consumer = Consumer(self.settings(group_id="tests", enable_auto_commit=False, enable_partition_eof=True))
        consumer.assign([TopicPartition(topic, partition, 0) for partition in unfinished])
        records = []
        while unfinished:
            record = consumer.poll(60)
            assert record is not None
            if (error := record.error()) is None:
                records.append(record)
            elif error.code() == KafkaError._PARTITION_EOF:
                unfinished.discard(record.partition() or 0)
        consumer.close()
        return records

    def _partitions(self, topic: str) -> list[int]:
        found = self.admin.list_topics(timeout=60).topics.get(topic)
        return list(found.partitions) if found else []

    def _make_certificate(self) -> Path:
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
        command = [*request.split(), "-out", "cert.pem", "-keyout", "key.pem"]
        subprocess.run(command, cwd=self._home, check=True, capture_output=True)
        key, certificate = self._home / "key.pem", self._home / "cert.pem"
        (self._home / "keys.pem").write_text(key.read_text() + certificate.read_text())
        return certificate

    def _java(self, *arguments: str) -> subprocess.Popen[bytes]:
        command = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS}/*", *arguments]
        with (self._home / "log").open("a") as log:
            return subprocess.Popen(command, cwd=self._home, stdout=log, stderr=log)


@contextmanager
def start(folder: Path) -> Iterator[Kafka]:
    with tempfile.TemporaryDirectory(dir=folder, prefix="kafka-") as name:
        broker = Kafka(Path(name).resolve())
        try:
            yield broker
        finally:
            broker.kill()
            broker.relay.close()
