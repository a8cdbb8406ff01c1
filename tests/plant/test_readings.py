import time
from types import SimpleNamespace

import pytest

from edge.mqtt.database import StorageError
from edge.service import alarms
from edge.service.plant.metrics import camera_samples
from edge.service.plant.readings import Reading, read_cameras
from tests.plant.samples import DUSTY, MEASURED, UNREACHABLE


@pytest.fixture(autouse=True)
def no_alarms(monkeypatch):
    monkeypatch.setattr(alarms, "current", lambda node: {"a": {}})


def read(last, age_s=0, hangs=False, disk_problem=None):
    settings = SimpleNamespace(interval_s=60)
    at_s = time.monotonic() - age_s
    camera = SimpleNamespace(last=last, last_at_s=at_s, hangs=hangs, settings=settings)
    node = SimpleNamespace(cameras={"a": camera}, config=SimpleNamespace(budget_s=300))
    node.recorder = SimpleNamespace(problem=disk_problem)
    return read_cameras(node)["a"]


def test_a_summary_stands_for_three_intervals_and_the_budget():
    assert read(MEASURED, age_s=400) == Reading(MEASURED)
    assert read(MEASURED, age_s=481) == Reading()


def test_a_failing_or_hanging_source_is_lost_but_a_bad_file_is_not():
    assert read(UNREACHABLE, age_s=1800).lost
    assert read(MEASURED, hangs=True) == Reading(lost=True)
    assert not read(UNREACHABLE.model_copy(update={"file": "torn.jpg"})).lost


def test_alarms_are_unknown_while_the_disk_fails(monkeypatch):
    def fail(node):
        raise StorageError("the disk failed")

    assert read(MEASURED, disk_problem="full") == Reading(MEASURED, raised=None)
    monkeypatch.setattr(alarms, "current", fail)
    assert read(MEASURED) == Reading(MEASURED, raised=None)


@pytest.mark.parametrize(("summary", "count"), [(MEASURED, 16), (DUSTY, 0), (None, 0)])
def test_prometheus_gets_sizes_only_from_a_measured_frame(summary, count):
    names = [name for name, _, _ in camera_samples("a", Reading(summary))]
    assert sum(name.startswith("size") for name in names) == count
