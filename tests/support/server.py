"""Starts `firn serve` on loopback. Importing this keeps Snowflake's drivers and dbt from contacting any other host."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import firndb
from firndb import _offline
from support.client import firn_binary

# Some drivers probe as soon as they are imported.
_offline.set_environment()
os.environ.update(SF_DISABLE_MINICORE="true", DO_NOT_TRACK="1", DBT_SEND_ANONYMOUS_USAGE_STATS="false")
os.environ["FIRN_BINARY"] = str(firn_binary())
# Procedures need Snowpark.
os.environ["FIRN_PYTHON"] = str(Path(__file__).parents[2] / ".deps/connector-4/bin/python")
CONNECTOR_VERSION = _offline.connector_version()
# Without a timeout, the connector would try a server that has died for ever.
_TIMEOUTS = ["query_timeout", "request_timeout"] if CONNECTOR_VERSION >= 5 else ["network_timeout"]
CONNECTOR_OPTIONS: dict[str, Any] = {**_offline.connector_options(), **dict.fromkeys(_TIMEOUTS, 120)}


class Server(firndb.Server):
    def __init__(self, data: Path | str = ":memory:", options: Sequence[object] = (), port: int = 0) -> None:
        super().__init__(data, port=port, options=[str(option) for option in options])
        self.greeting = self._greeting

    def connection_parameters(self, user: str = "firn", password: str = "unchecked", **more: Any) -> dict[str, Any]:
        return super().connection_parameters(user, password, **{**CONNECTOR_OPTIONS, **more})
