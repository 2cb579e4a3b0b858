"""Sources that read Kafka, and sinks that write to it."""

import json
import random
import time

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewPartitions

from support import kafka
from support.client import StatementError
from support.network import eventually, free_port

NUMBERS = "SELECT record_content:n::INT AS n FROM clicks ORDER BY n"


def numbered(*span):
    return [json.dumps({"n": n}) for n in range(*span)]


def create_source(live, brokers, topic, options=""):
    live.execute(f"CREATE SOURCE clicks FROM KAFKA BROKERS = '{brokers}' TOPIC = '{topic}' FORMAT = JSON {options}")


def create_sink(live, table, brokers, topic, options=""):
    live.execute(f"CREATE SINK feed FROM {table} INTO KAFKA BROKERS = '{brokers}' TOPIC = '{topic}' {options}")


def await_numbers(live, numbers):
    live.await_rows(NUMBERS, [(n,) for n in numbers])


def test_records_have_the_connectors_columns(live, broker):
    topic = broker.create_topic(2)
    broker.send(topic, ['\ufeff{"b": "é", "a": [1.50]}'], key="k", partition=1, timestamp=1234, headers={"h": "v"})
    broker.send(topic, [None], partition=0, timestamp=5)
    create_source(live, broker.address, topic)
    result = live.execute("SELECT * FROM clicks ORDER BY record_metadata:partition")
    assert result.columns == ["RECORD_METADATA", "RECORD_CONTENT"]
    rows = [tuple(map(json.loads, row)) for row in result.rows]
    for metadata, _ in rows:
        assert metadata.pop("SnowflakeConnectorPushTime") > 0
    place = {"offset": 0, "topic": topic}
    assert rows == [
        ({**place, "partition": 0, "CreateTime": 5}, {}),
        ({**place, "partition": 1, "CreateTime": 1234, "key": "k", "headers": {"h": "v"}}, {"a": [1.5], "b": "é"}),
    ]
    assert live.rows("SELECT COUNT_IF(record_metadata = PARSE_JSON(TO_JSON(record_metadata))) FROM clicks") == [(2,)]


def test_new_records_and_partitions_reach_a_report(live, broker):
    topic = broker.create_topic(2)
    broker.send(topic, numbered(60_000))
    create_source(live, broker.address, topic)
    live.execute(
        "CREATE DYNAMIC TABLE total TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "
        "SELECT COUNT(*) AS n, SUM(record_content:n::INT) AS total FROM clicks"
    )
    assert live.rows("SELECT * FROM total") == [(60_000, sum(range(60_000)))]
    broker.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
    eventually(lambda: len(broker.admin.list_topics(topic).topics[topic].partitions), 3)
    broker.send(topic, numbered(60_000, 60_010), partition=2)
    live.await_rows("SELECT COUNT(*) FROM clicks", [(60_010,)])
    assert live.refresh("total") == "INCREMENTAL"
    assert live.rows("SELECT * FROM total") == [(60_010, sum(range(60_010)))]


def test_bad_records_go_to_the_error_table(live, broker):
    topic = broker.create_topic()
    broker.send(topic, ['{"n": 0}', '{"n": ', b"\xff\xfe", "", '{"n": 1}'])
    create_source(live, broker.address, topic)
    live.restart(crash=True)
    broker.send(topic, ["not json", '{"n": 2}'])
    await_numbers(live, range(3))
    errors = live.rows("SELECT error_metadata:offset::INT, error_message FROM ERROR_TABLE(clicks) ORDER BY 1")
    assert [offset for offset, _ in errors] == [1, 2, 3, 5]
    assert "JSON" in errors[0][1] and "UTF-8" in errors[1][1] and "empty" in errors[2][1]


def test_only_committed_records_are_read(live, broker):
    topic = broker.create_topic()
    producer = Producer(broker.settings(transactional_id=topic))
    producer.init_transactions()
    for n, end in enumerate([producer.commit_transaction, producer.abort_transaction, producer.flush]):
        producer.begin_transaction()
        producer.produce(topic, json.dumps({"n": n}))
        producer.flush()
        end()
    create_source(live, broker.address, topic)
    await_numbers(live, [0])
    producer.commit_transaction()
    await_numbers(live, [0, 2])


def test_expired_offsets_stop_the_source(live, broker):
    topic = broker.create_topic()
    broker.send(topic, numbered(2))
    create_source(live, broker.address, topic)
    live.execute("ALTER SOURCE clicks SUSPEND")
    broker.send(topic, numbered(2, 6))
    next(iter(broker.admin.delete_records([TopicPartition(topic, 0, 4)]).values())).result()
    live.execute("ALTER SOURCE clicks RESUME")
    assert "lost the offsets 2 to 3" in live.await_state("SOURCE clicks", "STOPPED")
    assert live.rows(NUMBERS) == [(0,), (1,)]
    live.execute("ALTER SOURCE clicks REFRESH")
    assert live.rows(NUMBERS) == [(0,), (1,), (4,), (5,)]
    assert "lost the offsets 2 to 3" in live.execute("SELECT error_message FROM ERROR_TABLE(clicks)").value()


def test_a_topic_that_was_made_anew_stops_the_source(live, broker):
    topic = broker.create_topic()
    broker.send(topic, numbered(2))
    create_source(live, broker.address, topic)
    live.close()
    broker.admin.delete_topics([topic])[topic].result()
    broker.send(broker.create_topic(1, topic), numbered(2, 6))
    live.restart()
    assert "made anew" in live.await_state("SOURCE clicks", "STOPPED")
    live.execute("ALTER SOURCE clicks REFRESH")
    await_numbers(live, range(6))


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_tls_and_sasl(live, broker, mechanism):
    topic = broker.create_topic()
    broker.send(topic, numbered(2))
    secret = f"CREATE OR REPLACE SECRET login TYPE = PASSWORD USERNAME = '{kafka.USER}' PASSWORD = '{{}}'".format
    login, trust = f"SECRET = login SASL_MECHANISM = '{mechanism}'", f"CA_FILE = '{broker.certificate}'"
    live.execute(secret("wrong"))
    with pytest.raises(StatementError, match="uthentication"):
        create_source(live, broker.secure, topic, f"{login} {trust}")
    live.execute(secret(broker.password))
    with pytest.raises(StatementError, match="certificate"):
        create_source(live, broker.secure, topic, login)
    create_source(live, broker.secure, topic, f"{login} {trust}")
    live.execute(
        f"CREATE SINK out FROM clicks INTO KAFKA BROKERS = '{broker.secure}' TOPIC = '{topic}-out' {login} {trust}"
    )
    assert len(broker.read(f"{topic}-out")) == 2


def test_a_source_that_cannot_start_leaves_nothing(live, broker):
    with pytest.raises(StatementError, match="Unknown topic"):
        create_source(live, broker.address, "missing")
    with pytest.raises(StatementError, match="Connection refused"):
        create_source(live, f"127.0.0.1:{free_port()}", "missing")
    assert live.rows("SHOW SOURCES") == live.rows("SHOW TABLES") == []
    assert "missing" not in broker.admin.list_topics().topics


def records_of(broker, topic):
    return [tuple(part and json.loads(part) for part in (each.key(), each.value())) for each in broker.read(topic)]


def test_a_sink_with_a_key_writes_upserts_and_tombstones(live, broker):
    topic = broker.create_topic()
    live.execute("CREATE TABLE sales AS SELECT * FROM VALUES ('a', 1), ('b', 2), ('c', 3) v(region, amount)")
    define = """CREATE OR REPLACE DYNAMIC TABLE report TARGET_LAG = DOWNSTREAM AS
    SELECT region, SUM(amount) n FROM sales {} GROUP BY 1"""
    live.execute(define.format(""))
    live.execute(
        f"CREATE SINK feed FROM report INTO KAFKA BROKERS = '{broker.address}' TOPIC = '{topic}' KEY = (region)"
    )
    live.execute("INSERT OVERWRITE INTO sales VALUES ('b', 5), ('c', 3)")
    live.refresh("report")
    changes = [({"REGION": "a"}, None), ({"REGION": "b"}, {"REGION": "b", "N": 5})]
    eventually(lambda: records_of(broker, topic)[3:], changes)
    live.execute(define.format("WHERE region <> 'c'"))
    eventually(lambda: records_of(broker, topic)[3:], [*changes, ({"REGION": "c"}, None)])


def test_a_sink_that_sends_all_again_keeps_its_deletes_and_notices_a_new_topic(live, broker):
    topic = broker.create_topic()
    live.execute("CREATE TABLE t AS SELECT * FROM VALUES (1), (2) v(id)")
    create_sink(live, "t", broker.address, topic, "KEY = (id)")
    live.execute("ALTER SINK feed SUSPEND")
    live.execute("DELETE FROM t WHERE id = 1")
    live.execute("ALTER SINK feed REFRESH")
    assert records_of(broker, topic)[2:] == [({"ID": 1}, None), ({"ID": 2}, {"ID": 2})]
    broker.admin.delete_topics([topic])[topic].result()
    broker.create_topic(1, topic)
    live.execute("ALTER SINK feed RESUME")
    assert "made anew" in live.await_state("SINK feed", "STOPPED")
    live.execute("ALTER SINK feed REFRESH")
    assert records_of(broker, topic) == [({"ID": 2}, {"ID": 2})]


def test_a_source_that_keeps_up_with_a_busy_topic_is_not_behind(live, broker):
    topic = broker.create_topic()
    create_source(live, broker.address, topic)
    producer, start = Producer(broker.settings(linger_ms=0)), time.monotonic()

    def is_caught_up_under_load():
        producer.produce(topic, "{}")
        elapsed = time.monotonic() - start
        return elapsed > 2 and live.status("SOURCE clicks").lag_seconds < 1

    eventually(is_caught_up_under_load, True)


def test_firn_exits_while_the_broker_does_not_answer(live, broker):
    topic = broker.create_topic()
    create_source(live, broker.relayed, topic)
    live.execute("CREATE TABLE t (id INT)")
    create_sink(live, "t", broker.relayed, topic)
    live.execute("INSERT INTO t VALUES (1)")
    live.await_rows("SELECT COUNT(*) FROM clicks", [(1,)])
    broker.relay.flowing.clear()
    try:
        live.execute("INSERT INTO t VALUES (2)")
        eventually(lambda: live.status("SINK feed").lag_seconds > 2, True)
        live.close()
    finally:
        broker.relay.flowing.set()
    live.restart()
    live.await_rows("SELECT record_content:ID::INT FROM clicks ORDER BY 1", [(1,), (2,)])


def test_a_sink_refuses_a_key_that_is_not_unique(live, broker):
    topic = broker.create_topic()
    live.execute("CREATE TABLE t AS SELECT 1 AS id, 1 AS n")
    create_sink(live, "t", broker.address, topic, "KEY = (id)")
    live.execute("INSERT INTO t VALUES (1, 2)")
    assert "KEY is not unique" in live.await_state("SINK feed", "FAILING")
    assert records_of(broker, topic) == [({"ID": 1}, {"ID": 1, "N": 1})]


def test_nothing_is_lost_or_repeated_whatever_is_killed(live, broker, seed, amount):
    chance = random.Random(seed)
    into, out = broker.create_topic(3), broker.create_topic(2)
    create_source(live, broker.relayed, into)
    live.execute(
        "CREATE DYNAMIC TABLE numbers TARGET_LAG = '100 milliseconds' REFRESH_MODE = INCREMENTAL AS "
        "SELECT record_content:n::INT AS n FROM clicks"
    )
    create_sink(live, "numbers", broker.relayed, out)
    producer = Producer(broker.settings(enable_idempotence=True))

    def crash_firn():
        live.restart(crash=True)

    def crash_broker():
        broker.kill()
        broker.start()

    sent = 0
    for _ in range(amount(1, 10)):
        for kill in chance.sample([crash_firn] * 4 + [broker.relay.cut] * 3 + [crash_broker], 8):
            # Each kill comes while records flow, so both connectors have first to recover from the last.
            producer.flush()
            eventually(lambda: len(broker.read(out)), sum(n % 50 > 0 for n in range(sent)))
            for _ in range(chance.randrange(20, 100)):
                producer.produce(into, "bad" if sent % 50 == 0 else json.dumps({"n": sent}))
                sent += 1
                time.sleep(0.01)
            kill()
    assert producer.flush(120) == 0
    good = [n for n in range(sent) if n % 50]
    await_numbers(live, good)
    live.await_rows("SELECT COUNT(*) FROM ERROR_TABLE(clicks)", [(sent - len(good),)])
    changes = [(None, {"N": n, "METADATA$ACTION": "INSERT"}) for n in good]
    eventually(lambda: sorted(records_of(broker, out), key=lambda record: record[1]["N"]), changes)
