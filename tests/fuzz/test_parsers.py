"""Runs each fuzz target on a corpus: under driver.cpp, or for $FIRN_FUZZ_SECONDS under libFuzzer (`make fuzz`)."""

import gzip
import io
import json
import os
import re
import subprocess
from decimal import Decimal
from pathlib import Path

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.client import firn_binary

SQL_FILES = sorted((Path(__file__).parents[1] / "sql").rglob("*.test"))
TEXT = r"'((?:[^'\n]|'')*)'"


def found(pattern):
    return sorted({match for path in SQL_FILES for match in re.findall(pattern, path.read_text(), re.MULTILINE)})


def sql():
    statements = found(r"^(?:run|fail|rows).*\n((?:(?!--$).+\n)+)")
    yield from {part[:1000] for text in statements for part in text.split(";\n")}
    yield from (f"SELECT {expression}" for expression in found(r"^(.*) -> "))
    yield from ["@stage/a b", "NUMBER(5, 2)", 'a."b""c".d', "SELECT ?, :1, :name ->> SELECT * FROM $1"]


def formats():
    yield from (f"{form}\n{value}" for value, form in found(rf"TO_\w+\('?([^,'\n]*)'?(?:::\w+)?, {TEXT}"))
    yield from (f"YYYY-MM-DD\n{value}" for value in found(rf"{TEXT}::"))
    yield from ["\n1 hour, 30 minutes", "9\n1.234,5", "99\n03/04/2026 1:02 PM"]


def documents():
    return [*found(rf"PARSE_JSON\({TEXT}\)"), r'{"a": [1e400, -0.0, {"c d": "\ud83d\ude00\u0000"}], b: [,NaN]}']


def json_documents():
    paths = ['a[2]."c d"', "['a'][0]", "a.b:c"]
    yield from (f"{paths[i % len(paths)]}\n{text}" for i, text in enumerate(documents()))


def protocol():
    values = {"FIXED": "-1.5", "REAL": "1e9", "TEXT": "é", "BINARY": "4142", "BOOLEAN": "true", "VARIANT": "[1]"}
    values |= {"DATE": "86400000", "TIME": "1000", "TIMESTAMP_NTZ": "1" * 18, "TIMESTAMP_TZ": "1000000 1500"}
    messages = [{"data": {"LOGIN_NAME": "me", "SESSION_PARAMETERS": {"timezone": "UTC", "AUTOCOMMIT": True}}}]
    for kind, value in values.items():
        for given in (value, [value, None, 1]):
            messages.append({"sqlText": "SELECT ?", "bindings": {"1": {"type": kind, "value": given}}})
    head = b"POST /queries/v1/query-request?requestId=a%20b&c HTTP/1.1\r\nHost: localhost\r\n"
    for body in (json.dumps(message).encode() for message in messages):
        packed = gzip.compress(body, mtime=0)
        yield body
        yield head + b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
        yield head + b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%b" % (len(packed), packed)
        yield head + b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)


def binary_files():
    decimal = {"type": "bytes", "logicalType": "decimal", "precision": 50, "scale": 2}
    fields = [{"name": "d", "type": decimal}, {"name": "rest", "type": ["null", {"type": "array", "items": "r"}]}]
    records = [{"d": Decimal("1.25"), "rest": [{"d": Decimal(-7), "rest": None}]}]
    for codec in ("null", "deflate", "snappy"):
        content = io.BytesIO()
        fastavro.writer(
            content, {"type": "record", "name": "r", "fields": fields}, records, codec, sync_marker=b"s" * 16
        )
        yield b"TYPE=AVRO\n" + content.getvalue()
    content = io.BytesIO()
    struct = pa.struct({"a": pa.decimal256(50, 2), "A": pa.binary()})
    pq.write_table(pa.table({"s": pa.array([None], struct)}), content, store_schema=False)
    footer_size = int.from_bytes(content.getvalue()[-8:-4], "little")
    yield b"\n" + content.getvalue()[-8 - footer_size : -8]


def files():
    tables = [
        'id,name,day\n1,"a ""b""\nc",2026-01-31\n2,\\N,03/04/2026 10:00\n',
        "Report\r\n\r\nid;price;ok\r\n007;1.234,5;true\r\n8;NA;no\r\n",
        "sep=|\n1| é |1e5\r2|x\\|y|-0.5\r",
        "a,b\r1,2\r3,4\r",
        "a\n \nb\n",
        "a\\\nb\n",
        "a\tb\n12:30:00\t'q'\n",
    ]
    options = ["", 'FIELD_OPTIONALLY_ENCLOSED_BY=" ESCAPE=\\ TRIM_SPACE=true', "PARSE_HEADER=true MULTI_LINE=false"]
    options += ["FIELD_DELIMITER=;; RECORD_DELIMITER=| SKIP_HEADER=1", "ENCODING=UTF16", "SKIP_BLANK_LINES=true"]
    options += ["REPLACE_INVALID_CHARACTERS=true ERROR_ON_COLUMN_COUNT_MISMATCH=false NULL_IF=NA"]
    for line in options:
        for table in tables:
            encoded = [table.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")]
            for content in (*encoded, gzip.compress(table.encode(), mtime=0)):
                yield line.encode() + b"\n" + content
    yield from binary_files()
    for text in documents():
        yield f'TYPE=JSON STRIP_NULL_VALUES=true\n{{"a": {text}, "n": null}}\n{{"A": "2026-01-01"}}\n'
        yield f'TYPE=JSON STRIP_OUTER_ARRAY=true ALLOW_DUPLICATE=true\n[{{"a": 1}},\n{text}]'


CORPORA = {"sql": sql, "formats": formats, "json": json_documents, "protocol": protocol, "files": files}


@pytest.mark.parametrize("target", CORPORA)
def test_no_input_breaks_a_parser(target, tmp_path, seed, amount, record_property):
    corpus = tmp_path / "corpus"
    corpus.mkdir()
    inputs = sorted(each.encode() if isinstance(each, str) else each for each in CORPORA[target]())
    assert len(inputs) > 20
    for number, each in enumerate(inputs):
        (corpus / str(number)).write_bytes(each)

    # To libFuzzer, a seed of zero asks for a random one.
    options = [f"-seed={seed + 1}", f"-artifact_prefix={tmp_path}/"]
    if seconds := os.environ.get("FIRN_FUZZ_SECONDS"):
        program = firn_binary().parent / "fuzz/tests/fuzz" / f"fuzz_{target}"
        options += [f"-max_total_time={seconds}", "-timeout=20", "-max_len=4096"]
    else:
        program = firn_binary().parent / "tests/fuzz" / f"fuzz_{target}"
        options += [f"-runs={amount(10_000, 200_000)}"]
    environment = {"ASAN_OPTIONS": "allow_addr2line=1", **os.environ, "TMPDIR": str(tmp_path)}
    run = subprocess.run([program, *options, corpus], env=environment, capture_output=True, text=True, errors="replace")

    assert run.returncode == 0, f"{run.stderr[-4000:]}\nTo replay: {program} {tmp_path}/crash*"
    executions = int(re.findall(r"Done (\d+) runs", run.stderr)[0])
    assert executions > len(inputs)
    record_property("executions", executions)
