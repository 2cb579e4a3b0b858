"""Parquet and Avro, by `firn load`, COPY and INFER_SCHEMA alike."""

import datetime as dt
import io
import json
import uuid
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.loading import MANY, TEXT, load, loaded, refused, table

IDS = [Decimal("12345678901234567891"), Decimal("12345678901234567892"), Decimal(-256), None]


def parquet(columns, **options):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, **options)
    return content.getvalue()


def avro(fields, records, **options):
    schema = {
        "type": "record",
        "name": "r",
        "namespace": "n",
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }
    content = io.BytesIO()
    fastavro.writer(content, schema, records, **options)
    return content.getvalue()


def stage(firn, content, options):
    """Puts the file in the stage `s`, whose format is `f`."""
    put = f"PUT file://{firn.write('staged', content)} @s AUTO_COMPRESS = FALSE"
    firn.query(f"CREATE FILE FORMAT f {options}; CREATE STAGE s FILE_FORMAT = f; {put}")


def copy(firn, columns, options="CASE_INSENSITIVE"):
    sql = f"CREATE OR REPLACE TABLE c ({columns}); COPY INTO c FROM @s MATCH_BY_COLUMN_NAME = {options}"
    return firn.query(sql + "; SELECT * FROM c")["rows"]


def inferred(firn):
    return firn.query("SELECT column_name, type FROM TABLE(INFER_SCHEMA(LOCATION => '@s', FILE_FORMAT => 'f'))")["rows"]


def wide_decimals(kind, values, precision, scale):
    if kind == "PARQUET":
        return parquet({"n": range(len(values)), "v": pa.array(values, pa.decimal256(precision, scale))})
    decimal = {"type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale}
    return avro({"n": "int", "v": ["null", decimal]}, [{"n": n, "v": v} for n, v in enumerate(values)])


@pytest.mark.parametrize("kind", ["PARQUET", "AVRO"])
@pytest.mark.parametrize(
    ("precision", "scale", "values", "held_scale"),
    [(50, 0, IDS, 0), (40, 2, IDS, 2), (76, 38, [*IDS, Decimal("-0.125"), Decimal(0)], 3)],
)
def test_a_decimal_declared_wider_than_38_digits_is_exact(firn, kind, precision, scale, values, held_scale):
    content = wide_decimals(kind, values, precision, scale)
    rows = [list(row) for row in enumerate(values)]
    loaded(firn, content, name="a")
    assert table(firn)[1:] == (["NUMBER(38,0)", f"NUMBER(38,{held_scale})"], rows)
    stage(firn, content, f"TYPE = {kind}")
    assert inferred(firn)[1] == ["v", f"NUMBER(38, {held_scale})"]
    assert copy(firn, "n INT, v NUMBER(30,3)") == rows
    assert firn.query("SELECT $1:n::INT, $1:v::NUMBER(30,3) FROM @s")["rows"] == rows


@pytest.mark.parametrize("kind", ["PARQUET", "AVRO"])
def test_a_value_of_more_than_38_digits_is_text_or_an_error(firn, kind):
    long = "-" + "1234567890" * 4 + "1"
    content = wide_decimals(kind, [Decimal(1), Decimal(long)], 50, 0)
    assert long in refused(firn, content, "--type", "v=int", name="a")
    loaded(firn, content, name="a")
    assert table(firn)[2] == [[0, "1"], [1, long]]
    stage(firn, content, f"TYPE = {kind}")
    assert copy(firn, "v INT", "CASE_INSENSITIVE ON_ERROR = CONTINUE") == [[1]]


def test_numbers_of_several_files_do_not_meet_in_a_float(firn):
    files = [
        firn.write("a", parquet({"v": [2**60 + 1]})),
        firn.write("b", parquet({"v": pa.array([Decimal("0.5")], pa.decimal128(3, 1))})),
    ]
    firn("load", *files, "--into", "t")
    assert table(firn)[2] == [[Decimal("0.5")], [2**60 + 1]]


def test_parquet_names_that_differ_only_in_case(firn):
    content = parquet({"a": [1], "A": [2], "s": [{"b": 3, "B": 4}]})
    stage(firn, content, "TYPE = PARQUET")
    assert copy(firn, '"a" INT, "A" INT', "CASE_SENSITIVE") == [[1, 2]]
    assert firn.query("SELECT $1 FROM @s")["rows"] == [['{"A":2,"a":1,"s":{"B":4,"b":3}}']]
    assert [row[0] for row in inferred(firn)] == ["a", "A", "s"]
    ambiguous = "CREATE TABLE u (a INT); COPY INTO u FROM @s MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE"
    assert "More than one column" in firn("sql", "-c", ambiguous).stderr
    loaded(firn, content, name="a")
    assert table(firn)[0] == ["A", "A_2", "S"]
    firn.query('CREATE OR REPLACE TABLE t ("A" INT, "a" INT, s OBJECT)')
    loaded(firn, content, name="a")
    assert table(firn)[2][0][:2] == [2, 1]


def test_values_inside_a_parquet_struct_keep_their_types(firn):
    members = {
        "bytes": (pa.binary(), b"\xff\0\\x41", "BINARY", "FF005C783431"),
        "day": (pa.date32(), dt.date(1969, 3, 4), "DATE", "1969-03-04"),
        "float": (pa.float64(), 1.0, "DOUBLE", "1"),
        "id": (pa.uuid(), uuid.UUID(int=255).bytes, "VARCHAR", str(uuid.UUID(int=255))),
        "seen": (pa.timestamp("ms"), dt.datetime(2026, 3, 4), "TIMESTAMP_NTZ", "2026-03-04 00:00:00.000"),
        "unsigned": (pa.uint64(), 2**64 - 1, "INTEGER", str(2**64 - 1)),
        "wide": (pa.decimal256(50, 1), IDS[0], "INTEGER", str(IDS[0])),
    }
    struct = pa.StructArray.from_arrays([pa.array([m[1]], m[0]) for m in members.values()], list(members))
    loaded(firn, parquet({"s": struct}), name="a")
    found = firn.query("SELECT key, TYPEOF(value), value::STRING FROM t, FLATTEN(s) ORDER BY 1")["rows"]
    assert found == [[name, kind, text] for name, (_, _, kind, text) in members.items()]


@pytest.mark.parametrize(
    ("unit", "counts", "texts"),
    [
        ("ns", [1_700_000_000_123_456_789, -1], ["2023-11-14 22:13:20.123456789", "1969-12-31 23:59:59.999999999"]),
        ("us", [dt.datetime.min, dt.datetime.max], ["0001-01-01 00:00:00.000000000", "9999-12-31 23:59:59.999999000"]),
    ],
)
def test_int96_keeps_its_nanoseconds_and_far_years(firn, unit, counts, texts):
    kind, counts = pa.timestamp(unit), [*counts, None]
    columns = {"n": range(3), "v": pa.array(counts, kind), "l": pa.array([[c] for c in counts], pa.list_(kind))}
    content = parquet(columns, use_deprecated_int96_timestamps=True)
    loaded(firn, content, name="a")
    assert table(firn)[1] == ["NUMBER(38,0)", "TIMESTAMP_NTZ(9)", "ARRAY"]
    stage(firn, content, "TYPE = PARQUET")
    copy(firn, "n INT, v TIMESTAMP, l ARRAY")
    shown = "TO_CHAR(v, 'YYYY-MM-DD HH24:MI:SS.FF9'), AS_TIMESTAMP_NTZ(l[0]) IS NOT DISTINCT FROM v"
    for source in ("t", "c", "(SELECT $1:n::INT n, $1:v::TIMESTAMP v, $1:l l FROM @s)"):
        assert firn.query(f"SELECT {shown} FROM {source} ORDER BY n")["rows"] == [[t, True] for t in [*texts, None]]


def test_a_struct_of_a_date_and_a_time_is_no_int96(firn):
    kind = pa.struct({"date": pa.date32(), "time": pa.time64("ns")})
    loaded(firn, parquet({"s": pa.array([{"date": dt.date(2026, 3, 4), "time": 5}], kind)}), name="a")
    assert firn.query("SELECT s:date::DATE, DATE_PART(nanosecond, s:time::TIME) FROM t")["rows"] == [["2026-03-04", 5]]


def test_long_nested_parquet_columns(firn):
    rows = [
        None if n % 7 == 0 else {"k": f"k{n % 3}", "l": [Decimal(n), None][: n % 3], "m": [(n % 2, "x")]}
        for n in range(MANY)
    ]
    kind = pa.struct({"k": pa.string(), "l": pa.list_(pa.decimal256(50, 0)), "m": pa.map_(pa.int8(), pa.string())})
    loaded(firn, parquet({"n": range(MANY), "s": pa.array(rows, kind)}), name="a")
    expected = [row and {**row, "m": {str(row["m"][0][0]): "x"}} for row in rows]
    assert [row[1] and json.loads(row[1]) for row in table(firn)[2]] == expected


def test_bytes_inside_a_parquet_list_follow_binary_as_text(firn):
    stage(firn, parquet({"l": [["é\\".encode(), None]]}), "TYPE = PARQUET")
    assert copy(firn, "l ARRAY") == [['["é\\\\",null]']]
    firn.query(f"PUT file://{firn.write('z', parquet({'l': [[bytes([255])]]}))} @s")
    assert "BINARY_AS_TEXT = FALSE" in firn("sql", "-c", "SELECT $1 FROM @s").stderr
    firn.query("ALTER FILE FORMAT f SET BINARY_AS_TEXT = FALSE")
    assert copy(firn, "l ARRAY") == [['["C3A95C",null]'], ['["FF"]']]


def test_json_and_variants_in_parquet(firn):
    sql = """SELECT '{"b": 1, "a": null}'::JSON AS j, {'a': [1, 2]}::VARIANT AS v, {'j': '[1]'::JSON} AS s"""
    duckdb.sql(sql).write_parquet(str(firn.folder / "made"))
    stage(firn, (firn.folder / "made").read_bytes(), "TYPE = PARQUET")
    assert copy(firn, "j VARIANT, v VARIANT, s OBJECT") == [['{"a":null,"b":1}', '{"a":[1,2]}', '{"j":[1]}']]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            parquet({"v": pa.array([1], pa.decimal128(20, 2))}, use_dictionary=False, use_byte_stream_split=True),
            "BYTE_STREAM_SPLIT",
        ),
        (parquet({}), "no columns"),
    ],
    ids=["encoding", "empty"],
)
def test_valid_parquet_is_not_called_damaged(firn, content, cause):
    stage(firn, content, "TYPE = PARQUET")
    by_load = refused(firn, content, name="a.parquet")
    assert "'a.parquet'" in by_load
    for message in (by_load, firn("sql", "-c", "SELECT $1 FROM @s").stderr):
        assert cause in message
        assert "damaged" not in message
        assert str(firn.folder) not in message


FIELDS = {
    "id": "long",
    "name": ["null", "string"],
    "price": {"type": "fixed", "name": "money", "size": 5, "logicalType": "decimal", "precision": 9, "scale": 2},
    "day": {"type": "int", "logicalType": "date"},
    "seen": {"type": "long", "logicalType": "timestamp-micros"},
    "raw": "bytes",
    "state": {"type": "enum", "name": "states", "symbols": ["OPEN", "PAID"]},
    "parts": ["null", {"type": "array", "items": {"type": "map", "values": ["float", "boolean", "states"]}}],
}
RECORD = {
    "id": -(2**62),
    "name": "Zoë",
    "price": Decimal("-1.25"),
    "day": dt.date(2026, 3, 4),
    "seen": dt.datetime(2026, 3, 4, 9, tzinfo=dt.timezone.utc),
    "raw": b"\xff",
    "state": "PAID",
    "parts": [{"b": True, "a": "OPEN"}],
}
ROW = [-(2**62), "Zoë", -1.25, "2026-03-04", "2026-03-04 09:00:00.000 +0000", "FF", "PAID", '[{"a":"OPEN","b":true}]']


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2"])
def test_avro(firn, codec):
    content = avro(FIELDS, [RECORD, {**RECORD, "id": 2, "name": None, "parts": None}], codec=codec, sync_interval=1)
    rows = [ROW, [2, None, *ROW[2:-1], None]]
    types = ["NUMBER(38,0)", TEXT, "NUMBER(9,2)", "DATE", "TIMESTAMP_LTZ(9)", "BINARY(8388608)", TEXT, "ARRAY"]
    loaded(firn, content, name="a.avro")
    assert table(firn) == ([name.upper() for name in FIELDS], types, rows)
    stage(firn, content, "TYPE = AVRO")
    assert copy(firn, ", ".join(" ".join(column) for column in inferred(firn))) == rows
    assert firn.query("SELECT $1:price::FLOAT, TYPEOF($1:day) FROM @s LIMIT 1")["rows"] == [[-1.25, "DATE"]]


def test_avro_without_records_has_columns(firn):
    loaded(firn, avro({"id": "int"}, []), name="a.avro")
    assert table(firn) == (["ID"], ["NUMBER(38,0)"], [])


def test_avro_that_is_cut_short_loads_nothing(firn):
    content = avro(FIELDS, [RECORD] * 3, sync_interval=1)
    assert "'a.avro': its Avro data is damaged or cut short after record 2" in refused(
        firn, content[:-5], name="a.avro"
    )
    assert "codec is xz" in load(firn, avro(FIELDS, [RECORD], codec="xz"), name="a.avro").stderr


@pytest.mark.parametrize("codec", ["null", "snappy", "deflate"])
def test_damage_anywhere_in_avro_is_the_files_fault(firn, codec):
    whole = avro(FIELDS, [RECORD] * 5, codec=codec)
    (firn.folder / "in").mkdir()
    for start in range(4, len(whole), 7):
        firn.write(f"in/{start}", whole[:start] + b"\xff\xff\xff\xff\x7f" + whole[start + 5 :])
    script = (
        "CREATE TABLE t (v VARIANT); PUT file://in/* @%t; COPY INTO t FILE_FORMAT = (TYPE = AVRO) ON_ERROR = SKIP_FILE"
    )
    assert "LOAD_FAILED" in [row[1] for row in firn.query(script)["rows"]]
