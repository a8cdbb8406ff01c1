"""The Prometheus metrics, in base units. What is not known has no sample."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Histogram, Metric, ProcessCollector
from prometheus_client.registry import Collector

from edge.messages.alarm import AlarmName
from edge.messages.health import Health
from edge.service.jobs import Outcome
from edge.service.plant.readings import Reading, read_cameras

if TYPE_CHECKING:
    from edge.service.node import Node

Sample = tuple[str, Mapping[str, str], float | None]

_PREFIX = "drawpoint_"
_LOOP_TIMEOUT_S = 10
_DURATION_BUCKETS_S = (0.25, 0.5, 1, 2, 5, 10, 30, 60, 120, 300)
HELP = {
    "size_meters": "A point of the last frame's passing curve.",
    "size_extrapolated": "1 if that size is below the resolution limit, or a cut top size.",
    "size_interval_meters": "The ends of the 95% interval of P50 and P80.",
    "fines_ratio": "Share of the lit surface that is too fine to outline.",
    "fragments": "Fragments outlined in the last frame.",
    "repeat": "1 if the last frame showed a pile face that was measured before.",
    "camera_state": "1 for the last frame's state, or for waiting.",
    "alarm_raised": "1 while the alarm is raised.",
    "frame_age_seconds": "Time since the camera's last summary.",
    "summaries_total": "Summaries since the service started.",
    "skipped_intervals_total": "Intervals that passed without a frame, through overload.",
    "broker_connected": "1 while the node's own broker is connected.",
    "problems": "The number of problems in the health message.",
    "outbox_messages": "Messages that the broker has not yet accepted.",
    "outbox_dropped_total": "Messages ever removed unsent.",
    "worker_ready": "1 while the analysis process is up.",
    "worker_restarts_total": "Times that the analysis process was replaced.",
    "disk_free_bytes": "Free space in the state folder.",
    "clock_synchronized": "1 if the kernel holds the clock to be synchronised.",
    "config_version": "The version of the config in force.",
    "node_info": "Which node this is, and what it runs.",
}


def registry_for(node: "Node") -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_NodeCollector(node))
    ProcessCollector(registry=registry)
    durations = Histogram(
        _PREFIX + "frame_duration_seconds",
        "Time from capture to summary.",
        buckets=_DURATION_BUCKETS_S,
        registry=registry,
    )

    def observe(outcome: Outcome) -> None:
        if outcome.summary.elapsed_s is not None:
            durations.observe(outcome.summary.elapsed_s)

    node.recorder.listeners.append(observe)
    return registry


class _NodeCollector(Collector):
    def __init__(self, node: "Node") -> None:
        self._node = node
        self._loop = asyncio.get_running_loop()
        self._summaries = Counter[tuple[str, str]]()
        node.recorder.listeners.append(self._count)

    def collect(self) -> list[Metric]:
        """In the server's thread. The values are read on the loop, so a hung node fails scrapes."""
        samples = asyncio.run_coroutine_threadsafe(self._samples(), self._loop)
        families = {name: _family(name) for name in HELP}
        for name, labels, value in samples.result(_LOOP_TIMEOUT_S):
            if value is not None:
                families[name].add_sample(_PREFIX + name, dict(labels), float(value))
        return list(families.values())

    def _count(self, outcome: Outcome) -> None:
        self._summaries[str(outcome.summary.camera), outcome.summary.state] += 1

    async def _samples(self) -> list[Sample]:
        node = self._node
        connected = node.link.connections > 0 and not node.link.problem
        samples: list[Sample] = [("broker_connected", {}, connected)]
        if health := node.health.latest:
            samples += _health_samples(health, node.config.site, node.config.node)
        for name, reading in read_cameras(node).items():
            camera = node.cameras[name]
            age_s = round(time.monotonic() - camera.last_at_s, 3) if camera.last else None
            samples += camera_samples(name, reading)
            samples.append(("frame_age_seconds", {"camera": name}, age_s))
            samples.append(("skipped_intervals_total", {"camera": name}, camera.skipped))
        for (name, state), count in self._summaries.items():
            if name in node.cameras:
                samples.append(("summaries_total", {"camera": name, "state": state}, count))
        return samples


def _family(name: str) -> Metric:
    kind = "counter" if name.endswith("_total") else "gauge"
    return Metric(_PREFIX + name.removesuffix("_total"), HELP[name], kind)


def camera_samples(name: str, reading: Reading) -> Iterator[Sample]:
    camera = {"camera": name}
    yield "camera_state", camera | {"state": reading.state}, 1
    for alarm in AlarmName:
        yield "alarm_raised", camera | {"alarm": alarm}, reading.is_raised(alarm)
    if not (summary := reading.summary):
        return
    yield "fines_ratio", camera, summary.fines_share
    yield "fragments", camera, summary.fragments
    yield "repeat", camera, reading.repeat
    for point, size_mm in summary.size_mm or ():
        labels = camera | {"point": point}
        yield "size_meters", labels, _metres(size_mm)
        yield "size_extrapolated", labels, reading.is_extrapolated(point)
    for point, ends_mm in summary.interval_mm or ():
        for end, size_mm in zip(("low", "high"), ends_mm, strict=True):
            yield "size_interval_meters", camera | {"point": point, "end": end}, _metres(size_mm)


def _health_samples(health: Health, site: str, node: str) -> Iterator[Sample]:
    running = {"version": health.version, "model": health.model or ""}
    yield "node_info", {"site": site, "node": node, **running}, 1
    yield "problems", {}, len(health.problems)
    yield "outbox_messages", {}, health.outbox.depth
    yield "outbox_dropped_total", {}, health.outbox.dropped
    yield "worker_ready", {}, health.worker.ready
    yield "worker_restarts_total", {}, health.worker.restarts
    yield "disk_free_bytes", {}, health.disk.free_mb * 1e6
    yield "clock_synchronized", {}, health.clock.synchronized
    yield "config_version", {}, health.config_version


def _metres(size_mm: float) -> float:
    return round(size_mm / 1000, 7)
