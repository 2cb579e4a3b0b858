from support.client import Client
from support.server import Server


def test_no_file_holds_a_secret_in_the_clear_and_a_backup_has_its_key(firn):
    firn.query("CREATE SECRET s TYPE = PASSWORD USERNAME = 'ann' PASSWORD = 'hush-hush'")
    assert firn("backup", "copy").returncode == 0
    assert not any(b"hush-hush" in path.read_bytes() for path in firn.folder.rglob("*") if path.is_file())
    key, copy = (firn.folder / folder / "SECRET_KEY" for folder in ("firn-data", "copy"))
    assert len(key.read_bytes()) == 32 and copy.read_bytes() == key.read_bytes()
    assert key.stat().st_mode & 0o077 == 0 and copy.stat().st_mode & 0o077 == 0


def test_a_trigger_of_a_resource_monitor_is_logged_once(firn):
    with Server(firn.folder / "firn-data") as server, Client(firn.folder / "firn-data") as client:
        client.execute("CREATE RESOURCE MONITOR m CREDIT_QUOTA = 1e-12 TRIGGERS ON 50 PERCENT DO NOTIFY")
        client.execute("ALTER ACCOUNT SET RESOURCE_MONITOR = m")
        client.execute("CREATE TABLE t AS SELECT 1 AS n")
        assert client.execute("SELECT n FROM t").value() == 1
        assert server.log.count("resource monitor M reached 50%") == 1
