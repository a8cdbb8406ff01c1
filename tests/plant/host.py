"""A Sparkplug host application. It decodes with pysparkplug, and checks the order of messages."""

import pytest

import tests.plant.peers  # noqa: F401

spb = pytest.importorskip("pysparkplug", reason="tests/install-peers.sh installs pysparkplug")


def command(name="Node Control/Rebirth", value=True):
    metric = spb.Metric(timestamp=1, name=name, datatype=spb.DataType.BOOLEAN, value=value)
    return spb.NCmd(timestamp=1, metrics=(metric,)).encode(include_dtypes=True)


def state(online, timestamp):
    return spb.State(timestamp=timestamp, online=online).encode()


def units(payload):
    """pysparkplug's classes leave properties out, but its protobuf schema has them."""
    return {
        metric.name: value.string_value
        for metric in spb._protobuf.Payload.FromString(payload).metrics
        for key, value in zip(metric.properties.keys, metric.properties.values, strict=True)
        if key == "engUnit" and value.type == spb.DataType.STRING
    }


class Host:
    """`tags` has the values of each living device, and the edge node's under None."""

    def __init__(self):
        self.tags = {}
        self.births = []
        self.deaths = []
        self._born_with = {}
        self._seq = None

    def read(self, messages):
        """What each message was, such as `DDATA dp-1`."""
        return [self._read(message) for message in messages]

    def _read(self, message):
        topic = spb.Topic.from_str(message.topic)
        verb, device = topic.message_type.value, topic.device_id
        payload = topic.message_type.payload.decode(message.payload)
        assert not message.retain
        if verb == "NDEATH":
            raw = spb._protobuf.Payload.FromString(message.payload)
            assert [metric.name for metric in raw.metrics] == ["bdSeq"]
            assert not raw.HasField("seq")
            self.deaths.append(payload.bd_seq_metric.value)
            if self.deaths[-1:] == self.births[-1:]:
                self.tags = {}
        elif verb != "NCMD":
            assert payload.seq == (0 if verb == "NBIRTH" else (self._seq + 1) % 256)
            self._seq = payload.seq
            self._apply(verb, device, payload)
        return f"{verb} {device}" if device else verb

    def _apply(self, verb, device, payload):
        if verb == "DDEATH":
            del self.tags[device]
            return
        values = {metric.name: metric.value for metric in payload.metrics}
        assert all(m.timestamp and m.is_null == (m.value is None) for m in payload.metrics)
        if verb == "NBIRTH":
            assert values["Node Control/Rebirth"] is False
            self.births.append(values["bdSeq"])
            self.tags = {None: {}}
        assert None in self.tags, f"{verb} from a dead node"
        if verb.endswith("BIRTH"):
            self.tags[device], self._born_with[device] = values, payload
        for metric in payload.metrics:
            assert metric.datatype == self._born_with[device].get_dtype(metric.name)
        self.tags[device] |= values
