"""Runs operations of the Lua script in Redis, and turns the driver's errors into ours."""

import asyncio
import contextlib
import json
import re
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from importlib import resources
from typing import Any, Literal

import redis.asyncio as redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from citeloop.errors import ConfigurationError, DiskFullError, UnavailableError
from citeloop.jobs.address import RedisAddress
from citeloop.settings import Settings

SOCKET_TIMEOUT = 5.0
RECONNECT_PAUSE = 0.25
DISK_FULL = "Disk full: Redis cannot write its append-only file. Free some space on its disk."
_CONNECTIONS = 32
_SCRIPT_FILES = (
    "keys",
    "transitions",
    "jobs",
    "tasks",
    "leases",
    "callbacks",
    "oversight",
    "service",
)
_REFUSAL = re.compile(r"CITELOOP (\w+)")


class RefusalError(Exception):
    """The script declined an operation. Its text is the script's one word for the reason."""


def key_prefix(settings: Settings) -> str:
    return f"citeloop:{settings.knowledge_base}:"


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def as_record(reply: list[str]) -> dict[str, str]:
    """A hash, as a script returns it."""
    return dict(zip(reply[::2], reply[1::2], strict=True))


class RedisConnection:
    """Belongs to the event loop that first uses it."""

    def __init__(self, settings: Settings, client: redis.Redis | None = None) -> None:
        self._address = RedisAddress(settings)
        self._client = client or redis.Redis.from_pool(_pool(self._address))
        self._script = self._client.register_script(_script())
        self._prefix = key_prefix(settings)
        self._durations = {
            "lease": milliseconds(settings.lease),
            "job_retention": milliseconds(settings.job_retention),
            "audit_retention": milliseconds(settings.audit_retention),
            "thread_retention": milliseconds(settings.thread_retention),
        }

    async def run(self, operation: str, **arguments: Any) -> Any:
        """Run one operation of the script. An argument that is None is nil there."""
        call = {name: value for name, value in arguments.items() if value is not None}
        call |= self._durations | {"time": datetime.now(UTC).isoformat().replace("+00:00", "Z")}
        # A tool can return lone surrogates, which are no UTF-8.
        encoded = json.dumps(call, ensure_ascii=False).encode(errors="replace")
        with self._our_errors():
            async with asyncio.timeout(SOCKET_TIMEOUT):
                return await self._script(args=[self._prefix, operation, encoded])

    async def describe_server(self) -> dict[str, Any]:
        """The fields of INFO, and `appendfsync`. A managed Redis may withhold either."""
        facts: dict[str, Any] = {}
        with contextlib.suppress(RedisError, OSError):
            async with asyncio.timeout(SOCKET_TIMEOUT):
                facts |= await self._client.info()
                configuration = await self._client.config_get("appendfsync")
                facts["appendfsync"] = configuration.get("appendfsync")
        return facts

    async def listen(
        self, topic: Literal["traces", "cancellations"], deliver: Callable[[str | None], None]
    ) -> None:
        """Deliver messages until cancelled. None means that some may have been missed."""
        while True:
            with contextlib.suppress(UnavailableError, ConfigurationError), self._our_errors():
                traces, cancellations = await self.run("channels")
                pattern = traces if topic == "traces" else cancellations
                async for message in self._subscribe(pattern):
                    deliver(message)
            await asyncio.sleep(RECONNECT_PAUSE)

    async def aclose(self) -> None:
        await self._client.aclose()

    async def _subscribe(self, pattern: str) -> AsyncIterator[str | None]:
        async with self._client.pubsub() as subscription:
            async with asyncio.timeout(SOCKET_TIMEOUT):
                await subscription.psubscribe(pattern)
            pinged = False
            while True:
                message = await subscription.get_message(timeout=SOCKET_TIMEOUT)
                if message is None:
                    if pinged:  # A connection that was cut in silence raises no error.
                        return
                    await subscription.ping()
                elif message["type"] == "pmessage":
                    yield message["data"]
                elif message["type"] == "psubscribe":
                    yield None
                pinged = message is None

    @contextlib.contextmanager
    def _our_errors(self) -> Iterator[None]:
        try:
            yield
        except (RedisError, OSError) as error:
            raise self._translate(error) from error

    def _translate(self, error: Exception) -> Exception:
        if isinstance(error, ResponseError) and (refusal := _REFUSAL.search(str(error))):
            if refusal[1] != "newer_format":
                return RefusalError(refusal[1])
            return ConfigurationError(
                "A newer version of Citeloop wrote this record. Upgrade this process.",
                code="newer_format",
            )
        if str(error).startswith(DiskFullError.OPENING):  # The local stack, in Redis's place.
            return DiskFullError(str(error))
        if isinstance(error, ResponseError) and "No space left on device" in str(error):
            return DiskFullError(DISK_FULL)
        if isinstance(error, AuthenticationError):
            advice = "refuses our password. Mend CITELOOP_REDIS_URL."
        elif isinstance(error, ResponseError):
            advice = f"refuses a command ({error}). Check its memory, its disk and its version."
        elif _is_untrusted(error):
            advice = (
                "has a certificate that is not trusted here, or is for another name. Add its "
                "authority to CITELOOP_REDIS_URL as ?ssl_ca_certs=FILE."
            )
        else:
            advice = "cannot be reached. Start it, or check CITELOOP_REDIS_URL."
        return UnavailableError(
            f"Redis at {self._address} {advice}", code="redis_unavailable", retry_after=1
        )


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


def _pool(address: RedisAddress) -> redis.ConnectionPool:
    ours: dict[str, Any] = {
        "max_connections": _CONNECTIONS,
        "timeout": None,
        # Callers set the limit. The driver's own goes through `wait_for`, which in Python 3.11
        # can swallow a cancellation.
        "socket_timeout": None,
        # Once more at once, for a pooled connection that a restart of Redis has closed.
        "retry": Retry(NoBackoff(), 1, supported_errors=(redis.ConnectionError,)),
        "protocol": 2,
    }
    return redis.BlockingConnectionPool(**{**ours, **address.options, "decode_responses": True})


@cache
def _script() -> str:
    folder = resources.files(__package__) / "lua"
    parts = [(folder / f"{name}.lua").read_text(encoding="utf-8") for name in _SCRIPT_FILES]
    return "\n".join([*parts, "return operations[operation]()"])
