"""Every type, with NULLs and extremes, through the Python connector."""

import json
import math
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

import pandas as pd
import pytest
from snowflake.connector.pandas_tools import write_pandas

INDIA = timezone(timedelta(hours=5, minutes=30))
MOMENTS = [
    datetime(1, 1, 2),
    datetime(1969, 12, 31, 23, 59, 59, 750000),
    datetime(2026, 3, 4, 5, 6, 7, 123456),
    datetime(9999, 12, 30, 23, 59, 59, 500000),
]
VALUES = {
    "NUMBER(38,0)": [0, -1, 2**63 - 1, 2**63, 10**38 - 1, 1 - 10**38],
    "INTEGER": [0, -(2**63), 2**63 - 1],
    "NUMBER(10,2)": [Decimal("-0.05"), Decimal("99999999.99")],
    "NUMBER(38,37)": [Decimal("-9." + "9" * 37), Decimal("1e-37")],
    "FLOAT": [0.1, -1.7976931348623157e308, 5e-324, math.inf, -math.inf],
    "VARCHAR": ["", "null", "a'b\"c\\d\n\t", "snø ❄ 🏔", "x" * 100_000],
    "BINARY": [b"", b"\x00\xff'"],
    "BOOLEAN": [True, False],
    "DATE": [date(1, 1, 1), date(1969, 12, 31), date(9999, 12, 31)],
    "TIME": [time(0), time(23, 59, 59, 999999)],
    "TIME(0)": [time(1, 2, 3)],
    "TIME(3)": [time(1, 2, 3, 456000)],
    "TIMESTAMP_NTZ": MOMENTS,
    "TIMESTAMP_NTZ(0)": [datetime(1969, 12, 31, 23, 59, 59), datetime(2026, 3, 4, 5, 6, 7)],
    "TIMESTAMP_NTZ(3)": [datetime(1969, 12, 31, 23, 59, 59, 750000), datetime(2026, 3, 4, 5, 6, 7, 123000)],
    "TIMESTAMP_LTZ": [moment.replace(tzinfo=timezone.utc) for moment in MOMENTS],
    "TIMESTAMP_TZ": [moment.replace(tzinfo=INDIA) for moment in MOMENTS],
    "TIMESTAMP_LTZ(6)": [MOMENTS[2].replace(tzinfo=timezone.utc)],
    "TIMESTAMP_TZ(6)": [MOMENTS[2].replace(tzinfo=INDIA)],
    "TIMESTAMP_TZ(3)": [datetime(2026, 3, 4, 5, 6, 7, 123000, INDIA)],
}


@pytest.fixture(params=["ARROW", "JSON"])
def cursor(server, request):
    with server.connect(session_parameters={"PYTHON_CONNECTOR_QUERY_RESULT_FORMAT": request.param}) as connection:
        cursor = connection.cursor().execute("SELECT 1")
        assert cursor._query_result_format == request.param.lower()
        yield cursor


def fill(cursor, kind, values):
    def text(value):
        return value.hex() if isinstance(value, bytes) else value if value is None else str(value)

    cursor.execute(f"CREATE OR REPLACE TABLE t (i INT, v {kind})")
    cursor.executemany(f"INSERT INTO t VALUES (%s, %s::{kind})", [(i, text(v)) for i, v in enumerate(values)])


def test_each_type_comes_back_as_it_went_in(cursor):
    for kind, values in VALUES.items():
        fill(cursor, kind, [None, *values, None])
        found = [row[0] for row in cursor.execute("SELECT v FROM t ORDER BY i")]
        assert found == [None, *values, None], kind
        assert type(found[1]) is type(values[0]) or kind == "BINARY", kind
        if kind.startswith("TIMESTAMP_TZ"):
            assert found[1].utcoffset() == INDIA.utcoffset(None)


def test_documents_and_nan(cursor):
    row = cursor.execute(
        """SELECT PARSE_JSON('{"a": [1, null]}'), {'k': 'v'}, [1.5], PARSE_JSON('null'),
        NULL::VARIANT, 'NaN'::FLOAT, NULL"""
    ).fetchone()
    assert [json.loads(text) for text in row[:4]] == [{"a": [1, None]}, {"k": "v"}, [1.5], None]
    assert row[4] is None and math.isnan(row[5]) and row[6] is None
    (dated,) = cursor.execute("SELECT {'day': '2026-03-04'::DATE, 'bytes': X'0A'}").fetchone()
    assert json.loads(dated) == {"day": "2026-03-04", "bytes": "0A"}


def test_local_timestamps_are_in_the_sessions_zone(cursor):
    cursor.execute("ALTER SESSION SET TIMEZONE = 'Asia/Tokyo'")
    (moment,) = cursor.execute("SELECT '2026-01-01 00:00:00 +00:00'::TIMESTAMP_LTZ").fetchone()
    assert (moment.hour, moment.utcoffset()) == (9, timedelta(hours=9))


def test_a_large_result_comes_in_chunks(cursor):
    cursor.execute(
        "SELECT n, IFF(n % 3 = 0, NULL, REPEAT('é', 500) || n), IFF(n = 39999, 1e30::NUMBER, n) "
        "FROM (SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => 40000))) ORDER BY n"
    )
    assert len(cursor.get_result_batches()) > 3
    assert cursor.rowcount == 40000
    assert cursor.fetchall() == [
        (n, f"{'é' * 500}{n}" if n % 3 else None, 10**30 if n == 39999 else n) for n in range(40000)
    ]


def test_no_rows(cursor):
    assert cursor.execute("SELECT 1 AS a, 'b' AS b WHERE FALSE").fetchall() == []
    assert [column.name for column in cursor.description] == ["A", "B"]


def test_each_type_binds(server):
    with server.connect(paramstyle="qmark") as connection:
        cursor = connection.cursor()
        for kind, values in VALUES.items():
            name = kind.partition("(")[0]
            cursor.execute(f"CREATE OR REPLACE TABLE t (i INT, v {kind})")
            bound = [(name, value) if name.startswith("TIMESTAMP") else value for value in values]
            in_array = [] if name.startswith("TIMESTAMP") else values
            cursor.executemany("INSERT INTO t VALUES (?, ?)", list(enumerate(in_array)))
            for i, value in enumerate([*bound, None]):
                cursor.execute("INSERT INTO t VALUES (?, ?)", (100 + i, value))
            assert [row[0] for row in cursor.execute("SELECT v FROM t ORDER BY i")] == [*in_array, *values, None], kind


def test_each_type_reaches_pandas(connection):
    cursor = connection.cursor()
    for kind, values in VALUES.items():
        fill(cursor, kind, [*values, None])
        column = cursor.execute("SELECT v FROM t ORDER BY i").fetch_pandas_all()["V"]
        assert pd.isna(column.iloc[-1]), kind
        # With a NULL, or digits after the point, pandas holds floats.
        expected = [float(value) for value in values] if column.dtype == "float64" else values
        assert list(column.iloc[:-1]) == expected, kind


def test_pandas_gets_whole_numbers_from_every_chunk(connection):
    cursor = connection.cursor().execute(
        "SELECT SEQ8() AS n, REPEAT('x', 200) FROM TABLE(GENERATOR(ROWCOUNT => 100000))"
    )
    frame = cursor.fetch_pandas_all()
    assert frame["N"].dtype == "int64"
    assert sorted(frame["N"]) == list(range(100000))


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Paris"])
def test_a_frame_keeps_its_nanoseconds(connection, zone):
    moments = pd.to_datetime(["2026-01-02 23:59:59.999999999", "1969-12-31 23:59:59.999999999"]).tz_localize(zone)
    options = {"auto_create_table": True, "use_logical_type": True, "overwrite": True}
    write_pandas(connection, pd.DataFrame({"SEEN": moments}), "MOMENTS", **options)
    frame = connection.cursor().execute("SELECT * FROM moments ORDER BY 1 DESC").fetch_pandas_all()
    assert list(frame["SEEN"]) == list(moments)


@pytest.mark.parametrize(
    ("query", "nullable"),
    [
        ("SELECT a, b, NULLIF(a, 1) FROM strict WHERE a > 0 ORDER BY b LIMIT 5", [False, True, True]),
        ("SELECT x.a, y.a FROM strict x JOIN strict y ON x.b = y.b", [False, False]),
        ("SELECT x.a, y.a FROM strict x LEFT JOIN strict y ON x.b = y.b", [False, True]),
        ("SELECT x.a, y.a FROM strict x RIGHT JOIN strict y ON x.b = y.b", [True, False]),
        ("SELECT x.a, y.a FROM strict x FULL JOIN strict y ON x.b = y.b", [True, True]),
        ("SELECT a FROM strict UNION ALL SELECT b FROM strict", [True]),
        ("SELECT a FROM strict GROUP BY ROLLUP (a)", [True]),
    ],
)
def test_a_result_says_which_columns_are_not_null(cursor, query, nullable):
    cursor.execute("CREATE OR REPLACE TABLE strict (a INT NOT NULL, b INT)")
    assert [column.is_nullable for column in cursor.describe(query)] == nullable


def test_write_pandas(connection):
    frame = pd.DataFrame(
        {
            "ID": [1, 2, 3],
            "Label": ["a", None, "ø"],
            "SHARE": [0.5, None, -1.25],
            "DONE": [True, False, True],
            "DAY": [date(2026, 1, 2), None, date(1969, 1, 1)],
            "SEEN": pd.to_datetime(["2026-01-02 03:04:05.678", None, "1969-12-31 23:59:59.000"]),
        }
    )
    options = {"auto_create_table": True, "use_logical_type": True, "chunk_size": 2}
    assert write_pandas(connection, frame, "READINGS", **options)[:3] == (True, 2, 3)
    assert write_pandas(connection, frame, "READINGS", use_logical_type=True)[:3] == (True, 1, 3)
    assert connection.cursor().execute("SELECT COUNT(*) FROM readings").fetchone() == (6,)
    write_pandas(connection, frame, "READINGS", overwrite=True, **options)
    pd.testing.assert_frame_equal(
        connection.cursor().execute("SELECT * FROM readings ORDER BY id").fetch_pandas_all(), frame
    )
