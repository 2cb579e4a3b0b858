"""What Firn's tables look like from the cluster."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.client import Client, StatementError, firn_binary
from support.trino import CATALOG, COORDINATOR, WORKER


def information(firn, table):
    return json.loads(firn.execute(f"SELECT SYSTEM$GET_ICEBERG_TABLE_INFORMATION('{table}')").value())


def test_any_client_can_read_the_committed_rows(firn, trino):
    firn.execute("CREATE TABLE t AS SELECT column1 AS k, column2 AS s FROM VALUES (1, 'a'), (2, 'b')")
    firn.execute("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT s, k + 1 AS n FROM t")
    before = information(firn, "d")
    firn.execute("UPDATE t SET s = 'c' WHERE k = 2")
    firn.refresh("d")
    for sql in ("BEGIN", "DELETE FROM t", "ROLLBACK", "BEGIN", "INSERT INTO t VALUES (3, 'x')"):
        firn.execute(sql)

    def read(where):
        return sorted(trino.rows(f"SELECT {where['columns']['S']} FROM {where['table']} WHERE {where['filter']}"))

    assert read(before) == [["a"], ["b"]]
    assert read(information(firn, "d")) == read(information(firn, "t")) == [["a"], ["c"]]


@pytest.mark.short
def test_a_refresh_runs_on_both_nodes_in_few_statements_and_skips_the_old_rows(firn, trino):
    firn.execute("CREATE TABLE t AS SELECT SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => 200000))")
    firn.execute("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT n % 10 AS k, SUM(n) AS s FROM t GROUP BY k")
    firn.execute("INSERT INTO t SELECT n FROM t WHERE n < 200")
    queries = refresh_queries(firn, trino, "d")
    assert 0 < len(queries) <= 3
    assert 200 <= trino.rows_read(queries) < 1000
    assert trino.nodes(queries) == {COORDINATOR, WORKER}
    assert firn.execute("SELECT SUM(s) FROM d").value() == sum(range(200000)) + sum(range(200))


def refresh_queries(firn, trino, table):
    earlier = trino.queries()
    assert firn.refresh(table) == "INCREMENTAL"
    return [each for name, each in trino.queries().items() if name not in earlier]


def test_a_lookup_of_scattered_keys_skips_the_rows_between_them(firn, trino):
    for table, count in (("facts", 3_000_000), ("kinds", 1000)):
        firn.execute(f"CREATE TABLE {table} AS SELECT SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => {count}))")
    firn.execute("CREATE TABLE wanted AS SELECT 1::INT AS n, 1::INT AS kind")
    query = "SELECT f.n, k.n AS kind FROM wanted w JOIN kinds k ON w.kind = k.n JOIN facts f ON w.n = f.n"
    firn.execute(f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {query}")
    firn.execute("INSERT INTO wanted VALUES (7, 1), (2999990, 2)")
    queries = refresh_queries(firn, trino, "d")
    assert trino.rows_read(queries) < 1_000_000
    assert not any("scratch" in each["query"] for each in queries)
    assert firn.execute("SELECT n FROM d ORDER BY n").column("N") == [1, 7, 2999990]


def test_a_few_changed_rows_can_change_many(firn):
    firn.execute("CREATE TABLE t AS SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => 20000))")
    firn.execute("CREATE TABLE factor AS SELECT 1 AS k")
    query = "SELECT n, n * k AS product FROM t, factor"
    firn.execute(f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {query}")
    firn.execute("UPDATE factor SET k = 2")
    assert firn.refresh("d") == "INCREMENTAL"
    assert firn.difference("d", query) == ([], [])


def test_files_are_merged_and_snapshots_expire(connect, trino, eventually, schema_of):
    with connect(trino.url + "&compact_after=4&keep_snapshots=5") as firn:
        firn.execute("CREATE TABLE t (n INT) DATA_RETENTION_TIME_IN_DAYS = 0")
        firn.execute("CREATE TABLE gone (n INT) DATA_RETENTION_TIME_IN_DAYS = 0")
        for number in range(4):
            firn.execute(f"INSERT INTO t VALUES ({number}), ({number + 10})")
        firn.execute("DELETE FROM t WHERE n > 10")
        firn.execute("DROP TABLE gone")
        name = information(firn, "t")["table"].removesuffix('"')
        counts = ", ".join(f'(SELECT count(*) FROM {name}{part}")' for part in ("", "$files", "$snapshots"))
        eventually(lambda: trino.rows(f"SELECT {counts}") == [[5, 1, 1]])
        eventually(lambda: len(trino.rows(f"SHOW TABLES FROM {CATALOG}.{schema_of(firn, 't')} LIKE 't%'")) == 1)
        assert firn.execute("SELECT SUM(n) FROM t").value() == 16


def test_what_is_read_twice_comes_out_the_same(firn):
    """Each time, Trino adds floats in another order, and finds other rows first."""
    rows = (
        "SELECT SEQ4() % 50 AS g, UNIFORM(0::FLOAT, 1::FLOAT, RANDOM()) AS f FROM TABLE(GENERATOR(ROWCOUNT => 40000))"
    )
    firn.execute(f"CREATE TABLE t AS {rows}")
    for _ in range(3):
        firn.execute(f"INSERT INTO t {rows}")
    sums = "SELECT g, SUM(f) AS s FROM t GROUP BY g"
    firn.execute(f"CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM REFRESH_MODE = FULL AS {sums}")
    firn.execute(f"INSERT INTO t {rows}")
    assert firn.refresh("d") == "FULL"
    assert firn.execute("SELECT COUNT(*) FROM d").value() == 50
    assert firn.execute(f"WITH w AS ({sums}) SELECT COUNT(*) FROM w x JOIN w y USING (g, s)").value() == 50

    for table in "xy":
        firn.execute(f"CREATE TABLE {table} LIKE t")
    firn.execute("INSERT ALL INTO x INTO y SELECT * FROM t LIMIT 5")
    assert firn.difference("x", "SELECT * FROM y") == ([], [])


def test_an_outdated_copy_of_the_directory_cannot_write(firn, tmp_path):
    firn.execute("CREATE TABLE t AS SELECT 1 AS n")
    firn.close()
    shutil.copytree(tmp_path / "data", tmp_path / "copy")
    firn.restart()
    firn.execute("INSERT INTO t VALUES (2)")
    with Client(tmp_path / "copy") as copy:
        with pytest.raises(StatementError, match="through another copy"):
            copy.execute("INSERT INTO t VALUES (3)")
        assert copy.execute("SELECT n FROM t").rows == [(1,)]
    assert firn.execute("SELECT n FROM t ORDER BY n").rows == [(1,), (2,)]


def test_a_deleted_row_cannot_fail_a_query(firn):
    firn.execute("CREATE TABLE t AS SELECT column1 AS s FROM VALUES ('1'), ('bad'), ('2')")
    firn.execute("DELETE FROM t WHERE s = 'bad'")
    query = "SELECT x.n FROM (SELECT s::INT AS n FROM t) x JOIN t y ON x.n = y.s::INT WHERE x.n = 2 AND y.s::FLOAT > 0"
    assert firn.execute(query).rows == [(2,)]


def test_writers_at_once_lose_no_row(firn, tmp_path):
    firn.execute("CREATE TABLE t (id INT AUTOINCREMENT, n INT)")
    firn.execute("INSERT INTO t (n) VALUES (0)")

    def write(sql):
        with Client(tmp_path / "data") as guest:
            guest.execute(sql)

    inserts = [f"INSERT INTO t (n) SELECT {n} FROM t WHERE id = 1" for n in range(1, 5)]
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(write, [*inserts, "UPDATE t SET n = 100 WHERE id = 1"]))
    assert firn.execute("SELECT COUNT(DISTINCT id), SUM(n) FROM t").rows == [(5, 110)]


@pytest.mark.parametrize("catalog", ["system", "missing"])
def test_a_catalog_that_is_not_iceberg_is_refused(trino, catalog):
    command = [firn_binary(), "sql", "--data", ":memory:", "--engine", trino.url.replace(CATALOG, catalog, 1), "-c", ""]
    assert f"has no Iceberg catalog '{catalog}'" in subprocess.run(command, capture_output=True, text=True).stderr


def test_a_function_in_another_language_is_refused(firn):
    with pytest.raises(StatementError, match="LANGUAGE JAVASCRIPT on Trino"):
        firn.execute("CREATE FUNCTION f() RETURNS FLOAT LANGUAGE JAVASCRIPT AS 'return 1'")


def test_a_statement_too_long_for_the_cluster_is_refused(firn):
    firn.execute("CREATE TABLE t (s STRING)")
    with pytest.raises(StatementError, match=r"query\.max-length"):
        firn.execute(
            "INSERT INTO t SELECT IFF(SEQ4() < 3, 'x', REPEAT('x', 2000000)) FROM TABLE(GENERATOR(ROWCOUNT => 4))"
        )
    assert firn.execute("SELECT COUNT(*) FROM t").value() == 0


def test_a_wide_table_refreshes(firn):
    values = ["{}::INT", "'{}'", "{}.5::FLOAT", "TO_TIMESTAMP_NTZ({})"]
    firn.execute(f"CREATE TABLE w AS SELECT {', '.join(f'{values[i % 4].format(i)} AS c{i}' for i in range(400))}")
    firn.execute("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT * FROM w")
    firn.execute("UPDATE w SET c397 = NULL")
    assert firn.refresh("d") == "INCREMENTAL"
    assert firn.execute("SELECT c396, c397 FROM d").rows == [(396, None)]


def test_deep_json_is_read(firn):
    deep = '{"a":' * 40 + '[1,"],",{}]' + "}" * 40
    firn.execute(f"""CREATE TABLE t AS SELECT PARSE_JSON('[0,{deep},"x,y"]') AS v""")
    path = "v[1]" + ".a" * 3
    assert firn.execute(f"SELECT ARRAY_SIZE(v), v[2]::STRING, TO_JSON({path}) FROM t").rows == [(3, "x,y", deep[15:-3])]


def test_a_large_write_is_numbered_by_every_node(firn, trino):
    firn.execute("CREATE TABLE t AS SELECT SEQ8() AS n FROM TABLE(GENERATOR(ROWCOUNT => 1200000))")
    earlier = trino.queries()
    firn.execute("CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT n + 1 AS m FROM t")
    (write,) = [
        each for name, each in trino.queries().items() if name not in earlier and "CREATE TABLE" in each["query"]
    ]
    stages = trino.fetch(f"/v1/query/{write['queryId']}")["stages"]["stages"]
    (numbering,) = [
        stage for stage in stages if "RowNumberOperator" in json.dumps(stage["stageStats"]["operatorSummaries"])
    ]
    assert {task["taskStatus"]["nodeId"] for task in numbering["tasks"]} == {COORDINATOR, WORKER}
    firn.execute("INSERT INTO t VALUES (-5)")
    firn.execute("DELETE FROM t WHERE n IN (7, 1100000)")
    assert firn.refresh("d") == "INCREMENTAL"
    table = information(firn, "d")["table"]
    assert trino.rows(f"SELECT count(DISTINCT id), count(died) FROM {table}") == [[1200001, 2]]


def test_a_backup_is_refused_with_what_to_copy(firn, schema_of, tmp_path):
    firn.execute("CREATE TABLE t (n INT)")
    command = [firn_binary(), "backup", "--data", tmp_path / "data", tmp_path / "copy"]
    message = subprocess.run(command, capture_output=True, text=True).stderr
    assert str(tmp_path / "data") in message
    assert f"s3://lake/firn/{schema_of(firn, 't')}/" in message
