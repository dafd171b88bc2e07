"""Sends each finished job to its `callback_url`, signed as Standard Webhooks describes."""

import asyncio
import contextlib
import logging
import random
import ssl
from datetime import UTC, datetime, timedelta
from typing import Any

import aiohttp
from standardwebhooks import Webhook

from citeloop.errors import CiteloopError, InvalidInputError
from citeloop.jobs.callbacks import check_callback_url
from citeloop.jobs.connection import RedisConnection, as_record, milliseconds
from citeloop.jobs.records import parse_job
from citeloop.schemas import Job
from citeloop.settings import Settings

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_TIMEOUT_SECONDS = 10
# Longer than an attempt and its report can take.
_HOLD_SECONDS = 15
_LONGEST_PAUSE = 3600
_AT_ONCE = 64
_GONE = 410


class _DeliveryError(Exception):
    def __init__(self, cause: str, *, is_final: bool = False) -> None:
        super().__init__(cause)
        self.is_final = is_final


class CallbackSender:
    """Every worker that has the secret runs one, and they share what is due."""

    def __init__(self, settings: Settings) -> None:
        assert settings.webhook_secret
        self._settings = settings
        self._signer = Webhook(settings.webhook_secret.get_secret_value())
        self._connection = RedisConnection(settings)
        self._tls = ssl.create_default_context()

    async def run(self) -> None:
        sending: set[asyncio.Task[None]] = set()
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=self._tls),
            timeout=aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        ) as http:
            while True:
                with contextlib.suppress(CiteloopError):  # The heartbeat reports an outage.
                    hold, room = milliseconds(_HOLD_SECONDS), _AT_ONCE - len(sending)
                    for record in await self._connection.run(
                        "take_callbacks", hold=hold, limit=room
                    ):
                        sending.add(task := asyncio.create_task(self._attempt(http, record)))
                        task.add_done_callback(sending.discard)
                await asyncio.sleep(_POLL_SECONDS)

    async def _attempt(self, http: aiohttp.ClientSession, record: list[str]) -> None:
        job = parse_job(as_record(record))
        outcome: dict[str, Any] = {"status": "delivered"}
        try:
            await self._post(http, job)
        except _DeliveryError as error:
            pause = None if error.is_final else self._pause_after(job)
            status = "pending" if pause else "failed"
            outcome = {"status": status, "error": str(error), "pause": pause}
            logger.warning("callback %s: %s", status, error, extra={"job_id": job.id})
        with contextlib.suppress(CiteloopError):  # Unreported, it is sent again.
            await self._connection.run("report_callback", id=job.id, **outcome)

    async def _post(self, http: aiohttp.ClientSession, job: Job) -> None:
        assert job.callback
        body, sent_at = job.model_dump_json(), datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": job.id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": self._signer.sign(job.id, sent_at, body),
        }
        try:
            url = check_callback_url(job.callback.url, self._settings)  # The list may have shrunk.
            async with http.post(url, data=body, headers=headers, allow_redirects=False) as reply:
                status = reply.status
        except InvalidInputError as error:
            raise _DeliveryError(str(error), is_final=True) from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise _DeliveryError(
                f"The receiver was not reached ({type(error).__name__})."
            ) from None
        if not 200 <= status < 300:
            hint = " A redirect is not followed." if 300 <= status < 400 else ""
            raise _DeliveryError(f"The receiver answered {status}.{hint}", is_final=status == _GONE)

    def _pause_after(self, job: Job) -> int | None:
        """In milliseconds. None once patience has run out."""
        assert job.callback
        assert job.finished_at
        deadline = job.finished_at + timedelta(seconds=self._settings.webhook_patience)
        if (left := (deadline - datetime.now(UTC)).total_seconds()) <= 0:
            return None
        pause = min(2.0 ** min(job.callback.attempts - 1, 20), _LONGEST_PAUSE)
        return max(milliseconds(min(pause * random.uniform(0.75, 1), left)), 1)
