"""Faces and repeats through the real service, and its stored memory."""

import contextlib
import signal

import pytest

from edge import load_model
from edge.mqtt.database import Database
from edge.service import worker
from edge.service.jobs import Measure
from edge.service.remembering import CameraMemory
from edge.sizing.view import View
from tests.support.service import rock_jpeg
from tests.support.views import pile
from tests.support.waiting import wait_until


def test_a_face_is_still_a_repeat_after_a_kill(service, subscriber):
    service.drop("1.jpg", "2.jpg")
    service.start()
    first = subscriber.wait_for("summary", 2)[0]
    service.stop(signal.SIGKILL)
    service.drop("3.jpg")
    service.drop("4.jpg", data=rock_jpeg(2))
    service.start()

    subscriber.wait_for("summary", 1, lambda summary: summary["seq"] == 4)
    summaries = {summary["seq"]: summary for summary in subscriber.json("summary")}
    faces = [(s["face"], s["repeat"]) for _, s in sorted(summaries.items())]
    assert faces == [(1, False), (1, True), (1, True), (2, False)]
    assert summaries[3]["size_mm"] == first["size_mm"]
    wait_until(lambda: len(set(subscriber.payloads("overlay"))) == 2, "an overlay of each face")


@pytest.fixture
def database(tmp_path):
    with contextlib.closing(Database(tmp_path / "node.db")) as database:
        yield database


def measured(memory, image):
    job = Measure(image, View(), 160, keep_frame=False, history=memory.history())
    return memory.take(worker._do(job, load_model()))


def test_an_unchanged_pile_is_not_written_to_disk_and_keeps_its_overlay(database):
    memory = CameraMemory(database, "dp", is_live=True)
    first = measured(memory, pile())
    for _ in range(2):
        measured(memory, pile())
    database.put("scene/dp", b"untouched")
    again = measured(memory, pile() - (pile() > 0))
    assert (again.summary.repeat, again.overlay_jpeg) == (True, first.overlay_jpeg)
    assert database.get("scene/dp") == b"untouched"


@pytest.mark.parametrize(
    ("stored", "is_kept", "complaint"),
    [(b'{"format": 1, "fa', False, "damaged"), (b'{"format": 2}', True, "newer drawpoint")],
)
def test_an_unreadable_memory_is_reported_and_a_newer_one_is_kept(
    database, caplog, stored, is_kept, complaint
):
    database.put("scene/dp", stored)
    memory = CameraMemory(database, "dp", is_live=False)
    assert [measured(memory, pile()).summary.repeat for _ in range(2)] == [False, True]
    assert (database.get("scene/dp") == stored) == is_kept
    assert caplog.text.count(complaint) == 1
