"""What an edge node says during one MQTT session, and in which order. No I/O."""

import contextlib
import math
import time
from collections.abc import Iterator, Mapping

from pydantic import BaseModel, ConfigDict, ValidationError

from edge.messages.health import Health
from edge.mqtt.connection import Message
from edge.service.plant.readings import Reading
from edge.service.plant.sparkplug import wire
from edge.service.plant.sparkplug.tags import device_tags, node_tags
from edge.service.plant.sparkplug.wire import DataType, Tag, Tags

SEQ_MODULUS = 256
_NAMESPACE = "spBv1.0"
_REBIRTH_GAP_S = 2
_MAX_STATE_BYTES = 1000


class _HostState(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    online: bool
    timestamp: float


class Session:
    def __init__(self, group: str, edge_node: str, primary_host: str | None, bd_seq: int) -> None:
        self.host_online = primary_host is None
        self.host_left = False
        """The primary host went offline, so this session must end."""
        self._group, self._edge_node = group, edge_node
        self._state_topic = f"{_NAMESPACE}/STATE/{primary_host}" if primary_host else None
        self._state_time_ms = -math.inf
        self._bd_seq = {"bdSeq": Tag(DataType.INT64, bd_seq)}
        self._seq = 0
        self._birth_owed = True
        self._next_birth_s = -math.inf
        self._node_tags: Tags = {}
        self._readings: Mapping[str, Reading] = {}

    @property
    def subscriptions(self) -> list[str]:
        return [self._topic("NCMD"), *filter(None, [self._state_topic])]

    def death(self) -> Message:
        return Message(self._topic("NDEATH"), wire.encode(self._bd_seq, _now_ms(), seq=None))

    def receive(self, message: Message) -> bool:
        """Takes in an NCMD or a STATE, and tells whether it changed anything."""
        before = self._birth_owed, self.host_online
        if message.topic == self._state_topic:
            self._note_host(message.payload)
        elif not message.retain and not self._birth_owed:
            self._birth_owed = wire.asks_for_rebirth(message.payload)
        return before != (self._birth_owed, self.host_online)

    def news(
        self, health: Health | None, readings: Mapping[str, Reading], now_s: float
    ) -> list[Message]:
        """The messages that bring a host up to date. Send them all, in order, at QoS 0."""
        if not self.host_online or self.host_left:
            return []
        self._birth_owed |= readings.keys() != self._readings.keys()
        # Requests that come too fast share one later birth. Until then no data may go out.
        if self._birth_owed and now_s < self._next_birth_s:
            return []
        tags = node_tags(health, readings)
        if self._birth_owed:
            self._birth_owed, self._next_birth_s = False, now_s + _REBIRTH_GAP_S
            messages = list(self._births(tags, readings))
        else:
            messages = list(self._changes(tags, readings))
        self._node_tags, self._readings = tags, dict(readings)
        return messages

    def _note_host(self, payload: bytes) -> None:
        with contextlib.suppress(ValidationError):
            state = _HostState.model_validate_json(payload[:_MAX_STATE_BYTES])
            # The will of a host's old session can arrive after the birth of its new one.
            if state.timestamp >= self._state_time_ms:
                self.host_left |= self.host_online and not state.online
                self.host_online, self._state_time_ms = state.online, state.timestamp

    def _births(self, tags: Tags, readings: Mapping[str, Reading]) -> Iterator[Message]:
        for camera, before in self._readings.items():
            if camera not in readings and not before.lost:
                yield self._message("DDEATH", {}, camera)
        self._seq = 0
        control = {wire.REBIRTH: Tag(DataType.BOOLEAN, False)}
        yield self._message("NBIRTH", {**self._bd_seq, **control, **tags})
        for camera, reading in readings.items():
            if not reading.lost:
                yield self._message("DBIRTH", device_tags(reading), camera)

    def _changes(self, tags: Tags, readings: Mapping[str, Reading]) -> Iterator[Message]:
        if changed := _changed(self._node_tags, tags):
            yield self._message("NDATA", changed)
        for camera, reading in readings.items():
            before = self._readings[camera]
            if before.lost and not reading.lost:
                yield self._message("DBIRTH", device_tags(reading), camera)
            elif not before.lost and reading != before:
                # Also ahead of a death: hosts keep showing a dead device's last values.
                if changed := _changed(device_tags(before), device_tags(reading)):
                    yield self._message("DDATA", changed, camera)
                if reading.lost:
                    yield self._message("DDEATH", {}, camera)

    def _message(self, verb: str, tags: Tags, device: str | None = None) -> Message:
        seq, self._seq = self._seq, (self._seq + 1) % SEQ_MODULUS
        payload = wire.encode(tags, _now_ms(), seq, with_units=verb.endswith("BIRTH"))
        return Message(self._topic(verb, device), payload)

    def _topic(self, verb: str, device: str | None = None) -> str:
        return "/".join(filter(None, [_NAMESPACE, self._group, verb, self._edge_node, device]))


def _changed(before: Tags, after: Tags) -> Tags:
    return {name: tag for name, tag in after.items() if tag != before[name]}


def _now_ms() -> int:
    return int(time.time() * 1000)
