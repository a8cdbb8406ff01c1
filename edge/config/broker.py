"""The keys that lead to a broker."""

import contextlib
import ipaddress
import re
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from edge.config.strict import STRICT
from edge.secrets import Login


class MqttSettings(Login):
    """How to reach the broker."""

    model_config = STRICT

    host: str = Field("127.0.0.1", max_length=253, description="The broker's name or address.")
    port: int | None = Field(None, ge=1, le=65535, description="Default: 8883 with TLS, else 1883.")
    protocol: Literal["5", "3.1.1"] = Field(
        "5", description="Only MQTT 5 tells a publisher that its message was refused."
    )
    tls: bool | None = Field(
        None, description="Default: on, unless the host is this machine and no certificate is set."
    )
    ca_file: Path | None = Field(
        None, description="The certificate to trust, in place of the system's."
    )
    cert_file: Path | None = Field(None, description="The client certificate, in PEM.")
    key_file: Path | None = Field(
        None, description="Its unencrypted key, unless `cert_file` holds that too."
    )
    keepalive_s: int = Field(
        30, ge=5, le=3600, description="A silent link counts as dead after twice this time."
    )

    @property
    def uses_tls(self) -> bool:
        if self.tls is not None:
            return self.tls
        if self.ca_file or self.cert_file:
            return True
        with contextlib.suppress(ValueError):
            return not ipaddress.ip_address(self.host).is_loopback
        return self.host.lower() != "localhost"

    @property
    def tcp_port(self) -> int:
        return self.port or (8883 if self.uses_tls else 1883)

    @field_validator("host")
    @classmethod
    def _bare_host(cls, host: str) -> str:
        with contextlib.suppress(ValueError):
            return str(ipaddress.ip_address(host))
        if not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", host):
            raise ValueError("give a name or address alone, without mqtt://, login or port")
        return host

    @model_validator(mode="after")
    def _certificates_fit(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs a cert_file")
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("certificates are set, yet tls is false")
        return self
