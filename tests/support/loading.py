"""What the tests of `firn load` share."""

# More rows than a load samples.
MANY = 30_000
TEXT = "VARCHAR(16777216)"


def load(firn, content, *options, name="data.csv"):
    return firn("load", firn.write(name, content), "--into", "t", *options)


def loaded(firn, content, *options, name="data.csv"):
    """What a load that must succeed says on standard error."""
    done = load(firn, content, *options, name=name)
    assert done.returncode == 0, done.stderr
    return done.stderr


def refused(firn, content, *options, name="data.csv"):
    """The message of a load that must fail, and create nothing."""
    done = load(firn, content, *options, name=name)
    assert done.returncode == 1, done.stdout
    assert firn.query("SHOW TABLES")["rows"] == []
    return done.stderr


def table(firn):
    reply = firn.query("SELECT * FROM t ORDER BY 1")
    return reply["columns"], reply["types"], reply["rows"]
