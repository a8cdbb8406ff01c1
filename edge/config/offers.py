"""Reads a message from `config/desired`, which anyone may have written."""

import codecs
import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from edge.config.document import MAX_DEPTH
from edge.config.schema import Config
from edge.config.sharing import MAX_DESIRED_BYTES
from edge.config.signing import is_signed_by
from edge.errors import ConfigError
from edge.messages.command import first_cause
from edge.messages.config import Change, Desired, Settings


class Refusal(ConfigError):
    """With the version that the document claims, if it has one."""

    def __init__(self, reason: str, version: int | None = None) -> None:
        super().__init__(reason)
        self.version = version


@dataclass(frozen=True)
class Offer:
    """From a trusted sender, for this node. Its settings are not yet checked."""

    document: Settings
    version: int
    base: str | None
    key: str | None


def read_offer(payload: bytes, own: Config) -> Offer:
    """Checks size, form, signature and addressee. Raises Refusal."""
    if len(payload) > MAX_DESIRED_BYTES:
        raise Refusal(f"too large: a pushed config is at most {MAX_DESIRED_BYTES:,} bytes")
    message = _parse(payload.removeprefix(codecs.BOM_UTF8))
    try:
        desired = Desired.model_validate(message) if "change" in message else None
        change = Change.model_validate(_parse(desired.change.encode())) if desired else None
    except ValidationError as error:
        raise Refusal(f"malformed: {first_cause(error)}") from None
    document = change.document if change else message
    stated = document.get("version")
    version = stated if type(stated) is int and 0 <= stated < 2**53 else None
    if distrust := _distrust(desired, own):
        raise Refusal(distrust, version)
    if (document.get("site"), document.get("node")) != (own.site, own.node):
        reason = f"for another node: its `site` and `node` must be {own.site} and {own.node}"
        raise Refusal(reason, version)
    if version is None:
        raise Refusal("malformed: it needs a `version`, a whole number")
    key = desired.key if desired and desired.key in own.updates.trusted_keys else None
    return Offer(document, version, change.base if change else None, key)


def _distrust(desired: Desired | None, own: Config) -> str | None:
    settings = own.updates
    if settings.trust == "signature":
        if not settings.trusted_keys:
            return "remote updates are off: the node's own file has no key in updates.trusted_keys"
        if not (desired and desired.key and desired.signature):
            return "unsigned: this node takes only documents with a signature"
        if desired.key not in settings.trusted_keys:
            return "its signature is by a key that is not in the node's updates.trusted_keys"
    if desired and desired.key:
        genuine = is_signed_by(desired.key, desired.change, desired.signature or "")
        return None if genuine else "altered: its signature does not match its content"
    return None


def _parse(content: bytes) -> dict[str, Any]:
    try:
        message = json.loads(content.decode(), object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        raise Refusal(f"malformed: not JSON, at line {error.lineno} column {error.colno}") from None
    except (ValueError, RecursionError):
        raise Refusal("malformed: not JSON in UTF-8, of a usual depth") from None
    if not isinstance(message, dict):
        raise Refusal("malformed: not a JSON object")
    _check_values(message, MAX_DEPTH)
    return message


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise Refusal("malformed: a key is given twice")
    return mapping


def _check_values(value: Any, levels_left: int) -> None:
    if isinstance(value, str) and re.search("[\0\ud800-\udfff]", value):
        raise Refusal("malformed: an escape stands for a control character")
    if isinstance(value, dict | list):
        if not levels_left:
            raise Refusal(f"malformed: nested deeper than {MAX_DEPTH} levels")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_values(item, levels_left - 1)
