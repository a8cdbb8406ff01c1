"""The keys that only the console reads."""

import ipaddress
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, Field, StringConstraints, field_validator, model_validator

from edge.config.strict import STRICT

HostName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9.-]{1,253}$", to_lower=True)]


def listening_address(text: str) -> str:
    try:
        return str(ipaddress.ip_address("127.0.0.1" if text == "localhost" else text))
    except ValueError:
        raise ValueError("should be an IP address of this machine, or 0.0.0.0 for all") from None


class ConsoleSettings(BaseModel):
    """The control room's page."""

    model_config = STRICT

    host: str = Field(
        "127.0.0.1", max_length=45, description="Where to listen. Off loopback a login is needed."
    )
    port: int = Field(8080, ge=1, le=65535, description="The port to listen on.")
    host_names: list[HostName] = Field(
        [],
        max_length=20,
        description="DNS names by which browsers reach it. IP addresses and `localhost` always do.",
    )
    cert_file: Path | None = Field(None, description="A certificate in PEM, to serve HTTPS.")
    key_file: Path | None = Field(
        None, description="Its unencrypted key, unless `cert_file` holds that too."
    )
    old_after_s: float = Field(
        1800, ge=1, le=30 * 86400, description="A draw point's last summary is old after this long."
    )
    keep_days: int = Field(400, ge=1, le=3660, description="How long history is kept.")
    max_history_mb: float = Field(
        10_000, ge=1, le=10_000_000, description="Past this size the oldest history goes."
    )

    _an_address = field_validator("host")(listening_address)

    @property
    def on_loopback(self) -> bool:
        return ipaddress.ip_address(self.host).is_loopback

    @model_validator(mode="after")
    def _key_has_its_certificate(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        return self
