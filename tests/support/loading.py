"""What the tests of `firn load` share."""

from typing import Any

# More rows than a load samples.
MANY = 30_000
TEXT = "VARCHAR(16777216)"


def load(firn: Any, content: str | bytes, *options: str, name: str = "data.csv") -> Any:
    return firn("load", firn.write(name, content), "--into", "t", *options)


def loaded(firn: Any, content: str | bytes, *options: str, name: str = "data.csv") -> Any:
    """What a load that must succeed says on standard error."""
    done = load(firn, content, *options, name=name)
    assert done.returncode == 0, done.stderr
    return done.stderr


def refused(firn: Any, content: str | bytes, *options: str, name: str = "data.csv") -> Any:
    """The message of a load that must fail, and create nothing."""
    done = load(firn, content, *options, name=name)
    assert done.returncode == 1, done.stdout
    assert firn.query("SHOW TABLES")["rows"] == []
    return done.stderr


def table(firn: Any) -> tuple[Any, Any, Any]:
    reply = firn.query("SELECT * FROM t ORDER BY 1")
    return reply["columns"], reply["types"], reply["rows"]
