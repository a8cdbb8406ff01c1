"""Work on a grid, one tile at a time, on every core."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
Tile = tuple[slice, slice]

THREADS = ContextVar("threads", default=8)
"""The most for one frame. Each holds a tile's working memory."""


def on_all_cores(work: Callable[[T], R], jobs: Sequence[T]) -> list[R]:
    threads = min(len(os.sched_getaffinity(0)), THREADS.get())
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, jobs))


def tiles(shape: tuple[int, ...], largest: tuple[int, int], multiple: int = 1) -> list[Tile]:
    """Tiles of nearly equal size that cover `shape` and start at multiples of `multiple`."""

    def spans(length: int, longest: int) -> list[slice]:
        count = -(-length // longest)
        step = -(-length // (count * multiple)) * multiple
        return [slice(start, min(start + step, length)) for start in range(0, length, step)]

    return [(r, c) for r in spans(shape[0], largest[0]) for c in spans(shape[1], largest[1])]
