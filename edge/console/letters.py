"""From a broker's message, which is not trusted, to something that is safe to keep and show."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from edge.messages.alarm import Alarm
from edge.messages.command import Reply
from edge.messages.health import Health
from edge.messages.summary import Summary
from edge.mqtt.connection import Message

_MAX_NAME_LENGTH = 100
_MAX_SUMMARY_BYTES = 16_000
_MAX_ALARM_BYTES = 4_000
_MAX_HEALTH_BYTES = 500_000
_MAX_PICTURE_BYTES = 5_000_000
_MAX_SIEVES = 40
_LARGEST_MM = 1e9
# The largest whole number that a browser holds exactly.
_LARGEST_COUNT = 2**53
_JPEG_START = b"\xff\xd8\xff"

Key = tuple[str, str]
"""Node and camera."""


class Status(StrEnum):
    ONLINE = "online"
    STOPPED = "stopped"
    OFFLINE = "offline"


class Unreadable:
    """Stands for a payload that is not what its topic promises."""


Body = Summary | Alarm | Health | Reply | Status | bytes | Unreadable | None


@dataclass(frozen=True)
class Letter:
    """Who sent it is taken from the topic, which the broker guards, never from the payload."""

    node: str
    camera: str
    kind: str
    """`status`, `health`, `reply`, or the level after the camera's name."""
    name: str
    """Of the alarm."""
    body: Body
    """Bytes are a JPEG. None clears a retained topic."""

    @property
    def key(self) -> Key:
        return self.node, self.camera


def open_letter(message: Message) -> Letter | None:
    """None if the topic is not one of ours."""
    match message.topic.split("/")[2:]:
        case [node, kind]:
            names, camera, name = [node], "", ""
        case [node, "camera", camera, kind, *rest]:
            names, name = [node, camera], "/".join(rest)
        case _:
            return None
    if not all(map(_is_name, names)):
        return None
    try:
        body = _body(kind, message.payload, node, camera) if message.payload else None
    except ValueError:
        body = Unreadable()
    return Letter(node, camera, kind, name, body)


def _body(kind: str, payload: bytes, node: str, camera: str) -> Body:
    sender = {"node": node, "camera": camera}
    match kind:
        case "status":
            return Status(payload[:20].decode())
        case "health" if len(payload) <= _MAX_HEALTH_BYTES:
            health = Health.model_validate_json(payload)
            _check_counts(health.outbox.seq, health.outbox.oldest_seq)
            _check_times(health.at)
            if all(map(_is_name, health.cameras)):
                return health
        case "reply":
            return Reply.model_validate_json(payload)
        case "summary" | "latest" if len(payload) <= _MAX_SUMMARY_BYTES:
            summary = Summary.model_validate_json(payload)
            _check_summary(summary)
            return summary.model_copy(update=sender)
        case "alarm" | "alarm_log" if len(payload) <= _MAX_ALARM_BYTES:
            alarm = Alarm.model_validate_json(payload)
            _check_times(alarm.since, alarm.raised_at)
            return alarm.model_copy(update=sender)
        case "overlay" | "evidence" if len(payload) <= _MAX_PICTURE_BYTES:
            if payload.startswith(_JPEG_START):
                return payload
    return Unreadable()


def _is_name(text: str) -> bool:
    return 0 < len(text) <= _MAX_NAME_LENGTH


def _check_summary(summary: Summary) -> None:
    _check_times(summary.captured_at)
    _check_counts(summary.seq, summary.fragments, summary.config_version)
    sizes_mm = [size for _, size in summary.size_mm or ()]
    sizes_mm += [size for _, pair in summary.interval_mm or () for size in pair]
    sizes_mm += [summary.resolution_mm or 1, *(sieve.sieve_mm for sieve in summary.passing)]
    if max(sizes_mm) > _LARGEST_MM or len(summary.passing) > _MAX_SIEVES:
        raise ValueError("sizes out of range")


def _check_times(*moments: datetime | None) -> None:
    if any(moment and not 1969 <= moment.year <= 2300 for moment in moments):
        raise ValueError("time out of range")


def _check_counts(*counts: int | None) -> None:
    if any(count and not 0 <= count < _LARGEST_COUNT for count in counts):
        raise ValueError("count out of range")
