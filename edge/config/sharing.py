"""The part of a config that may travel: no local keys, and no secrets."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from edge.config.addresses import HIDDEN, holds_secret, shown_address
from edge.config.loading import as_meant, validate
from edge.config.schema import LOCAL_KEYS, CameraSettings
from edge.errors import ConfigError
from edge.messages.config import Settings
from edge.secrets import PASSWORD_KEYS

MAX_DESIRED_BYTES = 500_000
_ABSENT = object()


def for_reporting(data: dict[str, Any]) -> Settings:
    """Of a node's own file. Any part of an address that could be a secret is hidden."""
    document, cameras = _without_secrets(data)
    for name, camera in cameras.items():
        if camera.kind in ("rtsp", "http"):
            document["cameras"][name]["source"] = shown_address(camera)
    return document


def for_pushing(data: dict[str, Any]) -> Settings:
    """Raises ConfigError if it is no valid config, or an address would give a secret away."""
    document, cameras = _without_secrets(data)
    for name, camera in cameras.items():
        refuse_secret_address(name, camera)
    return document


def refuse_secret_address(name: str, camera: CameraSettings) -> None:
    if holds_secret(camera):
        raise ConfigError(
            f"cameras.{name}.source seems to hold a password or token, which must not cross the "
            f"broker; put it in the node's own file, and write {camera.label}{HIDDEN} here"
        )


def _without_secrets(data: dict[str, Any]) -> tuple[Settings, dict[str, CameraSettings]]:
    document = as_meant({key: value for key, value in data.items() if key not in LOCAL_KEYS})
    config = validate(document, Path("/"))
    for name, camera in config.cameras.items():
        keys = document["cameras"][name]
        for key in PASSWORD_KEYS:
            keys.pop(key, None)
        if camera.kind in ("rtsp", "http", "sim"):
            # By now any login has been lifted out of the address.
            keys |= {"source": camera.source} | ({"user": camera.user} if camera.user else {})
    head = {"site": config.site, "node": config.node, "version": config.version}
    return head | document | head, config.cameras


def digest_of(payload: bytes) -> str:
    return hashlib.sha256(payload).hexdigest()


def base_of(document: Settings, previous: Settings | None, next_version: int) -> str:
    """Ties a change to the report that it was made from, which a stranger might have forged."""
    return digest_of(json.dumps([document, previous, next_version], sort_keys=True).encode())


def differences(old: Settings, new: Settings) -> list[str]:
    """One line for each value that differs, but for the version."""
    return list(_differences(old | {"version": 0}, new | {"version": 0}, ""))


def _differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{place}.{key}")
    elif old is _ABSENT:
        yield f"+ {place[1:]}: {_shown(new)}"
    elif new is _ABSENT:
        yield f"- {place[1:]}: {_shown(old)}"
    elif old != new:
        yield f"~ {place[1:]}: {_shown(old)} -> {_shown(new)}"


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
