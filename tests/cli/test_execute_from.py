"""EXECUTE IMMEDIATE FROM."""

import pytest


@pytest.fixture
def stage(firn):
    def put(name, content):
        firn.write(name, content)
        firn.query(f"CREATE STAGE IF NOT EXISTS s; PUT file://{name} @s/sql AUTO_COMPRESS = FALSE OVERWRITE = TRUE")

    return put


def test_a_file_runs_another_with_variables(firn, stage):
    stage(
        "main.sql",
        "\ufeffEXECUTE IMMEDIATE FROM './make.sql' USING (name => 'shop', n => 1 + 1);\r\nSELECT * FROM shop;\r\n",
    )
    stage(
        "make.sql",
        "{# A table. #}\nBEGIN\n  CREATE TABLE {{ name }} AS SELECT {{n}} AS n, {'k': 'é'}:k::STRING AS k;\nEND;",
    )
    assert firn.query("EXECUTE IMMEDIATE FROM @s/sql/main.sql")["rows"] == [[2, "é"]]
    rendered = firn.query("EXECUTE IMMEDIATE FROM @s/sql/make.sql USING (name => 'x', n => 3) DRY_RUN = TRUE")
    assert "CREATE TABLE x AS SELECT 3 AS n" in rendered["rows"][0][0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("SELECT 1;\n\nSELECT nope;", "in file @s/sql/main.sql on line 3"),
        ("EXECUTE IMMEDIATE FROM 'main.sql'", "at most 32 deep"),
        ("EXECUTE IMMEDIATE FROM '../../other.sql'", "stays in its stage"),
        ("EXECUTE IMMEDIATE FROM 'missing.sql'", "not found in stage"),
        ("--!jinja\nSELECT {{ unknown }}", "'unknown' is not a variable"),
        ("PUT file://main.sql @s", "cannot PUT or GET"),
    ],
)
def test_a_failure_names_its_cause(firn, stage, content, cause):
    stage("main.sql", content)
    assert cause in firn("sql", "-c", "EXECUTE IMMEDIATE FROM @s/sql/main.sql").stderr
