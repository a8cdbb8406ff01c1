"""The config keys that say where a camera's frames come from."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import unquote, urlsplit

from pydantic import Field, PrivateAttr, field_validator, model_validator

from edge.cameras.sim_address import SimAddress
from edge.secrets import PASSWORD_KEYS, Login

Kind = Literal["folder", "video", "usb", "rtsp", "http", "sim"]

OUTSIDE_FOLDERS = "a link leads out of the folders in updates.folders"
_SCHEMES: dict[str, Kind] = {"rtsp": "rtsp", "http": "http", "https": "http", "sim": "sim"}
_VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".ts", ".webm"}
_UNKNOWN_SCHEME = "an address starts with rtsp://, http://, https:// or sim://"
_LOGIN_IN_URL = re.compile(r"\s*(\w+://)(.*)@(.*)", re.DOTALL)


def is_within(path: Path | str, folders: Sequence[Path]) -> bool:
    """After following links and `..`."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in folders)


class SourceSettings(Login):
    source: str = Field(
        min_length=1,
        max_length=2048,
        repr=False,
        description="A folder, a video file, `rtsp://`, `http(s)://`, `/dev/video0` or `sim://`.",
    )
    timeout_s: float = Field(
        15,
        gt=0,
        le=300,
        description="Longest wait for one frame; it must exceed a stream's keyframe interval. "
        "In a folder, how long a half-written file may stand still before it is reported.",
    )
    ca_file: Path | None = Field(
        None, description="For `https://`: the certificate to trust, in place of the system's."
    )
    verify_tls: bool = Field(
        True, description="For `https://`: `false` accepts any certificate, an impostor's too."
    )

    _within: tuple[Path, ...] | None = PrivateAttr(None)

    def confined_to(self, folders: Sequence[Path]) -> Self:
        """For a source that a pushed config names: no link may lead it out of these folders."""
        confined = self.model_copy()
        confined._within = tuple(folders)
        return confined

    @property
    def within(self) -> tuple[Path, ...] | None:
        return self._within

    def may_read(self, path: Path | str) -> bool:
        return self._within is None or is_within(path, self._within)

    @property
    def kind(self) -> Kind:
        if "://" in self.source:
            return _SCHEMES[urlsplit(self.source).scheme]
        if self.source.startswith(("/dev/video", "/dev/v4l/")):
            return "usb"
        return "video" if Path(self.source).suffix.lower() in _VIDEO_SUFFIXES else "folder"

    @property
    def label(self) -> str:
        """The source as it may be shown: some cameras take a password in the path or query."""
        if "://" not in self.source:
            return self.source
        url = urlsplit(self.source)
        return f"{url.scheme}://{url.netloc}"

    @model_validator(mode="before")
    @classmethod
    def _lift_login_out_of_url(cls, data: Any) -> Any:
        source = data.get("source") if isinstance(data, dict) else None
        match = _LOGIN_IN_URL.fullmatch(source) if isinstance(source, str) else None
        if match is None:
            return data
        scheme, login, address = match.groups()
        if "/" in login or "?" in login:
            raise ValueError(
                "source: cannot tell the login from the address; "
                "use user and password_file, and write any other @ as %40"
            )
        user, colon, password = login.partition(":")
        if data.get("user") or (colon and any(data.get(key) for key in PASSWORD_KEYS)):
            raise ValueError("source holds a login and so do other keys; give it once")
        lifted = {"source": scheme + address, "user": unquote(user)}
        return data | lifted | ({"password": unquote(password)} if colon else {})

    @field_validator("source")
    @classmethod
    def _known_kind(cls, source: str) -> str:
        source = source.strip()
        if not source or re.search(r"[\x00-\x1f]", source):
            raise ValueError("is blank or holds a control character")
        if "://" not in source:
            # A mistyped URL would be taken for a folder, and be shown with its password.
            if re.match(r"(?i)(rtsp|https?|sim)(:|//)|(?!/).*:.*@", source):
                raise ValueError(_UNKNOWN_SCHEME)
            return source
        try:
            url = urlsplit(source)
            _ = url.port
        except ValueError:
            raise ValueError("the address has no valid host and port") from None
        if url.scheme not in _SCHEMES or "@" in source:
            raise ValueError(_UNKNOWN_SCHEME)
        if url.scheme == "sim":
            SimAddress.parse(source)
        elif not url.hostname:
            raise ValueError("the address has no host")
        return url.scheme + source[len(url.scheme) :]
