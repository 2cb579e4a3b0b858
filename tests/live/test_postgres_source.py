"""Sources that follow PostgreSQL."""

import random
import shutil
import subprocess
import time
from decimal import Decimal
from pathlib import Path

import pytest

from support import pgbench, postgres
from support.client import Client, StatementError, firn_binary
from support.network import Relay, eventually, free_port

ITEMS = "CREATE TABLE items (id int PRIMARY KEY, n int); INSERT INTO items VALUES (1, 10), (2, 20)"
ALL_ITEMS = "SELECT * FROM items ORDER BY id"


def follow(live, database, *tables, options=""):
    names = ", ".join(f"'{table}'" for table in tables or ["public.items"])
    live.execute(f"CREATE SOURCE shop FROM {database.endpoint} TABLES = ({names}) {options}")


def await_equal(live, database, query=ALL_ITEMS):
    live.await_rows(query, database.run(query))
    assert live.status("SOURCE shop").error is None


def test_a_report_follows_incrementally(live, database):
    database.run(ITEMS)
    follow(live, database)
    assert live.rows(ALL_ITEMS) == [(1, 10), (2, 20)]
    live.execute(
        "CREATE DYNAMIC TABLE total TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS SELECT SUM(n) n FROM items"
    )
    live.execute("CREATE STREAM seen ON TABLE items")
    database.run(
        "INSERT INTO items VALUES (3, 30); UPDATE items SET id = 7 WHERE id = 1; DELETE FROM items WHERE id = 2"
    )
    await_equal(live, database)
    assert live.refresh("total") == "INCREMENTAL"
    assert live.rows("SELECT * FROM total") == [(40,)]
    changes = live.rows("SELECT id, METADATA$ACTION, METADATA$ISUPDATE FROM seen ORDER BY id")
    assert changes == [(1, "DELETE", True), (2, "DELETE", False), (3, "INSERT", False), (7, "INSERT", True)]


# A column's type and value in PostgreSQL, and its type and an equal value in Firn.
VALUES = [
    ("boolean", "true", "BOOLEAN", "TRUE"),
    ("smallint", "-7", "NUMBER(38,0)", "-7"),
    ("bigint", "-9223372036854775808", "NUMBER(38,0)", "-9223372036854775808"),
    ("numeric(10,2)", "-1234.5", "NUMBER(10,2)", "-1234.5"),
    ("numeric(38,0)", "1e37", "NUMBER(38,0)", "1" + "0" * 37),
    ("numeric", "10.0 / 3", "NUMBER(38,16)", "3.3333333333333333"),
    ("numeric", "2.5", "NUMBER(38,9)", "2.5"),
    ("real", "1.5", "FLOAT", "1.5"),
    ("float8", "0.1::float8 + 0.2", "FLOAT", "0.30000000000000004::FLOAT"),
    ("float8", "'-Infinity'", "FLOAT", "'-inf'::FLOAT"),
    ("float8", "'NaN'", "FLOAT", "'NaN'::FLOAT"),
    ("float8", "'-0'", "FLOAT", "0"),
    ("text", r"E'é\t\\N\n\r\b😀'", "VARCHAR(134217728)", r"'é\t\\N\n\r\b😀'"),
    ("varchar(5)", "''", "VARCHAR(134217728)", "''"),
    ("mood", "'glad'", "VARCHAR(134217728)", "'glad'"),
    ("price", "3.25", "NUMBER(6,2)", "3.25"),
    ("uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "VARCHAR(134217728)", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"),
    ("interval", "'26 hours'", "VARCHAR(134217728)", "'26:00:00'"),
    ("bytea", r"'\x00ff5c'", "BINARY(67108864)", "TO_BINARY('00FF5C')"),
    ("date", "'1969-07-20'", "DATE", "'1969-07-20'::DATE"),
    ("time", "'23:59:59.25'", "TIME(6)", "'23:59:59.25'::TIME"),
    ("timestamp", "'0001-01-01 00:00:00.000001'", "TIMESTAMP_NTZ(6)", "'0001-01-01 00:00:00.000001'::TIMESTAMP_NTZ"),
    ("timestamptz", "'2024-03-01 01:00+05:30'", "TIMESTAMP_LTZ(6)", "'2024-02-29 19:30 +0000'::TIMESTAMP_LTZ"),
    ("jsonb", """'{"b": [1, null], "a": "x"}'""", "VARIANT", """PARSE_JSON('{"a":"x","b":[1,null]}')"""),
    ("json", """'{"a": 1, "a": 2}'""", "VARIANT", """PARSE_JSON('{"a":2}')"""),
    ("int[]", "'[0:1][1:2]={{1,2},{3,NULL}}'", "ARRAY", "PARSE_JSON('[[1,2],[3,null]]')::ARRAY"),
    ("text[]", r"""ARRAY['a,b', 'NULL', '', 'q"\']""", "ARRAY", r"""['a,b', 'NULL', '', 'q"\\']"""),
    ("date[]", "'{2020-01-02}'", "ARRAY", "['2020-01-02'::DATE]"),
]


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_each_type_arrives_alike_by_copy_and_by_replication(live, database, identity):
    columns = ", ".join(f"c{i} {each[0]}" for i, each in enumerate(VALUES))
    values = ", ".join(each[1] for each in VALUES)
    database.run(
        f"ALTER DATABASE {database.name} SET DateStyle = 'SQL, DMY';"
        f"ALTER DATABASE {database.name} SET TimeZone = 'Japan';"
        "CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN price AS numeric(6,2);"
        f"CREATE TABLE items (id int PRIMARY KEY, {columns}); ALTER TABLE items REPLICA IDENTITY {identity};"
        f"INSERT INTO items VALUES (1, {values}); INSERT INTO items (id) VALUES (2)"
    )
    follow(live, database)
    assert live.execute("DESCRIBE TABLE items").column("type")[1:] == [each[2] for each in VALUES]
    database.run(f"INSERT INTO items VALUES (3, {values}); UPDATE items SET id = id + 10 WHERE id < 3")
    tests = ", ".join(f"c{i} = {each[3]}" for i, each in enumerate(VALUES))
    same, missing = [True] * len(VALUES), [None] * len(VALUES)
    live.await_rows(f"SELECT id, {tests} FROM items ORDER BY id", [(3, *same), (11, *same), (12, *missing)])


@pytest.mark.parametrize("identity", ["DEFAULT", "FULL"])
def test_a_large_value_that_an_update_leaves_is_kept(live, database, identity):
    large = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 1000))"
    database.run(
        f"CREATE TABLE items (id int PRIMARY KEY, n int, a text, b text);"
        f"ALTER TABLE items REPLICA IDENTITY {identity};"
        f"INSERT INTO items VALUES (1, 0, {large}, {large}), (2, 0, {large}, NULL)"
    )
    follow(live, database)
    for change in [
        "UPDATE items SET n = 1",
        f"UPDATE items SET a = {large} WHERE id = 1; UPDATE items SET id = id + 10; UPDATE items SET n = 2",
        f"INSERT INTO items VALUES (1, 0, {large}, {large}); UPDATE items SET n = 3",
    ]:
        database.run(change)
        await_equal(live, database, "SELECT id, n, md5(a), md5(b) FROM items ORDER BY id")


@pytest.mark.parametrize("key", ["PRIMARY KEY (id)", "CHECK (true)"])
def test_random_transactions_give_the_same_rows(live, database, key, seed, amount):
    database.run(f"CREATE TABLE items (id int, n int, {key})")
    if "PRIMARY" not in key:
        database.run("ALTER TABLE items REPLICA IDENTITY FULL")
    follow(live, database)
    chance = random.Random(seed)

    def statement():
        one, other, value = chance.randrange(8), chance.randrange(8), chance.choice(["NULL", 1, 2])
        first = f"ctid = (SELECT min(ctid) FROM items WHERE id = {one})"
        is_free = f"NOT EXISTS (SELECT FROM items WHERE id = {other})" if "PRIMARY" in key else "true"
        choices = [
            f"INSERT INTO items VALUES ({one}, {value}), ({other}, {value}) ON CONFLICT DO NOTHING",
            f"UPDATE items SET n = {value} WHERE id >= {one}",
            f"UPDATE items SET id = {other} WHERE {first} AND {is_free}",
            f"DELETE FROM items WHERE {first}",
            "TRUNCATE items",
        ]
        return chance.choices(choices, [20, 10, 20, 20, 1])[0]

    for _ in range(amount(30, 500)):
        with database.connect() as connection:
            for _ in range(chance.randrange(1, 5)):
                connection.execute(";".join(statement() for _ in range(chance.randrange(1, 6))))
        await_equal(live, database, "SELECT * FROM items ORDER BY id, n")


def test_a_transaction_larger_than_memory_allows_shows_whole(tmp_path, database):
    database.run(
        "CREATE TABLE items (id int PRIMARY KEY, n int); INSERT INTO items SELECT generate_series(1, 30000), 0"
    )
    with Client(tmp_path / "small", ["--memory-limit", "200MB"]) as firn:
        firn.execute(database.server.create_secret())
        follow(firn, database)
        database.run("UPDATE items SET n = 1; UPDATE items SET n = n + 1, id = -id; DELETE FROM items WHERE id = -1")
        seen = set()

        def read():
            seen.update(rows := firn.execute("SELECT COUNT(*), SUM(n) FROM items").rows)
            return rows

        eventually(read, [(29_999, 59_998)])
        assert seen <= {(30_000, 0), (29_999, 59_998)}


@pytest.mark.parametrize(
    "change",
    [
        "ALTER TABLE items ADD note text",
        "ALTER TABLE items ADD note text DEFAULT 'a \"b\", c'; ALTER TABLE items ALTER note DROP DEFAULT",
        "INSERT INTO items VALUES (3, 30); ALTER TABLE items ADD size int DEFAULT 5;"
        "UPDATE items SET size = 6 WHERE id = 1",
        "ALTER TABLE items ADD serial serial",
        "ALTER TABLE items ALTER n TYPE bigint USING n * 2",
        "TRUNCATE items; INSERT INTO items VALUES (1, 5)",
        "ALTER TABLE items REPLICA IDENTITY FULL; UPDATE items SET n = 0; ALTER TABLE items REPLICA IDENTITY DEFAULT",
    ],
)
def test_ddl_that_can_be_followed(live, database, change):
    database.run(ITEMS)
    follow(live, database)
    database.run(change)
    await_equal(live, database)
    database.run("UPDATE items SET n = n + 1")
    await_equal(live, database)
    eventually(lambda: len(database.leftovers()), 2)


def test_an_added_column_needs_no_new_copy(live, database):
    database.run(ITEMS)
    follow(live, database)
    slot = live.status("SOURCE shop").slot
    live.execute("ALTER SOURCE shop SUSPEND")
    for change in [
        "INSERT INTO items VALUES (3, 30)",
        "ALTER TABLE items ADD size int DEFAULT 5",
        "UPDATE items SET n = 0 WHERE id = 1",
    ]:
        database.run(change)
    assert live.rows(ALL_ITEMS) == [(1, 10), (2, 20)]
    live.execute("ALTER SOURCE shop RESUME")
    await_equal(live, database)
    assert live.status("SOURCE shop").slot == slot


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("ALTER TABLE items DROP n", "column n of public.items was dropped"),
        ("ALTER TABLE items DROP n; ALTER TABLE items ADD n int; UPDATE items SET id = -id", "was dropped"),
        ("ALTER TABLE items RENAME n TO m", "was renamed"),
        ("ALTER TABLE items ALTER n TYPE text; UPDATE items SET n = 'x'", "has changed its type"),
        ("DROP TABLE items; CREATE TABLE items (id int PRIMARY KEY, n int)", "was replaced"),
        ("DROP PUBLICATION {slot}", "is no longer published"),
        ("ALTER PUBLICATION {slot} SET (publish = 'insert'); DELETE FROM items", "is no longer published"),
    ],
)
def test_ddl_that_cannot_be_followed_stops_the_source(live, database, change, cause):
    database.run(ITEMS)
    follow(live, database)
    database.run(change.format(slot=live.status("SOURCE shop").slot))
    error = live.await_state("SOURCE shop", "STOPPED")
    assert cause in error and "ALTER SOURCE FIRN.PUBLIC.SHOP REFRESH" in error
    assert live.rows(ALL_ITEMS) == [(1, 10), (2, 20)]
    live.execute("ALTER SOURCE shop REFRESH")
    database.run("INSERT INTO items (id) VALUES (9)")
    await_equal(live, database)


def test_partitions_are_one_table(live, database):
    database.run(
        "CREATE TABLE items (id int PRIMARY KEY, n int) PARTITION BY RANGE (id);"
        "CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (10); INSERT INTO items VALUES (1, 1), (2, 2)"
    )
    follow(live, database)
    for change in [
        "CREATE TABLE middle PARTITION OF items FOR VALUES FROM (10) TO (20); UPDATE items SET id = 11 WHERE id = 1",
        "CREATE TABLE high (LIKE items); INSERT INTO high VALUES (25, 0);"
        "ALTER TABLE items ATTACH PARTITION high FOR VALUES FROM (20) TO (30)",
        "TRUNCATE low",
    ]:
        database.run(change)
        await_equal(live, database)
    for n, ending in enumerate(["DROP TABLE brief", "TRUNCATE brief"]):
        live.execute("ALTER SOURCE shop SUSPEND")
        database.run(
            "CREATE TABLE brief PARTITION OF items FOR VALUES FROM (30) TO (40); INSERT INTO items VALUES (31, 0)"
        )
        database.run(f"{ending}; INSERT INTO items VALUES ({n}, 0)")
        live.execute("ALTER SOURCE shop RESUME")
        await_equal(live, database)


def test_rows_that_leave_with_their_partition_never_count_twice(live, database):
    database.run(
        "CREATE TABLE items (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE archive (id int PRIMARY KEY);"
        "CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (10); INSERT INTO items VALUES (1)"
    )
    follow(live, database, "items", "archive")
    database.run("INSERT INTO archive SELECT * FROM low; DROP TABLE low")

    def read():
        (counts,) = live.rows("SELECT (SELECT COUNT(*) FROM items), (SELECT COUNT(*) FROM archive)")
        assert sum(counts) == 1
        return counts

    eventually(read, (0, 1))


def test_a_column_that_is_no_longer_generated_arrives_with_its_values(live, database):
    database.run(f"{ITEMS}; ALTER TABLE items ADD twice int GENERATED ALWAYS AS (n * 2) STORED")
    follow(live, database)
    assert live.rows(ALL_ITEMS) == [(1, 10), (2, 20)]
    database.run("ALTER TABLE items ALTER twice DROP EXPRESSION")
    await_equal(live, database)


def test_the_environment_gives_no_password(database):
    database.run(ITEMS)
    endpoint = database.endpoint.replace("SECRET = login", f"USER = '{postgres.USER}'")
    with Client(environment={"PGPASSWORD": database.server.password}) as firn:
        create = f"CREATE SOURCE shop FROM {endpoint} TABLES = ('items')"
        with pytest.raises(StatementError, match="no password supplied"):
            firn.execute(create)


def test_a_move_to_another_server_leaves_no_slot_on_the_first(live, database, tmp_path):
    database.run(ITEMS)
    follow(live, database)
    with postgres.start(tmp_path, postgres.LOGICAL) as other:
        other.execute(ITEMS)
        live.execute(other.create_secret())
        live.execute(f"ALTER SOURCE shop SET PORT = {other.port} DATABASE = 'postgres'")
        assert "is gone from PostgreSQL" in live.await_state("SOURCE shop", "STOPPED")
        live.execute("ALTER SOURCE shop REFRESH")
        assert database.leftovers() == []


def test_a_value_that_does_not_fit_stops_the_source(live, database):
    database.run(
        "CREATE TABLE items (id int PRIMARY KEY, until date, n numeric); INSERT INTO items VALUES (1, NULL, 1)"
    )
    follow(live, database)
    database.run("UPDATE items SET n = n / 3")
    assert "chooses its scale anew" in live.await_state("SOURCE shop", "STOPPED")
    live.execute("ALTER SOURCE shop REFRESH")
    assert live.rows("SELECT n FROM items") == [(Decimal("0.33333333333333333333"),)]
    database.run("UPDATE items SET until = 'infinity'")
    assert "TEXT_COLUMNS = ('public.items.until')" in live.await_state("SOURCE shop", "STOPPED")
    live.execute("ALTER SOURCE shop SET TEXT_COLUMNS = ('public.items.until')")
    assert live.rows("SELECT until FROM items") == [("infinity",)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("plain", "ALTER TABLE public.plain REPLICA IDENTITY FULL"),
        ("missing", "has no table missing"),
        ("seen", "not views"),
        ("other.items", "two tables called items"),
        ("endless", "infinity"),
    ],
)
def test_a_refused_source_leaves_nothing_behind(live, database, table, cause):
    database.run(
        f"{ITEMS}; CREATE TABLE plain (n int); CREATE VIEW seen AS SELECT 1; CREATE SCHEMA other;"
        "CREATE TABLE other.items (id int PRIMARY KEY); CREATE TABLE endless (day date PRIMARY KEY);"
        "INSERT INTO endless VALUES ('infinity')"
    )
    with pytest.raises(StatementError, match=cause):
        follow(live, database, "items", table)
    assert database.leftovers() == live.rows("SHOW SOURCES") == live.rows("SHOW TABLES") == []


def test_a_server_that_cannot_be_used_is_named(live, database, tmp_path):
    database.run(ITEMS)
    create = "CREATE SOURCE shop FROM {} TABLES = ('items')".format
    with pytest.raises(StatementError, match="Connection refused"):
        live.execute(create(database.server.endpoint(port=free_port())))
    with pytest.raises(StatementError, match="SSL_MODE = DISABLE"):
        live.execute(create(f"{database.endpoint} SSL_MODE = REQUIRE"))
    with postgres.start(tmp_path, {}) as other:
        with pytest.raises(StatementError, match="password authentication failed"):
            live.execute(create(other.endpoint()))
        live.execute(other.create_secret())
        with pytest.raises(StatementError, match="wal_level = replica, and a source needs logical"):
            live.execute(create(other.endpoint()))


def test_a_user_who_cannot_publish_is_told_what_to_do(live, database):
    database.run(f"{ITEMS}; CREATE USER reader REPLICATION PASSWORD 'unused'; GRANT SELECT ON items TO reader")
    live.execute("CREATE OR REPLACE SECRET login TYPE = PASSWORD USERNAME = 'reader' PASSWORD = 'unused'")
    with pytest.raises(StatementError, match="name it with PUBLICATION"):
        follow(live, database)
    database.run("CREATE PUBLICATION ours FOR TABLE items")
    follow(live, database, options="PUBLICATION = 'ours'")
    database.run("DELETE FROM items WHERE id = 1")
    await_equal(live, database)


def test_tls_checks_the_certificate(live, tmp_path, certificate):
    with postgres.start(tmp_path, postgres.LOGICAL) as server:
        for path, name in [(certificate.path, "server.crt"), (certificate.key, "server.key")]:
            shutil.chown(shutil.copy(path, server.home / "data" / name), postgres.ACCOUNT or server.home.owner())
        server.execute(ITEMS, "ALTER SYSTEM SET ssl = on")
        server.stop()
        server.start()
        live.execute(server.create_secret())
        create = f"CREATE SOURCE shop FROM {server.endpoint()} TABLES = ('items') CA_FILE = '{certificate.path}'"
        with pytest.raises(StatementError, match="does not match host name"):
            live.execute(create.replace("127.0.0.1", "localhost"))
        live.execute(create)
        server.execute("DELETE FROM items WHERE id = 1")
        live.await_rows(ALL_ITEMS, [(2, 20)])
        assert server.execute("SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_replication USING (pid)") == "t"


def test_a_lost_slot_stops_the_source_and_shows_in_the_status(live, database, tmp_path):
    database.run(ITEMS)
    follow(live, database)
    live.execute("CREATE DYNAMIC TABLE total TARGET_LAG = '1 second' AS SELECT SUM(n) AS n FROM items")
    live.execute("ALTER SOURCE shop SUSPEND")
    eventually(lambda: database.run("SELECT count(*) FROM pg_replication_slots WHERE active"), [(0,)])
    database.run(f"SELECT pg_drop_replication_slot('{live.status('SOURCE shop').slot}'); DELETE FROM items")
    live.execute("ALTER SOURCE shop RESUME")
    assert "is gone from PostgreSQL" in live.await_state("SOURCE shop", "STOPPED")
    live.close()
    for command in (["status"], ["status", "items"], ["wait", "total"]):
        done = subprocess.run([firn_binary(), *command, "--data", tmp_path / "data"], capture_output=True, text=True)
        assert done.returncode == 1 and "is gone from PostgreSQL" in " ".join((done.stdout + done.stderr).split())


def test_an_old_copy_of_the_directory_does_not_skip_changes(live, database, tmp_path):
    database.run(ITEMS)
    follow(live, database)
    live.close()
    shutil.copytree(tmp_path / "data", tmp_path / "copy")
    live.restart()
    database.run("DELETE FROM items WHERE id = 1")
    end = database.run("SELECT pg_current_wal_lsn()::text")[0][0]
    eventually(
        lambda: database.run(f"SELECT bool_or(confirmed_flush_lsn >= '{end}') FROM pg_replication_slots"), [(True,)]
    )
    live.close()
    with type(live)(tmp_path / "copy") as copy:
        assert "old copy" in copy.await_state("SOURCE shop", "STOPPED")


def test_the_slot_advances_when_idle(live, database):
    database.run(ITEMS)
    follow(live, database)
    database.server.execute("CREATE TABLE elsewhere AS SELECT generate_series(1, 10000)", "DROP TABLE elsewhere")
    end = database.run("SELECT pg_current_wal_lsn()::text")[0][0]
    slot = f"FROM pg_replication_slots WHERE slot_name = '{live.status('SOURCE shop').slot}'"
    eventually(lambda: database.run(f"SELECT confirmed_flush_lsn >= '{end}' {slot}"), [(True,)])
    live.restart(crash=True)
    database.run("DELETE FROM items WHERE id = 1")
    await_equal(live, database)


@pytest.mark.parametrize("drop", ["DROP SOURCE shop", "DROP SCHEMA public"])
def test_the_slot_goes_with_the_source(live, database, drop):
    database.run(ITEMS)
    follow(live, database)
    live.execute(f"CREATE OR REPLACE SOURCE shop FROM {database.endpoint} TABLES = ('items')")
    assert len(database.leftovers()) == 2
    live.execute(drop)
    eventually(database.leftovers, [])


def test_a_slot_that_cannot_be_dropped_yet_is_dropped_later(live, database):
    database.run(ITEMS)
    follow(live, database)
    database.server.stop()
    assert "will keep trying" in live.execute("DROP SOURCE shop").value()
    live.execute("DROP SECRET login")
    live.restart(crash=True)
    database.server.start()
    eventually(database.leftovers, [])
    live.execute("UNDROP TABLE items")
    live.execute("DELETE FROM items WHERE id = 1")
    assert live.rows(ALL_ITEMS) == [(2, 20)]


def test_a_firn_without_a_directory_leaves_no_slot(database):
    database.run(ITEMS)
    firn = Client()
    firn.execute(database.server.create_secret())
    follow(firn, database)
    for n in (1, 2):
        database.run(f"UPDATE items SET n = {n}")
        eventually(lambda: firn.execute("SELECT MAX(n) FROM items").value(), n)
        database.run("SELECT pg_terminate_backend(pid) FROM pg_stat_replication")
    lasting = "SELECT count(*) FILTER (WHERE NOT temporary), count(*) FILTER (WHERE active) FROM pg_replication_slots"
    eventually(lambda: database.run(f"{lasting} WHERE database = current_database()"), [(0, 1)])
    firn.kill()
    eventually(lambda: database.run(f"{lasting} WHERE database = current_database()"), [(0, 0)])


def test_the_tables_are_read_only(live, database):
    database.run(ITEMS)
    follow(live, database)
    for statement in [
        "INSERT INTO items VALUES (3, 3)",
        "UPDATE items SET n = 0",
        "TRUNCATE items",
        "DROP TABLE items",
        "CREATE OR REPLACE TABLE items (n INT)",
        "ALTER TABLE items ADD COLUMN m INT",
        "ALTER TABLE items DROP COLUMN n",
        "ALTER TABLE items ALTER n SET NOT NULL",
    ]:
        with pytest.raises(StatementError, match="read-only, because the source SHOP fills it"):
            live.execute(statement)
    live.execute("CREATE SCHEMA copy CLONE public")
    assert live.rows("SHOW SOURCES IN SCHEMA firn.copy") == []
    live.execute("DELETE FROM firn.copy.items")
    live.execute("USE SCHEMA public")
    database.run("ALTER TABLE items ADD m text DEFAULT 'x'; UPDATE items SET n = 0")
    await_equal(live, database)


def test_tables_can_be_added_and_awkward_names_stay_names(live, database):
    database.run(f"""{ITEMS}; CREATE TABLE "Odd; ""one" ("select" int PRIMARY KEY, "a b" int, id int, "ID" int)""")
    database.run('CREATE PUBLICATION "it\'s ours" FOR ALL TABLES')
    follow(live, database, options="PUBLICATION = 'it''s ours'")
    live.execute("""ALTER SOURCE shop SET TABLES = ('"Odd; ""one"')""")
    database.run("""DELETE FROM items; INSERT INTO "Odd; ""one" VALUES (1, 2, 3, 4)""")
    live.await_rows('SELECT "SELECT", "a b", id, id_ FROM "Odd; ""one"', [(1, 2, 3, 4)])
    assert live.execute("SHOW TABLES").column("name") == ['Odd; "one']
    live.execute(live.execute("SELECT GET_DDL('SOURCE', 'shop')").value().rstrip(";"))
    live.execute("DROP SOURCE shop")
    assert database.leftovers() == [("it's ours",)]


def test_an_owner_who_is_no_administrator_cannot_aim_the_source(live, database):
    database.run(ITEMS)
    follow(live, database)
    for statement in [
        "GRANT READ ON SECRET login TO ROLE sysadmin",
        "GRANT OWNERSHIP ON SOURCE shop TO ROLE sysadmin",
        "USE ROLE sysadmin",
        "ALTER SOURCE shop SUSPEND",
        "ALTER SOURCE shop RESUME",
    ]:
        live.execute(statement)
    with pytest.raises(StatementError, match="Only ACCOUNTADMIN"):
        live.execute(f"ALTER SOURCE shop SET PORT = {free_port()}")
    live.execute("USE ROLE accountadmin")
    database.run("DELETE FROM items WHERE id = 1")
    await_equal(live, database)


def test_a_tables_lag_includes_that_of_a_stalled_source(live, database):
    database.run(ITEMS)
    relay = Relay(database.server.port)
    live.execute(f"CREATE SOURCE shop FROM {database.server.endpoint(database.name, relay.port)} TABLES = ('items')")
    live.execute("CREATE DYNAMIC TABLE total TARGET_LAG = '2 seconds' AS SELECT SUM(n) AS n FROM items")
    state = "SELECT healthy, lagging_source FROM TABLE(INFORMATION_SCHEMA.HEALTH()) WHERE name = 'TOTAL'"
    # The source looks at the server every second, and a stall must show wherever in that second it begins.
    for delay in (0.0, 1.5):
        live.await_rows(state, [(True, None)])
        time.sleep(delay)
        relay.flowing.clear()
        live.await_rows(state, [(False, "source FIRN.PUBLIC.SHOP")])
        relay.flowing.set()
    relay.close()


def test_the_example_gives_a_live_report(database, tmp_path):
    example = Path(__file__).parents[2] / "examples" / "live_report"
    database.run((example / "shop.sql").read_text())
    script = (example / "report.sql").read_text()
    assert script.split("\n\n", 1)[1] in (example.parents[1] / "README.md").read_text()
    server = database.server
    for written, own in [("5432", server.port), ("'shop'", repr(database.name)), ("change-me", server.password)]:
        script = script.replace(written, str(own))
    subprocess.run([firn_binary(), "sql", "--data", tmp_path / "shop", "-c", script], check=True, capture_output=True)
    with Client(tmp_path / "shop") as firn:
        database.run("INSERT INTO orders (customer_id, amount) VALUES (2, 100)")
        report = [("north", 2, Decimal("52.50")), ("south", 2, Decimal("119.90"))]
        eventually(lambda: firn.execute("SELECT * FROM sales ORDER BY region").rows, report)


def test_the_password_is_nowhere_in_the_clear(live, database, tmp_path):
    database.run(ITEMS)
    follow(live, database)
    shown = [live.rows(sql) for sql in ["SHOW SOURCES", "SELECT * FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY())"]]
    live.close()
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").rglob("*") if path.is_file())
    assert database.server.password not in str(shown) and database.server.password.encode() not in stored


def test_the_balances_agree_whatever_is_killed(live, database, seed, amount):
    server, chance = database.server, random.Random(seed)
    relay = Relay(server.port)
    pgbench.fill(server, 1, database.name)

    def write():
        return server.pgbench("--no-vacuum", "--client=2", "--rate=400", "--time=3600", database=database.name)

    def crash_postgres():
        server.kill()
        server.start()

    writer = write()
    try:
        eventually(lambda: database.run("SELECT count(*) > 0 FROM pgbench_history"), [(True,)])
        live.execute(pgbench.create_source(server.endpoint(database.name, relay.port)))
        live.execute(
            "CREATE DYNAMIC TABLE balances TARGET_LAG = '100 milliseconds' REFRESH_MODE = INCREMENTAL "
            f"AS {pgbench.BALANCES}"
        )
        readings = set()
        for _ in range(amount(3, 40)):
            for kill in chance.sample([lambda: live.restart(crash=True), crash_postgres, relay.cut], 3):
                if writer.poll() is not None:
                    writer.communicate()
                    writer = write()
                for _ in range(chance.randrange(5, 30)):
                    balances = set(live.execute("SELECT balance FROM balances").column("BALANCE"))
                    assert len(balances) == 1
                    readings |= balances
                    time.sleep(0.03)
                kill()
    finally:
        writer.kill()
        writer.communicate()
    eventually(lambda: sorted(live.rows("SELECT * FROM balances")) == sorted(database.run(pgbench.BALANCES)), True)
    accounts = "SELECT aid, abalance FROM pgbench_accounts WHERE abalance <> 0 ORDER BY aid"
    assert live.rows(accounts) == database.run(accounts)
    assert len(readings) > 1
    relay.close()
