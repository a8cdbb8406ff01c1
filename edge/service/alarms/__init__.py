"""Alarms and shift summaries."""

from typing import TYPE_CHECKING

from edge.messages.alarm import Alarm
from edge.mqtt import topics

if TYPE_CHECKING:
    from edge.service.node import Node


def start(node: "Node") -> None:
    pass


def current(node: "Node") -> dict[str, dict[str, Alarm]]:
    """Each camera's alarms by name, as retained. One that was never raised is absent."""
    alarms: dict[str, dict[str, Alarm]] = {camera: {} for camera in node.config.cameras}
    for topic, payload in node.outbox.retained().items():
        if payload and topic.split("/")[2:3] == ["alarm"]:
            alarm = Alarm.model_validate_json(payload)
            alarms.get(str(topics.camera_of(topic)), {})[alarm.name] = alarm
    return alarms
