"""The monitor on a real node and database, without cameras or a broker."""

import asyncio
import contextlib
import functools
import json
from datetime import timedelta
from types import SimpleNamespace

import pytest
import time_machine

from edge.mqtt.database import StorageError
from edge.service import alarms
from edge.service.alarms import ledger, monitor, shifts
from edge.service.alarms.monitor import Monitor
from edge.service.jobs import Outcome
from edge.service.node import open_node
from tests.alarms.frames import NOON, config, face, unusable
from tests.support.service import rock_jpeg

BOULDER = face(top=1500)


class Box:
    def __init__(self, folder, wall_clock):
        self.folder, self.wall_clock, self.monotonic_s = folder, wall_clock, 0
        self.running = contextlib.ExitStack()

    def start(self, top="", camera=""):
        """As after a kill: the monitor before gets no chance to save anything."""
        self.running.close()
        self.node = self.running.enter_context(open_node(config(top, camera, self.folder)))
        self.monitor = Monitor(self.node)
        self.node.recorder.listeners.append(self.monitor.see)

    def record(self, *summaries, overlay=b"picture"):
        for summary in summaries:
            self.node.recorder.record(Outcome(summary, overlay), None)

    async def wait(self, seconds):
        self.monotonic_s += seconds
        self.wall_clock.shift(seconds)
        await self.monitor.tick()

    def queued(self, leaf):
        messages = [message for _, message in self.node.outbox.unsent(0, 10_000)]
        return [json.loads(m.payload) for m in messages if m.topic == f"camera/dp/{leaf}"]

    def retained(self, leaf):
        return self.node.outbox.retained().get(f"camera/dp/{leaf}")

    def log(self):
        return [f"{alarm['name']} {alarm['state']}" for alarm in self.queued("alarm_log")]


@pytest.fixture
def box(tmp_path, monkeypatch, caplog):
    with time_machine.travel(NOON, tick=False) as wall_clock:
        box = Box(tmp_path, wall_clock)
        for module in monitor, ledger:
            monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: box.monotonic_s))
        with box.running:
            yield box
    assert not any(record.exc_info for record in caplog.get_records("call"))


def on_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


@on_a_loop
async def test_a_summary_committed_just_before_a_kill_is_counted_once(box):
    box.start()
    box.record(face())
    box.node.frames.keep("dp", box.node.outbox.commit(BOULDER).seq, rock_jpeg())
    box.start()
    alarm = alarms.current(box.node)["dp"]["oversize"]
    assert (alarm.state, alarm.seq, alarm.evidence_seq) == ("raised", 2, 2)
    assert box.retained("evidence/oversize").startswith(b"\xff\xd8")
    box.record(face())
    box.start()
    assert box.log() == ["oversize raised"]
    box.record(face())
    assert box.log() == ["oversize raised", "oversize cleared"]
    await box.wait(6.1 * 3600)
    assert [shift["faces"] for shift in box.queued("shift")] == [4]


@on_a_loop
async def test_history_and_time_blocked_outlast_a_restart(box):
    box.start("alarms: {no_view: off, oversize: off}")
    box.record(*[face(0.18 + n % 5 / 100) for n in range(20)], BOULDER)
    await box.wait(3000)
    box.record(face(top=1500, repeat=True))
    box.start("alarms: {no_view: off, oversize: off}")
    await box.wait(700)
    box.record(*[face(0.4, top=1500)] * 3)
    assert box.log() == ["blocked raised", "size_shift raised"]


@on_a_loop
async def test_a_step_of_the_clock_changes_no_alarm_and_loses_no_frame(box):
    box.start()
    box.record(BOULDER, unusable())
    for step in timedelta(days=30), timedelta(days=-60), timedelta(days=30):
        box.wall_clock.shift(step)
        await box.wait(10)
    box.record(unusable(), face(top=1500, repeat=True))
    assert box.log() == ["oversize raised"]
    await box.wait(6.1 * 3600)
    assert box.queued("shift")[-1]["frames"] == 4


@on_a_loop
async def test_an_alarm_that_the_disk_refuses_is_shown_at_once_and_stored_later(box):
    box.start()
    box.node.outbox.database.query("PRAGMA query_only = ON")
    await box.wait(2000)
    assert "camera/dp/alarm/no_view" in box.node.publisher.retained_topics()
    assert box.retained("alarm/no_view") is None
    box.node.outbox.database.query("PRAGMA query_only = OFF")
    await box.wait(1)
    assert json.loads(box.retained("alarm/no_view"))["evidence_seq"] is None
    assert box.log() == ["no_view raised"]


@on_a_loop
async def test_a_kill_between_the_state_and_its_messages_loses_neither(box, monkeypatch):
    def refuse(topic, payload):
        raise StorageError("killed")

    box.start()
    monkeypatch.setattr(box.node.publisher, "retain", refuse)
    box.record(BOULDER)
    box.start()
    assert alarms.current(box.node)["dp"]["oversize"].raised
    assert box.log() == ["oversize raised"]


@on_a_loop
async def test_switching_off_takes_the_alarm_off_the_broker_and_on_brings_it_back(box):
    box.start()
    box.record(BOULDER)
    on, box.node.config = box.node.config, config(camera="alarms: {oversize: off}")
    await box.wait(1)
    assert box.retained("alarm/oversize") == box.retained("evidence/oversize") == b""
    assert "switched off" in box.queued("alarm_log")[-1]["message"]
    box.node.config = on
    box.record(face(top=1500, repeat=True))
    assert alarms.current(box.node)["dp"]["oversize"].raised


@on_a_loop
async def test_a_removed_camera_leaves_only_its_last_shift(box):
    box.start()
    box.record(BOULDER)
    box.node.config = box.node.config.model_copy(update={"cameras": {}})
    await box.wait(1)
    assert box.retained("alarm/oversize") == box.retained("evidence/oversize") == b""
    assert box.queued("shift")[0]["faces"] == 1
    assert box.node.outbox.database.query("SELECT key FROM state WHERE key LIKE 'alarms/%'") == []


@on_a_loop
async def test_damaged_state_can_still_clear_and_newer_state_is_refused(box):
    box.start()
    box.record(BOULDER)
    box.node.outbox.database.put("alarms/camera/dp/", "{")
    box.start()
    box.record(face(), face())
    assert box.log() == ["oversize raised", "oversize cleared"]
    box.node.outbox.database.put("alarms", '{"format": 2}')
    with pytest.raises(StorageError, match="format 2 and needs a newer drawpoint"):
        box.start()
    assert box.node.outbox.database.get("alarms") == '{"format": 2}'


@on_a_loop
async def test_a_shift_pools_faces_and_is_published_after_a_restart_past_its_end(box):
    settings = "shifts: {time_zone: Australia/Perth, starts: [7:00, 19:30]}"
    box.start(settings)
    box.record(face(0.1, 100), *[face(0.1, 100, repeat=True)] * 9, face(0.2, 300))
    box.record(unusable(), unusable("no_rock", fines_share=0.9))
    await box.wait(600)
    assert box.queued("shift") == []
    box.wall_clock.shift(timedelta(days=2))
    for _ in range(2):
        box.start(settings)
        await box.wait(10)
    [shift] = box.queued("shift")
    assert (shift["start"], shift["end"]) == ("2027-03-01T11:30:00Z", "2027-03-01T23:00:00Z")
    assert (shift["frames"], shift["frames_without_size"], shift["faces"]) == (13, 2, 2)
    assert shift["states"] == {"measured": 11, "dark": 1, "no_rock": 1}
    assert shift["fines_share"] == 0.4
    assert 130 < shift["size_mm"]["p50"] < 200

    box.record(face())
    await box.wait(60)
    assert [shift["faces"] for shift in box.queued("shift")] == [2, 3]


@on_a_loop
async def test_the_faces_kept_for_shifts_are_bounded(box, monkeypatch):
    monkeypatch.setattr(shifts, "MAX_POOLED_FACES", 5)
    box.start()
    for day in range(1, 6):
        moment = NOON - timedelta(days=day)
        box.record(*[face(top=700 + n, captured_at=moment) for n in range(20, 0, -1)])
    await box.wait(10)
    assert [(s["faces"], s["size_mm"]["top"]) for s in box.queued("shift")] == [(20, 720)] * 5
    kept = "SELECT count(*) FROM state WHERE key LIKE 'alarms/face/%'"
    assert box.node.outbox.database.query(kept) == [(10,)]
