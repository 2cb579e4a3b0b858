from concurrent.futures import ThreadPoolExecutor

from support.client import Client
from support.server import Server


def test_a_materialized_view_equals_its_query_while_others_write(firn):
    data = firn.folder / "firn-data"

    def write():
        with Client(data) as writer:
            for n in range(150):
                writer.execute(f"INSERT INTO t VALUES ({n})" if n % 3 else f"UPDATE t SET n = n + 1 WHERE n < {n}")

    def read(writing):
        with Client(data) as reader:
            differences = {reader.execute(difference).value()}
            while not writing.done():
                differences.add(reader.execute(difference).value())
            return differences | {reader.execute(difference).value()}

    difference = "SELECT (SELECT total FROM m) - (SELECT SUM(n) FROM t)"
    with Server(data), Client(data) as client, ThreadPoolExecutor() as pool:
        client.execute("CREATE TABLE t AS SELECT 1::INT AS n")
        client.execute("CREATE MATERIALIZED VIEW m AS SELECT SUM(n) AS total FROM t")
        writing = pool.submit(write)
        readers = [pool.submit(read, writing) for _ in range(2)]
        writing.result()
        assert [reader.result() for reader in readers] == [{0}, {0}]
        assert "FIRN.PUBLIC.M" in client.execute("EXPLAIN SELECT * FROM m").column("objects")
