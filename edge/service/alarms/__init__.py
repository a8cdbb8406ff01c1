"""Alarms and shift summaries."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from edge.messages.alarm import Alarm
from edge.service.alarms.monitor import Monitor
from edge.service.alarms.store import retained_alarms

if TYPE_CHECKING:
    from edge.service.node import Node

_problems: "WeakKeyDictionary[Node, dict[str, str]]" = WeakKeyDictionary()


def start(node: "Node") -> None:
    """Raises StorageError if the stored state needs a newer drawpoint."""
    monitor = Monitor(node)
    _problems[node] = monitor.gauges.problems
    node.recorder.listeners.append(monitor.see)
    node.spawn(monitor.run())


def current(node: "Node") -> dict[str, dict[str, Alarm]]:
    """Each camera's alarms by name. One that was never raised is absent. Raises StorageError."""
    alarms: dict[str, dict[str, Alarm]] = {camera: {} for camera in node.config.cameras}
    for alarm in retained_alarms(node.outbox.database):
        alarms.get(alarm.camera, {})[alarm.name] = alarm
    return alarms


def problems(node: "Node") -> list[str]:
    """Why an alarm cannot be judged, in words."""
    return [f"camera {camera}: {cause}" for camera, cause in _problems.get(node, {}).items()]
