"""The pauses between the tries of a request."""

import asyncio
import random
import time

from citeloop.errors import CiteloopError

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0


class Backoff:
    """Pauses between tries, until the failures in a row have lasted `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.reset()

    def reset(self) -> None:
        self._deadline: float | None = None
        self._pause = _FIRST_PAUSE

    async def pause_or_raise(self, error: CiteloopError) -> None:
        now = time.monotonic()
        self._deadline = self._deadline or now + self._seconds
        # The jitter keeps the clients of a restarted service from returning all at once.
        pause = max(error.retry_after or 0, self._pause) * random.uniform(1, 1.5)
        if now + pause > self._deadline:
            raise error
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
        await asyncio.sleep(pause)
