"""Moisture readings from MQTT. Whoever can publish on the topic writes them, so all are checked."""

import json
import re
from dataclasses import dataclass

from edge.config.alarms import WetMuckSettings
from edge.mqtt.connection import Message
from edge.service.alarms.limits import Moisture

MAX_BYTES = 4096
_USUAL_KEYS = "moisture_percent", "moisture", "value"
_NUMBER = re.compile(r"\s*\+?([0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]{1,3})?)\s*%?\s*")


def read_percent(payload: bytes, key: str | None = None) -> float:
    """From `8.5`, `8,5 %` or a JSON object. Raises ValueError, which never quotes the payload."""
    if len(payload) > MAX_BYTES:
        raise ValueError(f"is over {MAX_BYTES} bytes")
    text = payload.decode("utf-8-sig", errors="replace").strip("\0 \t\r\n")
    if text.startswith(("{", '"')):
        try:
            document = json.loads(text, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            raise ValueError("is not valid JSON") from None
        text = str(_pick(document, key) if isinstance(document, dict) else document)
    match = _NUMBER.fullmatch(text) if len(text) <= 50 else None
    if not match or (percent := float(match[1].replace(",", "."))) > 100:
        raise ValueError("is not a number from 0 to 100")
    return percent


def _pick(document: object, key: str | None) -> object:
    for path in [key] if key else _USUAL_KEYS:
        value = document
        for step in path.lower().split("."):
            fields = value if isinstance(value, dict) else {}
            value = {name.lower(): item for name, item in fields.items()}.get(step)
        if value is not None:
            return value
    raise ValueError(f"has no {key or ' or '.join(_USUAL_KEYS)}")


@dataclass
class Gauge:
    """The readings of one topic. Times are monotonic."""

    key: str | None
    _percent: float | None = None
    _clearing_percent: float | None = None
    _at_s: float = 0.0
    _fault: str | None = None

    def receive(self, message: Message, now_s: float) -> None:
        """`message.retain` marks the broker's stored copy, which comes with each subscription."""
        try:
            percent = read_percent(message.payload, self.key)
        except ValueError as error:
            self._fault, self._clearing_percent = f"the last message {error}", None
            return
        self._fault = None
        if message.retain and percent == self._percent:
            return
        # A stored reading may be of any age, and a single dry one may be a glitch.
        self._clearing_percent = None if message.retain else max(percent, self._percent or 0)
        self._percent, self._at_s = percent, now_s

    def reading(self, now_s: float, settings: WetMuckSettings) -> Moisture | None:
        if self._percent is None or now_s - self._at_s > settings.max_age_s:
            return None
        return Moisture(self._percent, self._clearing_percent)

    def problem(self, now_s: float, settings: WetMuckSettings) -> str | None:
        if self.reading(now_s, settings):
            return None
        absent = "nothing has come" if self._percent is None else "the last reading is too old"
        return self._fault or absent
