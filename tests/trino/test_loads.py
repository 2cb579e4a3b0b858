"""Loads reach the cluster as files, and Parquet that is in S3 already is read where it lies."""

import re
import secrets
import subprocess
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
import pytest

from support.client import Client, StatementError, firn_binary
from support.trino import BUCKET, CATALOG

BY_NAME = "FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE"
VALUES = (Path(__file__).parent / "values.sql").read_text()


@pytest.fixture
def put(firn, trino):
    """Makes the stage FILES, and gives a function that writes a Parquet file to it and returns that file's path."""
    folder = f"incoming/{secrets.token_hex(4)}"
    firn.execute(trino.stage("files", folder))

    def write(name, table):
        pq.write_table(table, f"{BUCKET}/{folder}/{name}", filesystem=trino.files())
        return f"{BUCKET}/{folder}/{name}"

    write.stage = trino.stage("files", folder)
    return write


def statements(trino, action):
    earlier = trino.queries()
    action()
    return [each["query"] for name, each in trino.queries().items() if name not in earlier]


def bytes_written(client):
    return int(re.search(r"wchar: (\d+)", Path(f"/proc/{client.pid}/io").read_text())[1])


def leftovers(trino, schema):
    folder = pyarrow.fs.FileSelector(f"{BUCKET}/firn/{schema}", recursive=True)
    files = [each.path for each in trino.files().get_file_info(folder) if each.is_file and "/load_" in each.path]
    return files + trino.rows(f"SHOW TABLES FROM {CATALOG}.{schema} LIKE 'load%'")


@pytest.mark.short
def test_every_type_arrives_whole_in_a_file(firn, trino):
    rows = VALUES.replace("CREATE TABLE v AS", "")
    create = f"CREATE TABLE t AS SELECT v.*, SOUNDEX(SEQ4()) AS x FROM ({rows}) v, TABLE(GENERATOR(ROWCOUNT => 20000))"
    sent = statements(trino, lambda: firn.execute(create))
    assert any("register_table" in each for each in sent)
    assert max(map(len, sent)) < 20_000
    read = "SELECT * EXCLUDE x, COUNT(*) FROM t GROUP BY ALL ORDER BY id"
    with Client() as embedded:
        embedded.execute(create)
        assert firn.execute(read).rows == embedded.execute(read).rows


@pytest.mark.short
def test_parquet_in_s3_does_not_pass_through_firn(firn, trino, put, eventually, schema_of):
    firn.execute("CREATE TABLE t (n INT, word STRING, absent INT)")
    words = [secrets.token_hex(20) for _ in range(50_000)]
    paths = [
        put(f"part {i}.parquet", pa.table({"Word": words, "N": range(i * 50_000, (i + 1) * 50_000)})) for i in range(3)
    ]
    before = bytes_written(firn)
    assert firn.execute(f"COPY INTO t FROM @files {BY_NAME}").column("rows_loaded") == [50_000] * 3
    assert bytes_written(firn) - before < 500_000
    assert firn.execute("SELECT COUNT(DISTINCT n), MAX(word), MAX(absent) FROM t").rows == [(150_000, max(words), None)]
    assert "0 files" in firn.execute(f"COPY INTO t FROM @files {BY_NAME}").value()
    firn.execute("DELETE FROM t WHERE n = 70000")
    assert firn.execute("SELECT COUNT(*) FROM t").value() == 149_999
    eventually(lambda: not leftovers(trino, schema_of(firn, "t")))
    assert all(each.is_file for each in trino.files().get_file_info(paths))


def test_the_cluster_reads_a_file_as_firn_does(firn, trino, put):
    moment = datetime(1969, 12, 31, 23, 59, 59, 999000)
    columns = {
        "small INT": pa.array([-128, None], pa.int8()),
        "big INT": pa.array([-(2**63), 2**63 - 1]),
        "exact NUMBER(30, 2)": pa.array([Decimal("-1.005"), None], pa.decimal128(9, 3)),
        "single FLOAT": pa.array([0.1, float("nan")], pa.float32()),
        "flag BOOLEAN": pa.array([True, None]),
        "word STRING": pa.array(["é😀", ""]),
        "number_in_text INT": pa.array(["12", None]),
        "raw BINARY": pa.array([b"\x00a", None]),
        "day DATE": pa.array([date(1500, 1, 1), None]),
        "milli TIMESTAMP_NTZ": pa.array([moment, None], pa.timestamp("ms")),
        "nano TIMESTAMP_NTZ": pa.array([-1, 1700000000123456789], pa.timestamp("ns")),
        "zoned TIMESTAMP_LTZ": pa.array([moment.replace(tzinfo=UTC), None], pa.timestamp("us", "UTC")),
    }
    table = pa.table({name.split()[0]: values for name, values in columns.items()})
    put("plain.parquet", table)
    ids = [field.with_metadata({"PARQUET:field_id": str(50 - i)}) for i, field in enumerate(table.schema)]
    put("with_ids.parquet", table.cast(pa.schema(ids)))
    put("nested.parquet", table.append_column("parts", pa.array([[1], []])))
    script = [
        f"CREATE TABLE t ({', '.join(columns)})",
        f"COPY INTO t FROM @files {BY_NAME}",
        "CREATE TABLE u (n INT, file STRING)",
        "COPY INTO u FROM (SELECT $1:small, METADATA$FILENAME FROM @files) FILE_FORMAT = (TYPE = PARQUET)",
    ]
    with Client() as embedded:
        embedded.execute(put.stage)
        for sql in script:
            assert firn.execute(sql).rows == embedded.execute(sql).rows
        for read in ("SELECT * FROM t ORDER BY big", "SELECT * FROM u ORDER BY n, file"):
            assert firn.execute(read).rows == embedded.execute(read).rows
    assert (
        sum(
            "from_utf8(to_utf8(p5" in each["query"] and each["state"] == "FINISHED" for each in trino.queries().values()
        )
        >= 2
    )


def test_a_failed_load_names_its_row_and_leaves_nothing(firn, trino, put, eventually, schema_of):
    firn.execute("CREATE TABLE t (n INT)")
    put("a.parquet", pa.table({"n": ["1", "2"]}))
    put("b.parquet", pa.table({"n": ["3", "four"]}))
    with pytest.raises(StatementError, match=r"(?s)four.*b\.parquet.*Row 2"):
        firn.execute(f"COPY INTO t FROM @files {BY_NAME}")
    assert firn.execute("SELECT COUNT(*) FROM t").value() == 0
    eventually(lambda: not leftovers(trino, schema_of(firn, "t")))
    assert firn.execute(f"COPY INTO t FROM @files {BY_NAME} ON_ERROR = CONTINUE").column("rows_loaded") == [2, 1]


def test_firn_load_and_a_pipe(firn, trino, put, eventually, tmp_path):
    (tmp_path / "rows.csv").write_text("n,word\n" + "".join(f"{n},w{n}\n" for n in range(100_000)))
    load = [firn_binary(), "load", "--data", tmp_path / "data", "--into", "t", tmp_path / "rows.csv"]
    assert max(map(len, statements(trino, lambda: subprocess.run(load, check=True)))) < 5000
    firn.execute(f"CREATE PIPE more AUTO_INGEST = TRUE AS COPY INTO t FROM @files {BY_NAME}")
    before = bytes_written(firn)
    put("late.parquet", pa.table({"n": [-1] * 5000, "word": [secrets.token_hex(500) for _ in range(5000)]}))
    eventually(lambda: firn.execute("SELECT COUNT(*), MIN(n) FROM t").rows == [(105_000, -1)])
    assert bytes_written(firn) - before < 2_000_000


def test_without_keys_a_load_says_what_it_needs(trino):
    with (
        Client(options=["--engine", trino.url], environment={}) as firn,
        pytest.raises(StatementError, match="AWS_ACCESS_KEY_ID"),
    ):
        firn.execute("CREATE TABLE t AS SELECT SOUNDEX(SEQ4()) AS x FROM TABLE(GENERATOR(ROWCOUNT => 20000))")
