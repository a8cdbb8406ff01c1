"""Alarms and shifts from real pictures, through a real broker."""

import os
import signal
from datetime import UTC, datetime

import cv2
import numpy as np

from edge.messages.alarm import Alarm
from edge.messages.shift import Shift
from edge.simulation import Boulder, Scene, render
from tests.support.service import PREFIX
from tests.support.waiting import wait_until


def pile(seed, boulder=None):
    scene = Scene(seed=seed, p50_mm=200, top_ratio=2, width_px=640, height_px=360, boulder=boulder)
    return cv2.imencode(".jpg", render(scene).image)[1].tobytes()


def test_alarms_and_shifts_survive_a_kill_and_an_outage(service, broker, subscriber):
    cut_boulder = Boulder(size_mm=1500, at=(0.95, 0.5))
    service.config["cameras"]["dp-1"]["scale"] = {"mm_per_px": 5.8}
    any_pile_if_wet = {"name": "W", "fines_share": 0, "moisture_percent": 11}
    service.config["alarms"] = {"wet_muck": {"classes": [any_pile_if_wet]}}
    subscriber.publish(f"{PREFIX}moisture/dp-1", b"4", retain=True)
    service.drop("1.jpg", data=pile(1, cut_boulder))
    last_year = datetime(2026, 5, 1, 9, tzinfo=UTC).timestamp()
    os.utime(service.folder / "dp-1/1.jpg", (last_year, last_year))
    service.start()

    raised = Alarm(**subscriber.wait_for("alarm/oversize")[0])
    assert (raised.state, raised.seq, raised.evidence_seq) == ("raised", 1, 1)
    assert subscriber.wait_for("summary")[0]["top_cut"]
    picture = subscriber.payloads("evidence/oversize")[0]
    assert cv2.imdecode(np.frombuffer(picture, np.uint8), cv2.IMREAD_COLOR).shape[1] == 640
    subscriber.publish(f"{PREFIX}moisture/dp-1", b"{" * 5000)
    subscriber.publish(f"{PREFIX}moisture/dp-1", {"moisture": 13.5}, retain=True)
    assert subscriber.wait_for("alarm/wet_muck")[0]["moisture_percent"] == 13.5

    service.stop(signal.SIGKILL)
    broker.stop()
    pictures = [pile(2), pile(3), pile(4, cut_boulder), pile(5), pile(6)]
    for number, picture in enumerate(pictures, 2):
        service.drop(f"{number}.jpg", data=picture)
    service.start()
    wait_until(lambda: service.log.count("oversize cleared") == 2, lambda: service.log)
    service.process.send_signal(signal.SIGSTOP)
    control_room = broker.start().subscribe()
    service.process.send_signal(signal.SIGCONT)

    changes = control_room.wait_for(
        "alarm_log", 3, lambda a: a["name"] == "oversize" and a["seq"] > 1
    )
    assert [(a["state"], a["seq"]) for a in changes] == [
        ("cleared", 3),
        ("raised", 4),
        ("cleared", 6),
    ]
    assert control_room.json("alarm/oversize") == changes[-1:]
    assert control_room.json("alarm/wet_muck")[-1]["state"] == "raised"
    shifts = wait_until(lambda: subscriber.json("shift") or control_room.json("shift"), "a shift")
    shift = Shift(**shifts[0])
    assert (shift.start, shift.faces) == (datetime(2026, 5, 1, 6, tzinfo=UTC), 1)
    assert shift.size_mm.top == raised.value
