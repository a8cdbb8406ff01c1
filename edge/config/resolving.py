"""Joins a pushed document to the node's own file, which alone holds passwords and grants files."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from edge.cameras.settings import is_within
from edge.config.addresses import HIDDEN, is_hidden
from edge.config.loading import ConfigFile, validate
from edge.config.pushed_model import PushedModel
from edge.config.schema import LOCAL_KEYS, CameraSettings, Config
from edge.config.sharing import refuse_secret_address
from edge.errors import ConfigError
from edge.messages.config import Settings
from edge.secrets import PASSWORD_KEYS

_CAMERA_DEVICE = re.compile(r"/dev/(video[0-9]+|v4l/by-(id|path)/\w[^/]*)")
_OUTSIDE = "is outside the folders that the node's own file allows in updates.folders"


class Resolved(NamedTuple):
    config: Config
    faults: list[str]
    """One for each camera that is left out of `config`."""


def resolve(document: Settings, local: ConfigFile) -> Resolved:
    """Raises ConfigError for a fault that is not one camera's."""
    own = local.config
    if found := [key for key in LOCAL_KEYS if key in document]:
        raise ConfigError(f"{', '.join(found)}: local only; leave it out of a pushed config")
    pushed = validate(document | {"state_dir": str(own.state_dir)}, local.folder)
    granted = set(_paths(dict(own)))
    if PushedModel.named(document.get("model")) and pushed.model:
        granted.add(pushed.model)
    for key, value in pushed:
        if key not in (*LOCAL_KEYS, "cameras") and not _may_read(value, granted, own):
            raise ConfigError(f"{key}: the file {_OUTSIDE}")
    cameras, faults = {}, []
    for name, camera in pushed.cameras.items():
        try:
            refuse_secret_address(name, camera)
            if not _may_read(camera, granted, own):
                raise ConfigError(f"cameras.{name}.ca_file {_OUTSIDE}")
            cameras[name] = _with_secrets(name, _confined(name, camera, own), own)
        except ConfigError as error:
            faults.append(str(error))
    kept = {key: getattr(own, key) for key in (*LOCAL_KEYS, "site", "node")}
    return Resolved(pushed.model_copy(update=kept | {"cameras": cameras}), faults)


def _paths(value: Any) -> Iterator[Path]:
    """Every file that these settings name, but for secrets and what local keys name."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, BaseModel | dict):
        for key, item in dict(value).items():
            if isinstance(item, CameraSettings) or key not in (*LOCAL_KEYS, "password_file"):
                yield from _paths(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _paths(item)


def _may_read(value: Any, granted: set[Path], own: Config) -> bool:
    return all(path in granted or is_within(path, own.updates.folders) for path in _paths(value))


def _confined(name: str, camera: CameraSettings, own: Config) -> CameraSettings:
    if "://" in camera.source or any(camera.source == c.source for c in own.cameras.values()):
        return camera
    if _CAMERA_DEVICE.fullmatch(camera.source):
        return camera
    if camera.kind == "usb" or not is_within(camera.source, own.updates.folders):
        raise ConfigError(f"cameras.{name}.source {_OUTSIDE}")
    return camera.confined_to(own.updates.folders)


def _with_secrets(name: str, camera: CameraSettings, own: Config) -> CameraSettings:
    """A secret goes only where the node's own file sends it, and no less protected."""
    if given := [key for key in PASSWORD_KEYS if getattr(camera, key) is not None]:
        raise ConfigError(f"cameras.{name}.{given[0]}: passwords are local only; give just `user`")
    if not is_hidden(camera) and (camera.user is None or camera.kind not in ("rtsp", "http")):
        return camera
    lenders = {
        own_name: lender
        for own_name, lender in own.cameras.items()
        if (lender.label.lower(), lender.user) == (camera.label.lower(), camera.user)
        and (not lender.verify_tls or (camera.verify_tls and camera.ca_file == lender.ca_file))
    }
    if not lenders:
        raise ConfigError(
            f"cameras.{name}: a stored password or hidden address goes only where the node's own "
            f"file sends it, and that has no camera at {camera.label} with this user and these "
            "TLS settings"
        )
    # A recorder has many streams at one address, and the wrong one would give wrong sizes.
    if is_hidden(camera) and name not in lenders:
        raise ConfigError(f"cameras.{name}.source: {HIDDEN} needs this id in the node's own file")
    lender = lenders.get(name) or next(iter(lenders.values()))
    keys = [*PASSWORD_KEYS, *(["source"] if is_hidden(camera) else [])]
    return camera.model_copy(update={key: getattr(lender, key) for key in keys})
