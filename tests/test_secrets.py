import pytest
from pydantic import ValidationError

from edge.errors import ConfigError
from edge.secrets import Login

PASSWORD = " p@ss#1 é"


@pytest.mark.parametrize("layout", ["{}", "{}\n", "\ufeff{}\r\n\r\n"])
def test_a_password_file_may_come_from_any_editor(tmp_path, layout):
    (tmp_path / "p").write_bytes(layout.format(PASSWORD).encode())
    assert Login(user="u", password_file=tmp_path / "p").read_password() == PASSWORD


def test_passwords_come_from_the_environment_and_from_systemd(tmp_path, monkeypatch):
    (tmp_path / "camera").write_text(PASSWORD)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    monkeypatch.setenv("CAMERA", PASSWORD)
    assert Login(user="u", password_credential="camera").read_password() == PASSWORD
    assert Login(user="u", password_env="CAMERA").read_password() == PASSWORD


@pytest.mark.parametrize("key", ["password_file", "password_env", "password_credential"])
def test_a_password_typed_in_place_of_its_location_is_not_shown(key, monkeypatch):
    monkeypatch.delenv("CREDENTIALS_DIRECTORY", raising=False)
    with pytest.raises(ConfigError, match=key) as raised:
        Login(user="u", **{key: "hunter2"}).read_password()
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("content", [b"", b"user\npassword\n", b"\xff\xfe", b"x" * 5000])
def test_a_file_that_is_not_one_password_is_refused(tmp_path, content):
    (tmp_path / "p").write_bytes(content)
    with pytest.raises(ConfigError, match="password_file"):
        Login(user="u", password_file=tmp_path / "p").read_password()


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"password": "hunter2"}, "needs a user"),
        ({"user": "u", "password": "hunter2", "password_env": "P"}, "once"),
        ({"user": "u", "password_credential": "../hunter2"}, "pattern"),
    ],
)
def test_unclear_logins_are_refused(keys, cause):
    with pytest.raises(ValidationError, match=cause) as raised:
        Login(**keys)
    assert "hunter2" not in str(raised.value)
