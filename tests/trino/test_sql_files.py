"""Some of the SQL files, which take minutes here where they take a second on the embedded engine."""

from pathlib import Path

import pytest

from support.sql_file import play_file

FOLDER = Path(__file__).parents[1] / "sql"
NAMES = [
    *(f"dml/{name}" for name in ("merge", "transactions", "update_and_delete", "multi_insert", "checks")),
    *(f"history/{name}" for name in ("streams", "time_travel", "changes")),
    *("ddl/alter_table", "loading/unload", "queries/subqueries", "queries/order_after_writes", "pipelines/events"),
    *("semantics/nanoseconds", "semantics/typed_variants"),
    *("dynamic/wide_numbers", "dynamic/evolution", "access/secure_objects"),
    *("governance/masking", "governance/row_access", "scripting/cursors"),
]


@pytest.mark.parametrize("name", NAMES)
def test_sql_file(name, trino, tmp_path):
    play_file(FOLDER / f"{name}.test", tmp_path / "data", ["--engine", trino.url])
