"""One supervised process: restarted when it dies, and never left behind."""

import asyncio
import contextlib
import logging
import subprocess
import time
from collections.abc import AsyncIterator
from pathlib import Path

from citeloop.errors import DiskFullError, UnavailableError
from citeloop.stack import full_disk
from citeloop.stack.append_only_file import repair_tail
from citeloop.stack.log_file import LogFile
from citeloop.stack.parts import Launch
from citeloop.stack.probes import is_ready, outside_redis_problem
from citeloop.stack.process_output import ProcessOutput

logger = logging.getLogger(__name__)

_START_SECONDS = 300
_STOP_SECONDS = 6
_LONGEST_PAUSE_SECONDS = 10.0
_DISK_POLL_SECONDS = 0.25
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
        self.repairs: list[str] = []
        self._directory = directory
        self._log = LogFile(log)
        self._task = asyncio.create_task(self._keep_running())

    @property
    def paused_because(self) -> str | None:
        return str(self.failure) if isinstance(self.failure, DiskFullError) else None

    async def stop(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _keep_running(self) -> None:
        pause = 0.0
        while True:
            began = time.monotonic()
            try:
                await self._prepare_store()
                was_ready, reason = await self._run_once()
            except (OSError, ValueError) as error:
                was_ready, reason = False, str(error)
            if not was_ready:
                self.failure = UnavailableError(
                    f"{self.launch.name} did not start: {reason}\nIts log is {self._log.path}",
                    code="start_failed",
                )
            logger.warning("%s ended, and is started again: %s", self.launch.name, reason)
            self.restarts += 1
            was_steady = time.monotonic() - began > _LONGEST_PAUSE_SECONDS
            pause = 0.0 if was_steady else min(pause * 2 + 0.2, _LONGEST_PAUSE_SECONDS)
            await asyncio.sleep(pause)

    async def _prepare_store(self) -> None:
        if not (store := self.launch.store):
            return
        if await _has_less_than(full_disk.PAUSE_BYTES, store):
            await self._wait_for_room(store)
        if self.launch.name == "redis" and (repair := await asyncio.to_thread(repair_tail, store)):
            logger.warning("%s", repair)
            self._log.write(f"{repair}\n")
            self.repairs.append(repair)

    async def _wait_for_room(self, store: Path) -> None:
        assert self.launch.port is not None
        reason = full_disk.pause_reason(store.parent)
        logger.warning("%s is paused. %s", self.launch.name, reason)
        try:
            self.failure = reason
            async with full_disk.refusing(self.launch.name, self.launch.port, str(reason)):
                while await _has_less_than(full_disk.START_BYTES, store):  # noqa: ASYNC110
                    await asyncio.sleep(_DISK_POLL_SECONDS)
        finally:
            self.failure = None
        logger.warning("%s goes on: the disk has room again", self.launch.name)

    async def _run_once(self) -> tuple[bool, str]:
        """Whether the process became ready, and why it ended."""
        output = ProcessOutput(self._log)
        async with self._process(output) as process:
            deadline = time.monotonic() + _START_SECONDS
            while not await asyncio.to_thread(is_ready, self.launch, process.pid):
                if process.returncode is not None:
                    last_words = await asyncio.to_thread(output.last_words)
                    return False, last_words or f"exit status {process.returncode}"
                if problem := await asyncio.to_thread(outside_redis_problem, self.launch):
                    return False, problem
                if time.monotonic() > deadline:
                    return False, f"it was not ready after {_START_SECONDS} s"
                await asyncio.sleep(0.15)
            self.ready, self.failure = True, None
            while self.launch.name == "chroma" and process.returncode is None:
                if trouble := await self._disk_trouble(output):
                    self.ready = False
                    return True, trouble
                await asyncio.sleep(_DISK_POLL_SECONDS)
            return True, f"exit status {await process.wait()}"

    async def _disk_trouble(self, output: ProcessOutput) -> str | None:
        assert self.launch.store is not None
        # Free space does not show a quota, nor a disk that was full between two looks.
        if output.told_of_failed_write:
            return "a write to the disk failed"
        if await _has_less_than(full_disk.PAUSE_BYTES, self.launch.store):
            return "the disk is full"
        return None

    @contextlib.asynccontextmanager
    async def _process(self, output: ProcessOutput) -> AsyncIterator[asyncio.subprocess.Process]:
        # Closing the switch's input, as leaving this block does, kills what is left.
        with (
            output.pipe,
            subprocess.Popen(_DEAD_MAN_SWITCH, stdin=subprocess.PIPE, process_group=0) as switch,  # noqa: ASYNC220
        ):
            process = await asyncio.create_subprocess_exec(
                *self.launch.command,
                env=self.launch.environment,
                cwd=self._directory if self._directory.is_dir() else self._log.path.parent,
                stdin=subprocess.DEVNULL,
                stdout=output.pipe,
                stderr=output.pipe,
                process_group=switch.pid,
            )
            output.pipe.close()
            self.pid = process.pid
            try:
                yield process
            finally:
                await _end(process)
                self.pid, self.ready = None, False


async def _has_less_than(least: int, store: Path) -> bool:
    return await asyncio.to_thread(full_disk.free_bytes, store) < least


async def _end(process: asyncio.subprocess.Process) -> None:
    with contextlib.suppress(ProcessLookupError):
        process.terminate()
        try:
            await asyncio.wait_for(process.wait(), _STOP_SECONDS)
        except TimeoutError:
            process.kill()
    await process.wait()
