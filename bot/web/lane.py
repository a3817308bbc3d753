"""Running blocking work on a few threads, with a short queue before them."""

from collections.abc import Callable
from typing import TypeVar

import anyio

from bot.web.errors import RETRY_SECONDS, WebError

Result = TypeVar("Result")


class Lane:
    """So many threads, and so many places to wait for one. Whoever finds no place, or waits too long, must retry."""

    def __init__(self, *, threads: int, places: int, timeout: float) -> None:
        self._turns = anyio.Semaphore(threads)
        # anyio's own limit on threads is shared by the whole process.
        self._threads = anyio.CapacityLimiter(threads)
        self._room, self._timeout = threads + places, timeout
        self.occupied = 0
        """How many calls are running or waiting."""

    async def run(self, work: Callable[[], Result]) -> Result:
        if self.occupied >= self._room:
            raise _busy()
        self.occupied += 1
        try:
            await self._wait_for_turn()
            try:
                return await anyio.to_thread.run_sync(work, limiter=self._threads)
            finally:
                self._turns.release()
        finally:
            self.occupied -= 1

    async def _wait_for_turn(self) -> None:
        with anyio.move_on_after(self._timeout):
            await self._turns.acquire()
            return
        raise _busy()


def _busy() -> WebError:
    return WebError(503, "busy", "Refdesk is too busy to take this request.", RETRY_SECONDS)
