"""Gathers the health message, and sends it at intervals and whenever it has news."""

import contextlib
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING

from edge.messages.health import (
    CameraHealth,
    ClockHealth,
    DiskHealth,
    Health,
    OutboxHealth,
    WorkerHealth,
)
from edge.messages.summary import State
from edge.mqtt import topics
from edge.mqtt.database import StorageError
from edge.service import alarms, plant
from edge.service.camera import Camera
from edge.service.clock import StepWatch, is_synchronized
from edge.service.frames import MIN_FREE_BYTES
from edge.service.systemd import notify

if TYPE_CHECKING:
    from edge.service.node import Node


class HealthReporter:
    def __init__(self, node: "Node") -> None:
        self.latest: Health | None = None
        self._node = node
        self._started_s = time.monotonic()
        self._clock = StepWatch(node.outbox.last_commit_time_s)
        self._version = version("drawpoint-edge")
        self._dropped_at_start = node.outbox.dropped()
        self._due_s = 0.0
        self._news: object = None

    def tick(self) -> None:
        node = self._node
        self._clock.look()
        problems = list(self._problems())
        link = node.link.connections, node.link.problem
        running = node.analyst.is_ready, node.analyst.model_name, node.config.version
        news = problems, link, running, self._clock.last_step_s
        if news != self._news or time.monotonic() >= self._due_s:
            self._news, self._due_s = news, time.monotonic() + node.config.health_interval_s
            self.latest = self._gather(problems)
            node.publisher.show(topics.HEALTH, self.latest.model_dump_json(by_alias=True).encode())
            fine = f"{len(node.cameras)} cameras, no problems"
            notify(f"STATUS={node.link.problem or '; '.join(problems)[:500] or fine}")

    def _problems(self) -> Iterator[str]:
        node = self._node
        if node.analyst.problem:
            yield f"nothing can be measured: {node.analyst.problem}"
        if node.updater:
            yield from node.updater.problems
        if node.recorder.problem:
            yield f"summaries wait in memory: {node.recorder.problem}"
        if node.frames.free_bytes() < MIN_FREE_BYTES:
            yield "the disk is nearly full, so no frames are kept"
        for name in node.outbox.database.damaged_copies():
            yield f"the database was damaged and rebuilt; the old one is in {name}"
        with contextlib.suppress(StorageError):
            if node.outbox.dropped() > self._dropped_at_start:
                yield "unsent summaries were dropped from the outbox"
        for topic, reason in node.publisher.refusals.reasons().items():
            yield f"the broker refuses {topic}: {reason}"
        for topic, reason in node.link.refused_subscriptions.items():
            yield f"the broker refuses a subscription to {topic}: {reason}"
        yield from plant.problems(node)
        yield from alarms.problems(node)
        if any(camera.overloaded for camera in node.cameras.values()):
            yield "overloaded: frames come faster than they can be measured"
        for name, camera in node.cameras.items():
            if camera.hangs:
                yield f"camera {name}: its source does not answer"
            elif camera.last and camera.last.state in (State.NO_IMAGE, State.OVER_BUDGET):
                yield f"camera {name}: {camera.last.state}: {camera.last.reason}"

    def _gather(self, problems: list[str]) -> Health:
        node, analyst = self._node, self._node.analyst
        return Health(
            at=datetime.now(UTC).replace(microsecond=0),
            uptime_s=round(time.monotonic() - self._started_s, 1),
            problems=problems,
            overloaded=any(camera.overloaded for camera in node.cameras.values()),
            connections=node.link.connections,
            outbox=self._outbox(),
            worker=WorkerHealth(
                ready=analyst.is_ready,
                restarts=analyst.restarts,
                over_budget=node.recorder.over_budget,
                waiting=analyst.waiting,
            ),
            cameras={name: _camera(camera) for name, camera in node.cameras.items()},
            disk=DiskHealth(
                free_mb=node.frames.free_bytes() // 10**6,
                frames_mb=round(node.frames.used_bytes / 1e6, 1),
            ),
            clock=ClockHealth(synchronized=is_synchronized(), last_step_s=self._clock.last_step_s),
            version=self._version,
            model=analyst.model_name,
            config_version=node.config.version,
        )

    def _outbox(self) -> OutboxHealth:
        outbox = self._node.outbox
        self._node.publisher.mark_sent()
        oldest_seq = depth = dropped = None
        with contextlib.suppress(StorageError):
            oldest_seq, depth, dropped = outbox.oldest_seq(), outbox.depth(), outbox.dropped()
        return OutboxHealth(
            seq=outbox.seq,
            oldest_seq=oldest_seq,
            depth=depth,
            dropped=dropped,
            unstored=self._node.recorder.unstored,
        )


def _camera(camera: Camera) -> CameraHealth:
    last = camera.last
    return CameraHealth(
        state=last.state if last else None,
        age_s=round(time.monotonic() - camera.last_at_s, 1) if last else None,
        elapsed_s=last.elapsed_s if last else None,
        skipped=camera.skipped,
    )
