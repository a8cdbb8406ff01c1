"""Sparkplug B payloads: the few protobuf fields that we use, by their numbers."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

REBIRTH = "Node Control/Rebirth"
_MAX_COMMAND_BYTES = 10_000


class DataType(IntEnum):
    INT64 = 4
    DOUBLE = 10
    BOOLEAN = 11
    STRING = 12
    DATETIME = 13


class Tag(NamedTuple):
    """A Sparkplug metric. None is sent as null; a DATETIME is milliseconds since 1970."""

    kind: DataType
    value: float | str | None
    unit: str | None = None


Tags = Mapping[str, Tag]

_VALUE_FIELD = {
    DataType.INT64: "integer",
    DataType.DOUBLE: "real",
    DataType.BOOLEAN: "flag",
    DataType.STRING: "text",
    DataType.DATETIME: "integer",
}
# A kind in brackets repeats. Signed integers have the same bytes as the standard's unsigned ones.
_LAYOUT = {
    "Payload": {1: "time_ms int64", 2: "metrics [Metric]", 3: "seq int64"},
    "Metric": {
        1: "name string",
        3: "time_ms int64",
        4: "kind uint32",
        7: "is_null bool",
        9: "properties Properties",
        11: "integer int64",
        13: "real double",
        14: "flag bool",
        15: "text string",
    },
    "Properties": {1: "names [string]", 2: "values [Property]"},
    "Property": {1: "kind uint32", 8: "text string"},
}


def _payload_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="sparkplug", syntax="proto2")
    for message_name, fields in _LAYOUT.items():
        message = file.message_type.add(name=message_name)
        for number, declaration in fields.items():
            name, written = declaration.split()
            kind = written.strip("[]")
            field = message.field.add(name=name, number=number)
            field.label = field.LABEL_OPTIONAL if kind == written else field.LABEL_REPEATED
            if kind in _LAYOUT:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Payload"))


_Payload = _payload_class()


def encode(tags: Tags, time_ms: int, seq: int | None, *, with_units: bool = False) -> bytes:
    payload = _Payload(time_ms=time_ms, seq=seq)
    for name, tag in tags.items():
        metric = payload.metrics.add(name=name, time_ms=time_ms, kind=tag.kind)
        if tag.value is None:
            metric.is_null = True
        else:
            setattr(metric, _VALUE_FIELD[tag.kind], tag.value)
        if with_units and tag.unit:
            metric.properties.names.append("engUnit")
            metric.properties.values.add(kind=DataType.STRING, text=tag.unit)
    return bytes(payload.SerializeToString())


def asks_for_rebirth(command: bytes) -> bool:
    if len(command) > _MAX_COMMAND_BYTES:
        return False
    try:
        return any(m.name == REBIRTH and m.flag for m in _Payload.FromString(command).metrics)
    except (DecodeError, UnicodeDecodeError):
        return False
