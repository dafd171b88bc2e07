"""One supervised process: restarted when it dies, and never left behind."""

import asyncio
import contextlib
import json
import logging
import subprocess
import time
from collections.abc import AsyncIterator
from pathlib import Path

from citeloop.errors import UnavailableError
from citeloop.stack.parts import Launch
from citeloop.stack.probes import is_ready, outside_redis_problem

logger = logging.getLogger(__name__)

_START_SECONDS = 300
_STOP_SECONDS = 6
_LONGEST_PAUSE_SECONDS = 10.0
_LOG_BYTES = 10_000_000
# Leads the part's process group and kills it once its input closes. The kernel closes that
# pipe however the supervisor ends, which covers kill -9 on Linux and macOS alike.
_DEAD_MAN_SWITCH = ["/bin/sh", "-c", "read _; kill -s KILL 0"]


class SupervisedProcess:
    def __init__(self, launch: Launch, directory: Path, log: Path) -> None:
        self.launch = launch
        self.pid: int | None = None
        self.ready = False
        self.restarts = 0
        # Why the last start failed, until one succeeds.
        self.failure: UnavailableError | None = None
        self._directory = directory
        self._log = log
        self._task = asyncio.create_task(self._keep_running())

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _keep_running(self) -> None:
        pause = 0.0
        while True:
            began = time.monotonic()
            try:
                was_ready, reason = await self._run_once()
            except (OSError, ValueError) as error:
                was_ready, reason = False, str(error)
            if not was_ready:
                self.failure = UnavailableError(
                    f"{self.launch.name} did not start: {reason}\nIts log is {self._log}",
                    code="start_failed",
                )
            logger.warning("%s ended, and is started again: %s", self.launch.name, reason)
            self.restarts += 1
            was_steady = time.monotonic() - began > _LONGEST_PAUSE_SECONDS
            pause = 0.0 if was_steady else min(pause * 2 + 0.2, _LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(pause)

    async def _run_once(self) -> tuple[bool, str]:
        """Whether the process became ready, and why it ended."""
        offset = self._rotate_log()
        async with self._process() as process:
            deadline = time.monotonic() + _START_SECONDS
            while not await asyncio.to_thread(is_ready, self.launch, process.pid):
                if process.returncode is not None:
                    return False, self._last_log_line(offset) or f"exit status {process.returncode}"
                if problem := await asyncio.to_thread(outside_redis_problem, self.launch):
                    return False, problem
                if time.monotonic() > deadline:
                    return False, f"it was not ready after {_START_SECONDS} s"
                await asyncio.sleep(0.15)
            self.ready, self.failure = True, None
            return True, f"exit status {await process.wait()}"

    @contextlib.asynccontextmanager
    async def _process(self) -> AsyncIterator[asyncio.subprocess.Process]:
        # Closing the switch's input, as leaving this block does, kills what is left.
        with (
            subprocess.Popen(_DEAD_MAN_SWITCH, stdin=subprocess.PIPE, process_group=0) as switch,  # noqa: ASYNC220
            self._log.open("ab") as log,
        ):
            process = await asyncio.create_subprocess_exec(
                *self.launch.command,
                env=self.launch.environment,
                cwd=self._directory if self._directory.is_dir() else self._log.parent,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=switch.pid,
            )
            self.pid = process.pid
            try:
                yield process
            finally:
                await _end(process)
                self.pid, self.ready = None, False

    def _rotate_log(self) -> int:
        """Where this start's output will begin."""
        size = self._log.stat().st_size if self._log.exists() else 0
        if size < _LOG_BYTES:
            return size
        self._log.replace(self._log.with_suffix(".old"))
        return 0

    def _last_log_line(self, offset: int) -> str:
        with self._log.open("rb") as log:
            log.seek(offset)
            last = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        with contextlib.suppress(ValueError, KeyError, TypeError):
            return str(json.loads(last)["message"])
        return last[:1000]


async def _end(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.terminate()
        try:
            await asyncio.wait_for(process.wait(), _STOP_SECONDS)
        except TimeoutError:
            process.kill()
    await process.wait()
