"""The one process that owns a folder's local stack. It ends when its last holder goes.

Started by `citeloop.stack.control`, which hands it the folder's lock as an open descriptor.
"""

import asyncio
import contextlib
import logging
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from citeloop.errors import CiteloopError
from citeloop.stack import messages
from citeloop.stack.log_file import LogFile
from citeloop.stack.messages import Granted, HoldRequest, Refused, StackState
from citeloop.stack.running_parts import RunningParts
from citeloop.stack.state_folder import StateFolder

logger = logging.getLogger(__name__)

_FIRST_HOLDER_SECONDS = 10
_LONGEST_SOCKET_PATH = 100


@dataclass(eq=False)
class _OpenHold:
    request: HoldRequest
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Supervisor:
    def __init__(self, state_folder: StateFolder) -> None:
        self._state_folder = state_folder
        self._parts = RunningParts(state_folder)
        self._holds: list[_OpenHold] = []
        self._finished = asyncio.Event()

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._end_every_hold)
        # The command that started us may die before it connects.
        loop.call_later(_FIRST_HOLDER_SECONDS, self._finish_if_idle)
        with _short_socket_path(self._state_folder.socket) as path:
            server = await asyncio.start_unix_server(self._serve, path, limit=2**22)
            await self._finished.wait()
            server.close()
        # Holders that `down` ended are still owed their last reply.
        if replies := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(replies, timeout=1)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            line = await reader.readline()
            if not line or self._finished.is_set():
                return
            request = messages.decode_request(line)
            if isinstance(request, HoldRequest):
                await self._serve_hold(_OpenHold(request), reader, writer)
            elif request.kind == "down":
                await self._release([hold for hold in self._holds if hold.request.holder.lasting])
            writer.write(messages.encode(self._state()))

    async def _serve_hold(
        self, hold: _OpenHold, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._holds.append(hold)
        tasks = [
            asyncio.create_task(self._grant(hold, writer)),
            asyncio.create_task(self._end_on_hang_up(hold, reader)),
        ]
        await hold.ended.wait()
        for task in tasks:
            task.cancel()
        await self._release([hold])

    async def _grant(self, hold: _OpenHold, writer: asyncio.StreamWriter) -> None:
        try:
            children = await self._parts.start(hold.request)
            while not all(child.ready for child in children):
                for child in children:
                    if child.failure:
                        raise child.failure
                writer.write(messages.encode(self._state()))
                await asyncio.sleep(0.1)
        except Exception as error:  # Whatever went wrong, the command must not be left waiting.
            logger.warning("refused a hold", exc_info=not isinstance(error, CiteloopError))
            code = error.code if isinstance(error, CiteloopError) else "start_failed"
            writer.write(messages.encode(Refused(code=code, message=str(error))))
            hold.ended.set()
            return
        exports = {k: v for child in children for k, v in child.launch.exports.items()}
        exports |= self._parts.outside_servers()
        ignored = self._parts.ignored_settings(hold.request)
        repairs = [repair for child in children for repair in child.repairs]
        writer.write(messages.encode(Granted(exports=exports, ignored=ignored, repairs=repairs)))

    async def _end_on_hang_up(self, hold: _OpenHold, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(ConnectionError):
            # The only line that a holder can send now is the request to detach.
            if await reader.readline():
                return
        hold.ended.set()

    async def _release(self, holds: list[_OpenHold]) -> None:
        for hold in holds:
            hold.ended.set()
        self._holds = [hold for hold in self._holds if hold not in holds]
        await self._parts.keep_only(self._requests())
        self._finish_if_idle()

    def _requests(self) -> Iterator[HoldRequest]:
        """Lazy, so that a hold that arrives while the fleet is busy still counts."""
        for hold in self._holds:
            yield hold.request

    def _end_every_hold(self) -> None:
        for hold in self._holds:
            hold.ended.set()

    def _finish_if_idle(self) -> None:
        if not self._holds and not self._parts.children:
            self._finished.set()

    def _state(self) -> StackState:
        return StackState(
            supervisor_pid=os.getpid(),
            processes=self._parts.processes(),
            holders=[hold.request.holder for hold in self._holds],
        )


@contextlib.contextmanager
def _short_socket_path(wanted: Path) -> Iterator[Path]:
    """The kernel limits a socket's path, so a long one becomes a link to a short one."""
    wanted.unlink(missing_ok=True)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(wanted.unlink, missing_ok=True)
        if len(os.fsencode(wanted)) <= _LONGEST_SOCKET_PATH:
            yield wanted
            return
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="citeloop", dir="/tmp"))
        wanted.symlink_to(Path(folder, wanted.name))
        yield Path(folder, wanted.name)


if __name__ == "__main__":
    folder = StateFolder(Path(sys.argv[1]))
    logging.basicConfig(format="%(asctime)s %(message)s", stream=LogFile(folder.log("supervisor")))
    asyncio.run(Supervisor(folder).run())
