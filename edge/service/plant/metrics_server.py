"""Serves `/metrics`, one request at a time, so that no client can use up threads or sockets."""

import asyncio
import contextlib
import logging
import socket
import threading
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from prometheus_client import CollectorRegistry, make_wsgi_app

log = logging.getLogger(__name__)

_RETRY_S = 2


class _Handler(WSGIRequestHandler):
    timeout = 2

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(WSGIServer):
    timeout = 1

    def __init__(self, host: str, port: int) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        super().__init__((host, port), _Handler)


async def serve(
    registry: CollectorRegistry, host: str, port: int, problems: dict[str, str]
) -> None:
    """Until cancelled. Measuring goes on while the port is taken or the network is not up yet."""
    stop = threading.Event()

    def keep_serving() -> None:
        while not stop.is_set():
            try:
                with _Server(host, port) as server:
                    problems["metrics"] = ""
                    log.info("metrics are served on %s, port %d", host, port)
                    server.set_app(make_wsgi_app(registry))
                    while not stop.is_set():
                        server.handle_request()
            except OSError as error:
                problem = f"cannot serve metrics on {host}, port {port}: {error.strerror}"
                if problem != problems.get("metrics"):
                    log.error("%s", problem)
                problems["metrics"] = problem
                stop.wait(_RETRY_S)

    threading.Thread(target=keep_serving, daemon=True).start()
    try:
        await asyncio.Event().wait()
    finally:
        stop.set()
