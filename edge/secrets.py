"""A login, and where its password is kept. Cameras and the broker share these keys."""

import os
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, model_validator

from edge.errors import ConfigError

PASSWORD_KEYS = ("password", "password_file", "password_env", "password_credential")
_MAX_PASSWORD_BYTES = 4096


class Login(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    user: str | None = Field(None, min_length=1, description="Login name.")
    password: SecretStr | None = Field(
        None, description="The password itself. The three keys below keep it out of this file."
    )
    password_file: Path | None = Field(None, description="File that holds the password.")
    password_env: str | None = Field(
        None,
        pattern=r"^[A-Za-z_][A-Za-z0-9_]*$",
        description="Environment variable that holds the password.",
    )
    password_credential: str | None = Field(
        None,
        pattern=r"^\w[\w.-]*$",
        description="systemd credential (`LoadCredential=`) that holds the password.",
    )

    @model_validator(mode="after")
    def _one_password_with_a_user(self) -> Self:
        given = [key for key in PASSWORD_KEYS if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f"give the password once, not as {' and '.join(given)}")
        if given and self.user is None:
            raise ValueError(f"{given[0]} needs a user")
        return self

    def read_password(self) -> str | None:
        """The password as it is now, so a changed file needs no restart. Raises ConfigError.

        Messages name the key but not its value, where people type the password by mistake.
        """
        if self.password_file is not None:
            return _read(self.password_file, "password_file")
        if self.password_credential is not None:
            folder = os.environ.get("CREDENTIALS_DIRECTORY")
            if not folder:
                raise ConfigError("password_credential works only in a unit with LoadCredential=")
            return _read(Path(folder, self.password_credential), "password_credential")
        if self.password_env is not None:
            if not os.environ.get(self.password_env):
                raise ConfigError("the variable named by password_env is not set")
            return os.environ[self.password_env]
        return None if self.password is None else self.password.get_secret_value()


def _read(path: Path, key: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_PASSWORD_BYTES + 1)
        password = data.decode("utf-8-sig").strip("\r\n")
    except OSError as error:
        raise ConfigError(f"cannot read the {key}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"the {key} is not UTF-8 text") from None
    if not password or "\n" in password or len(data) > _MAX_PASSWORD_BYTES:
        raise ConfigError(f"the {key} must hold one line, the password")
    return password
