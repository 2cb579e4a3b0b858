import bz2
import gzip
from decimal import Decimal

import duckdb
import pyarrow as pa
import pytest

from support.loading import MANY, TEXT, load, loaded, refused, table

CLEAN = "id,zip,name,price,day\n1,01234,Zoë,1234.50,2026-03-04\n2,99999,,-0.25,2026-12-31\n"
COLUMNS = ["ID", "ZIP", "NAME", "PRICE", "DAY"]
TYPES = ["NUMBER(38,0)", "VARCHAR(16777216)", "VARCHAR(16777216)", "NUMBER(18,2)", "DATE"]
ROWS = [[1, "01234", "Zoë", Decimal("1234.50"), "2026-03-04"], [2, "99999", None, Decimal("-0.25"), "2026-12-31"]]

SAME_AS_CLEAN = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-32": CLEAN.encode("utf-32"),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "bzip2 in two streams": bz2.compress(CLEAN[:30].encode()) + bz2.compress(CLEAN[30:].encode()),
    "zeros kept by a formula": CLEAN.replace("01234", '="01234"'),
    "declared separator": "sep=|\n" + CLEAN.replace(",", "|"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.replace("\n", "\n---,---,---,---,---\n", 1).splitlines()
    ),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 1),
    "no last line end": CLEAN.rstrip(),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1234,50", "1.234,50"),
    "thousands": CLEAN.replace("1234.50", '"1,234.50"'),
    "brackets": CLEAN.replace("-0.25", "(0.25)"),
    "trailing minus": CLEAN.replace("-0.25", "0.25-"),
    "day first": CLEAN.replace("2026-03-04", "04/03/2026").replace("2026-12-31", "31/12/2026"),
    "month names": CLEAN.replace("2026-03-04", "4-Mar-2026").replace("2026-12-31", '"Dec 31, 2026"'),
    "title": "Sales report\n\n" + CLEAN,
    "titles without a gap": "Sales report\nExported 2026-01-01, by Ann\n" + CLEAN,
    "padded titles": "Exported,2026-01-01,,,\nOwner,Ann,,,\n" + CLEAN,
    "ordinals": CLEAN.replace("2026-03-04", "4th March 2026").replace("2026-12-31", '"Dec. 31st, 2026"'),
    "short years": CLEAN.replace("2026-03-04", "04.03.26").replace("2026-12-31", "31.12.26"),
    "empty rows": CLEAN.replace("\n2", "\n\n,,,,\n2"),
    "untidy header": CLEAN.replace("id,zip", " Id ,ZIP"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_csv_as_people_save_it(firn, variant):
    done = load(firn, SAME_AS_CLEAN[variant])
    assert done.returncode == 0, done.stderr
    assert table(firn) == (COLUMNS, TYPES, ROWS)


def test_more_inferred_types(firn):
    load(firn, 'a,b,c,d,e,f,g\ntrue,1e+3,10:30,2026-03-04 10:00,2026-03-04T10:00+01:00,"",NA\nFALSE,NA,,,,"x\ny",\n')
    _, types, rows = table(firn)
    assert types[:5] == ["BOOLEAN", "FLOAT", "TIME(9)", "TIMESTAMP_NTZ(9)", "TIMESTAMP_TZ(9)"]
    assert rows == [
        [False, None, None, None, None, "x\ny", None],
        [True, 1000, "10:30:00", "2026-03-04 10:00:00.000", "2026-03-04 10:00:00.000 +0100", "", "NA"],
    ]


@pytest.mark.parametrize(
    ("usual", "last", "inferred", "stored"),
    [
        ("7", "007", "VARCHAR(16777216)", "007"),
        ("7", "1" * 25, "NUMBER(38,0)", "1" * 25),
        ("1.5", "1.125", "NUMBER(18,3)", "1.125"),
        ("2026-01-01", "2026-01-01 10:00", "TIMESTAMP_NTZ(9)", "2026-01-01 10:00:00.000"),
        ("01/02/2026", "13/02/2026", "DATE", "2026-02-13"),
        ("", "5", "NUMBER(38,0)", "5"),
        ("7", "555 123 456", TEXT, "555 123 456"),
        ("7", "12E3", TEXT, "12E3"),
        ("12/31/99", "12/31/65", TEXT, "12/31/65"),
        ("01/01/2026", "31/01/2026", "DATE", "2026-01-31"),
    ],
)
def test_a_late_value_changes_the_type_and_loses_nothing(firn, usual, last, inferred, stored):
    done = load(firn, "id,v\n" + f"1,{usual}\n" * MANY + f"2,{last}\n")
    assert done.returncode == 0, done.stderr
    reply = firn.query("SELECT v, v::STRING, (SELECT COUNT(*) FROM t) FROM t WHERE id = 2")
    assert (reply["types"][0], reply["rows"][0][1:]) == (inferred, [stored, MANY + 1])


@pytest.mark.parametrize("values", [["#DIV/0!", "1", "2"], ["$5", "$6"], ["2026-02-30", "2026-02-01"]])
def test_a_column_that_falls_back_to_text_is_pointed_out(firn, values):
    done = load(firn, "name,v\n" + "".join(f"x,{value}\n" for value in values))
    reason = f"'{values[0]}' on line 2 is neither a number nor a date"
    assert (done.returncode, done.stderr) == (0, f"data.csv: the column V is text, because {reason}.\n")


def test_a_column_is_read_by_its_own_values_alone(firn):
    firn.query("CREATE TABLE t (tags TEXT, weight NUMBER(9,3))")
    loaded(firn, 'tags,weight\n"1,2",1.250\n')
    assert table(firn)[2] == [["1,2", Decimal("1.250")]]


@pytest.mark.parametrize(
    ("content", "option"),
    [
        ('id,v\n1,"4,5"\n2,"12,13"\n', "--decimal comma, or keep it as text with --type V=text"),
        ("id\tv\n1\t4,5\n", "--decimal comma"),
        ("a;v\n1,5;1.250\n", "--decimal point"),
        ("a,v\n31/12/2026,03/04/2026\n", "--date-order"),
        pytest.param("id,v\n" + "1,2026-01-01\n" * MANY + "2,03/04/2026\n", "--date-order", id="late date"),
        pytest.param("id,v\n" + "1,5\n" * MANY + '2,"1,234"\n', "--decimal", id="late comma"),
        pytest.param("id;v\n" + "1;5\n" * MANY + "2;1.234\n", "--decimal", id="late point"),
    ],
)
def test_a_value_with_two_readings_is_a_question(firn, content, option):
    assert option in refused(firn, content)


def test_a_late_value_with_two_readings_is_a_question_for_a_table_too(firn):
    firn.query("CREATE TABLE t (id INT, v NUMBER(9,3))")
    assert "--decimal" in load(firn, "id;v\n" + "1;5\n" * MANY + "2;1.234\n").stderr
    assert table(firn)[2] == []


@pytest.mark.parametrize(
    ("options", "values"),
    [
        (["--decimal", "comma"], [Decimal("4.5"), Decimal("12.13")]),
        (["--decimal", "point"], ["4,5", "12,13"]),
        (["--type", "v=text"], ["4,5", "12,13"]),
        (["--type", "V=NUMBER(4,1)"], [Decimal("4.5"), Decimal("12.1")]),
    ],
)
def test_the_answers_to_a_comma_between_digits(firn, options, values):
    loaded(firn, 'id,v\n1,"4,5"\n2,"12,13"\n', *options)
    assert [row[1] for row in table(firn)[2]] == values


def column_of(name, values):
    return f"id,{name}\n" + "".join(f'{i},"{value}"\n' for i, value in enumerate(values))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("v", ["12E3", "45012"]),
        ("v", ["+44", "+1"]),
        ("v", ["(1)", "(2)"]),
        ("v", ["555 123 456", "555 987 654"]),
        ("v", ["192.168.100.200", "10.100.200.250"]),
        ("v", ["100,200,300", "400,500,600"]),
        ("v", ["1.1", "1.10"]),
        ("v", ["3.9", "3.10", "3.11"]),
        ("version", ["1.20", "2.5"]),
        ("v", ["10.11.12", "01.02.03"]),
        ("v", ["2024.1.15", "2024.10.11"]),
        ("v", ["1001-02-03", "4711-01-02"]),
        ("part code", ["13-01-2020", "14-02-2021"]),
        ("v", ["3:16", "1:10"]),
        ("born", ["12/31/65", "01/15/80"]),
    ],
)
def test_codes_stay_text_and_name_the_option(firn, name, values):
    assert "--type" in loaded(firn, column_of(name, values))
    _, types, rows = table(firn)
    assert (types[1], [row[1] for row in rows]) == (TEXT, values)


@pytest.mark.parametrize("values", [["Nan", "Inf"], ["+44 123 456", "7"], ["0." + "1" * 20, "1e-3"]])
def test_what_a_number_would_change_is_text(firn, values):
    loaded(firn, column_of("v", values))
    assert [row[1] for row in table(firn)[2]] == values


@pytest.mark.parametrize(
    ("name", "values", "options", "stored"),
    [
        ("v", ["+3", "0", "(5)"], [], [3, 0, -5]),
        ("v", ["1e3", "2.5"], [], [1000, Decimal("2.5")]),
        ("v", ["1 234", "987 654 321"], [], [1234, 987654321]),
        ("v", ["9.5", "10.50"], [], [Decimal("9.5"), Decimal("10.5")]),
        ("price", ["1.5", "1.50"], [], [Decimal("1.5"), Decimal("1.5")]),
        ("v", ["9:30", "10:30"], [], ["09:30:00", "10:30:00"]),
        ("v", ["12E3"], ["--type", "v=float"], [12000]),
        ("v", ["10.11.12"], ["--type", "v=date"], ["2012-11-10"]),
        ("v", ["03.04.2026"], [], ["2026-04-03"]),
        ("v", ["03.04.2026"], ["--date-order", "mdy"], ["2026-03-04"]),
    ],
)
def test_quantities_and_dates_are_not_taken_for_codes(firn, name, values, options, stored):
    assert loaded(firn, column_of(name, values), *options) == ""
    assert [row[1] for row in table(firn)[2]] == stored


@pytest.mark.parametrize(
    ("option", "message"),
    [("w=text", "names the column W"), ("v=colour", "not a type"), ("v=date", "line 2, column 2 (V): 'x'")],
)
def test_a_given_type_must_suit_the_file(firn, option, message):
    assert message in refused(firn, "id,v\n1,x\n", "--type", option)


@pytest.mark.parametrize("before", [0, MANY])
@pytest.mark.parametrize("encoding", ["windows-1250", "utf-16le"])
def test_text_that_is_not_utf8_needs_its_encoding(firn, encoding, before):
    content = ("id,town\n" + "2,Ash\n" * before + "1,Łódź\n").encode(encoding)
    assert "--encoding" in refused(firn, content)
    loaded(firn, content, "--encoding", encoding)
    assert firn.query("SELECT town FROM t WHERE id = 1")["rows"] == [["Łódź"]]


def test_a_byte_order_mark_outranks_the_option(firn):
    loaded(firn, "town\nŁódź\n".encode("utf-16"), "--encoding", "latin1")
    assert table(firn)[2] == [["Łódź"]]


def test_json_takes_an_encoding(firn):
    content = '{"town": "Łódź"}'.encode("cp1250")
    assert "--encoding" in refused(firn, content, name="a.json")
    loaded(firn, content, "--encoding", "cp1250", name="a.json")
    assert table(firn)[2] == [["Łódź"]]


def test_appending_matches_columns_by_name_and_fills_defaults(firn):
    firn.query("CREATE TABLE t (id INT, unit_price NUMBER(5,1), source STRING DEFAULT 'file')")
    first, second = firn.write("a.csv", "Unit price,ID\n1.25,007\n"), firn.write("b.jsonl", '{"id": 8}\n')
    done = firn("load", first, second, "--into", "t", "--format", "csv")
    assert done.stdout == "table,rows_loaded,created\nFIRN.PUBLIC.T,2,false\n"
    assert table(firn)[2] == [[7, Decimal("1.3"), "file"], [8, None, "file"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param("id,day\n" + "1,\n" * MANY + "x1,\n", f"line {MANY + 2}, column 1 (ID): 'x1'", id="late"),
        ("id,day\n1,2026-02-30\n", "line 2, column 2 (DAY): '2026-02-30'"),
        ("id,day\n1,45000\n", "line 2, column 2 (DAY): '45000'"),
        ("id,day\n,2026-01-01\n", "line 2, column 1 (ID): there is no value"),
        ("id,day\n1,\n2\n", "line 3, column 2: the row ends after '2'"),
        ("id,day\n1,\n2,,extra\n", "line 3, column 3: 'extra'"),
        ('id,day\n1,"open\n2,\n', "line 2, column 2: the quote before 'open' is never closed"),
        ("id,day\n1,03/04/2026\n", "--date-order"),
        ('id,day\n"1,234",\n', "--decimal"),
        ("1,2026-01-01\n", "--header"),
        ("Report: sales, Q1\nid,day\n1,2026-01-01\n", "--skip-lines 0 or --skip-lines 1"),
        ("id,ID\n1,2\n", "two columns named ID"),
        ("id,day\n1,\nMade by hand\n", "--skip-footer"),
        ("id,colour\n1,red\n", "no column COLOUR"),
        ("", "it is empty"),
        (gzip.compress(b"id,day\n1,\n", mtime=0)[:-6], "cut short"),
        (b"PAR1\x15 and no more", "damaged"),
    ],
)
def test_a_bad_file_says_where_and_loads_nothing(firn, content, message):
    firn.query("CREATE TABLE t (id INT NOT NULL, day DATE)")
    done = firn("load", firn.write("good.csv", "id\n1\n"), firn.write("bad.csv", content), "--into", "t")
    assert done.returncode == 1
    assert "bad.csv" in done.stderr
    assert message in done.stderr
    assert table(firn)[2] == []


def test_options_settle_what_is_ambiguous(firn):
    done = load(firn, "1.234;03/04/2026\n", "--header", "no", "--decimal", "comma", "--date-order", "dmy")
    assert done.returncode == 0, done.stderr
    assert table(firn) == (["COLUMN1", "COLUMN2"], ["NUMBER(38,0)", "DATE"], [[1234, "2026-04-03"]])


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("Sales report\nid;v\n1;2,5\n", [], [[1, Decimal("2.5")]]),
        ("Report\n\nid\n1\n2\n", [], [[1], [2]]),
        ("Report: sales, Q1\nid,v\n1,2\n", ["--skip-lines", 1], [[1, 2]]),
        ("id,v\na,b\n1,2\n", ["--skip-lines", 0], [["a", "b"], ["1", "2"]]),
    ],
)
def test_titles_above_a_narrow_table(firn, content, options, rows):
    firn("load", firn.write("data.csv", content), "--into", "t", *options)
    reply = firn.query("SELECT * FROM t")
    assert (reply["columns"][0], reply["rows"]) == ("ID", rows)


def test_a_very_long_field(firn):
    firn("load", firn.write("data.csv", f"id,v\n1,{'x' * 3_000_000}\n"), "--into", "t")
    copy = "PUT file://data.csv @%t AUTO_COMPRESS = FALSE; COPY INTO t FILE_FORMAT = (SKIP_HEADER = 1)"
    assert firn.query(copy + "; SELECT LENGTH(v) FROM t")["rows"] == [[3_000_000], [3_000_000]]


def test_a_name_with_wildcards_means_just_that_file(firn):
    firn.write("a1.csv", "n\n1\n")
    assert load(firn, "n\n2\n", name="a[1].csv").returncode == 0
    assert table(firn)[2] == [[2]]


FIRST = '{"id": 1, "zip": "007", "price": 1.5, "at": "2026-03-04", "tags": ["a"]}'
SECOND = '{"ID": 2, "price": 0.25, "tags": null, "late": true}'


@pytest.mark.parametrize(
    "content",
    [
        f"{FIRST}\n\n{SECOND}\n",
        gzip.compress(f"{FIRST}\n{SECOND}".encode(), mtime=0),
        f"{FIRST}\r\n{SECOND}".encode("utf-8-sig"),
        f"[{FIRST}, {SECOND}]".replace(", ", ",\n"),
    ],
    ids=["lines", "gzip", "bom", "array"],
)
def test_json(firn, content):
    done = load(firn, content, name="data.json")
    assert done.returncode == 0, done.stderr
    assert table(firn) == (
        ["ID", "ZIP", "PRICE", "AT", "TAGS", "LATE"],
        ["NUMBER(38,0)", "VARCHAR(16777216)", "NUMBER(18,2)", "DATE", "ARRAY", "BOOLEAN"],
        [[1, "007", Decimal("1.50"), "2026-03-04", '["a"]', None], [2, None, Decimal("0.25"), None, None, True]],
    )


def test_json_goes_whole_into_a_lone_variant_column(firn):
    firn.query("CREATE TABLE t (doc VARIANT)")
    load(firn, '{"b": 1, "a": 2}\n', name="data.jsonl")
    assert table(firn)[2] == [['{"a":2,"b":1}']]


def test_bad_json_names_its_line_and_creates_no_table(firn):
    done = load(firn, '{"a": 1}\n{"a": oops}\n', name="data.jsonl")
    assert done.returncode == 1
    assert 'line 2: Error parsing JSON: unknown keyword "oops"' in done.stderr
    assert firn.query("SHOW TABLES")["rows"] == []


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_parquet_keeps_its_types(firn, pack):
    path = firn.folder / "made.parquet"
    duckdb.sql(
        "SELECT 1::INT id, 1.25::DECIMAL(9,2) price, '007' zip, DATE '2026-03-04' AS day,"
        " TIMESTAMPTZ '2026-03-04 10:00:00+01' AS seen, {'b': [1], 'a': 'x'} doc, 0.5::FLOAT ratio"
    ).write_parquet(str(path))
    done = load(firn, pack(path.read_bytes()), name="data.parquet")
    assert done.returncode == 0, done.stderr
    assert table(firn) == (
        ["ID", "PRICE", "ZIP", "DAY", "SEEN", "DOC", "RATIO"],
        ["NUMBER(38,0)", "NUMBER(9,2)", "VARCHAR(16777216)", "DATE", "TIMESTAMP_LTZ(9)", "OBJECT", "FLOAT"],
        [[1, 1.25, "007", "2026-03-04", "2026-03-04 09:00:00.000 +0000", '{"a":"x","b":[1]}', 0.5]],
    )


def test_a_file_that_is_parquet_only_in_name_is_refused(firn):
    done = load(firn, "Access denied\n", name="data.parquet")
    assert done.returncode == 1
    assert "does not begin like one" in done.stderr


def test_a_dynamic_table_is_refused_before_its_columns_are_matched(firn):
    firn.query("CREATE TABLE s (a INT); CREATE DYNAMIC TABLE d TARGET_LAG = DOWNSTREAM AS SELECT a FROM s")
    done = firn("load", firn.write("data.csv", "b\n1\n"), "--into", "d")
    assert done.returncode == 1
    assert "Invalid Operation INSERT on Dynamic Table" in done.stderr
