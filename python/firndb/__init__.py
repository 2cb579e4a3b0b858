"""Starts and stops Firn servers, and follows their tables. It comes with the `firn` command and pytest fixtures."""

from firndb._program import executable
from firndb._server import Server, ServerError
from firndb._tail import Batch, Change, TailError, tail

__all__ = ["Batch", "Change", "Server", "ServerError", "TailError", "executable", "tail"]
