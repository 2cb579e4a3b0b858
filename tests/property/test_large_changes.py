"""The promise holds for changes that are large enough for index files, packed runs, morsels and both cores."""

from random import Random

import pytest

from support.client import Client, StatementError
from support.faults import verify_all

CLOCK = ["--clock", "2026-01-01T00:00:00Z"]
ROWS = 130_000
QUERIES = {
    "by_tag": "SELECT tag, NULLIF(k % 7, 3) AS p, COUNT(n) AS c, SUM(n) AS s, MAX(note) AS m FROM facts GROUP BY ALL",
    "by_note": "SELECT note, tag, COUNT(*) AS c, SUM(n * 10000000000000000) AS s FROM facts WHERE n > 0 GROUP BY ALL",
    "joined": "SELECT f.id, f.note, d.name FROM facts f LEFT JOIN dims d ON f.k = d.k",
    "by_name": "SELECT d.name, SUM(f.n) AS s FROM facts f JOIN dims d ON f.k = d.k AND f.tag = d.tag GROUP BY ALL",
    "latest": "SELECT k, id, n FROM facts QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY n DESC, id) = 1",
}
TAG = "DECODE(ABS(HASH({0}, 1)) % 4, 0, '', 1, 'a', 2, 'seven!!', NULL)"


def facts(first, count):
    values = (
        f"id, NULLIF(ABS(HASH(id)) % {ROWS}, 0), {TAG.format('id')}, NULLIF(HASH(id, 2) % 1000, 5), "
        "'The note numbered ' || id % 500"
    )
    ids = f"SELECT {first} + SEQ4() AS id FROM TABLE(GENERATOR(ROWCOUNT => {count}))"
    return f"INSERT INTO facts SELECT {values} FROM ({ids})"


def change(random, number):
    step = random.choice([2, 3, 4, 50, 5000])
    some = f"% {step} = {random.randrange(step)}"
    return random.choice(
        [
            facts(number * 1_000_000, ROWS // step),
            f"UPDATE facts SET n = n + 1, k = k + 1 WHERE id {some}",
            f"UPDATE facts SET note = 'short', n = -n WHERE k {some}",
            f"UPDATE dims SET name = name || '+' WHERE k {some}",
            f"DELETE FROM facts WHERE id % 3 = 0 AND k {some}",
        ]
    )


@pytest.mark.parametrize("options", [[], ["--memory-limit", "300MB"]])
def test_tables_equal_their_queries(options, tmp_path, amount, seed):
    random = Random(seed + len(options))
    with Client(tmp_path, [*CLOCK, *options]) as client:
        client.execute("CREATE TABLE facts (id INT, k INT, tag STRING, n INT, note STRING)")
        client.execute(facts(0, ROWS))
        client.execute(
            f"CREATE TABLE dims AS SELECT k, {TAG.format('k')} AS tag, 'The name numbered ' || k % 90 AS name "
            f"FROM (SELECT SEQ4() AS k FROM TABLE(GENERATOR(ROWCOUNT => {ROWS})))"
        )
        for name, query in QUERIES.items():
            client.execute(f"CREATE DYNAMIC TABLE {name} TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {query}")
        for number in range(1, amount(12, 150)):
            client.execute(change(random, number))
            if random.random() < 0.2:
                for statement in ["BEGIN", change(random, -number), "SELECT * FROM facts WHERE k = 9", "ROLLBACK"]:
                    client.execute(statement)
            # Tables that skip a round read their indexes as of another snapshot than the rest.
            for name in random.sample(list(QUERIES), 4):
                assert client.refresh(name) in ("INCREMENTAL", "NO_DATA")
            if number < 3 or random.random() < 0.2:
                client.execute("CALL SYSTEM$CHECKPOINT()")
            if random.random() < 0.1:
                client.restart(crash=random.random() < 0.5)
            if number % 3 == 2:
                verify_all(client)


def test_an_index_that_a_failed_refresh_built_misses_no_write_after_a_restart(tmp_path):
    with Client(tmp_path, CLOCK) as client:
        client.execute(
            "CREATE TABLE a AS SELECT SEQ4() AS k, RANDSTR(150, RANDOM()) AS s FROM TABLE(GENERATOR(ROWCOUNT => 30000))"
        )
        client.execute("CREATE TABLE b AS SELECT 1::INT AS k, 1::INT AS v")
        client.execute(
            "CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "
            "SELECT g.k, m, 10 / v AS q FROM (SELECT k, MAX(s) AS m, SUM(k) AS c FROM a GROUP BY k) g JOIN b ON b.k = c"
        )
        client.execute("INSERT INTO a VALUES (2, 'a')")
        client.execute("INSERT INTO b VALUES (4, 0)")
        # Each of these takes a stamp, and commits nothing.
        for _ in range(10):
            client.execute("DELETE FROM b WHERE k < 0")
        with pytest.raises(StatementError, match="Division by zero"):
            client.refresh("d")
        client.restart()
        for statement in [
            "DELETE FROM b WHERE v = 0",
            "INSERT INTO a VALUES (77777, '')",
            "INSERT INTO b VALUES (77777, 1)",
        ]:
            client.execute(statement)
            assert client.refresh("d") == "INCREMENTAL"
        verify_all(client)
