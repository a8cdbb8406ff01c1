"""What may be said of a camera's address. Some cameras take a password in its path or query."""

import re
from urllib.parse import unquote

from edge.cameras.settings import SourceSettings

HIDDEN = "/<local>"
"""Stands for a path and query that only the node's own file holds."""

_EVERYDAY_WORD = re.compile(
    "(amp|api|av|axis|bin|cam|camera|cgi|ch|channels?|current|frame|h|high|image|img|isapi|jpe?g"
    "|latest|live|low|main|media|onvif|picture|png|preview|profile|realmonitor|sdp|shot|snap|still"
    "|stream|streaming|sub|subtype|video){1,3}|[0-9]{1,3}"
)
_SECRET_PARAMETER = re.compile(
    r"(?i)(pass|pwd|psw|token|secret|auth|cred|session|login|sig|account)\w{0,20}[=:]"
    r"|(key|pw|pas|pin|\bp)="
)
_LONG_WORD = re.compile("[A-Za-z0-9]{16,}")


def _tail(camera: SourceSettings) -> str:
    is_networked = camera.kind in ("rtsp", "http")
    return unquote(camera.source[len(camera.label) :]) if is_networked else ""


def is_hidden(camera: SourceSettings) -> bool:
    return _tail(camera) == HIDDEN


def shown_address(camera: SourceSettings) -> str:
    """For a node to publish: whole only if it is made of the words that camera makers use."""
    words = re.findall(r"[a-z]+|[0-9]+|[^-/_.?=&]", _tail(camera).lower())
    if all(map(_EVERYDAY_WORD.fullmatch, words)) and not holds_secret(camera):
        return camera.source
    return camera.label + HIDDEN


def holds_secret(camera: SourceSettings) -> bool:
    """Whether the path or query plainly carries a password or a token."""
    tail = _tail(camera)
    if camera.password and camera.password.get_secret_value() in re.split("[/?&=]+", tail):
        return True
    tokens = [w for w in _LONG_WORD.findall(tail) if not (w.isalpha() or w.isdigit())]
    return bool(_SECRET_PARAMETER.search(tail) or tokens)
