"""Long runs of the service against mosquitto, on small frames.

python -m tests.benchmarks.service_soak delivery|memory|idle|backlog
unshare -rm python -m tests.benchmarks.service_soak full_disk
"""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import psutil

from edge.analysis import analyze
from edge.mqtt.outbox import Outbox
from tests.support.broker import Broker
from tests.support.outages import deliver_through_outages
from tests.support.service import Service, rock_jpeg
from tests.support.waiting import wait_until

SUMMARIES = "+/+/+/camera/+/summary"


def delivery(service, broker):
    """2,000 summaries through 50 kill -9s and 20 broker outages."""
    service.picture = rock_jpeg(width_px=128)
    result = deliver_through_outages(service, broker, files=2000, kills=50, outages=20)
    result.seqs = "1 to 2000 without gaps" if result.seqs == list(range(1, 2001)) else result.seqs
    print(result)


def memory(service, broker):
    """Memory, descriptors and threads over 5,000 frames, after 200 to warm up."""
    pictures = [rock_jpeg(seed, width_px=128) for seed in range(20)]
    subscriber = broker.start().subscribe(SUMMARIES)
    service.start()
    for total in range(200, 5201, 200):
        for n in range(total - 200, total):
            service.drop(f"{n}.jpg", data=pictures[n % len(pictures)])
        wait_until(lambda total=total: len(subscriber.messages) >= total, "frames", 600)
        if total % 1000 == 200:
            for name, process in processes(service).items():
                rss_mb = process.memory_info().rss / 1e6
                counts = f"{process.num_fds()} descriptors, {process.num_threads()} threads"
                print(f"{total} frames, {name}: {rss_mb:.1f} MB, {counts}", flush=True)


def idle(service, broker):
    """CPU with four empty folders, then the time from a file's arrival to its summary's."""
    for n in (2, 3, 4):
        service.add_folder_camera(f"dp-{n}")
    subscriber = broker.start().subscribe(SUMMARIES)
    service.drop("first.jpg")
    service.start()
    subscriber.wait_for("summary")
    time.sleep(3)
    before_s = cpu_s(service)
    time.sleep(60)
    print(f"idle: {(cpu_s(service) - before_s) / 60:.2%} of one core")
    delays_s = []
    for n in range(20):
        dropped_s = time.monotonic()
        service.drop(f"{n}.jpg")
        subscriber.wait_for("summary", n + 2)
        delays_s.append(subscriber.messages[-1].timestamp - dropped_s)
    analysis_s = statistics.median(s["elapsed_s"] for s in subscriber.json("summary"))
    print(f"file to subscriber: {statistics.median(delays_s):.2f} s, analysis {analysis_s:.2f} s")


def backlog(service, broker, count=30 * 30 * 24 * 60, timed=50_000):
    """A month's outbox of 30 cameras: its size, and how fast it starts to drain."""
    summary = analyze(rock_jpeg(), mm_per_px=10).summary.model_copy(update={"camera": "dp-1"})
    packed = zlib.compress(summary.to_json().encode())
    service.state_dir.mkdir()
    with contextlib.closing(Outbox(service.state_dir, count)) as outbox:
        rows = ((n, n, "camera/dp-1/summary", packed) for n in range(1, count + 1))
        with outbox.database.transaction() as sqlite:
            sqlite.executemany("INSERT INTO outbox VALUES (?, ?, 0, ?, ?)", rows)
    print(f"{count:,} summaries: {(service.state_dir / 'state.db').stat().st_size / 1e6:.0f} MB")
    subscriber = broker.start().subscribe(SUMMARIES)
    service.start()
    wait_until(lambda: subscriber.messages, "the first")
    process = psutil.Process(service.process.pid)
    started_s, before_s = time.monotonic(), sum(process.cpu_times()[:2])
    wait_until(lambda: len(subscriber.messages) >= timed, "the backlog", 600)
    wall_s, used_s = time.monotonic() - started_s, sum(process.cpu_times()[:2]) - before_s
    print(f"{timed / wall_s:.0f} a second, {used_s / timed * 1e3:.2f} ms of CPU each")
    print(f"service memory: {process.memory_info().rss / 1e6:.0f} MB")


def full_disk(service, broker):
    """Fill a file system of the service's own, and stop it while summaries wait in memory."""
    service.state_dir.mkdir()
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=230m", "none", service.state_dir], check=True
    )
    subscriber = broker.start().subscribe()
    service.config["health_interval_s"] = 0.2
    service.add_sim_camera("live", interval_s=0.1)
    service.start()
    subscriber.wait_for("summary")
    with contextlib.suppress(OSError):
        (service.state_dir / "filler").write_bytes(bytes(250_000_000))
    health = subscriber.wait_for("health", where=lambda h: h["outbox"]["unstored"] >= 20)[-1]
    service.stop()
    subscriber.wait_for_payload("status", b"stopped")
    seqs = [summary["seq"] for summary in subscriber.json("summary")]
    print(f"before the stop: {health['outbox']}")
    print(f"received {len(set(seqs))} summaries, up to seq {max(seqs)}")
    subprocess.run(["umount", service.state_dir], check=True)


def processes(service):
    return {"service": psutil.Process(service.process.pid), "worker": service.worker()}


def cpu_s(service):
    return sum(sum(process.cpu_times()[:2]) for process in processes(service).values())


if __name__ == "__main__":
    run = {f.__name__: f for f in (delivery, memory, idle, backlog, full_disk)}[sys.argv[1]]
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Broker(Path(folder, "broker"))) as broker,
        contextlib.closing(Service(Path(folder, "node"), broker.port)) as service,
    ):
        del service.config["health_interval_s"]
        run(service, broker)
