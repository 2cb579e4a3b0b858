"""The channel to Firn, and the forms in which values cross it. `values.h` describes those."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any

EPOCH = datetime(1970, 1, 1)
SEMI_STRUCTURED = ("VARIANT", "OBJECT", "ARRAY")
STRING_OR_UNDEFINED = re.compile(r'("(?:[^"\\]|\\.)*")|undefined')


class Channel:
    def __init__(self) -> None:
        self._reader = os.fdopen(3, "rb")
        self._writer = os.fdopen(os.dup(3), "wb")

    def send(self, message: Any) -> None:
        self._writer.write(json.dumps(message, separators=(",", ":"), default=plain).encode() + b"\n")
        self._writer.flush()

    def receive(self) -> Any:
        line = self._reader.readline()
        if not line:
            os._exit(0)
        return json.loads(line)


class SqlNull:
    """Stands for NULL in a VARIANT argument, where None is JSON's null."""

    is_sql_null = True


def kind_of(type_text: str) -> str:
    return type_text.partition("(")[0]


def scale_of(type_text: str) -> int:
    return int(type_text.rstrip(")").rpartition(",")[2]) if kind_of(type_text) == "NUMBER" else 0


def from_json(text: str) -> Any:
    return json.loads(STRING_OR_UNDEFINED.sub(lambda found: found[1] or "null", text) if "undefined" in text else text)


def from_micros(micros: int) -> datetime:
    return EPOCH + timedelta(microseconds=micros)


def from_instant(cell: list[int]) -> datetime:
    return from_micros(cell[0]).replace(tzinfo=timezone.utc).astimezone(timezone(timedelta(minutes=cell[1])))


READERS: dict[str, Callable[[Any], Any]] = {
    "FLOAT": float,
    "BINARY": bytes.fromhex,
    "DATE": lambda days: EPOCH.date() + timedelta(days=days),
    "TIME": lambda micros: from_micros(micros).time(),
    "TIMESTAMP_NTZ": from_micros,
    "TIMESTAMP_LTZ": from_instant,
    "TIMESTAMP_TZ": from_instant,
    **dict.fromkeys(SEMI_STRUCTURED, from_json),
}


def read_column(cells: list[Any], type_text: str, variant_null: SqlNull | None = None) -> list[Any]:
    kind = kind_of(type_text)
    read = Decimal if scale_of(type_text) else READERS.get(kind)
    null = variant_null if kind == "VARIANT" else None
    return cells if read is None else [null if cell is None else read(cell) for cell in cells]


def plain(value: Any) -> Any:
    """Returns what JSON can hold in place of a value that it cannot."""
    if isinstance(value, datetime):
        return value.isoformat(" ")
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, bytes | bytearray):
        return value.hex()
    if isinstance(value, SqlNull):
        return None
    if isinstance(value, set | frozenset):
        return list(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"A value of the type {type(value).__name__} cannot be given to SQL.")


def to_json(value: Any) -> str | None:
    if value is None or isinstance(value, SqlNull):
        return None
    return json.dumps(value, default=lambda part: float(part) if isinstance(part, Decimal) else plain(part))


def write_column(values: Iterable[Any], type_text: str) -> list[Any]:
    return list(map(to_json, values) if kind_of(type_text) in SEMI_STRUCTURED else values)
