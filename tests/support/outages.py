"""Drops files on a service while killing it and its broker, and compares what arrives."""

import json
import random
import signal
import time
from collections import defaultdict
from dataclasses import dataclass

from tests.support.waiting import wait_until


@dataclass
class Delivery:
    seqs: list[int]
    missing: int
    measured_twice: int
    repeats: int
    altered: int


def deliver_through_outages(service, broker, *, files, kills, outages):
    # The broker stops in good order and keeps its queues, so that any loss is the service's.
    durable = "persistence true", f"persistence_location {broker.folder}/"
    subscriber = broker.start(*durable).subscribe("+/+/+/camera/+/summary", durable=True)
    chance = random.Random(1)
    faults = ["kill"] * kills + ["outage"] * outages
    chance.shuffle(faults)
    names = [f"{n:05d}.jpg" for n in range(files)]

    def committed():
        seq_file = service.state_dir / "seq"
        return int(seq_file.read_text() or 0) if seq_file.exists() else 0

    def wait_for_work(count):
        wait_until(lambda: committed() >= count, lambda: service.log)
        time.sleep(chance.uniform(0, 0.03))

    service.start()
    share = files // len(faults)
    for turn, fault in enumerate(faults):
        # Each fault strikes while this turn's files are being measured.
        service.drop(*names[turn * share : (turn + 1) * share])
        wait_for_work(turn * share + chance.randint(1, share // 2))
        if fault == "kill":
            service.stop(signal.SIGKILL)
            service.start()
        else:
            broker.stop(signal.SIGTERM)
            wait_for_work((turn + 1) * share - 2)
            broker.start(*durable)
    service.drop(*names[len(faults) * share :])
    wait_until(lambda: len({s["seq"] for s in subscriber.json("summary")}) >= files, "them all")
    service.stop()

    copies = defaultdict(list)
    for payload in subscriber.payloads("summary"):
        copies[json.loads(payload)["seq"]].append(payload)
    measured = {json.loads(payloads[0])["file"] for payloads in copies.values()}
    return Delivery(
        seqs=sorted(copies),
        missing=len(set(names) - measured),
        measured_twice=committed() - len(measured),
        repeats=sum(len(payloads) - 1 for payloads in copies.values()),
        altered=sum(len(set(payloads)) - 1 for payloads in copies.values()),
    )
