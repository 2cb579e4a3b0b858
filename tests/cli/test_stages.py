"""PUT, GET, COPY INTO and INFER_SCHEMA, on files that the tests write."""

import bz2
import gzip
import hashlib
import json
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.client import Client, StatementError

# More bytes than COPY reads without the engine's parallel reader.
MANY = 30_000


class Lake:
    """A session in which the stage `s` is the folder `bucket/raw`."""

    def __init__(self, folder, client):
        self.folder, self.client = folder, client

    def write(self, name, content):
        path = self.folder / "bucket" / "raw" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def __call__(self, *statements):
        return [[list(row) for row in self.client.execute(sql).rows] for sql in statements][-1]

    def error(self, sql):
        with pytest.raises(StatementError) as caught:
            self(sql)
        assert str(self.folder / "bucket") not in str(caught.value)
        return str(caught.value)


@pytest.fixture
def lake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bucket").mkdir()
    with Client(tmp_path / "data", ["--map-url", "s3://acme=bucket"]) as client:
        client.execute(
            "CREATE STAGE s URL = 's3://acme/raw/' CREDENTIALS = (AWS_KEY_ID = 'id' AWS_SECRET_KEY = 'hunter2')"
        )
        yield Lake(tmp_path, client)


def test_put_list_get_remove(firn):
    (firn.folder / "in").mkdir()
    firn.write("in/a.csv", "1,x\n")
    firn.write("in/b--c.csv.gz", gzip.compress(b"2,y\n"))
    script = f"CREATE STAGE s; -- a comment\nPUT file://{firn.folder}/in/* @s/day--1; /* another */"
    put = firn.query(script)
    assert [[row[i] for i in (0, 1, 4, 5, 6)] for row in put["rows"]] == [
        ["a.csv", "a.csv.gz", "NONE", "GZIP", "UPLOADED"],
        ["b--c.csv.gz", "b--c.csv.gz", "GZIP", "GZIP", "UPLOADED"],
    ]
    firn.write("in/a.csv", "3,z\n")
    assert firn.query("PUT 'file://in/a.csv' '@s/day--1/'")["rows"][0][6] == "SKIPPED"
    assert firn.query("SELECT $1 FROM @s ORDER BY 1")["rows"] == [["1"], ["2"]]
    assert firn.query("PUT file://in/a.csv @s/day--1 OVERWRITE=TRUE; SELECT MAX($1) FROM @s")["rows"] == [["3"]]

    listed = firn.query("PUT file://in/a.csv @~ AUTO_COMPRESS = FALSE; LS @~")
    assert listed["columns"] == ["name", "size", "md5", "last_modified"]
    assert listed["rows"][0][:3] == ["a.csv", 4, hashlib.md5(b"3,z\n").hexdigest()]

    assert firn.query("GET @s file://out/ PATTERN = '.*a[.]csv.*'")["rows"][0][2] == "DOWNLOADED"
    assert gzip.decompress((firn.folder / "out/a.csv.gz").read_bytes()) == b"3,z\n"
    assert firn.query("RM @s/day--1/b")["rows"] == [["s/day--1/b--c.csv.gz", "removed"]]
    assert "File doesn't exist" in firn("sql", "-c", "PUT file://in/*.json @s").stderr

    firn.query("REMOVE @~; DROP STAGE s")
    assert not list((firn.folder / "firn-data/stages").rglob("*.csv*"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_script_saved_on_windows(firn, encoding):
    firn.write("a.csv", "1\r\n2\r\n")
    script = (
        "-- Loads.\r\nCREATE TABLE t (k INT);\r\nPUT file://a.csv @%t\r\n;\r\nCOPY INTO t;\r\nSELECT SUM(k) FROM t\r\n"
    )
    done = firn("sql", "--format", "json", "-f", firn.write("s.sql", script.encode(encoding)))
    assert json.loads(done.stdout.splitlines()[-1])["rows"] == [[3]]


QUOTED = "FIELD_OPTIONALLY_ENCLOSED_BY = '\"'"
FIELDS = [
    ("", '"a",\\N\n', [['"a"', None]]),
    ("", "a\\,b,c\\d\\\\\n", [["a,b", "c\\d\\"]]),
    ("", "a\\\nb,c\n", [["a\nb", "c"]]),
    ("", "a,b\r\nc,d\n", [["a", "b"], ["c", "d"]]),
    ("", " a, \n", [[" a", " "]]),
    ("ESCAPE_UNENCLOSED_FIELD = NONE", "a\\,b\\\n", [["a\\", "b\\"]]),
    (QUOTED, '"a,""b""",""\n', [['a,"b"', ""]]),
    (QUOTED, '"a\r\nb",c"d\n', [["a\r\nb", 'c"d']]),
    (QUOTED, ' "a","\\N"\n', [[' "a"', None]]),
    (QUOTED + " ESCAPE = '\\\\'", '"a\\"b","c\\\\"\n', [['a"b', "c\\"]]),
    (QUOTED + " TRIM_SPACE = TRUE", ' " a" , b \n', [[" a", "b"]]),
    (QUOTED + " NULL_IF = ('', 'NULL')", '"",NULL\n\\N,"NULL"\n', [[None, None], ["\\N", None]]),
    ("EMPTY_FIELD_AS_NULL = FALSE", "a,\n", [["a", ""]]),
    ("SKIP_BLANK_LINES = TRUE", "\na,b\n\n", [["a", "b"]]),
    ("ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE", "a\nb,c,d\n", [["a", None], ["b", "c"]]),
    ("REPLACE_INVALID_CHARACTERS = TRUE", b"a\xff,b\n", [["a\ufffd", "b"]]),
    ("ENCODING = 'windows-1252'", "é,€\n".encode("cp1252"), [["é", "€"]]),
]


@pytest.mark.parametrize(("options", "content", "rows"), FIELDS)
def test_csv_fields_are_the_same_in_small_and_large_files(lake, options, content, rows):
    content = content.encode() if isinstance(content, str) else content
    lake.write("small.csv", b"h,h\n" + content)
    lake.write("large.csv", b"h,h\n" + b"filler,row\n" * MANY + content)
    lake("CREATE TABLE t (a TEXT, b TEXT)", f"COPY INTO t FROM @s FILE_FORMAT = (SKIP_HEADER = 1 {options})")
    assert lake("SELECT * FROM t WHERE a IS DISTINCT FROM 'filler'") == rows + rows
    assert lake("SELECT COUNT(*) FROM t WHERE a = 'filler'") == [[MANY]]


@pytest.mark.parametrize(
    ("options", "content"),
    [
        ("", b"a,b\rc,d\r"),
        ("", "a,b\nc,d".encode("utf-8-sig")),
        ("", "a,b\nc,d".encode("utf-16")),
        ("", gzip.compress(b"a,b\nc,d\n", mtime=0)),
        ("FIELD_DELIMITER = '\\t'", b"a\tb\nc\td\n"),
        ("FIELD_DELIMITER = '||' RECORD_DELIMITER = '0x3B'", b"a||b;c||d;\n"),
    ],
)
def test_csv_layouts(lake, options, content):
    lake.write("a", content)
    assert lake("CREATE FILE FORMAT f " + options, "SELECT * FROM @s (FILE_FORMAT => 'f')") == [["a", "b"], ["c", "d"]]


def zstd(content):
    return pa.compress(content, "zstd", asbytes=True)


@pytest.mark.parametrize(("method", "suffix"), [("ZSTD", "zst"), ("BZ2", "bz2")])
def test_unloading_compresses_as_it_is_told(lake, method, suffix):
    rows = f"SELECT SEQ4() AS n FROM TABLE(GENERATOR(ROWCOUNT => {MANY})) ORDER BY 1"
    lake(f"COPY INTO @s/n FROM ({rows}) FILE_FORMAT = (COMPRESSION = {method})")
    with pa.input_stream(lake.folder / f"bucket/raw/n_0_0_0.csv.{suffix}") as file:
        assert file.read().split() == [b"%d" % n for n in range(MANY)]


def test_utf16_without_a_mark_needs_its_encoding(lake):
    lake.write("a.csv", "a,b\n".encode("utf-16le"))
    assert "ENCODING" in lake.error("SELECT * FROM @s")
    assert lake("SELECT * FROM @s (FILE_FORMAT => (ENCODING = 'UTF-16LE'))") == [["a", "b"]]


def test_infer_schema_keeps_codes_as_text(lake):
    lake.write("a.csv", "plate,version,ratio,big,day\n12E3,1.10,1e-3,1 234,03/04/2026\n45012,1.2,5,7,2026-01-01\n")
    lake("CREATE FILE FORMAT f PARSE_HEADER = TRUE")
    types = lake("SELECT type FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'f'))")
    assert types == [["TEXT"], ["TEXT"], ["REAL"], ["TEXT"], ["DATE"]]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd, bz2.compress])
def test_a_large_file_keeps_every_value_and_its_order(lake, pack):
    lines = [f"{i},{i}.5,2026-01-{i % 28 + 1:02} 10:00:00.25\r\n" for i in range(MANY)] + [
        f"{10**30},0.125,2026-03-04\r\n"
    ]
    lake.write("a.csv", pack("".join(lines).encode()))
    loaded = lake("CREATE TABLE t (k INT, v NUMBER(9,2), ts TIMESTAMP)", "COPY INTO t FROM @s")
    assert loaded[0][:4] == ["s3://acme/raw/a.csv", "LOADED", MANY + 1, MANY + 1]
    assert lake(f"SELECT * FROM t LIMIT 2 OFFSET {MANY - 1}") == [
        [MANY - 1, Decimal("29999.50"), "2026-01-12 10:00:00.250"],
        [10**30, Decimal("0.13"), "2026-03-04 00:00:00.000"],
    ]


@pytest.mark.parametrize("before", [1, MANY])
@pytest.mark.parametrize(
    ("line", "message", "character", "column"),
    [
        (b"1_0,ok,", "Numeric value '1_0' is not recognized", 1, '"K":1'),
        (b"1,ok,2026-02-30", "Date '2026-02-30' is not recognized", 6, '"DAY":3'),
        (b"1,lengthy,", "length limit (5) exceeded by string 'lengthy'", 3, '"V":2'),
        (b",ok,", "NULL result in a non-nullable column", 1, '"K":1'),
        (b"1,ok,,", "Number of columns in file (4) does not match that of the corresponding table (3)", 7, '"DAY":3'),
        (b"", "skip_blank_lines", 1, '"V":2'),
        (b'1,"o"k,', "Found character 'k' instead of field delimiter ','", 6, '"V":2'),
        (b'1,"ok,', "The quote before 'ok,' is never closed", 3, '"V":2'),
        (b"1,\xe9,", "Invalid UTF8", 3, '"V":2'),
    ],
)
def test_a_fault_is_placed_and_loads_nothing(lake, before, line, message, character, column):
    good = b"7,fine,2026-01-01\n"
    lake.write("a.csv", good)
    lake.write("b.csv", good * before + line + b"\n" + good)
    lake("CREATE TABLE t (k INT NOT NULL, v VARCHAR(5), day DATE)")
    copy = f"COPY INTO t FROM @s FILE_FORMAT = ({QUOTED})"
    error = lake.error(copy + " PURGE = TRUE")
    assert message in error
    assert f"File 'raw/b.csv', line {before + 1}, character {character}\n" in error
    assert f'Row {before + 1}, column "T"[{column}]' in error
    assert lake("SELECT COUNT(*) FROM t") == [[0]]
    assert [row[1:4] for row in lake(copy + " ON_ERROR = CONTINUE")] == [
        ["LOADED", 1, 1],
        ["PARTIALLY_LOADED", before + 2, before + 1],
    ]


@pytest.mark.parametrize(
    ("on_error", "statuses", "rows"),
    [
        ("CONTINUE", ["LOADED", "PARTIALLY_LOADED", "PARTIALLY_LOADED"], 9),
        ("SKIP_FILE", ["LOADED", "LOAD_FAILED", "LOAD_FAILED"], 4),
        ("SKIP_FILE_2", ["LOADED", "PARTIALLY_LOADED", "LOAD_FAILED"], 7),
        ("'SKIP_FILE_25%'", ["LOADED", "PARTIALLY_LOADED", "LOAD_FAILED"], 7),
    ],
)
def test_on_error(lake, on_error, statuses, rows):
    for name, content in [
        ("a", "1\n2\n3\n4\n"),
        ("b", "1\nx\n3\n4\n"),
        ("c", "1\n2\ny\nz\n"),
        ("d", b"\x1f\x8b\x08broken"),
    ]:
        lake.write(name, content)
    result = lake("CREATE TABLE t (k INT)", f"COPY INTO t FROM @s ON_ERROR = {on_error} PURGE = TRUE")
    assert [row[1] for row in result] == [*statuses, "LOAD_FAILED"]
    assert result[2][5:] == [2, "Numeric value 'y' is not recognized", 3, 1, '"T"["K":1]']
    assert "'raw/d': its gzip data is damaged" in result[3][6]
    assert lake("SELECT COUNT(*) FROM t") == [[rows]]
    assert [row[0][-1] for row in lake("LIST @s")] == ["b", "c", "d"]
    # A file that was skipped is tried again.
    assert len(lake("COPY INTO t FROM @s ON_ERROR = SKIP_FILE")) == statuses.count("LOAD_FAILED") + 1


def test_validation_loads_nothing(lake):
    lake.write("a.csv", "1,2026-01-01\n2,soon\n3\n")
    lake("CREATE TABLE t (k INT, day DATE)")
    first, second = lake("COPY INTO t FROM @s VALIDATION_MODE = RETURN_ERRORS")
    assert first[:6] == ["Date 'soon' is not recognized", "raw/a.csv", 2, 3, 15, "conversion"]
    assert first[6:] == [100040, "22007", '"T"["DAY":2]', 2, 2, "2,soon"]
    assert second[5:7] == ["parsing", 100080]
    assert lake("COPY INTO t FROM @s VALIDATION_MODE = 'RETURN_1_ROWS'") == [[1, "2026-01-01"]]
    assert "line 2" in lake.error("COPY INTO t FROM @s VALIDATION_MODE = RETURN_2_ROWS")
    assert lake("SELECT COUNT(*) FROM t") == [[0]]
    lake("COPY INTO t FROM @s ON_ERROR = CONTINUE")
    assert len(lake("COPY INTO t FROM @s VALIDATION_MODE = RETURN_ERRORS")) == 0
    assert len(lake("COPY INTO t FROM @s VALIDATION_MODE = RETURN_ALL_ERRORS")) == 2


def test_transformation(lake):
    lake.write("2026/a.csv", "x,04.03.2026,10\ny,never,5\nz,05.03.2026,0\n")
    lake.write("2026/notes.txt", "not data")
    lake("CREATE TABLE t (day DATE, v NUMBER(5,1), file TEXT, n INT, note TEXT DEFAULT 'new', extra TEXT)")
    copy = (
        "COPY INTO t (day, v, file, n, extra) FROM (SELECT TO_DATE(f.$2, 'DD.MM.YYYY'), 1 / $3::INT, METADATA$FILENAME,"
        " METADATA$FILE_ROW_NUMBER, $9 FROM @s/2026 f) PATTERN = '.*[.]csv'"
    )
    assert "Can't parse 'never'" in lake.error(copy)
    assert 'line 2, character 3\n  Row 2, column "T"["DAY":2]' in lake.error(copy)
    assert lake(copy + " ON_ERROR = CONTINUE")[0][1:6] == ["PARTIALLY_LOADED", 3, 1, 3, 2]
    assert lake("SELECT * FROM t") == [["2026-03-04", Decimal("0.1"), "raw/2026/a.csv", 1, "new", None]]
    assert "only supports simple SELECT" in lake.error("COPY INTO t FROM (SELECT $1 FROM @s WHERE TRUE)")


def test_truncatecolumns_and_size_limit(lake):
    for name in "abc":
        lake.write(name, name + "éxyz\n")
    lake("CREATE TABLE t (v CHAR(2))", "COPY INTO t FROM 's3://acme/raw/' TRUNCATECOLUMNS = TRUE SIZE_LIMIT = 10")
    assert lake("SELECT * FROM t") == [["aé"], ["bé"]]
    # The history knows a file by its URL, whichever way it is reached.
    assert len(lake("COPY INTO t FROM @s ENFORCE_LENGTH = FALSE")) == 1


DOCUMENTS = [{"id": 1, "Tags": ["a", "}"], "at": "2026-03-04"}, {"id": 2, "Tags": None}]


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(json.dumps, DOCUMENTS)),
        json.dumps(DOCUMENTS, indent=2),
        "".join(json.dumps(d, indent=1) for d in DOCUMENTS),
    ],
)
def test_json(lake, content):
    lake.write("a.json.gz", gzip.compress(content.encode()))
    lake("CREATE FILE FORMAT j TYPE = JSON STRIP_OUTER_ARRAY = TRUE STRIP_NULL_VALUES = TRUE")
    lake("CREATE TABLE raw (v VARIANT)", "COPY INTO raw FROM @s FILE_FORMAT = (FORMAT_NAME = j)")
    assert [json.loads(row[0]) for row in lake("SELECT * FROM raw")] == [DOCUMENTS[0], {"id": 2}]
    lake('CREATE TABLE t (id INT, tags ARRAY, "AT" DATE, file TEXT)')
    assert "one and only one column" in lake.error("COPY INTO t FROM @s FILE_FORMAT = j")
    lake(
        "COPY INTO t FROM @s FILE_FORMAT = j MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE"
        " INCLUDE_METADATA = (file = METADATA$FILENAME)",
        "COPY INTO t FROM (SELECT $1:id::INT, $1:Tags, $1:at, METADATA$FILENAME FROM @s) FILE_FORMAT = j FORCE = TRUE",
    )
    rows = [[1, '["a","}"]', "2026-03-04", "raw/a.json.gz"], [2, None, None, "raw/a.json.gz"]]
    assert lake("SELECT * FROM t") == rows + rows


def test_bad_json(lake):
    lake.write("a.json", '{"k": 1}\n{"k": 2\n{"k": "three"}\n{"k": 4, "k": 5}\n')
    lake("CREATE TABLE t (k INT)")
    copy = "COPY INTO t FROM (SELECT $1:k FROM @s) FILE_FORMAT = (TYPE = JSON ALLOW_DUPLICATE = TRUE)"
    assert "Error parsing JSON: incomplete object value in '{\"k\": 2'\n  File 'raw/a.json', line 2" in lake.error(copy)
    assert lake(copy + " ON_ERROR = CONTINUE", "SELECT * FROM t") == [[1], [5]]
    assert "line 2" in lake.error("SELECT * FROM @s (FILE_FORMAT => (TYPE = JSON))")


@pytest.mark.parametrize(("name", "pack"), [("a.parquet", bytes), ("a.gz", gzip.compress), ("[a]*.parquet", bytes)])
def test_parquet(lake, name, pack):
    duckdb.sql(
        "FROM (VALUES (1, 1.25::DECIMAL(9,2), '7', {'a': [1]}), (2, NULL, 'x', NULL)) t(id, price, code, doc)"
    ).write_parquet("made.parquet")
    lake.write(name, pack((lake.folder / "made.parquet").read_bytes()))
    lake("CREATE FILE FORMAT p TYPE = PARQUET", "CREATE TABLE t (code INT, price FLOAT, other TEXT)")
    assert lake("SELECT METADATA$FILE_ROW_NUMBER, $1 FROM @s (FILE_FORMAT => p)") == [
        [1, '{"code":"7","doc":{"a":[1]},"id":1,"price":1.25}'],
        [2, '{"code":"x","id":2}'],
    ]
    copy = "COPY INTO t FROM @s FILE_FORMAT = p MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE"
    assert f"'x' is not recognized\n  File 'raw/{name}'\n  Row 2, column \"T\"[\"CODE\":1]" in lake.error(copy)
    assert lake(copy + " ON_ERROR = CONTINUE", "SELECT * FROM t") == [[7, 1.25, None]]
    inferred = lake("SELECT type, expression FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'p'))")
    assert inferred[1] == ["NUMBER(9, 2)", "$1:price::NUMBER(9, 2)"]


def test_the_ends_of_time_in_parquet(lake):
    ends = pa.array([2**63 - 1, 1 - 2**63], pa.timestamp("ns"))
    last = pa.array([86_400 * 10**9 - 1, None], pa.time64("ns"))
    pq.write_table(pa.table({"seen": ends, "clock": last}), lake.folder / "made.parquet")
    lake.write("a.parquet", (lake.folder / "made.parquet").read_bytes())
    copy = "COPY INTO t FROM @s FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE"
    lake("CREATE TABLE t (seen TIMESTAMP, clock TIME)", copy)
    assert lake("SELECT TO_CHAR(seen, 'YYYY-MM-DD HH24:MI:SS.FF9'), TO_CHAR(clock, 'HH24:MI:SS.FF9') FROM t") == [
        ["2262-04-11 23:47:16.854775807", "23:59:59.999999999"],
        ["1677-09-21 00:12:43.145224193", None],
    ]
    for kind in ("DATE", "TIMESTAMP", "TIMESTAMPTZ"):
        duckdb.sql(f"SELECT 'infinity'::{kind} AS seen").write_parquet("made.parquet")
        lake.write("b.parquet", (lake.folder / "made.parquet").read_bytes())
        assert "infinite" in lake.error(copy)


@pytest.mark.parametrize("compression", ["none", "snappy", "zstd", "gzip"])
def test_damage_anywhere_in_parquet_is_the_files_fault(lake, compression):
    rows = pa.table({"a": [i / 7 for i in range(50)], "b": [f"text {i % 9}" for i in range(50)]})
    pq.write_table(rows, lake.folder / "made.parquet", compression=compression)
    whole = (lake.folder / "made.parquet").read_bytes()
    for start in range(4, len(whole), 37):
        lake.write(f"{start}.parquet", whole[:start] + b"\xff" * 9 + whole[start + 9 :])
    lake("CREATE TABLE t (a FLOAT, b TEXT)")
    options = "FILE_FORMAT = (TYPE = PARQUET) MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = SKIP_FILE"
    assert "LOAD_FAILED" in [row[1] for row in lake(f"COPY INTO t FROM @s {options}")]


def test_a_table_from_a_template(lake):
    lake.write("a.csv", "id,zip,price,day\n1,01234,9.5,2026-03-04\n")
    lake.write("b.csv", "price,id,ok\n10.25,22,true\n")
    lake.write("c.csv", "unwanted\n1\n")
    lake(
        "CREATE FILE FORMAT f PARSE_HEADER = TRUE",
        "CREATE TABLE t USING TEMPLATE (SELECT ARRAY_AGG(OBJECT_CONSTRUCT(*)) WITHIN GROUP (ORDER BY order_id) FROM"
        " TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'f', FILES => ('a.csv', 'b.csv'), IGNORE_CASE => TRUE)))",
        "COPY INTO t FROM @s FILES = ('a.csv', 'b.csv') FILE_FORMAT = f MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE",
    )
    assert [row[:2] for row in lake("DESC TABLE t")] == [
        ["ID", "NUMBER(2,0)"],
        ["ZIP", "VARCHAR(16777216)"],
        ["PRICE", "NUMBER(4,2)"],
        ["DAY", "DATE"],
        ["OK", "BOOLEAN"],
    ]
    assert lake("SELECT * FROM t") == [[1, "01234", 9.5, "2026-03-04", None], [22, None, 10.25, None, True]]


def test_no_path_leads_out_of_a_stage(lake):
    outside = lake.folder / "outside"
    outside.mkdir()
    (outside / "private.csv").write_text("private\n")
    raw = lake.write("a*.csv", "1\n" * 10 * MANY).parent
    lake.write("ab.csv", "2\n")
    (raw / "link.csv").symlink_to(outside / "private.csv")
    (raw / "linked").symlink_to(outside)
    lake("CREATE TABLE t (v TEXT)")

    assert lake("COPY INTO t FROM @s FILES = ('a*.csv')", "SELECT DISTINCT v FROM t") == [["1"]]
    assert [row[0] for row in lake("LIST @s")] == ["s3://acme/raw/a*.csv", "s3://acme/raw/ab.csv"]
    assert lake("SELECT $1 FROM @s/linked/") == lake("REMOVE @s/link") == lake(f"LIST '@~/{outside}'") == []
    for name in ["link.csv", "linked/private.csv", str(outside / "private.csv")]:
        assert "was not found" in lake.error(f"COPY INTO t FROM @s FILES = ('{name}')")
    for sql in [
        "LIST @s/../../outside",
        "COPY INTO t FROM @s FILES = ('../../outside/private.csv')",
        "COPY INTO t FROM 's3://acme/../outside'",
        "COPY INTO @~/../x FROM t",
        "PUT file://outside/private.csv @%t/..",
    ]:
        assert "cannot have '..'" in lake.error(sql)
    assert "symbolic link" in lake.error("COPY INTO @s/linked/x FROM (SELECT 1)")
    assert "invalid URL prefix" in lake.error(f"COPY INTO t FROM 'file://{outside}'")
    assert "--map-url s3://acme2=FOLDER" in lake.error("COPY INTO t FROM 's3://acme2/raw'")
    assert [path.name for path in outside.iterdir()] == ["private.csv"]


def test_credentials_are_not_stored(lake):
    assert lake("SHOW STAGES")[0][5] == "Y"
    stored = b"".join(path.read_bytes() for path in (lake.folder / "data").rglob("*") if path.is_file())
    assert b"s3://acme/raw/" in stored
    assert b"hunter2" not in stored


def test_blocked_files_are_out_of_reach(lake):
    lake("COPY INTO @s/open/a FROM (SELECT 1)")
    lake("COPY INTO @s/secret/b FROM (SELECT 2) SINGLE = TRUE")
    lake(
        "CREATE STORAGE INTEGRATION i TYPE = EXTERNAL_STAGE STORAGE_ALLOWED_LOCATIONS = ('*') "
        "STORAGE_BLOCKED_LOCATIONS = ('s3://acme/raw/secret')"
    )
    lake("CREATE STAGE guarded URL = 's3://acme/raw/' STORAGE_INTEGRATION = i")
    lake("CREATE TABLE n (n INT)")
    assert [row[0] for row in lake("SELECT $1 FROM @guarded")] == ["1"]
    assert "blocked" in lake.error("COPY INTO n FROM @guarded FILES = ('secret/b')")
