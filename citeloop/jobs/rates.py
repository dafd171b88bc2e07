"""Request rates, counted over all API processes."""

import math

from citeloop.errors import OverloadedError
from citeloop.jobs.connection import RedisConnection
from citeloop.jobs.records import digest


class RateLimiter:
    def __init__(self, connection: RedisConnection) -> None:
        self._connection = connection

    async def count_request(self, caller: str, per_minute: int) -> None:
        """Count one request in a minute that starts with the caller's first."""
        count, left = await self._connection.run(
            "count_request", caller=digest(caller), window=60_000
        )
        if count > per_minute:
            seconds = max(math.ceil(left / 1000), 1)
            raise OverloadedError(
                f"That is more than {per_minute} requests a minute. Try again in {seconds} s.",
                code="rate_limited",
                retry_after=seconds,
            )
