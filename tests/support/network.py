"""Ports and relays on loopback, and waiting for what happens in another process."""

from __future__ import annotations

import math
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import TypeVar

T = TypeVar("T")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def eventually(read: Callable[[], T], expected: T, seconds: float = 90) -> None:
    """Reads until the value is the expected one. The limit is only there so that a failing test ends."""
    deadline = time.monotonic() + seconds
    while (found := read()) != expected:
        if time.monotonic() > deadline:
            raise AssertionError(f"expected {expected!r:.2000}\nand found {found!r:.2000}")
        time.sleep(0.05)


class Relay:
    """Passes connections on to a port, so that a test can cut or stall them.

    Each connection is also cut once the server has sent as many bytes as `budget` gives for it.
    """

    def __init__(self, target: int, budget: Callable[[], float] = lambda: math.inf) -> None:
        self._target, self._budget = target, budget
        self.cuts = 0
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets: list[socket.socket] = []
        self.port: int = self._listener.getsockname()[1]
        # While this is clear, no data passes.
        self.flowing = Event()
        self.flowing.set()
        Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        open_ones, self._sockets = self._sockets, []
        for each in open_ones:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._sockets.append(self._listener)
        self.cut()
        self.flowing.set()

    def _accept(self) -> None:
        with suppress(OSError), self._listener:
            while True:
                Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._target)) as server:
            self._sockets += [client, server]
            replies = Thread(target=self._pass, args=[server, client, self._budget()], daemon=True)
            replies.start()
            self._pass(client, server, math.inf)
            replies.join()

    def _pass(self, source: socket.socket, target: socket.socket, budget: float) -> None:
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(4096):
                if (budget := budget - len(data)) < 0:
                    self.cuts += 1
                    break
                self.flowing.wait()
                target.sendall(data)
        for each in (source, target):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
