"""The running service: its parts, their start and their end."""

import asyncio
import contextlib
import logging
import signal
from collections.abc import Coroutine, Iterator
from pathlib import Path
from typing import Any

from edge.config.loading import read_config_file
from edge.config.record import in_force, load_record
from edge.config.schema import CameraSettings, Config
from edge.locking import locked
from edge.mqtt import topics
from edge.mqtt.database import StorageError
from edge.mqtt.link import Link
from edge.mqtt.outbox import Outbox
from edge.mqtt.publisher import Publisher
from edge.service.analyst import Analyst
from edge.service.camera import Camera
from edge.service.frames import FrameStore
from edge.service.gate import Gate
from edge.service.health import HealthReporter
from edge.service.observers import OBSERVERS
from edge.service.recorder import Recorder
from edge.service.systemd import notify, watchdog_period_s
from edge.service.updates.ledger import Ledger
from edge.service.updates.updater import Updater

log = logging.getLogger(__name__)


class Node:
    """Made by `open_node`. The parts read `config` anew for each frame, so it may be replaced."""

    def __init__(self, config: Config, frames: FrameStore, outbox: Outbox) -> None:
        self.config = config
        self.prefix = topics.prefix(config.site, config.node)
        self.frames = frames
        self.outbox = outbox
        self.publisher = Publisher(outbox, self.prefix)
        self.link = Link(config, self.publisher)
        self.recorder = Recorder(self.publisher, frames, config.state_dir)
        self.analyst = Analyst(config.model)
        self.gate = Gate()
        self.cameras: dict[str, Camera] = {}
        self.health = HealthReporter(self)
        self.updater: Updater | None = None
        self._camera_tasks: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()
        self._fault: BaseException | None = None

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """If it raises, the service ends: a restart is better than running on without a part."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def set_camera(self, name: str, settings: CameraSettings) -> None:
        """Add or replace one camera. The others go on undisturbed."""
        if task := self._camera_tasks.get(name):
            task.cancel()
        camera = self.cameras[name] = Camera(self, name, settings)
        self._camera_tasks[name] = self.spawn(camera.run())
        self._camera_tasks[name].add_done_callback(lambda _: camera.close())

    def remove_camera(self, name: str) -> None:
        self._camera_tasks.pop(name).cancel()
        del self.cameras[name]
        self._clear_departed_cameras()

    def stop(self) -> None:
        self._stopping.set()

    async def run(self) -> None:
        """Until `stop` is called."""
        log.info("starting %s with %d cameras", self.prefix, len(self.config.cameras))
        for observer in OBSERVERS:
            observer(self)
        for name, settings in self.config.cameras.items():
            self.set_camera(name, settings)
        self._clear_departed_cameras()
        if self.updater:
            self.updater.start()
        link = self.spawn(self.link.run())
        self.spawn(self.analyst.run())
        self.spawn(self._tick())
        notify("READY=1")
        try:
            await self._stopping.wait()
        finally:
            notify("STOPPING=1")
            await self._shut_down(link)
        if self._fault:
            raise self._fault

    async def _tick(self) -> None:
        while True:
            # Coming from this loop, it vouches for the schedule, the outbox and the budget's
            # timer. A dead camera, broker or disk is no reason to restart, so none withholds it.
            if not self.analyst.is_stuck:
                notify("WATCHDOG=1")
            self.recorder.retry()
            self.health.tick()
            await asyncio.sleep(min(watchdog_period_s(), self.config.health_interval_s))

    async def _shut_down(self, link: asyncio.Task[None]) -> None:
        await self._cancel(self._tasks - {link})
        self.recorder.store_the_rest()
        if not self._fault:
            await self.link.say_goodbye()
        await self._cancel(set(self._tasks))
        self.publisher.mark_sent()
        log.info("stopped")

    async def _cancel(self, tasks: set[asyncio.Task[None]]) -> None:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            self._fault = self._fault or task.exception()
            self.stop()

    def _clear_departed_cameras(self) -> None:
        """Their retained messages would stand on the broker for ever."""
        retained = self.publisher.retained_topics()
        for name in {topics.camera_of(topic) for topic in retained} - {None, *self.cameras}:
            own = {topic for topic in retained if topics.camera_of(topic) == name}
            with contextlib.suppress(StorageError):
                for topic in own | {topics.camera(str(name), "overlay")}:
                    self.publisher.retain(topic, b"")


@contextlib.contextmanager
def open_node(source: Path | Config) -> Iterator[Node]:
    """Take the state folder, within a running loop. Raises ConfigError or StorageError.

    Only a node that has a config file takes changes.
    """
    if isinstance(source, Config):
        with locked(source.state_dir), _open_storage(source) as node:
            yield node
        return
    local = read_config_file(source)
    with locked(local.config.state_dir):
        record = load_record(local.config.state_dir)
        current = in_force(local, record)
        with _open_storage(current.config) as node:
            node.updater = Updater(node, source, local, Ledger(current, record, node.publisher))
            yield node


@contextlib.contextmanager
def _open_storage(config: Config) -> Iterator[Node]:
    # Frames come first, since they give up their space on a full disk.
    frames = FrameStore(config.state_dir, config.storage.frames_mb)
    with contextlib.closing(Outbox(config.state_dir, config.storage.max_summaries)) as outbox:
        yield Node(config, frames, outbox)


async def serve(source: Path | Config, seconds: float | None = None) -> None:
    """Run until SIGTERM or Ctrl-C, or for a set time. SIGHUP reads the file again."""
    loop = asyncio.get_running_loop()
    with open_node(source) as node:
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, node.stop)
        if node.updater:
            loop.add_signal_handler(signal.SIGHUP, node.updater.reload)
        if seconds is not None:
            loop.call_later(seconds, node.stop)
        await node.run()
