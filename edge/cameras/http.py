"""HTTP and HTTPS snapshots."""

import ssl
import time
from collections.abc import Generator

import httpx

from edge.cameras.capture import Capture, Request
from edge.errors import ImageError

MAX_SNAPSHOT_BYTES = 64 * 2**20
_MAX_REDIRECTS = 3
_HEADERS = {"Cache-Control": "no-cache", "Accept-Encoding": "identity"}


class _AsChallenged(httpx.Auth):
    """Digest if the camera offers it, else basic. One attempt: failures lock the account."""

    def __init__(self, user: str, password: str) -> None:
        self._digest = httpx.DigestAuth(user, password)
        self._basic = httpx.BasicAuth(user, password)

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        digest = self._digest.auth_flow(request)
        response = yield next(digest)
        try:
            yield digest.send(response)
        except StopIteration:
            offers = response.headers.get("WWW-Authenticate", "").lower()
            if response.status_code == 401 and "basic" in offers:
                yield next(self._basic.auth_flow(request))


def fetch(request: Request) -> Capture:
    url = httpx.URL(request.source)
    try:
        with httpx.Client(
            auth=None if request.user is None else _AsChallenged(request.user, request.password),
            verify=url.scheme == "https" and request.verify_tls and _trust(request.ca_file),
            headers=_HEADERS,
            timeout=request.timeout_s,
            # A proxy named in the environment would see the login.
            trust_env=False,
        ) as client:
            for _ in range(_MAX_REDIRECTS + 1):
                with client.stream("GET", url) as response:
                    if response.next_request is None:
                        return _read(response, request)
                    target = response.next_request.url
                if (target.scheme, target.netloc) != (url.scheme, url.netloc):
                    raise ImageError("the camera redirects to another address; give that one")
                url = target
    except httpx.TimeoutException:
        raise ImageError(request.timed_out) from None
    except httpx.ConnectError as error:
        hint = "; name the camera's certificate in ca_file" if "CERTIFICATE" in str(error) else ""
        raise ImageError(f"cannot connect: {error}{hint}") from None
    except httpx.TransportError:
        raise ImageError("the answer was cut short, or is not HTTP") from None
    raise ImageError("the camera redirects in a circle")


def _trust(ca_file: str | None) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise ImageError(f"cannot use ca_file: {error.strerror}") from None
    # Trust a camera's own certificate as it is, though it is no authority and bends the rules.
    context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _read(response: httpx.Response, request: Request) -> Capture:
    captured_at_s = time.time()
    if response.status_code in (401, 403):
        raise ImageError(request.refused)
    if response.status_code != 200:
        phrase = httpx.codes.get_reason_phrase(response.status_code)
        raise ImageError(f"the camera answered {response.status_code} {phrase}")
    if response.headers.get("Content-Type", "").lower().startswith("multipart/"):
        raise ImageError("this is a motion JPEG stream; give the camera's snapshot address")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_SNAPSHOT_BYTES:
            raise ImageError(f"the snapshot is over the limit of {MAX_SNAPSHOT_BYTES >> 20} MiB")
    return Capture(bytes(body), captured_at_s)
