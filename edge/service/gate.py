"""Lets live cameras capture only when their frame will be measured soon."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

_MAX_FRAMES = 3
_HEAD_START_S = 0.2


class Gate:
    """First come, first served. A capture that is under way takes no place, as it may be dead."""

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._frames = 0
        self._frame_left = asyncio.Event()

    @contextlib.asynccontextmanager
    async def admit(self, *, alive: bool) -> AsyncIterator[Callable[[], None]]:
        """Yields what to call once the frame is in memory, where it counts until the block ends."""
        await self._queue.acquire()
        blocking, counted = True, False

        def let_next_in() -> None:
            nonlocal blocking
            if blocking:
                blocking = False
                self._queue.release()

        def captured() -> None:
            nonlocal counted
            counted = True
            self._frames += 1
            let_next_in()

        try:
            while self._frames >= _MAX_FRAMES:
                self._frame_left.clear()
                await self._frame_left.wait()
            # Without a head start, cameras that fall due together would all capture at once.
            asyncio.get_running_loop().call_later(_HEAD_START_S if alive else 0, let_next_in)
            yield captured
        finally:
            let_next_in()
            self._frames -= counted
            self._frame_left.set()
