"""Every type, with its awkward values, as the key and the value of each rule that runs in memory."""

import random

import pytest

from support.client import Client

LONG = "'a text of more than twelve bytes"
VALUES = {
    "NUMBER(38,0)": ["0", "-1", "9223372036854775807", "-9223372036854775808", "9223372036854775808", "9" * 36],
    "NUMBER(9,2)": ["0", "0.01", "-0.01", "9999999.99", "-9999999.99"],
    "NUMBER(30,10)": ["0", "0.0000000001", "-922337203.6854775809", "12345678901234567890.5"],
    "FLOAT": ["0", "-0.0::FLOAT", "1.5", "-1.5", "'NaN'", "'inf'", "'-inf'"],
    "VARCHAR": ["''", "'a'", "'é'", "'twelve bytes'", "'twelve bytes+'", f"{LONG}'", f"{LONG}!'"],
    "BINARY": ["X''", "X'00'", "X'0000'", "X'FF'", f"X'{'AB' * 20}'"],
    "BOOLEAN": ["TRUE", "FALSE"],
    "DATE": ["'0001-01-01'", "'1969-12-31'", "'1970-01-01'", "'9999-12-31'"],
    "TIME": ["'00:00:00'", "'23:59:59.999999'", "'23:59:59.999999001'"],
    "TIMESTAMP_NTZ": ["'1969-12-31 23:59:59.5'", "'1970-01-01'", "'9999-12-31 23:59:59'"],
    "TIMESTAMP_LTZ": [
        "'0001-01-01'",
        "'1969-12-31 23:59:59.999999999'",
        "'2026-01-01'",
        "'2026-01-01 00:00:00.000000001'",
    ],
    "TIMESTAMP_TZ": ["'1900-01-01 00:00 +02:00'", "'2026-01-01 00:00 -08:00'", "'9999-01-01 00:00 +00:00'"],
    "VARIANT": [
        "PARSE_JSON('null')",
        "PARSE_JSON('2')",
        "PARSE_JSON('10')",
        "'2026-01-01'::DATE::VARIANT",
        "'2026-01-01 10:00 +0900'::TIMESTAMP_TZ::VARIANT",
        "'2026-01-01 01:00 +0000'::TIMESTAMP_TZ::VARIANT",
        'PARSE_JSON(\'{"a": [1, "thirteen long"]}\')',
    ],
}
QUERIES = [
    "SELECT a.k, a.v, b.v AS w FROM a JOIN b ON a.k = b.k",
    "SELECT a.n, b.v FROM a FULL JOIN b ON EQUAL_NULL(a.k, b.k) AND a.n < b.n",
    "SELECT k, n FROM a WHERE k NOT IN (SELECT v FROM b WHERE n > 2)",
    "SELECT k, COUNT(v) AS c, MIN(v) AS lo, MAX(v) AS hi, AVG(n) AS mean FROM a GROUP BY k",
    "SELECT k, v FROM a QUALIFY RANK() OVER (PARTITION BY k ORDER BY v DESC) <= 2",
    "SELECT v, n FROM b ORDER BY v NULLS FIRST, n LIMIT 3",
    "SELECT COALESCE(k, v) AS c, IFF(k < v OR n IN (1, NULL), k, NULL) AS i, k >= v AND n <> 2 AS t FROM a",
    "SELECT g.k, g.c, b.n FROM (SELECT k, COUNT(*) AS c FROM a GROUP BY k) g LEFT JOIN b ON g.k = b.v",
]
SUMS = "SELECT k, SUM(v) AS s, SUM(v * n - k) AS p, AVG(-v / 7) AS q FROM a WHERE v < 1e24 AND k < 1e24 GROUP BY k"


@pytest.mark.parametrize("type_name", VALUES)
def test_tables_equal_their_queries(type_name):
    dice = random.Random(type_name)
    queries = [*QUERIES, SUMS] if type_name.startswith("NUMBER") else QUERIES

    def value():
        return f"({dice.choice([*VALUES[type_name], 'NULL'])})::{type_name}"

    def insert(table):
        rows = " UNION ALL ".join(f"SELECT {value()}, {value()}, {dice.randrange(5)}" for _ in range(4))
        client.execute(f"INSERT INTO {table} {rows}")

    with Client() as client:
        for table in "ab":
            client.execute(f"CREATE TABLE {table} (k {type_name}, v {type_name}, n INT)")
            insert(table)
        names = [f"d{i}" for i in range(len(queries))]
        for name, query in zip(names, queries, strict=True):
            client.execute(f"CREATE DYNAMIC TABLE {name} TARGET_LAG = DOWNSTREAM REFRESH_MODE = INCREMENTAL AS {query}")
        for _ in range(6):
            table = dice.choice("ab")
            insert(table)
            client.execute(
                f"UPDATE {dice.choice('ab')} SET {dice.choice('kv')} = {value()} WHERE n = {dice.randrange(5)}"
            )
            client.execute(f"DELETE FROM {table} WHERE n = {dice.randrange(8)}")
            for name, query in zip(names, queries, strict=True):
                assert client.refresh(name) in ("INCREMENTAL", "NO_DATA"), query
                assert client.difference(name, query) == ([], []), query
