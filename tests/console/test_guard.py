"""Who gets in. Every request goes to the console under test, on loopback."""

import ssl

import httpx
import pytest
import time_machine
import trustme

from edge.console.logins import Logins
from edge.errors import ConfigError
from tests.console.mine import LOGIN

READS = ["cameras", "overview", "nodes", "point", "picture", "evidence/1", "trend", "shift"]
READS += ["frames.csv", "shift.csv"]
CHANGES = ["setup/open", "setup/push"]


@pytest.fixture
def guarded(idle_console):
    Logins(idle_console.state_dir).set_password(**LOGIN)
    return idle_console


@pytest.mark.parametrize("settings", [{"host": "0.0.0.0"}, {"host_names": ["room.example"]}])
def test_it_does_not_start_within_reach_of_others_without_a_login(idle_console, settings):
    with pytest.raises(ConfigError, match="needs a login"):
        idle_console.start(**settings)


def test_off_loopback_nothing_can_be_read_without_signing_in(guarded, caplog):
    console = guarded.start(host="0.0.0.0")
    assert "unencrypted" in caplog.text
    assert console.http.get("/").status_code == 200
    assert {console.http.get(f"/api/{path}").status_code for path in READS} == {401}
    cookie = console.post("session", LOGIN).headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    assert console.get("cameras") == []
    kept = b"".join(path.read_bytes() for path in (console.state_dir / "console").iterdir())
    for secret in (LOGIN["password"], *console.http.cookies.values()):
        assert secret.encode() not in kept
    Logins(console.state_dir).remove("ada")
    assert console.http.get("/api/cameras").status_code == 401


def test_a_change_needs_a_recent_login_and_the_consoles_own_page(guarded):
    console = guarded.start()

    def answers(**headers):
        return {console.post(path, {}, **headers).status_code for path in CHANGES}

    assert answers() == {401}
    console.post("session", LOGIN).raise_for_status()
    assert answers() == {400}  # Past the guard, the empty form is refused.
    for origin in ("http://other.example", "http://127.0.0.1:1", "null", ""):
        assert answers(origin=origin) == {403}
    assert answers(**{"content-type": "text/plain"}) == {403}
    assert console.post("session", LOGIN, origin="http://other.example").status_code == 403
    assert console.post("setup/push", {"node": "x" * 300_000}).status_code == 413
    with time_machine.travel(console.get("overview")["now_s"] + 13 * 3600):
        assert answers() == {401}
        assert console.get("session")["user"] == "ada"
    cookies = dict(console.http.cookies)
    headers = {"origin": console.url, "content-type": "application/json"}
    console.http.delete("/api/session", headers=headers).raise_for_status()
    console.http.cookies.update(cookies)
    assert answers() == {401}


def test_a_foreign_name_or_a_proxy_does_not_count_as_loopback(idle_console):
    get = idle_console.start().http.get
    assert "frame-ancestors 'none'" in get("/").headers["content-security-policy"]
    assert get("/api/cameras").status_code == 200
    assert get("/api/cameras", headers={"host": "other.example"}).status_code == 421
    assert get("/api/cameras", headers={"x-forwarded-for": "192.0.2.1"}).status_code == 401
    assert get("/static/%2e%2e/guard.py").status_code == 404
    assert get("/api/trend?span_s=nan").status_code == 400


def test_guessing_is_cut_short(guarded):
    console = guarded.start()
    guesses = [LOGIN | {"password": "wrong"}] * 4 + [LOGIN | {"name": "bob"}, LOGIN]
    assert [console.post("session", each).status_code for each in guesses] == [401] * 5 + [429]


def test_with_a_certificate_it_serves_https(guarded, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    authority.configure_trust(context)
    (tmp_path / "room.pem").write_text("no certificate")
    with pytest.raises(ConfigError, match="no matching PEM files"):
        guarded.start(cert_file="room.pem")
    certificate = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    certificate.write_to_path(tmp_path / "room.pem")
    url = guarded.start(cert_file="room.pem").url.replace("http", "https")
    with httpx.Client(verify=context, trust_env=False, headers={"origin": url}) as client:
        assert "Secure" in client.post(f"{url}/api/session", json=LOGIN).headers["set-cookie"]
