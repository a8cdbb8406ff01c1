"""What every request must pass: a known host name, the page's own origin, and a login."""

import ipaddress
import logging
import time
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edge.config.console import ConsoleSettings
from edge.console.logins import MAX_LENGTH, SESSION_S, Logins, Session, Tries
from edge.messages.command import first_cause

log = logging.getLogger(__name__)

Form = TypeVar("Form", bound=BaseModel)

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self';"
    " img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'; require-trusted-types-for 'script'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-cache",
}
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
_SESSION_PATH = "/api/session"
# A wall display stays signed in for a month, but must not stay able to change a node.
_MAY_CHANGE_S = 12 * 3600
_MAX_BODY_BYTES = 200_000


class _Credentials(BaseModel):
    name: str = Field(max_length=MAX_LENGTH)
    password: str = Field(max_length=MAX_LENGTH)


class Guard:
    def __init__(self, settings: ConsoleSettings, logins: Logins) -> None:
        self._settings = settings
        self._logins = logins
        self._tries = Tries()
        # Browsers share cookies between the ports of a host.
        self._cookie = f"drawpoint-{settings.port}"

    def routes(self) -> list[Route]:
        return [
            Route(_SESSION_PATH, self._describe),
            Route(_SESSION_PATH, self._sign_in, methods=["POST"]),
            Route(_SESSION_PATH, self._sign_out, methods=["DELETE"]),
        ]

    def around(self, app: ASGIApp) -> ASGIApp:
        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            async def send_with_headers(message: Message) -> None:
                if message["type"] == "http.response.start":
                    headers = MutableHeaders(scope=message)
                    for name, value in _HEADERS.items():
                        headers.setdefault(name, value)
                await send(message)

            answer = self._refusal(Request(scope)) or app
            await answer(scope, receive, send_with_headers)

        return guarded

    def _refusal(self, request: Request) -> Response | None:
        if not self._knows_host(request.headers.get("host", "")):
            return refuse(421, "to reach the console by this name, add it to console.host_names")
        reads, path = request.method in ("GET", "HEAD"), request.scope["path"]
        if not reads and not _is_from_our_page(request):
            return refuse(403, "changes are taken only from the console's own page")
        if path == _SESSION_PATH or (reads and (path == "/" or path.startswith("/static/"))):
            return None
        if reads and self._is_local(request):
            return None
        session = self._session(request)
        if session is None or not (reads or _may_change(session)):
            return refuse(401, "sign in first")
        request.state.user = session.name
        return None

    def _knows_host(self, header: str) -> bool:
        """A foreign name that is made to point here must not get at the page (DNS rebinding)."""
        name = _host_name(header)
        return name == "localhost" or name in self._settings.host_names or _is_address(name)

    def _is_local(self, request: Request) -> bool:
        """A proxy in front of loopback brings others in."""
        name = _host_name(request.headers["host"])
        return (
            self._settings.on_loopback
            and not self._settings.host_names
            and (name == "localhost" or ipaddress.ip_address(name).is_loopback)
            and not any(header in request.headers for header in _PROXY_HEADERS)
        )

    def _session(self, request: Request) -> Session | None:
        token = request.cookies.get(self._cookie)
        return self._logins.session(token) if token else None

    async def _describe(self, request: Request) -> Response:
        session = self._session(request)
        return JSONResponse(
            {
                "user": session.name if session else None,
                "may_view": bool(session) or self._is_local(request),
                "may_change": bool(session and _may_change(session)),
                "has_logins": bool(self._logins.names()),
            }
        )

    async def _sign_in(self, request: Request) -> Response:
        given = await read_form(request, _Credentials)
        address = request.client.host if request.client else ""
        if not self._tries.allow(address, time.monotonic()):
            return refuse(429, "too many tries; wait a minute")
        token = await run_in_threadpool(self._logins.sign_in, given.name, given.password)
        if token is None:
            log.warning("a sign-in from %s failed", address)
            return refuse(401, "wrong name or password")
        self._tries.refund(address)
        response = JSONResponse({})
        secure = request.headers["origin"].startswith("https:")
        response.set_cookie(
            self._cookie, token, SESSION_S, secure=secure, httponly=True, samesite="strict"
        )
        return response

    async def _sign_out(self, request: Request) -> Response:
        self._logins.sign_out(request.cookies.get(self._cookie, ""))
        response = JSONResponse({})
        response.delete_cookie(self._cookie)
        return response


def refuse(status: int, reason: str) -> Response:
    return JSONResponse({"error": reason}, status)


async def read_form(request: Request, kind: type[Form]) -> Form:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > _MAX_BODY_BYTES:
            raise HTTPException(413, f"a request is at most {_MAX_BODY_BYTES:,} bytes")
    try:
        return kind.model_validate_json(body)
    except ValidationError as error:
        raise HTTPException(400, first_cause(error)) from None


def _may_change(session: Session) -> bool:
    return time.time() - session.started_s < _MAY_CHANGE_S


def _is_from_our_page(request: Request) -> bool:
    """Another site can set neither the origin nor, without our leave, this content type."""
    headers = request.headers
    own_origins = [f"{scheme}://{headers['host']}" for scheme in ("http", "https")]
    is_json = headers.get("content-type", "").startswith("application/json")
    return headers.get("origin") in own_origins and is_json


def _host_name(header: str) -> str:
    name = header[1:].partition("]")[0] if header.startswith("[") else header.partition(":")[0]
    return name.lower()


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
