"""From a file to a `Config`, or to errors that give file, line and cause."""

import contextlib
import difflib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from edge.cameras.settings import SourceSettings
from edge.config.document import MAX_BYTES, Document, Place
from edge.config.pushed_model import PushedModel
from edge.config.schema import FORMAT, Config
from edge.errors import ConfigError

_MAX_ERRORS_SHOWN = 10
_NUMBER = TypeAdapter(float)
_TRUTH = TypeAdapter(bool)
_CAUSES = {
    "missing": "is missing",
    "model_type": "should be a section of `key: value` lines",
    "dict_type": "should be a section of `key: value` lines",
    "float_parsing": "should be a number such as 2.5, without unit or comma",
    "int_parsing": "should be a whole number, without unit or comma",
    "int_from_float": "should be a whole number, without unit or comma",
    "bool_parsing": "should be true or false",
    "path_type": "should be a path",
}


@dataclass(frozen=True)
class ConfigFile:
    config: Config
    data: dict[str, Any]
    """As typed, passwords included. A dump of `config` would mask them."""
    folder: Path


def load_config(path: Path) -> Config:
    """What the file says; a pushed config may be in force instead, see `load_in_force`.

    Raises ConfigError. Relative paths in the file count from the file's folder.
    """
    return read_config_file(path).config


def read_config_file(path: Path) -> ConfigFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path}: cannot read the config: {error.strerror}") from None
    return parse_config_file(content, name=str(path), folder=path.absolute().parent)


def parse_config(content: bytes, *, name: str, folder: Path) -> Config:
    """Read YAML or JSON without touching the disk. Errors never quote a value."""
    return parse_config_file(content, name=name, folder=folder).config


def parse_config_file(content: bytes, *, name: str, folder: Path) -> ConfigFile:
    document = Document(content, name)
    if not isinstance(document.data, dict):
        raise ConfigError(f"{name}:1: a config is a list of `key: value` lines, from `site:` on")
    return ConfigFile(validate(document.data, folder, document), document.data, folder)


def validate(data: dict[str, Any], folder: Path, source: Document | None = None) -> Config:
    """Raises ConfigError, with file and line if the data has a `source`."""
    stated = str(data.get("format"))
    if re.fullmatch(r"[0-9]{1,9}", stated) and int(stated) > FORMAT:
        raise ConfigError(
            f"{_where(('format',), source)}format {stated} needs a newer drawpoint; "
            f"this one reads format {FORMAT}"
        )
    try:
        config = Config.model_validate(as_meant(data))
    except ValidationError as error:
        raise ConfigError(_report(error.errors(), source)) from None
    if pushed := PushedModel.named(data.get("model")):
        config = config.model_copy(update={"model": pushed.path(config.state_dir)})
    anchored: Config = _anchor_paths(config, folder)
    return anchored


def _where(place: Place, source: Document | None) -> str:
    return f"{source.name}:{source.line_of(place)}: " if source else ""


def _bare(kind: Any) -> Any:
    """A field's type without its bounds and without `| None`."""
    while get_origin(kind) in (Annotated, Union, UnionType):
        kind = get_args(kind)[0]
    return kind


def _keys(kind: Any) -> dict[str, Any]:
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {key: field.annotation for key, field in kind.model_fields.items()}
    return {}


def _is_section(kind: Any) -> bool:
    return get_origin(kind) is dict or bool(_keys(kind))


def _type_within(kind: Any, step: str | int) -> Any:
    within = [each for each in get_args(kind) if each is not ...]
    return _bare(within[-1] if within else _keys(kind).get(str(step)))


def as_meant(value: Any, kind: Any = Config) -> Any:
    """Text becomes a number or a truth value where its key wants one, and empty sections go."""
    if isinstance(value, dict):
        return {
            key: as_meant(item, _type_within(kind, key))
            for key, item in value.items()
            if item is not None or not _is_section(_keys(kind).get(key))
        }
    if isinstance(value, list):
        return [as_meant(item, _type_within(kind, 0)) for item in value]
    if isinstance(value, str) and kind in (int, float, bool):
        with contextlib.suppress(ValidationError):
            if kind is bool:
                return _TRUTH.validate_python(value)
            number = _NUMBER.validate_python(value)
            return int(number) if number.is_integer() and abs(number) < 2**53 else number
    return value


def _report(errors: list[ErrorDetails], source: Document | None) -> str:
    # A misspelt key is also a missing one, and the spelling is the news.
    errors.sort(key=lambda e: (e["type"] == "missing", source.line_of(e["loc"]) if source else 0))
    lines = [_describe(error, source) for error in errors[:_MAX_ERRORS_SHOWN]]
    if len(errors) > len(lines):
        lines.append(f"and {len(errors) - len(lines)} more")
    return "\n".join(lines)


def _describe(error: ErrorDetails, source: Document | None) -> str:
    place = tuple(step for step in error["loc"] if step != "[key]")
    where = _where(place, source)
    if error["type"] == "extra_forbidden":
        section = f" in {_dotted(place[:-1])}" if place[:-1] else ""
        if error["input"] is None and not _suggestion(place):
            # Inside braces this is the tail of a value, perhaps of a password.
            return f"{where}a key without a value{section}; write 2.5 for 2,5, and quote text"
        return f"{where}unknown key {str(place[-1])[:60]!r}{section}{_suggestion(place)}"
    cause = _CAUSES.get(error["type"]) or re.sub(r"^(Value error,|Input) ", "", error["msg"])
    if error["input"] is None:
        cause = "needs a value"
    return f"{where}{_dotted(place)}: {cause}"


def _dotted(place: Place) -> str:
    return ".".join(repr(str(step)[:60])[1:-1] for step in place)


def _suggestion(place: Place) -> str:
    kind: Any = Config
    for step in place[:-1]:
        kind = _type_within(kind, step)
    typed = str(place[-1])[:60].lower().replace("-", "_")
    homes = [home for home, key in _all_keys(Config, ()) if key == typed]
    close = difflib.get_close_matches(typed, _keys(kind), n=1, cutoff=0.85 if homes else 0.6)
    if close:
        return f"; did you mean {close[0]!r}?"
    if homes:
        return f"; it belongs {f'under {_dotted(homes[0])}' if homes[0] else 'at the top level'}"
    return ""


def _all_keys(kind: Any, place: Place) -> Iterator[tuple[Place, str]]:
    if get_origin(kind) is dict:
        yield from _all_keys(_type_within(kind, ""), (*place, "<id>"))
    for key in _keys(kind):
        yield place, key
        yield from _all_keys(_type_within(kind, key), (*place, key))


def _anchor_paths(value: Any, folder: Path) -> Any:
    if isinstance(value, Path):
        return folder / os.path.expanduser(value)  # noqa: PTH111 (pathlib raises for unknown users)
    if isinstance(value, dict):
        return {key: _anchor_paths(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [_anchor_paths(item, folder) for item in value]
    if not isinstance(value, BaseModel):
        return value
    changes = {key: _anchor_paths(getattr(value, key), folder) for key in value.model_fields_set}
    if isinstance(value, SourceSettings) and value.kind in ("folder", "video"):
        changes["source"] = str(_anchor_paths(Path(value.source), folder))
    return value.model_copy(update=changes)
