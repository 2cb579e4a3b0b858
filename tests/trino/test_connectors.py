"""A source and a sink, with the rows between them on the cluster."""

from support import postgres


def test_a_report_flows_from_postgres_and_back(firn, eventually, tmp_path):
    with postgres.start(tmp_path, postgres.LOGICAL) as server:
        server.execute(
            "CREATE TABLE items (id int PRIMARY KEY, n int); INSERT INTO items VALUES (1, 10), (2, 20)",
            "CREATE TABLE notes (n int); ALTER TABLE notes REPLICA IDENTITY FULL; INSERT INTO notes VALUES (1), (1)",
        )
        firn.execute(server.create_secret())
        firn.execute(f"CREATE SOURCE shop FROM {server.endpoint()} TABLES = ('items', 'notes')")
        firn.execute(
            "CREATE DYNAMIC TABLE total TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS "
            "SELECT SUM(n) AS n FROM (SELECT n FROM items UNION ALL SELECT n FROM notes)"
        )
        firn.execute(f"CREATE SINK out FROM total INTO {server.endpoint()} TABLE = 'total'")
        assert server.execute("SELECT * FROM total") == "32"
        server.execute(
            "INSERT INTO items VALUES (3, 300); UPDATE items SET id = 7, n = 100 WHERE id = 1;"
            "DELETE FROM items WHERE id = 2; DELETE FROM notes WHERE ctid = (SELECT min(ctid) FROM notes)"
        )
        eventually(lambda: firn.execute("SELECT COUNT(*) FROM notes").value() == 1)
        assert firn.refresh("total") == "INCREMENTAL"
        eventually(lambda: server.execute("SELECT * FROM total") == "401")
        firn.execute("DROP SOURCE shop")
