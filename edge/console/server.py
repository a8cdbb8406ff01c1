"""Puts the console together, and runs it."""

import asyncio
import contextlib
import logging
import signal
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Iterator

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from edge.config.console import ConsoleSettings
from edge.config.schema import Config
from edge.console import bundle
from edge.console.api import Api
from edge.console.guard import Guard, refuse
from edge.console.history import History
from edge.console.intake import Intake
from edge.console.logins import Logins
from edge.console.queries import Queries
from edge.console.setup import Setup
from edge.errors import ConfigError, DrawpointError
from edge.locking import locked

log = logging.getLogger(__name__)


def address_of(settings: ConsoleSettings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    host = next(iter(settings.host_names), f"[{host}]" if ":" in host else host)
    return f"{'https' if settings.cert_file else 'http'}://{host}:{settings.port}/"


async def serve(config: Config, announce: Callable[[], None]) -> None:
    """Until SIGTERM or Ctrl-C."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with running(config):
        announce()
        await stop.wait()


@contextlib.asynccontextmanager
async def running(config: Config) -> AsyncIterator[None]:
    """Serves while the block runs. Raises DrawpointError if it cannot start."""
    settings, folder = config.console, config.state_dir / "console"
    with (
        locked(config.state_dir, "console"),
        contextlib.closing(History(folder / "history.db")) as history,
    ):
        logins = Logins(config.state_dir)
        _check_reach(settings, logins)
        intake = Intake(config, history)
        server = _server(settings, _app(config, intake, Queries(history.path), logins))
        with _listen(settings) as listener:
            async with asyncio.TaskGroup() as tasks:
                reading = tasks.create_task(intake.run())
                serving = tasks.create_task(server.serve([listener]))
                try:
                    yield
                except (DrawpointError, OSError) as error:
                    # Raised inside the group, it would reach the user as a traceback.
                    failure: Exception | None = error
                else:
                    failure = None
                finally:
                    server.should_exit = True
                    await asyncio.wait([serving])
                    reading.cancel()
    if failure:
        raise failure


def _check_reach(settings: ConsoleSettings, logins: Logins) -> None:
    if (settings.host_names or not settings.on_loopback) and not logins.names():
        raise ConfigError(
            "others could reach this console, so it needs a login; "
            "set one with: drawpoint console password NAME --config FILE"
        )
    if not settings.on_loopback and not settings.cert_file:
        log.warning("without console.cert_file, passwords cross the network unencrypted")


def _app(config: Config, intake: Intake, queries: Queries, logins: Logins) -> ASGIApp:
    async def explain(request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return refuse(error.status_code, error.detail)
        return refuse(422, str(error))

    guard = Guard(config.console, logins)
    routes = [
        _file("/", "text/html", bundle.joined("index.html")),
        _file("/static/app.js", "text/javascript", bundle.script("app.js")),
        _file(
            "/static/app.css", "text/css", bundle.joined("base.css", "charts.css", "console.css")
        ),
        _file("/static/icon.svg", "image/svg+xml", bundle.joined("icon.svg")),
        *guard.routes(),
        *Api(config, intake, queries).routes(),
        *Setup(config).routes(),
    ]
    handlers = {HTTPException: explain, DrawpointError: explain}
    return guard.around(Starlette(routes=routes, exception_handlers=handlers))


def _file(path: str, media_type: str, text: str) -> Route:
    async def send(request: Request) -> Response:
        return Response(text, media_type=media_type)

    return Route(path, send)


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The caller decides when to stop."""
        yield


def _server(settings: ConsoleSettings, app: ASGIApp) -> uvicorn.Server:
    options = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=2,
        ssl_certfile=settings.cert_file,
        ssl_keyfile=settings.key_file,
        # Without one, OpenSSL would ask the terminal for an encrypted key's.
        ssl_keyfile_password="none",
    )
    try:
        options.load()
    except OSError as error:
        cause = "they are no matching PEM files" if isinstance(error, ssl.SSLError) else error
        raise ConfigError(f"cannot load console.cert_file and key_file: {cause}") from None
    return _Server(options)


def _listen(settings: ConsoleSettings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise ConfigError(f"cannot listen on {settings.host}:{settings.port}: {cause}") from None
    # Connections inherit it. Without it, each answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
