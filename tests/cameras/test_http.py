import base64
import hashlib
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from edge.cameras import open_source
from edge.cameras.settings import SourceSettings
from edge.cameras.source import SourceError
from tests.cameras.certificate import write_certificate_and_key

SNAPSHOT = b"\xff\xd8\xff one\ntwo"
PASSWORD = "p@ss#1"
CHALLENGES = {
    "basic": ['Basic realm="r"'],
    "digest": ['Basic realm="r"', 'Digest realm="r", nonce="n", qop="auth"'],
}


def md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class Camera(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(OSError):
            self.answer(self.path[1:].partition("?")[0])

    def answer(self, page):
        if login := self.headers["Authorization"]:
            self.server.logins.append(login.split()[0].lower())
        if page in CHALLENGES and not self.logged_in(page, login or ""):
            self.reply(401, *[("WWW-Authenticate", offer) for offer in CHALLENGES[page]])
        elif page in ("moved", "away"):
            target = "/digest" if page == "moved" else f"https://{self.headers['Host']}/basic"
            self.reply(302, ("Location", target))
        elif page == "missing":
            self.reply(404)
        elif page == "stream":
            self.reply(200, ("Content-Type", "multipart/x-mixed-replace"))
        elif page in ("drip", "flood"):
            self.reply(200)
            while True:
                self.wfile.write(bytes(1 if page == "drip" else 2**23))
                time.sleep(0.02)
        else:
            self.reply(200, ("Content-Length", len(SNAPSHOT) + (page == "cut")))
            self.wfile.write(SNAPSHOT)

    def logged_in(self, scheme, login):
        if scheme == "basic":
            return login == "Basic " + base64.b64encode(f"u:{PASSWORD}".encode()).decode()
        if not login.startswith("Digest "):
            return False
        said = parse_keqv_list(parse_http_list(login[7:]))
        secret, request = md5("u", "r", PASSWORD), md5("GET", self.path)
        return said["response"] == md5(secret, "n", said["nc"], said["cnonce"], "auth", request)

    def reply(self, status, *headers):
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serve(pem=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        if pem:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.logins = []
        server.url = f"{'https' if pem else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def camera():
    with serve() as server:
        yield server


def grab(camera, page, **keys):
    keys = {"source": f"{camera.url}/{page}", "user": "u", "password": PASSWORD} | keys
    return open_source(SourceSettings(**keys)).grab()


@pytest.mark.parametrize(
    ("page", "logins"),
    [("open", []), ("basic", ["basic"]), ("digest?a=1", ["digest"]), ("moved", ["digest"])],
)
def test_the_login_follows_the_challenge(camera, page, logins, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", camera.url)
    assert grab(camera, page).picture == SNAPSHOT
    assert camera.logins == logins


@pytest.mark.parametrize("scheme", CHALLENGES)
def test_a_wrong_password_is_tried_once_and_not_shown(camera, scheme):
    with pytest.raises(SourceError, match="login refused") as raised:
        grab(camera, f"{scheme}?pwd=hunter2", password="hunter2")
    assert raised.value.login_refused
    assert camera.logins == [scheme]
    assert "hunter2" not in repr(raised.value)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ("missing", "404 Not Found"),
        ("cut", "cut short"),
        ("stream", "snapshot address"),
        ("flood", "64 MiB"),
        ("away", "another address"),
    ],
)
def test_a_bad_answer_is_named(camera, page, cause):
    with pytest.raises(SourceError, match=cause) as raised:
        grab(camera, page)
    assert not raised.value.login_refused


def test_an_answer_that_drips_ends_at_the_deadline(camera):
    with pytest.raises(SourceError, match=r"no frame within 0\.3 s"):
        grab(camera, "drip", timeout_s=0.3)


def test_https_needs_a_trusted_certificate(tmp_path):
    pem = write_certificate_and_key(tmp_path / "camera.pem")
    with serve(pem) as camera:
        with pytest.raises(SourceError, match=r"CERTIFICATE_VERIFY_FAILED.*ca_file"):
            grab(camera, "basic")
        assert camera.logins == []
        assert grab(camera, "basic", ca_file=pem).picture == SNAPSHOT
        assert grab(camera, "basic", verify_tls=False).picture == SNAPSHOT
