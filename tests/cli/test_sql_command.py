import json

import pytest

MIXED = "SELECT 1 AS id, 50::NUMBER(5,2) AS amount, 'é,\"x\"' AS note, '' AS blank, NULL AS nothing"


def test_json_has_one_line_for_each_statement(firn):
    script = "SELECT 50::NUMBER(5,2) a, 'NaN'::FLOAT b, TRUE c, NULL::DATE d; SELECT * FROM x; SELECT 1"
    done = firn("sql", "--format", "json", "--continue", stdin=script)
    first, second, third = done.stdout.splitlines()
    assert first.startswith('{"columns":["A","B","C","D"],"rows":[[50.00,"NaN",true,null]]')
    assert json.loads(second)["error"]["code"] == "002003"
    assert json.loads(third)["rows"] == [[1]]
    assert done.returncode == 1


def test_csv_tells_an_empty_text_from_null(firn):
    assert firn("sql", "--format", "csv", "-c", MIXED).stdout == 'ID,AMOUNT,NOTE,BLANK,NOTHING\n1,50.00,"é,""x""","",\n'


def test_table_aligns_wide_characters_and_numbers(firn):
    assert firn("sql", "-c", "SELECT * FROM VALUES ('日本', 1), ('a\\nb', 22) v(s, n)").stdout.splitlines() == [
        "+------+----+",
        "| S    |  N |",
        "+------+----+",
        "| 日本 |  1 |",
        "| a    | 22 |",
        "| b    |    |",
        "+------+----+",
    ]


def test_table_indents_a_variant(firn):
    query = """SELECT {'z': [1, NULL, []], 'a': 'x, {"y'} AS v;"""
    lines = firn("sql", "-c", query).stdout.splitlines()[3:-1]
    assert [line[2:-1].rstrip() for line in lines] == [
        "{",
        r'  "a": "x, {\"y",',
        '  "z": [',
        "    1,",
        "    undefined,",
        "    []",
        "  ]",
        "}",
    ]
    assert "[1,undefined,[]]" in firn("sql", "-c", "ALTER SESSION SET JSON_INDENT = 0;" + query).stdout


def test_scripts_run_in_order_on_one_connection(firn):
    script = firn.write("add.sql", "INSERT INTO t VALUES (7)")
    done = firn("sql", "--format", "csv", "-c", "CREATE TEMP TABLE t (a INT)", "-f", script, "-c", "SELECT a FROM t")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "7")


def test_a_failure_stops_the_script_and_names_its_place_in_the_file(firn):
    script = firn.write("s.sql", "SELECT 1;\n\n-- note\nSELECT 2,\n  nope;\nCREATE TABLE later (a INT);")
    done = firn("sql", "-f", script)
    assert done.returncode == 1
    assert "error line 2 at position 2" in done.stderr
    assert "in file s.sql, line 5" in done.stderr
    assert firn.query("SHOW TABLES")["rows"] == []


def test_a_script_that_is_not_utf8_needs_its_encoding(firn):
    script = firn.write("s.sql", "SELECT 'Łódź' AS a;".encode("cp1250"))
    assert "line 1 is not UTF-8 text. Name its encoding, as in --encoding" in firn("sql", "-f", script).stderr
    assert firn("sql", "--format", "csv", "--encoding", "cp1250", "-f", script).stdout == "A\nŁódź\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_saved_on_windows_runs(firn, encoding):
    script = firn.write("s.sql", "-- première\r\nSELECT 'é\r\nx' AS a;\r\n".encode(encoding))
    assert json.loads(firn("sql", "--format", "json", "-f", script).stdout)["rows"] == [["é\nx"]]


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["serve-coffee"],
        ["sql", "--format", "xml"],
        ["sql", "--clock", "soon"],
        ["sql", "--encoding", "runes"],
        ["sql", "--memory-limit", "much"],
        ["sql", "-f", "missing.sql"],
        ["load", "a.csv"],
    ],
)
def test_bad_usage_exits_with_2_and_creates_nothing(firn, arguments):
    done = firn(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr
    assert list(firn.folder.iterdir()) == []


def test_version(firn):
    assert firn("--version").stdout.startswith("firn 0.")


def test_the_data_directory_comes_from_the_option_then_the_environment(firn, monkeypatch):
    monkeypatch.setenv("FIRN_DATA", "from-environment")
    firn("sql", "--data", ":memory:", "-c", "SELECT 1")
    firn("--data", "from-option", "sql", "-c", "SELECT 1")
    firn("sql", "-c", "SELECT 1")
    assert sorted(path.name for path in firn.folder.iterdir()) == ["from-environment", "from-option"]


def test_options_set_the_context(firn):
    firn.query("CREATE DATABASE shop; CREATE SCHEMA sales")
    done = firn("sql", "--database", "shop", "--schema", "sales", "--format", "csv", "-c", "SELECT CURRENT_SCHEMA() s")
    assert done.stdout == "S\nSALES\n"
    missing = firn("sql", "--database", "nope", "-c", "SELECT 1")
    assert (missing.returncode, missing.stdout) == (1, "")


def test_a_directory_that_is_not_firns_is_left_alone(firn):
    (firn.folder / "photos").mkdir()
    firn.write("photos/cat.jpg", "cat")
    done = firn("sql", "--data", "photos", "-c", "SELECT 1")
    assert done.returncode == 1
    assert "photos" in done.stderr
    assert [path.name for path in (firn.folder / "photos").iterdir()] == ["cat.jpg"]


def test_verify_reports_each_dynamic_table(firn):
    firn.query(
        "CREATE TABLE t AS SELECT 1 AS a;"
        "CREATE DYNAMIC TABLE plain TARGET_LAG = DOWNSTREAM AS SELECT a FROM t;"
        "CREATE DYNAMIC TABLE dice TARGET_LAG = DOWNSTREAM AS SELECT a, RANDOM() AS r FROM t;"
        "INSERT INTO t VALUES (2)"
    )
    done = firn("verify", "--format", "json")
    assert done.returncode == 0
    assert [(row[0], row[1], row[3]) for row in json.loads(done.stdout)["rows"]] == [
        ("FIRN.PUBLIC.PLAIN", "EQUAL", 1),
        ("FIRN.PUBLIC.DICE", "UNCHECKED", None),
    ]
    assert "DICE" not in firn("verify", "plain").stdout
    assert "not a dynamic table" in firn("verify", "t").stderr
    assert firn("verify", "nope").returncode == 1
    assert firn("verify", "--data", "mistyped").returncode == 1


def test_the_demo_refreshes_incrementally_and_keeps_nothing(firn):
    done = firn("demo")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("incremental") >= 15
    assert "equals its query" in done.stdout
    assert list(firn.folder.iterdir()) == []
