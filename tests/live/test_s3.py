"""Stages in the buckets of a real S3 server."""

import pytest

from support.client import Client, StatementError
from support.s3 import CREDENTIALS, SECRET_KEY, S3Server


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    server = S3Server(tmp_path_factory.mktemp("s3"))
    yield server
    server.kill()


@pytest.fixture
def bucket(s3, request):
    name = request.node.name.replace("_", "-")[:60].strip("-")
    s3.put(name, "outside", b"0\n")
    return name


@pytest.fixture
def firn(s3, bucket, tmp_path):
    with Client(tmp_path / "data") as client:
        client.execute(f"CREATE STAGE s URL = 's3compat://{bucket}/in/' ENDPOINT = '127.0.0.1:{s3.port}' {CREDENTIALS}")
        client.execute("CREATE TABLE t (n INT)")
        yield client


def test_odd_keys(s3, bucket, firn):
    names = ["a b.csv", "a+b.csv", "100%.csv", "%41.csv", "é/雪.csv", "x=1&y=2.csv", "q#(1)*.csv"]
    for n, name in enumerate(names):
        s3.put(bucket, f"in/{name}", f"{n}\n".encode())
    found = firn.execute("SELECT METADATA$FILENAME, $1::INT FROM @s ORDER BY 2").rows
    assert found == [(f"in/{name}", n) for n, name in enumerate(names)]
    for name in names:
        assert firn.execute(f"LIST '@s/{name}'").column("name") == [f"s3compat://{bucket}/in/{name}"]
    firn.execute("COPY FILES INTO @s/copy/ FROM @s")
    assert len(firn.execute("COPY INTO t FROM @s/copy/ PURGE = TRUE").rows) == len(names)
    assert firn.execute("SELECT SUM(n) FROM t").value() == sum(range(len(names)))
    assert firn.execute("SELECT COUNT(*) FROM DIRECTORY(@s)").value() == len(names)
    firn.execute("REMOVE @s")
    assert firn.execute("LIST @s").rows == []


def test_paging_and_load_history(s3, bucket, firn):
    for n in range(1005):
        s3.put(bucket, f"in/{n}.csv", f"{n}\n".encode())
    assert len(firn.execute("LIST @s").rows) == 1005
    assert len(firn.execute("COPY INTO t FROM @s/100").rows) == 6
    firn.restart()
    assert "0 files" in firn.execute("COPY INTO t FROM @s/100").value()


def test_large_parquet_goes_up_in_parts(firn):
    rows = "SELECT SEQ4() AS n, RANDOM() AS a, RANDOM() AS b, RANDOM() AS c FROM TABLE(GENERATOR(ROWCOUNT => 800000))"
    firn.execute("CREATE FILE FORMAT p TYPE = PARQUET")
    firn.execute(f"COPY INTO @s/big FROM ({rows}) FILE_FORMAT = p HEADER = TRUE")
    assert "-" in firn.execute("LIST @s").column("md5")[0]
    inferred = firn.execute("SELECT * FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'p'))")
    assert inferred.column("COLUMN_NAME") == ["N", "A", "B", "C"]
    firn.execute("COPY INTO t FROM @s FILE_FORMAT = p MATCH_BY_COLUMN_NAME = CASE_SENSITIVE")
    assert firn.execute("SELECT COUNT(DISTINCT n) FROM t").value() == 800000


def test_keys_stay_secret(firn, tmp_path):
    firn.execute("LIST @s")
    for sql in ["SHOW STAGES", "DESC STAGE s", "SELECT * FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY())"]:
        assert SECRET_KEY not in str(firn.execute(sql).rows)
    firn.execute("ALTER STAGE s SET CREDENTIALS = (AWS_KEY_ID = 'firn' AWS_SECRET_KEY = 'hunter2 is wrong')")
    with pytest.raises(StatementError, match="SignatureDoesNotMatch"):
        firn.execute("LIST @s")
    firn.close()
    assert not any(b"hunter2" in path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())


def test_only_an_administrator_opens_a_host(s3, bucket, firn):
    endpoint = f"http://127.0.0.1:{s3.port}"
    place = f"URL = 's3compat://{bucket}/' ENDPOINT = '{endpoint}' {CREDENTIALS}"
    for name, allowed in [("anywhere", "'*'"), ("here", f"'s3compat://{bucket}/', '{endpoint}'")]:
        firn.execute(f"CREATE STORAGE INTEGRATION {name} TYPE = EXTERNAL_STAGE STORAGE_ALLOWED_LOCATIONS = ({allowed})")
        firn.execute(f"GRANT USAGE ON INTEGRATION {name} TO ROLE sysadmin")
    firn.execute("GRANT OWNERSHIP ON STAGE s TO ROLE sysadmin")
    firn.execute("USE ROLE sysadmin")
    assert firn.execute("LIST @s").rows == []
    bare = f"COPY INTO 's3compat://{bucket}/x' FROM (SELECT 1) ENDPOINT = '{endpoint}' {CREDENTIALS}"
    for sql in [
        f"ALTER STAGE s SET URL = 's3compat://{bucket}/'",
        f"CREATE STAGE own {place}",
        f"CREATE STAGE loose {place} STORAGE_INTEGRATION = anywhere",
        bare,
    ]:
        with pytest.raises(StatementError, match="may not contact"):
            firn.execute(sql)
    firn.execute(f"CREATE STAGE allowed {place} STORAGE_INTEGRATION = here")
    assert len(firn.execute("LIST @allowed").rows) == 1
