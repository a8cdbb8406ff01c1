"""One camera's round: capture, wait for a turn, measure, record."""

import asyncio
import contextlib
import logging
import threading
import time
from collections.abc import AsyncIterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from edge.cameras import open_source
from edge.cameras.source import Frame, SourceError
from edge.config.schema import CameraSettings
from edge.errors import DrawpointError
from edge.messages.command import Snapshot
from edge.messages.summary import State, Summary
from edge.mqtt.threads import CallThread
from edge.service.analyst import Mishap
from edge.service.jobs import Measure, Outcome, Preview, failed
from edge.service.remembering import CameraMemory

if TYPE_CHECKING:
    from edge.service.node import Node

log = logging.getLogger(__name__)

_POLL_S = 0.5
_QUICKEST_POLL_S = 0.11
_POLLS_PER_SECOND = 25
_LONGEST_BACK_OFF_S = 300
# Cameras lock an account for half an hour after a few failed logins.
_LOGIN_BACK_OFF_S = 31 * 60
_OVERLOAD_MEMORY_S = 60
_HANG_GRACE_S = 30


class Camera:
    """It holds one frame at most, so frames cannot pile up and no camera can crowd out another."""

    def __init__(self, node: "Node", name: str, settings: CameraSettings) -> None:
        self.name = name
        self.settings = settings
        self.last: Summary | None = None
        self.last_at_s = 0.0
        self.skipped = 0
        self._node = node
        self._source = open_source(settings, lambda file: node.outbox.is_done(name, file))
        self._memory = CameraMemory(node.outbox.database, name, self._source.paced)
        self._thread = CallThread()
        self._closed = threading.Event()
        self._in_use = asyncio.Lock()
        self._failures = 0
        self._no_login_until_s = 0.0
        self._overloaded_until_s = 0.0
        self._grabbing_since_s: float | None = None
        self._caught_up_at_s = 0.0

    @property
    def overloaded(self) -> bool:
        return time.monotonic() < self._overloaded_until_s

    @property
    def hangs(self) -> bool:
        """A source has outlived its own deadline, as on a dead network share."""
        since_s = self._grabbing_since_s or time.monotonic()
        return time.monotonic() - since_s > self.settings.timeout_s + _HANG_GRACE_S

    async def run(self) -> None:
        await self._node.analyst.ready()
        await (self._keep_pace() if self._source.paced else self._follow_folder())

    def close(self) -> None:
        self._closed.set()
        self._source.close()
        self._thread.close()

    async def measure_now(self) -> Summary:
        """Raises DrawpointError if that is not possible."""
        if not self._source.paced:
            raise DrawpointError("a folder's files are measured as they appear")
        async with self._on_request():
            return await self._measure_live()

    async def snapshot(self) -> Snapshot:
        """A fresh frame or, for a folder, the last one. Raises DrawpointError."""
        async with self._on_request():
            if self._source.paced:
                picture = (await self._capture()).picture
            else:
                picture = self._node.frames.newest(self.name)
            async with self._node.analyst.turn():
                answer = await self._node.analyst.do(Preview(picture), self._node.config.budget_s)
        if isinstance(answer, Snapshot):
            return answer
        reason = answer.summary.reason if isinstance(answer, Outcome) else None
        raise DrawpointError(reason or "the frame could not be converted")

    @contextlib.asynccontextmanager
    async def _on_request(self) -> AsyncIterator[None]:
        if problem := self._node.analyst.problem:
            raise DrawpointError(problem)
        async with self._in_use:
            if (wait_s := self._no_login_until_s - time.monotonic()) > 0:
                raise DrawpointError(f"the login was refused; next try in {wait_s / 60:.0f} min")
            yield

    async def _keep_pace(self) -> None:
        interval_s = self.settings.interval_s
        due_s = time.monotonic()
        while True:
            while (wait_s := max(due_s, self._no_login_until_s) - time.monotonic()) > 0:
                await asyncio.sleep(wait_s)
            async with self._in_use:
                await self._measure_live()
            now_s = time.monotonic()
            if self._failures:
                back_off_s = max(interval_s, 1) * 2 ** min(self._failures - 1, 10)
                due_s = now_s + max(interval_s, min(back_off_s, _LONGEST_BACK_OFF_S))
                due_s = max(due_s, self._no_login_until_s)
                continue
            missed = max(0, int((now_s - due_s) / interval_s) - 1)
            due_s += (1 + missed) * interval_s
            if missed:
                self.skipped += missed
                self._note_overload()

    async def _measure_live(self) -> Summary:
        await self._node.recorder.room()
        async with self._node.gate.admit(alive=not self._failures) as captured:
            try:
                frame = await self._capture()
                captured()
                return await self._measure(frame)
            except SourceError as error:
                self._failures += 1
                return self._record_error(error)

    async def _follow_folder(self) -> None:
        self._caught_up_at_s = time.monotonic()
        while True:
            # Files keep, so none is measured into memory while the disk is full.
            await self._node.recorder.all_stored()
            try:
                await self._measure(await self._capture())
            except SourceError as error:
                quiet_s = time.monotonic() - self.last_at_s
                is_news = not self.last or self.last.reason != str(error)
                if error.identity or is_news or quiet_s > self.settings.interval_s:
                    self._record_error(error)
                if not error.identity:
                    await asyncio.sleep(_POLL_S)
                    self._caught_up_at_s = time.monotonic()
            if time.monotonic() - self._caught_up_at_s > self._node.config.budget_s:
                self._note_overload()

    async def _capture(self) -> Frame:
        if self._closed.is_set():
            raise SourceError("the camera was removed")
        try:
            return await self._thread.call(self._grab)
        except SourceError as error:
            if error.login_refused:
                self._no_login_until_s = time.monotonic() + _LOGIN_BACK_OFF_S
            raise

    def _grab(self) -> Frame:
        """In the camera's thread."""
        while not self._closed.is_set():
            self._grabbing_since_s = time.monotonic()
            try:
                if frame := self._source.grab():
                    return frame
            except SourceError:
                raise
            except Exception as error:
                # Only our own errors are known to hold no password.
                cause = error if isinstance(error, DrawpointError) else type(error).__name__
                raise SourceError(f"the capture failed ({cause})") from None
            finally:
                self._grabbing_since_s = None
            self._caught_up_at_s = time.monotonic()
            # A few folders are watched closely; many share a rate that keeps an idle node idle.
            share_s = len(self._node.cameras) / _POLLS_PER_SECOND
            self._closed.wait(min(max(share_s, _QUICKEST_POLL_S), _POLL_S))
        raise SourceError("the camera was removed")

    async def _measure(self, frame: Frame) -> Summary:
        analyst, config = self._node.analyst, self._node.config
        captured_s = time.monotonic()
        async with analyst.turn():
            # A crash may not be the frame's fault, so it gets a second try, and no third.
            for _ in range(2):
                await analyst.free()
                if time.monotonic() - captured_s > config.budget_s / 2:
                    # Another frame used up this one's time. A file is as good now as it was.
                    self._note_overload()
                    frame = await self._capture() if self._source.paced else frame
                    captured_s = time.monotonic()
                keep = config.storage.frames_mb > 0
                view, history = self.settings.view, self._memory.history()
                job = Measure(frame.picture, view, config.overlay_width_px, keep, history)
                answer = await analyst.do(job, captured_s + config.budget_s - time.monotonic())
                if answer is not Mishap.CRASHED:
                    break
        self._failures = self._failures + 1 if isinstance(answer, Mishap) else 0
        if answer is Mishap.CRASHED:
            answer = failed("the analysis process crashed twice on this frame")
        elif answer is Mishap.OVERRAN:
            answer = failed(f"no result within {config.budget_s:g} s", State.OVER_BUDGET)
        elapsed_s = round(time.monotonic() - captured_s, 3)
        facts = {"captured_at": frame.captured_at, "file": frame.file, "elapsed_s": elapsed_s}
        return self._record(answer, facts, frame.identity)

    def _record_error(self, error: SourceError) -> Summary:
        facts = {"captured_at": datetime.now(UTC), "file": error.file}
        return self._record(failed(str(error)), facts, error.identity)

    def _record(
        self, outcome: Outcome, facts: Mapping[str, object], identity: str | None
    ) -> Summary:
        if self._closed.is_set():
            raise DrawpointError("the camera was removed")
        config, outcome = self._node.config, self._memory.take(outcome)
        origin = {"site": config.site, "node": config.node, "camera": self.name}
        versions = {"config_version": config.version, "model": self._node.analyst.model_name}
        summary = outcome.summary.model_copy(update={**facts, **origin, **versions})
        summary = self._node.recorder.record(replace(outcome, summary=summary), identity)
        changed = not self.last or self.last.state != summary.state
        level = logging.INFO if summary.state == State.MEASURED else logging.WARNING
        log.log(level if changed else logging.DEBUG, "%s: %s", self.name, describe(summary))
        self.last, self.last_at_s = summary, time.monotonic()
        return summary

    def _note_overload(self) -> None:
        memory_s = max(_OVERLOAD_MEMORY_S, 2 * self.settings.interval_s)
        self._overloaded_until_s = time.monotonic() + memory_s


def describe(summary: Summary) -> str:
    """A summary in one line."""
    file = f"{summary.file}: " if summary.file else ""
    if summary.state != State.MEASURED:
        return f"{file}{summary.state}: {summary.reason}"
    sizes = summary.size_mm
    curve = f", P50 {sizes.p50:g} mm, P80 {sizes.p80:g} mm" if sizes else ""
    again = ", the same face again" if summary.repeat else ""
    return f"{file}{summary.fragments} fragments{curve}{again}"
