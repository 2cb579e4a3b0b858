"""Reads and plays the SQL test files that tests/README.md describes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from support.client import Cell, Client, ProcessError, Result, StatementError

CUSTOM_TABLE = re.compile(
    r"CREATE\s+(?:\w+\s+){0,3}DYNAMIC\s+TABLE\s+([\w.]+).*\sREFRESH\s+USING", re.IGNORECASE | re.DOTALL
)
DYNAMIC_TABLE = re.compile(
    r"CREATE\s+(?:\w+\s+){0,3}DYNAMIC\s+(?:ICEBERG\s+)?TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?([\w.]+).*?\sAS\s+(?=SELECT|WITH|\()(.*)",
    re.IGNORECASE | re.DOTALL,
)
INTERNAL_ERROR = "000603"


class Mismatch(Exception):
    """A record did not go as its file says."""


@dataclass
class Record:
    line: int
    kind: str
    argument: str
    body: list[str] = field(default_factory=list)


def read_records(path: Path) -> Iterator[Record]:
    record = None
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not line.strip():
            if record:
                yield record
            record = None
        elif record:
            record.body.append(line)
        elif not line.startswith("#"):
            kind, _, argument = line.partition(" ")
            record = Record(number, kind, argument.strip())
    if record:
        yield record


def cell_text(cell: Cell) -> str:
    if cell is None:
        return "NULL"
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, Decimal) and -38 <= int(cell.as_tuple().exponent) <= 0:
        return f"{cell:f}"
    return str(cell).replace("\n", "\\n") or "''"


def result_lines(result: Result, flags: list[str]) -> list[str]:
    shown = list(range(len(result.columns)))
    for flag in flags:
        if flag.startswith("columns="):
            names = flag.removeprefix("columns=").split(",")
            if not set(names) <= set(result.columns):
                raise Mismatch(f"wanted the columns {names}, but there are {result.columns}")
            shown = [result.columns.index(name) for name in names]
        elif flag not in ("sorted", "names", "types"):
            raise Mismatch(f"unknown flag {flag}")
    rows = [" | ".join(cell_text(row[i]) for i in shown).rstrip() for row in result.rows]
    headings = [texts for flag, texts in (("names", result.columns), ("types", result.types)) if flag in flags]
    return [" | ".join(texts[i] for i in shown) for texts in headings] + (sorted(rows) if "sorted" in flags else rows)


class Player:
    """Plays records on one Firn, and remembers the query of each dynamic table that they create."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._queries: dict[str, str] = {}
        self._custom: set[str] = set()

    def play(self, record: Record) -> None:
        text = "\n".join(record.body)
        match record.kind:
            case "run":
                self._run(text)
            case "fail":
                self._fail(text, record.argument)
            case "rows":
                self._rows(record.body, record.argument.split())
            case "values":
                self._values(record.body)
            case "refresh" if len(words := record.argument.split()) > 1 and not text:
                for table in words[1:]:
                    self._refresh(table, words[0])
            case "restart" | "crash" if not text:
                self._client.restart(crash=record.kind == "crash")
            case _:
                raise Mismatch(f"malformed record: {record.kind} {record.argument}")

    def _execute(self, sql: str) -> Result:
        try:
            return self._client.execute(sql)
        except StatementError as error:
            raise Mismatch(f"{sql}\nfailed: {error}") from None

    def _run(self, script: str) -> None:
        for sql in filter(None, map(str.strip, re.findall(r"(?ms)((?:\$\$.*?\$\$|.)*?)(?:;$|\Z)", script))):
            self._execute(sql)
            if custom := CUSTOM_TABLE.match(sql):
                self._custom.add(custom[1].upper())
            elif created := DYNAMIC_TABLE.match(sql):
                self._custom.discard(created[1].upper())
                self._queries[created[1].upper()] = created[2]

    def _fail(self, sql: str, pattern: str) -> None:
        if not pattern:
            raise Mismatch("say which error is expected")
        try:
            result = self._client.execute(sql)
        except StatementError as error:
            if error.code == INTERNAL_ERROR or not re.search(pattern, str(error), re.DOTALL):
                raise Mismatch(f"{sql}\nshould fail with /{pattern}/, but failed with {error}") from None
        else:
            raise Mismatch(f"{sql}\nshould fail with /{pattern}/, but gave {result.rows}")

    def _rows(self, body: list[str], flags: list[str]) -> None:
        if "--" not in body:
            raise Mismatch("a line with just -- must follow the query")
        divider = body.index("--")
        sql, expected = "\n".join(body[:divider]), body[divider + 1 :]
        actual = result_lines(self._execute(sql), flags)
        if actual != expected:
            raise Mismatch("\n".join([sql, "-- should give", *expected, "-- but gave", *actual]))

    def _values(self, lines: list[str]) -> None:
        faults = []
        for line in lines:
            try:
                self._value(line)
            except Mismatch as fault:
                faults.append(str(fault))
        if faults:
            raise Mismatch("\n".join(faults))

    def _value(self, line: str) -> None:
        expression, _, expected = (part.strip() for part in line.rpartition(" -> "))
        if expected.startswith("fail "):
            self._fail(f"SELECT {expression}", expected.removeprefix("fail "))
            return
        result = self._execute(f"SELECT {expression}")
        actual = " ; ".join(result_lines(result, []))
        if " : " in expected:
            actual += " : " + " | ".join(result.types)
        if actual.strip() != expected:
            raise Mismatch(f"{expression} should give {expected}, but gave {actual}")

    def _refresh(self, table: str, expected: str) -> None:
        action = self._client.refresh(table)
        if action not in expected.split("|"):
            raise Mismatch(f"the refresh of {table} should be {expected}, but was {action}")
        if table.upper() in self._custom or action == "CUSTOM_INCREMENTAL":
            return
        if table.upper() not in self._queries:
            raise Mismatch(f"no `run` record has created the dynamic table {table}")
        missing, extra = self._client.difference(table, self._queries[table.upper()])
        if missing or extra:
            raise Mismatch(f"{table} differs from its query: it lacks {missing}, and should not have {extra}")


def play_file(path: Path, data: Path, more_options: Sequence[str] = ()) -> None:
    """Raises Mismatch with every failed check, up to the first failure of a record that later ones build on."""
    records = list(read_records(path))
    options = shlex.split(records.pop(0).argument) if records[0].kind == "options" else []
    faults = []
    with Client(data, [*options, *more_options]) as client:
        player = Player(client)
        for record in records:
            try:
                player.play(record)
            except (Mismatch, StatementError) as fault:
                faults.append(f"{path}:{record.line}: {fault}")
                if record.kind not in ("rows", "values", "fail"):
                    break
            except ProcessError as fault:
                raise Mismatch(f"{path}:{record.line}: {fault}") from None
    if faults:
        raise Mismatch("\n\n".join(faults))
