"""Time from a push to its being in force, while three cameras measure.

python -m tests.benchmarks.update_latency
"""

import asyncio
import contextlib
import copy
import statistics
import tempfile
import time
from pathlib import Path

from edge import pushing
from edge.config.loading import load_config
from tests.support.broker import Broker
from tests.support.service import Service
from tests.support.updates import Engineer

PUSHES = 20


def run(service, subscriber):
    engineer = Engineer(service)
    for name in ("a", "b"):
        service.add_sim_camera(name, interval_s=1)
    service.start()
    subscriber.wait_for("summary", 2)
    config, times_s = load_config(service.config_file), []
    for index in range(PUSHES):
        service.drop(f"{index}.jpg")
        time.sleep(0.3 + 0.01 * index)
        current = engineer.fetch()
        document = copy.deepcopy(current.document)
        document["cameras"]["dp-1"]["scale"]["mm_per_px"] = 11 + index
        started_s = time.monotonic()
        assert asyncio.run(pushing.push(config, document, current)).status == "applied"
        times_s.append(time.monotonic() - started_s)
    subscriber.wait_for("dp-1/summary", PUSHES)
    assert service.stop() == 0
    summaries = subscriber.json("summary")
    files = [summary["file"] for summary in summaries if summary["file"]]
    assert sorted(files) == sorted(f"{index}.jpg" for index in range(PUSHES))
    assert [summary["seq"] for summary in summaries] == list(range(1, len(summaries) + 1))
    print(
        f"{PUSHES} pushes: median {statistics.median(times_s):.2f} s, worst {max(times_s):.2f} s; "
        f"{len(summaries)} summaries without a gap, and each file once"
    )


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.closing(Broker(Path(scratch, "broker")).start()) as broker,
        contextlib.closing(Service(Path(scratch, "node"), broker.port)) as service,
    ):
        run(service, broker.subscribe())
