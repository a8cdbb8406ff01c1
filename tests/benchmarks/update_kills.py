"""kill -9 at random moments of an update, against mosquitto.

    python -m tests.benchmarks.update_kills [--kills 100] [--whole 5]

`--kills` runs the real node in a forked process, without its analysis process, which makes a start
cheap. `--whole` runs `drawpoint run` itself and pushes a model.
"""

import argparse
import asyncio
import contextlib
import json
import logging
import multiprocessing
import random
import signal
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import yaml

from edge.config.pushed_model import CHUNK_BYTES, PushedModel
from edge.config.record import load_in_force, load_record
from edge.model_file import load_model, save_model
from edge.pushing import seal
from edge.service.analyst import Analyst
from edge.service.node import serve
from tests.support.broker import Broker
from tests.support.service import PREFIX, Service
from tests.support.updates import Engineer
from tests.support.waiting import wait_until

CAMERAS = 10


def run_without_analysis(config_file):
    logging.disable()
    Analyst.run = lambda self: asyncio.Event().wait()
    asyncio.run(serve(config_file))


class Rig:
    def __init__(self, folder, broker, whole):
        self.service, self.whole = Service(folder, broker.port), whole
        self.engineer, self.watcher = Engineer(self.service), broker.subscribe()
        self.service.config["updates"]["folders"] = ["."]
        self.service.config_file.write_text(yaml.safe_dump(self.service.config))
        self.forks = multiprocessing.get_context("forkserver")
        self.forks.set_forkserver_preload(["edge.service.node", "tests.support.service"])
        self.frames = 0

    def start(self):
        self.watcher.messages.clear()
        if self.whole:
            self.service.start()
        else:
            self.process = self.forks.Process(
                target=run_without_analysis, args=[self.service.config_file], daemon=True
            )
            self.process.start()
        return self.watcher.wait_for("config/reported")[-1]

    def kill(self):
        if self.whole:
            self.service.stop(signal.SIGKILL)
        else:
            self.process.kill()
            self.process.join()
        self.watcher.wait_for_payload("status", b"offline")

    def measure(self):
        self.frames += 1
        self.service.drop(name := f"{self.frames}.jpg")
        return self.watcher.wait_for("summary", where=lambda s: s["file"] == name)[0]

    def send(self, version):
        """Every value differs from the last version's, so a mixture would show."""
        document = {"site": "north", "node": "edge-01", "version": version, "cameras": {}}
        for index in range(1 if self.whole else CAMERAS):
            name = "dp-1" if self.whole else f"dp-{version + index}"
            (self.service.folder / name).mkdir(exist_ok=True)
            document["cameras"][name] = {"source": name, "scale": {"mm_per_px": 10 + version}}
        if self.whole:
            path = self.service.folder / "model.dpm"
            save_model(replace(load_model(), name=f"v{version}"), path)
            content = path.read_bytes()
            document["model"] = PushedModel.of(content).name
            for index, at in enumerate(range(0, len(content), CHUNK_BYTES)):
                chunk = content[at : at + CHUNK_BYTES]
                self.watcher.publish(f"{PREFIX}model/chunk/{index}", chunk, retain=True)
        self.watcher.publish(f"{PREFIX}config/desired", seal(document, None, self.engineer.key))
        return document


def trial(rig, kills):
    rig.start()
    spans_s = []
    for version in range(1, 2 if rig.whole else 6):
        rig.send(version)
        sent_s = time.monotonic()
        rig.watcher.wait_for("reported", where=lambda r, v=version: r["version_in_force"] == v)
        answered_s = [m.timestamp for m in rig.watcher.messages if m.topic.endswith("reported")][-1]
        spans_s.append(answered_s - sent_s)
    span_s, found = sorted(spans_s)[len(spans_s) // 2], Counter()
    for version in range(10, 10 + kills):
        old = load_in_force(rig.service.config_file).document
        new = rig.send(version)
        time.sleep(random.uniform(0, 1.3 * span_s))
        rig.kill()

        left, record = load_in_force(rig.service.config_file), load_record(rig.service.state_dir)
        assert left.document in (old, new) and not left.problems, left
        is_new = left.document == new
        found["new" if is_new else "old, in the trial" if record.trying else "old, before it"] += 1
        assert rig.start()["document"] == left.document
        lines = (rig.service.state_dir / "audit.jsonl").read_text().splitlines()
        said = [e["status"] for e in map(json.loads, lines) if e["version"] == version]
        assert said == (["applied"] if is_new else ["rolled_back"] if record.trying else []), said
        if rig.whole:
            summary = rig.measure()
            assert summary["config_version"] == left.config.version
            assert summary["model"].startswith(f"v{left.config.version}@")
        else:
            wait_until(lambda: rig.watcher.payloads("health"), "the node to settle")
    rig.kill()
    print(f"{kills} kills within an update of {span_s * 1000:.0f} ms left: {dict(found)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--whole", type=int, default=5)
    options = parser.parse_args()
    for whole, kills in ((False, options.kills), (True, options.whole)):
        with (
            tempfile.TemporaryDirectory() as scratch,
            contextlib.closing(Broker(Path(scratch, "broker")).start()) as broker,
            contextlib.closing((rig := Rig(Path(scratch, "node"), broker, whole)).service),
        ):
            if kills:
                trial(rig, kills)
