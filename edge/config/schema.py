"""Every key of the config file."""

import contextlib
import ipaddress
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from edge.cameras.settings import SourceSettings
from edge.secrets import Login
from edge.sizing.view import View

FORMAT = 1
_STRICT = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, hide_input_in_errors=True)


def check_id(text: str) -> str:
    """An id is one level of a topic and the name of a folder."""
    if not re.fullmatch(r"\w([\w. -]{0,58}[\w.-])?", text):
        raise ValueError(
            "an id has up to 60 letters, digits, inner spaces, '.', '-' or '_', and starts with "
            "a letter or digit; '/', '+' and '#' cannot be part of a topic name"
        )
    return text


Id = Annotated[str, AfterValidator(check_id)]


class MqttSettings(Login):
    """How to reach the broker."""

    model_config = _STRICT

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


class StorageSettings(BaseModel):
    """What the state folder may hold."""

    model_config = _STRICT

    max_summaries: int = Field(
        1_500_000,
        ge=10,
        le=100_000_000,
        description="Summaries kept for sending and replay. Past it the oldest go.",
    )
    frames_mb: float = Field(
        1000, ge=0, le=10_000_000, description="Quota for recent frames; 0 keeps none."
    )


class CameraSettings(SourceSettings, View):
    """Where one camera's frames come from, and what they show."""

    model_config = _STRICT

    interval_s: float = Field(
        60,
        ge=0.01,
        le=7 * 86400,
        description="Time between frames. A folder's files are measured as they appear.",
    )

    @property
    def view(self) -> View:
        """Without the address and the login."""
        return View(**{key: getattr(self, key) for key in View.model_fields})


class Config(BaseModel):
    """One node."""

    model_config = _STRICT

    format: int = Field(FORMAT, ge=1, le=FORMAT, description="The version of this file's format.")
    version: int = Field(
        0, ge=0, lt=2**53, description="This document's version, published as `config_version`."
    )
    site: Id = Field(description="The mine's name in topics.")
    node: Id = Field(description="This box's name in topics; unique within the site.")
    state_dir: Path = Field(
        Path("/var/lib/drawpoint"), description="Holds the outbox and recent frames."
    )
    model: Path | None = Field(None, description="A model file, in place of the built-in one.")
    budget_s: float = Field(
        300, gt=0, le=3600, description="Longest time from capture to summary; then `over_budget`."
    )
    health_interval_s: float = Field(
        30, ge=0.1, le=3600, description="Time between health messages while nothing changes."
    )
    overlay_width_px: int = Field(640, ge=64, le=4096, description="Width of the overlay picture.")
    mqtt: MqttSettings = Field(MqttSettings(), description="The broker.")
    storage: StorageSettings = Field(StorageSettings(), description="Limits on disk use.")
    cameras: dict[Id, CameraSettings] = Field({}, max_length=500, description="Cameras, by id.")
