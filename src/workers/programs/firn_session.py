"""A procedure's Snowpark session. Its connection sends each statement to Firn over the worker's channel."""

from __future__ import annotations

import importlib
import json
import re
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

from firn_values import SEMI_STRUCTURED, Channel, SqlNull, from_json, kind_of, read_column, scale_of, write_column

WIRE_TYPES = {"NUMBER": "fixed", "FLOAT": "real", "VARCHAR": "text"}
BIND_TYPES = {
    bool: "BOOLEAN",
    int: "NUMBER",
    float: "FLOAT",
    bytes: "BINARY",
    bytearray: "BINARY",
    date: "DATE",
    time: "TIME",
}
ROW_OF_BINDS = re.compile(r"(?is)(.*\bVALUES\s*)(\(.*\))\s*")
MOST_BINDS = 10_000


def bind_of(value: Any) -> list[Any]:
    if isinstance(value, datetime):
        return ["TIMESTAMP_TZ" if value.tzinfo else "TIMESTAMP_NTZ", value]
    if isinstance(value, Decimal):
        return [f"NUMBER(38,{max(0, -int(value.as_tuple().exponent))})", value]
    return [BIND_TYPES.get(type(value), "VARCHAR"), value]


def column_description(column: dict[str, Any]) -> dict[str, Any]:
    """Returns a column as the connector's protocol has it."""
    kind = kind_of(column["type"])
    sizes: list[int | None] = [*map(int, re.findall(r"\d+", column["type"]))] or [None]
    length = sizes[0] if kind in ("VARCHAR", "BINARY") else None
    return {
        "name": column["name"],
        "type": WIRE_TYPES.get(kind, kind.lower()),
        "nullable": column["nullable"],
        "length": length,
        "byteLength": length,
        "precision": sizes[0] if kind == "NUMBER" else None,
        "scale": None if length else sizes[-1],
    }


def result_column(cells: list[Any], type_text: str) -> list[Any]:
    if kind_of(type_text) not in SEMI_STRUCTURED:
        return read_column(cells, type_text)
    return [cell and json.dumps(from_json(cell), indent=2, ensure_ascii=False) for cell in cells]


class Cursor:
    """The part of the connector's cursor that Snowpark uses."""

    _query_result_format = "arrow"
    _request_id = request_id = None

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.query = self.sfqid = ""
        self.rowcount = 0
        self._columns: list[dict[str, Any]] = []
        self._rows: Iterator[tuple[Any, ...]] = iter(())

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return self._rows

    def __enter__(self) -> Cursor:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._rows = iter(())

    def _send(self, sql: str, params: Sequence[Any] | None, describe: bool) -> None:
        from snowflake.connector.errors import ProgrammingError

        reply = self.connection.ask(
            {"sql": sql, "binds": [bind_of(each) for each in params or ()], "describe": describe}
        )
        if "message" in reply:
            raise ProgrammingError(reply["message"], reply["code"], reply["state"], query=sql, send_telemetry=False)
        self.query, self.sfqid, self.rowcount, self._columns = sql, reply["id"], reply["count"], reply["columns"]
        self._rows = zip(*(result_column(each["cells"], each["type"]) for each in self._columns), strict=True)

    def execute(
        self, command: str, params: Sequence[Any] | None = None, file_stream: IO[bytes] | None = None, **_: Any
    ) -> Cursor:
        with tempfile.TemporaryDirectory() as folder:
            if file_stream and (local := re.search(r"file://([^' ]*)", command)):
                copy = Path(folder) / Path(local[1]).name
                with copy.open("wb") as file:
                    shutil.copyfileobj(file_stream, file)
                command = command.replace(local[0], f"file://{copy}", 1)
            self._send(command, params, describe=False)
        return self

    def executemany(self, command: str, rows: Sequence[Sequence[Any]], **_: Any) -> Cursor:
        insert = ROW_OF_BINDS.fullmatch(command)
        size = max(1, MOST_BINDS // len(rows[0])) if insert and rows else 1
        for start in range(0, len(rows), size):
            some = rows[start : start + size]
            sql = insert[1] + ",".join([insert[2]] * len(some)) if insert else command
            self.execute(sql, [value for row in some for value in row])
        return self

    def execute_async(self, *_: Any, **__: Any) -> None:
        raise NotImplementedError("Firn does not run a procedure's statements asynchronously.")

    def _upload(self, local_file_name: str, stage_location: str, options: dict[str, Any], **_: Any) -> None:
        settings = " ".join(f"{name} = {value}" for name, value in options.items())
        local = local_file_name.strip("'").removeprefix("file://")
        self.execute(f"PUT 'file://{local}' {stage_location} {settings}")

    def _log_telemetry_job_data(self, *_: Any) -> None:
        """Nothing is reported to anyone."""

    @property
    def description(self) -> list[Any]:
        cursors = importlib.import_module("snowflake.connector.cursor")
        return [cursors.ResultMetadata.from_column(column_description(column)) for column in self._columns]

    @property
    def _description_internal(self) -> list[Any]:
        cursors = importlib.import_module("snowflake.connector.cursor")
        return [cursors.ResultMetadataV2.from_column(column_description(column)) for column in self._columns]

    def describe(self, command: str, params: Sequence[Any] | None = None, **_: Any) -> list[Any]:
        self._send(command, params, describe=True)
        return self.description

    def _describe_internal(self, command: str, params: Sequence[Any] | None = None, **_: Any) -> list[Any]:
        self._send(command, params, describe=True)
        return self._description_internal

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(self._rows, None)

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(self._rows)

    def fetch_pandas_all(self, **_: Any) -> Any:
        import pandas

        frame = pandas.DataFrame(self.fetchall(), columns=range(len(self._columns)))
        for number, column in enumerate(self._columns):
            if scale_of(column["type"]):
                frame[number] = frame[number].astype("float64")
        frame.columns = [column["name"] for column in self._columns]
        return frame

    def fetch_pandas_batches(self, **_: Any) -> Iterator[Any]:
        yield self.fetch_pandas_all()


class Connection:
    """The part of the connector's connection that Snowpark uses."""

    expired = False
    _paramstyle = "qmark"
    _telemetry = None
    telemetry_enabled = False
    account = "firn"

    def __init__(self, channel: Channel, session_id: int) -> None:
        self.session_id = session_id
        self._session_parameters: dict[str, Any] = {}
        self._channel = channel
        self._lock = threading.Lock()

    def ask(self, request: dict[str, Any]) -> Any:
        with self._lock:
            self._channel.send(request)
            return self._channel.receive()

    def cursor(self, *_: Any) -> Cursor:
        return Cursor(self)

    def is_closed(self) -> bool:
        return False

    def close(self) -> None:
        """The session is the caller's, and so stays open."""

    def __getattr__(self, name: str) -> Any:
        # With no name at hand, Snowpark asks for it in SQL.
        if name in ("database", "schema", "warehouse", "role", "user"):
            return None
        raise AttributeError(name)


def open_session(connection: Connection) -> Any:
    try:
        from snowflake.snowpark import Session
    except ModuleNotFoundError as missing:
        raise ModuleNotFoundError(
            "A procedure needs the package 'snowflake-snowpark-python' in Firn's Python, which the variable "
            f"FIRN_PYTHON names. {missing}"
        ) from None
    return Session.builder.configs({"connection": connection}).create()


def call_procedure(
    code: dict[str, Any], load_handler: Callable[[], Any], request: dict[str, Any], channel: Channel
) -> dict[str, Any]:
    session = open_session(Connection(channel, request["session"]))
    cells = zip(request["arguments"], code["parameters"], strict=True)
    result = load_handler()(session, *(read_column([cell], each["type"], SqlNull())[0] for cell, each in cells))
    if code["returnsTable"]:
        if not hasattr(result, "collect"):
            raise TypeError("A procedure that returns a table must return a Snowpark DataFrame.")
        with session.query_history() as history:
            result.collect()
        # Statements that drop temporary objects may follow the query.
        queries = [each for each in history.queries if not each.sql_text.lstrip().upper().startswith("DROP")]
        return {"query": queries[-1].query_id}
    (type_text,) = (column["type"] for column in code["results"])
    if kind_of(type_text) == "VARCHAR" and result is not None:
        result = str(result)
    return {"result": write_column([result], type_text)[0]}
