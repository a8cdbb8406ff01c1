"""What a node remembers of its config, and which config is therefore in force.

It is one file, replaced whole, so a power cut leaves the old record or the new one.
"""

import os
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from edge.config.loading import ConfigFile, read_config_file
from edge.config.resolving import resolve
from edge.config.schema import Config
from edge.config.sharing import for_reporting
from edge.errors import ConfigError
from edge.messages.config import Attempt, Settings

FORMAT = 1
_NAME = "config.json"


class _Format(BaseModel):
    format: int


class Record(_Format):
    pushed: bool
    """Whether `document` came over MQTT. If not, it describes the node's own file."""
    document: Settings | None
    previous: Settings | None = None
    used_version: int = 0
    """The highest that a trusted sender has used, whatever came of it."""
    last: Attempt | None = None
    trying: Attempt | None = None
    """The outcome to report if the node stops now."""
    judged: list[str] = []
    """Digests of the latest messages that used a version."""
    refused: list[str] = []
    """Digests of the latest messages that used no version."""
    damaged: bool = False


class InForce(NamedTuple):
    config: Config
    document: Settings
    pushed: bool
    problems: list[str]


def load_in_force(path: Path) -> InForce:
    """The config that a node with this file runs. Raises ConfigError."""
    local = read_config_file(path)
    return in_force(local, load_record(local.config.state_dir))


def in_force(local: ConfigFile, record: Record) -> InForce:
    """A pushed config stays until the file has a higher version."""
    own = local.config
    idle = own.model_copy(update={"cameras": {}})
    document = record.document
    takes_pushes = own.updates.trusted_keys or own.updates.trust == "broker"
    if record.damaged and takes_pushes and (not document or own.version <= document["version"]):
        # The file's scales may be years out of date, and a wrong size is worse than none.
        problem = (
            f"{_NAME} in the state folder was damaged, so no camera runs; push the config again, "
            "or raise `version` in the node's own file to use that"
        )
        document = {"site": own.site, "node": own.node, "version": own.version}
        return InForce(idle, document, True, [problem])
    if not (document and record.pushed) or record.damaged or own.version > document["version"]:
        return InForce(own, for_reporting(local.data), False, [])
    try:
        config, faults = resolve(document, local)
        problems = [f"a pushed camera is left out: {fault}" for fault in faults]
    except ConfigError as error:
        config = idle.model_copy(update={"version": document["version"]})
        problems = [f"the pushed config can no longer be used, so no camera runs: {error}"]
    return InForce(config, document | {"site": own.site, "node": own.node}, True, problems)


def load_record(state_dir: Path) -> Record:
    """Raises ConfigError."""
    path = state_dir / _NAME
    try:
        content = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return Record(format=FORMAT, pushed=False, document=None)
    except OSError as error:
        raise ConfigError(
            f"cannot tell whether a pushed config is in force: {path}: {error.strerror}"
        ) from None
    try:
        if (found := _Format.model_validate_json(content).format) > FORMAT:
            raise ConfigError(
                f"{path} has format {found} and needs a newer drawpoint; this one reads {FORMAT}"
            )
        record = Record.model_validate_json(content)
        if record.document is None or isinstance(record.document.get("version"), int):
            return record
    except ValidationError:
        pass
    return Record(format=FORMAT, pushed=True, document=None, damaged=True)


def save_record(state_dir: Path, record: Record) -> None:
    write_durably(state_dir / _NAME, record.model_dump_json(by_alias=True).encode())


def write_durably(path: Path, content: bytes) -> None:
    """All or nothing, and on disk on return. Raises OSError."""
    partial = path.with_name(f"{path.name}.part")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
