import pytest

from edge.config.alarms import WetMuckSettings
from edge.mqtt.connection import Message
from edge.service.alarms.moisture import Gauge, read_percent

SETTINGS = WetMuckSettings(max_age_s=100)


@pytest.mark.parametrize(
    "payload",
    [
        b"8.5",
        b"8,5 %\r\n",
        b"\xef\xbb\xbf8.50\0",
        b'"8.5"',
        b"85e-1",
        b'{"Value": 8.5, "unit": "%"}',
        b'{"value": 1, "moisture": "8,5"}',
    ],
)
def test_a_reading_is_understood_as_sensors_send_it(payload):
    assert read_percent(payload) == 8.5


def test_a_key_finds_a_nested_number():
    assert read_percent(b'{"value": 1, "data": {"H2O": 0}}', "data.h2o") == 0


@pytest.mark.parametrize(
    "payload",
    [
        *[b"", b"NaN", b"inf", b"-999", b"101", b"1e999", b"wet", b"\xff\xfe", b"[8]", b"8 9"],
        *[b'{"value": true}', b'{"value": null}', b'{"value": NaN}', b'{"value": [8]}', b"{"],
        b'{"a":' + b"[" * 4000,
        b'{"value": 8}' + b" " * 5000,
    ],
    ids=lambda payload: repr(payload[:20]),
)
def test_anything_else_is_refused(payload):
    with pytest.raises(ValueError, match=r"^(is|has) "):
        read_percent(payload)


def test_the_brokers_stored_copy_cannot_clear_and_does_not_grow_younger():
    gauge, stored = Gauge(None), Message("m", b"5", retain=True)
    gauge.receive(stored, now_s=0)
    assert gauge.reading(1, SETTINGS) == (5, None)
    gauge.receive(stored, now_s=90)
    assert gauge.reading(101, SETTINGS) is None
    assert gauge.problem(101, SETTINGS) == "the last reading is too old"
    gauge.receive(Message("m", b"5"), now_s=110)
    assert gauge.reading(111, SETTINGS) == (5, 5)


def test_neither_one_dry_reading_nor_a_faulty_sensor_can_clear():
    gauge, readings = Gauge(None), []
    for payload in b"12", b"0", b"4", b"-999":
        gauge.receive(Message("m", payload), now_s=0)
        readings.append(gauge.reading(1, SETTINGS))
    assert readings == [(12, 12), (0, 12), (4, 4), (4, None)]
