"""CPU time of Sparkplug and Prometheus on a node with many cameras, each with three alarms.

Run with `python -m tests.benchmarks.plant_scale`.
"""

import asyncio
import contextlib
import tempfile
import time

from prometheus_client import generate_latest

from edge.config.schema import Config
from edge.messages.alarm import Alarm
from edge.service.camera import Camera
from edge.service.node import open_node
from edge.service.plant.metrics import registry_for
from edge.service.plant.readings import read_cameras
from edge.service.plant.sparkplug.session import Session
from tests.plant.samples import MEASURED

ROUNDS = 10


def add_camera(node, name):
    camera = node.cameras[name] = Camera(node, name, node.config.cameras[name])
    camera.last, camera.last_at_s = MEASURED, time.monotonic()
    place = {"site": "north", "node": "edge-01", "camera": name, "since": MEASURED.captured_at}
    facts = {"state": "cleared", "value": 1, "limit": 2, "unit": "mm", "seq": 1, "message": "ok"}
    for kind in ("oversize", "fines", "no_view"):
        alarm = Alarm(**place, **facts, name=kind)
        node.outbox.retain(f"camera/{name}/alarm/{kind}", alarm.to_json().encode())


@contextlib.contextmanager
def timed(what):
    started_s = time.process_time()
    yield range(ROUNDS)
    print(f"  {what}: {(time.process_time() - started_s) / ROUNDS * 1000:.1f} ms")


async def measure(count, folder):
    cameras = {f"dp-{n}": {"source": f"sim://dp-{n}"} for n in range(count)}
    with open_node(Config(site="north", node="edge-01", state_dir=folder, cameras=cameras)) as node:
        for name in cameras:
            add_camera(node, name)
        node.health.tick()
        registry = registry_for(node)
        print(f"{count} cameras")
        with timed("all births") as rounds:
            for _ in rounds:
                session = Session("north", "edge-01", None, 0)
                births = session.news(node.health.latest, read_cameras(node), 0)
        with timed("the look for changes, each second") as rounds:
            for _ in rounds:
                session.news(node.health.latest, read_cameras(node), 0)
        with timed("a scrape") as rounds:
            for _ in rounds:
                text = await asyncio.to_thread(generate_latest, registry)
        birth_bytes = sum(len(message.payload) for message in births)
        print(f"  births {birth_bytes / 1000:.0f} kB, scrape {len(text) / 1000:.0f} kB")
        for camera in node.cameras.values():
            camera.close()


if __name__ == "__main__":
    for count in (50, 500):
        with tempfile.TemporaryDirectory() as folder:
            asyncio.run(measure(count, folder))
