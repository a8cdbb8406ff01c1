"""Where the work runs: here, in other processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from edge.errors import DrawpointError

_CONNECT_S, _FIRST_WORKER_S = 10, 60
_DIED = "a worker died, perhaps for lack of memory. The same command resumes the run"


@dataclass(frozen=True)
class Workers:
    executor: Executor
    slots: Callable[[], int]
    """How many pictures can be worked on at once."""
    threads: int | None
    """For each picture. None takes every core."""


@contextmanager
def local_workers(jobs: int) -> Iterator[Workers]:
    executor: Executor
    if jobs == 1:
        executor, threads = ThreadPoolExecutor(1), None
    else:
        executor = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _follow_parent)
        threads = max(len(os.sched_getaffinity(0)) // jobs, 1)
    try:
        yield Workers(executor, lambda: jobs, threads)
    except BrokenExecutor:
        raise DrawpointError(_DIED) from None
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def dask_workers(scheduler: str) -> Iterator[Workers]:
    from distributed import Client, KilledWorker

    try:
        client = Client(scheduler, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DrawpointError(f"no Dask scheduler answers: {error}") from None
    with client:
        client.wait_for_workers(1, _FIRST_WORKER_S)
        try:
            yield Workers(
                client.get_executor(pure=False), lambda: sum(client.nthreads().values()), 1
            )
        except KilledWorker:
            raise DrawpointError(_DIED) from None


def _follow_parent() -> None:
    """End at once on Ctrl-C or with the parent. Twice interrupted, a pool waits for ever."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
