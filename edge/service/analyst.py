"""The service's side of the analysis process: turns, the deadline, and replacement."""

import asyncio
import contextlib
import logging
import pickle
import sys
import time
from collections.abc import AsyncIterator
from enum import Enum, auto
from pathlib import Path
from typing import Any, Self

from edge.errors import ModelError
from edge.service.jobs import LENGTH_BYTES, Measure, Preview, pack

log = logging.getLogger(__name__)

# Compiling every kernel on a small Arm box, with room to spare.
_START_LIMIT_S = 900
_LONGEST_RETRY_S = 60
_KILL_GRACE_S = 30


class Mishap(Enum):
    CRASHED = auto()
    OVERRAN = auto()


class Worker:
    def __init__(self, process: asyncio.subprocess.Process, model: Path | None) -> None:
        self.process = process
        self.model = model
        self.model_name = ""

    @classmethod
    async def start(cls, model: Path | None) -> Self:
        """Raises ModelError if the process cannot get as far as analysing a picture."""
        arguments = ["-P", "-m", "edge.service.worker", *([str(model)] if model else [])]
        pipe = asyncio.subprocess.PIPE
        try:
            # A group of its own keeps Ctrl-C away from it.
            process = await asyncio.create_subprocess_exec(
                sys.executable, *arguments, stdin=pipe, stdout=pipe, process_group=0
            )
        except OSError as error:
            raise ModelError(f"the analysis process cannot start: {error.strerror}") from None
        worker = cls(process, model)
        try:
            greeting = await worker.exchange(None, _START_LIMIT_S)
        except asyncio.CancelledError:
            await worker.kill()
            raise
        if isinstance(greeting, str):
            worker.model_name = greeting
            return worker
        await worker.kill()
        if isinstance(greeting, ModelError):
            raise greeting
        raise ModelError("the analysis process failed while starting; see the log")

    async def exchange(self, job: Measure | Preview | None, limit_s: float) -> Any:
        """The next answer or, after killing the process, a Mishap."""
        jobs, answers = self.process.stdin, self.process.stdout
        assert jobs
        assert answers
        try:
            async with asyncio.timeout(limit_s):
                for part in pack(job) if job else ():
                    jobs.write(part)
                length = int.from_bytes(await answers.readexactly(LENGTH_BYTES))
                return pickle.loads(await answers.readexactly(length))
        except (TimeoutError, EOFError) as error:
            # Half an answer, left unread, would keep the pipe open.
            await asyncio.gather(self.kill(), answers.read())
            return Mishap.OVERRAN if isinstance(error, TimeoutError) else Mishap.CRASHED

    def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()

    async def kill(self) -> None:
        self.stop()
        await self.process.wait()


class Analyst:
    """One process serves all cameras, first come, first served."""

    def __init__(self, model: Path | None) -> None:
        self.model_name: str | None = None
        self.problem: str | None = None
        self.restarts = 0
        self.waiting = 0
        self._model = model
        self._worker: Worker | None = None
        self._started = asyncio.Event()
        self._turn = asyncio.Lock()
        self._job: asyncio.Task[Any] | None = None
        self._job_deadline = 0.0

    @property
    def is_ready(self) -> bool:
        return self._worker is not None and self._worker.process.returncode is None

    @property
    def is_stuck(self) -> bool:
        """A job has outlived even the killing of its process."""
        running = self._job is not None and not self._job.done()
        return running and time.monotonic() > self._job_deadline + _KILL_GRACE_S

    async def run(self) -> None:
        """Keep a process alive until cancelled."""
        retry_s = 1
        try:
            while True:
                if (worker := self._worker) and self.is_ready:
                    await worker.process.wait()
                    if self._worker is worker:
                        self.restarts += 1
                        log.warning("replacing the analysis process (%s)", _fate(worker))
                    continue
                try:
                    await self._start()
                    retry_s = 1
                except ModelError as error:
                    if self.problem != str(error):
                        log.error("nothing can be measured: %s", error)
                    self.problem = str(error)
                    await asyncio.sleep(retry_s)
                    retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
        finally:
            if self._worker:
                await self._worker.kill()

    @contextlib.asynccontextmanager
    async def candidate(self, model: Path | None) -> AsyncIterator[Worker]:
        """A second process, which ends with the block unless it is adopted. Raises ModelError."""
        worker = await Worker.start(model)
        try:
            yield worker
        finally:
            if self._worker is not worker:
                await worker.kill()

    def adopt(self, worker: Worker) -> None:
        """Right after `job_ended`, so that no frame carries the name of the wrong model."""
        if self._worker:
            self._worker.stop()
        self._worker, self._model = worker, worker.model
        self.model_name, self.problem = worker.model_name, None
        self._started.set()
        log.info("ready to measure with model %s", worker.model_name)

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        self.waiting += 1
        try:
            await self._turn.acquire()
        finally:
            self.waiting -= 1
        try:
            yield
        finally:
            self._turn.release()

    async def ready(self) -> None:
        while not self.is_ready:
            self._started.clear()
            await self._started.wait()

    async def free(self) -> None:
        """Within a turn: wait for the job of a removed camera, and for a restart."""
        await self.job_ended()
        await self.ready()

    async def do(self, job: Measure | Preview, limit_s: float) -> Any:
        """Within a turn. The job's answer, or a Mishap."""
        await self.free()
        assert self._worker
        self._job_deadline = time.monotonic() + limit_s
        # A cancelled caller leaves the job running, or the next would be given its answer.
        self._job = asyncio.create_task(self._worker.exchange(job, limit_s))
        return await asyncio.shield(self._job)

    async def job_ended(self) -> None:
        while self._job and not self._job.done():
            await asyncio.wait([self._job])

    async def _start(self) -> None:
        """Unless a candidate is adopted meanwhile."""
        model = self._model
        try:
            worker = await Worker.start(model)
        except ModelError:
            if not self.is_ready:
                raise
            return
        if self.is_ready or model != self._model:
            await worker.kill()
        else:
            self.adopt(worker)


def _fate(worker: Worker) -> str:
    status = worker.process.returncode or 0
    return f"signal {-status}" if status < 0 else f"exit status {status}"
