"""A relay between a driver and the server, which times the server alone."""

from __future__ import annotations

import select
import socket
import threading
import time
from socketserver import BaseRequestHandler, ThreadingTCPServer


class Relay(ThreadingTCPServer):
    """Adds up how long requests wait, from the last byte of each to the first byte of its reply."""

    daemon_threads = True

    def __init__(self, server_port: int) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.server_port = server_port
        self.port: int = self.socket.getsockname()[1]
        self.waits: list[float] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Connection(BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        sent: float | None = None
        with socket.create_connection(("127.0.0.1", self.server.server_port)) as upstream:
            for end in (self.request, upstream):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([self.request, upstream], [], [])[0][0]
                piece = source.recv(1 << 20)
                if not piece:
                    return
                if source is upstream:
                    if sent is not None:
                        self.server.waits.append(time.perf_counter() - sent)
                    sent = None
                    self.request.sendall(piece)
                else:
                    upstream.sendall(piece)
                    sent = time.perf_counter()
