"""Shares a throttled model among the runs of one process.

If each run backed off alone, hundreds would hammer the model and all would finish late. Here a
refusal caps the calls in flight at what the model is serving, the oldest run gets the next
free place, and the cap widens by itself until the model refuses again.
"""

import asyncio
import heapq
import itertools
import math
import random
import time
from contextlib import nullcontext

FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 4.0
_LONGEST_RETRY_AFTER = 60.0
_WIDENING_SECONDS = 0.5
_WIDENING = 1.5
_CAP_LIFTED_AT = 512
# Time for an admitted run to reach the model, so that the next one sees it there.
_ADMISSION_SECONDS = 0.05


def back_off(failures: int) -> float:
    """The seconds to wait after this many failures in a row."""
    pause = min(FIRST_PAUSE * 2.0 ** min(failures - 1, 10), _LONGEST_PAUSE)
    return pause * random.uniform(0.75, 1)


class Throttle:
    def __init__(self) -> None:
        self.last_served = 0.0
        self._cap = math.inf
        self._in_flight = 0
        self._waiting: list[tuple[bool, float, int, asyncio.Future[None]]] = []
        self._arrival_order = itertools.count()
        self._refused_rounds = 0
        self._widening: asyncio.TimerHandle | None = None
        self._admission_lock = asyncio.Lock()
        self._background_lock = asyncio.Lock()
        self._has_room = asyncio.Event()

    @property
    def full(self) -> bool:
        return self._in_flight >= self._cap

    async def enter(self, run_started: float, *, is_background: bool = False) -> None:
        """Wait for a place, and then call `leave`. A review's cells wait behind all questions."""
        if not self.full:
            self._in_flight += 1
            return
        place = asyncio.get_running_loop().create_future()
        heapq.heappush(
            self._waiting, (is_background, run_started, next(self._arrival_order), place)
        )
        try:
            await place
        except asyncio.CancelledError:
            if not place.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self._in_flight -= 1
        self._hand_out_places()

    def served(self) -> None:
        self.last_served = time.monotonic()
        self._refused_rounds = 0

    def refused(self, retry_after: float | None) -> None:
        """The model throttled a call that has not left yet."""
        self._cap = min(self._cap, self._in_flight - 1)
        # The calls of one burst are refused together, and count once.
        self._refused_rounds += self._cap == 0
        pause = back_off(self._refused_rounds + 1)
        self._widen_in(max(pause, min(retry_after or 0, _LONGEST_RETRY_AFTER)))

    async def admission(self, *, is_background: bool = False) -> None:
        """Wait until the started runs leave room. While there is a cap, admit one at a time."""
        # So that no more than one cell is ever ahead of a question.
        async with self._background_lock if is_background else nullcontext(), self._admission_lock:
            if self._cap < math.inf:
                await asyncio.sleep(_ADMISSION_SECONDS)
            while self.full:
                self._has_room.clear()
                await self._has_room.wait()

    def close(self) -> None:
        if self._widening:
            self._widening.cancel()

    def _widen_in(self, seconds: float) -> None:
        self.close()
        self._widening = asyncio.get_running_loop().call_later(seconds, self._widen)

    def _widen(self) -> None:
        self._cap = int(self._cap * _WIDENING) + 1
        if self._cap >= _CAP_LIFTED_AT:
            self._cap = math.inf
        else:
            self._widen_in(_WIDENING_SECONDS)
        self._hand_out_places()

    def _hand_out_places(self) -> None:
        while self._waiting and not self.full:
            *_, place = heapq.heappop(self._waiting)
            if not place.cancelled():
                self._in_flight += 1
                place.set_result(None)
        if not self.full:
            self._has_room.set()
