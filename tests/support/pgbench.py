"""pgbench's bank as a source, with a report whose four balances are equal after each of its transactions."""

from __future__ import annotations

from support.postgres import Postgres

TABLES = ["pgbench_accounts", "pgbench_tellers", "pgbench_branches", "pgbench_history"]
AMOUNTS = """
SELECT 'accounts' AS kind, abalance AS amount FROM pgbench_accounts
UNION ALL SELECT 'tellers', tbalance FROM pgbench_tellers
UNION ALL SELECT 'branches', bbalance FROM pgbench_branches
UNION ALL SELECT 'history', delta FROM pgbench_history"""
BALANCES = f"SELECT kind, SUM(amount) AS balance, COUNT(*) AS n FROM ({AMOUNTS}) amounts GROUP BY kind"


def fill(server: Postgres, scale: int, database: str = "postgres") -> None:
    process = server.pgbench("--initialize", "--init-steps=dtGvp", f"--scale={scale}", database=database)
    output, _ = process.communicate()
    assert process.returncode == 0, output
    with server.connect(database) as connection:
        connection.execute("ALTER TABLE pgbench_history REPLICA IDENTITY FULL")


def create_source(endpoint: str) -> str:
    return f"CREATE SOURCE bank FROM {endpoint} TABLES = {tuple(TABLES)}"
