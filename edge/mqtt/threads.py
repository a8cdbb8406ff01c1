"""Blocking calls from asyncio that must never hold up the exit."""

import asyncio
import os
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")


def exit_under_calls() -> NoReturn:
    """A call may still be inside OpenCV, which aborts if the interpreter ends in the usual way."""
    sys.stdout.flush()
    os._exit(0)


class CallThread:
    """Runs calls in turn. Unlike an executor's thread, it is not waited for when it is stuck."""

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._calls = queue.SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def call(self, function: Callable[[], T]) -> asyncio.Future[T]:
        outcome: Future[T] = Future()
        self._calls.put((function, outcome))
        return asyncio.wrap_future(outcome)

    def close(self) -> None:
        self._calls.put(None)

    def _serve(self) -> None:
        while self._serve_one():
            pass

    def _serve_one(self) -> bool:
        # A method of its own, so that a result is not kept alive while the thread waits.
        if (call := self._calls.get()) is None:
            return False
        function, outcome = call
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(function())
            except Exception as error:
                outcome.set_exception(error)
        return True
