from __future__ import annotations

import base64
import http.client
import json
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from urllib.parse import urlencode, urlsplit

# A server sends at least a heartbeat every 15 seconds, except while it reads a large batch.
_LONGEST_SILENCE = 3600


class TailError(Exception):
    """The tail was refused or has ended. `code` is Firn's error code, or None if the connection was lost."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Change:
    """A row that was inserted or deleted. An update is a delete and an insert with one `row_id`."""

    action: str
    row: dict[str, Any]
    row_id: str
    is_update: bool


class Batch:
    """The changes of one or more whole commits, deletes first. They can be iterated once, and arrive as they are."""

    def __init__(self, begin: dict[str, Any], events: Iterator[dict[str, Any]]) -> None:
        self.snapshot: bool = begin["snapshot"]
        self.columns: list[str] = begin["columns"]
        self.types: list[str] = begin["types"]
        self._events = events
        self._position: str | None = None
        self._unread: list[Change] = []

    def __iter__(self) -> Iterator[Change]:
        while self._unread:
            yield self._unread.pop()
        while change := self._read():
            yield change

    @property
    def position(self) -> str:
        """Where to resume after this batch. Asking before the last change reads the rest into memory."""
        self._unread[:0] = reversed(list(iter(self._read, None)))
        assert self._position
        return self._position

    def _read(self) -> Change | None:
        if self._position:
            return None
        event = next(self._events, None)
        if event is None:
            raise TailError("The tail was closed before the end of the batch.")
        if event["event"] == "commit":
            self._position = event["position"]
            return None
        return Change(event["action"], event["row"], event["row_id"], event["is_update"])


def _events(response: http.client.HTTPResponse) -> Iterator[dict[str, Any]]:
    try:
        for line in response:
            if line.startswith(b"data: ") and line.endswith(b"\n"):
                event = json.loads(line[6:], parse_float=Decimal)
                if event["event"] == "error":
                    raise TailError(event["message"], event["code"])
                if event["event"] == "end":
                    return
                yield event
    except OSError as fault:
        raise TailError(f"The connection was lost: {fault}") from fault
    raise TailError("The server closed the connection.")


def tail(
    url: str,
    table: str,
    *,
    position: str | None = None,
    once: bool = False,
    user: str | None = None,
    password: str = "",
    token: str | None = None,
    role: str | None = None,
    database: str | None = None,
    schema: str | None = None,
    warehouse: str | None = None,
) -> Generator[Batch, None, None]:
    """Gives a table's rows as a first batch, and then its changes as they commit.

    Args:
        url: The server, such as `http://127.0.0.1:8085`.
        table: A table or a dynamic table, named as in SQL.
        position: That of the last batch that was dealt with. The tail then goes on after it.
        once: Whether to end after what is committed so far.
        token: A JWT or an access token, in place of `user` and `password`.
    """
    server = urlsplit(url)
    if server.scheme not in ("http", "https"):
        raise ValueError("The URL must start with http:// or https://.")
    context = {"from": position, "role": role, "database": database, "schema": schema, "warehouse": warehouse}
    query = {"table": table, "once": json.dumps(once), **{name: value for name, value in context.items() if value}}
    headers = {}
    if token is not None:
        headers["Authorization"] = f"Bearer {token}"
    elif user is not None:
        headers["Authorization"] = "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()
    # http.client uses no proxy and follows no redirect, so the credentials go to this server alone.
    connect = http.client.HTTPSConnection if server.scheme == "https" else http.client.HTTPConnection
    with closing(connect(server.netloc, timeout=_LONGEST_SILENCE)) as connection:
        try:
            connection.request("GET", f"{server.path.rstrip('/')}/firn/tail?{urlencode(query)}", headers=headers)
            response = connection.getresponse()
        except OSError as fault:
            raise TailError(f"The server cannot be reached: {fault}") from fault
        with response:
            if response.status != 200:
                is_json = response.getheader("Content-Type", "").startswith("application/json")
                refusal = json.load(response) if is_json else {}
                raise TailError(refusal.get("message", f"The server answered {response.status}."), refusal.get("code"))
            events = _events(response)
            for begin in events:
                batch = Batch(begin, events)
                yield batch
                # Changes that the caller has not read are kept for it, so that `list(tail(...))` loses none.
                _ = batch.position
