import http.client
import json
import random
from collections import Counter
from contextlib import closing
from decimal import Decimal

import pytest

import firndb

READER = """
CREATE TABLE t (k INT, v STRING);
INSERT INTO t VALUES (1, 'a'), (2, 'b');
CREATE ROW ACCESS POLICY odd AS (k INT) RETURNS BOOLEAN -> k % 2 = 1 OR CURRENT_ROLE() = 'ACCOUNTADMIN';
CREATE MASKING POLICY stars AS (v STRING) RETURNS STRING -> '***';
ALTER TABLE t ADD ROW ACCESS POLICY odd ON (k);
ALTER TABLE t MODIFY COLUMN v SET MASKING POLICY stars;
CREATE ROLE reader;
GRANT USAGE ON DATABASE firn TO ROLE reader;
GRANT USAGE ON SCHEMA public TO ROLE reader;
GRANT SELECT ON TABLE t TO ROLE reader;
CREATE USER ann PASSWORD = 'ann-password' DEFAULT_ROLE = reader;
GRANT ROLE reader TO USER ann;
CREATE USER boss PASSWORD = 'boss-password' DEFAULT_ROLE = accountadmin;
GRANT ROLE accountadmin TO USER boss;
"""


def run(firn_server, sql):
    with firn_server.connect() as connection:
        connection.cursor().execute(f"EXECUTE IMMEDIATE $$BEGIN {sql} END$$")


def rows_of(batch):
    return [(change.action, *change.row.values()) for change in batch]


def test_the_wire_and_last_event_id(server, cursor):
    def events(headers):
        with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as client:
            client.request("GET", "/firn/tail?table=t&once=true", headers=headers)
            response = client.getresponse()
            assert response.getheader("Content-Type").startswith("text/event-stream")
            blocks = response.read().decode().split("\n\n")[:-1]
        return [dict(line.split(": ", 1) for line in block.split("\n")) for block in blocks]

    cursor.execute("CREATE TABLE t AS SELECT 'a\\n\\nevent: commit' AS v")
    begin, change, commit, end = events({})
    assert [each["event"] for each in (begin, change, commit, end)] == ["begin", "change", "commit", "end"]
    assert json.loads(change["data"])["row"] == {"V": "a\n\nevent: commit"} and "id" not in change
    cursor.execute("INSERT INTO t VALUES ('b')")
    begin, change, _, _ = events({"Last-Event-ID": commit["id"]})
    assert not json.loads(begin["data"])["snapshot"] and json.loads(change["data"])["row"] == {"V": "b"}


@pytest.mark.parametrize("mode", ["INCREMENTAL", "FULL"])
def test_a_copy_kept_by_row_id_equals_the_table(server, cursor, seed, mode):
    chance = random.Random(seed)
    cursor.execute("CREATE TABLE t (k INT, v NUMBER(9,2))")
    query = "SELECT k % 3 AS g, v FROM t QUALIFY RANK() OVER (PARTITION BY g ORDER BY v) < 4"
    cursor.execute(f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = {mode} AS {query}")
    copy, position = {}, None
    for _ in range(25):
        k = chance.randrange(6)
        insert = f"INSERT INTO t VALUES ({k}, {k}.25), ({k}, {k}.25)"
        replace = "CREATE OR REPLACE TABLE t CHANGE_TRACKING = TRUE AS SELECT * FROM t"
        changes = [insert, insert, f"UPDATE t SET v = v + 1 WHERE k = {k}", f"DELETE FROM t WHERE k = {k}", replace]
        cursor.execute(chance.choice(changes))
        cursor.execute("ALTER DYNAMIC TABLE d REFRESH")
        if chance.random() < 0.3:
            continue
        for batch in server.tail("d", position=position, once=True):
            for change in batch:
                row = (change.row["G"], Decimal(change.row["V"]))
                if change.action == "DELETE":
                    assert copy.pop(change.row_id) == row
                else:
                    assert change.row_id not in copy
                    copy[change.row_id] = row
            position = batch.position
        assert Counter(copy.values()) == Counter(cursor.execute("SELECT * FROM d").fetchall())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("REVOKE SELECT ON TABLE t FROM ROLE reader", "not authorized"),
        ("REVOKE ROLE reader FROM USER ann", "no longer yours"),
        ("ALTER USER ann SET DISABLED = TRUE", "(?i)session"),
        ("ALTER TABLE t DROP ROW ACCESS POLICY odd", "other columns or policies"),
    ],
)
def test_it_is_under_the_readers_grants_and_policies(server, change, message):
    run(server, READER)
    with pytest.raises(firndb.TailError, match="Authorization"):
        next(server.tail("t"))
    batches = server.tail("t", user="ann", password="ann-password")
    assert rows_of(next(batches)) == [("INSERT", 1, "***")]
    with server.connect("boss", "boss-password") as boss:
        boss.cursor().execute("INSERT INTO t VALUES (3, 'c'), (4, 'd')")
        assert rows_of(next(batches)) == [("INSERT", 3, "***")]
        boss.cursor().execute(change)
    with pytest.raises(firndb.TailError, match=message):
        next(batches)


def test_it_ends_with_the_session_whose_token_opened_it(server, cursor, wire):
    cursor.execute("CREATE TABLE t (k INT)")
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as client:
        client.request("GET", "/firn/tail?table=t", headers={"Authorization": f"Bearer {wire.token}"})
        response = client.getresponse()
        assert b"event: commit\n" in iter(response.readline, b"")
        assert wire.send("/session?delete=true")[1]["success"]
        cursor.execute("INSERT INTO t VALUES (1)")
        rest = response.read().decode()
    assert "event: error" in rest and "390111" in rest and "event: change" not in rest


def test_a_reader_that_stalls_holds_up_nobody(server, cursor):
    cursor.execute(
        "CREATE TABLE t AS SELECT SEQ8() AS k, REPEAT('x', 500) AS v FROM TABLE(GENERATOR(ROWCOUNT => 40000))"
    )
    batches, stalled = server.tail("t"), server.tail("t")
    first = next(batches)
    next(stalled)
    cursor.execute("DELETE FROM t WHERE k = 7")
    cursor.execute("CALL SYSTEM$CHECKPOINT()")
    assert first.snapshot and sum(1 for _ in first) == 40000
    assert rows_of(next(batches)) == [("DELETE", 7, "x" * 500)]
    assert server.stop() == 0
    with pytest.raises(firndb.TailError, match="connection"):
        next(batches)
