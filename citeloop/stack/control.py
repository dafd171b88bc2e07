"""A command's connection to its folder's supervisor."""

import contextlib
import fcntl
import select
import socket
import subprocess
import sys
import threading
import time
from typing import Literal

import psutil

from citeloop.errors import UnavailableError
from citeloop.stack import messages
from citeloop.stack.messages import ControlRequest, HoldRequest, Reply, Request, StackState
from citeloop.stack.state_folder import StateFolder

_POLL_SECONDS = 0.03
_PATIENCE_SECONDS = 120


class SupervisorConnection:
    def __init__(self, state_folder: StateFolder) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        try:
            self._socket.connect(str(state_folder.socket.resolve()))
        except OSError:
            self._socket.close()
            raise
        self._lines = self._socket.makefile("rb")

    def send(self, request: Request) -> None:
        self._socket.sendall(messages.encode(request))

    def receive(self) -> Reply | None:
        """The next reply, or None once the supervisor has hung up."""
        with contextlib.suppress(ConnectionError):
            if line := self._lines.readline():
                return messages.decode_reply(line)
        return None

    def has_reply(self) -> bool:
        return bool(select.select([self._socket], [], [], 0)[0])

    def hang_up(self) -> StackState | None:
        """Say no more, and wait until the parts that nobody else needs have stopped."""
        with contextlib.closing(self):
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_WR)
            states = [reply for reply in iter(self.receive, None) if isinstance(reply, StackState)]
        return states[-1] if states else None

    def close(self) -> None:
        self._lines.close()
        self._socket.close()


def send_request(state_folder: StateFolder, kind: Literal["status", "down"]) -> StackState | None:
    """The stack's state after the request, or None if no stack is running."""
    try:
        connection = SupervisorConnection(state_folder)
        connection.send(ControlRequest(kind=kind))
    except OSError:
        return None
    return connection.hang_up()


def request_hold(
    state_folder: StateFolder, request: HoldRequest
) -> tuple[SupervisorConnection, Reply]:
    """Reach the supervisor, starting one if need be, and return its first reply."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    started: subprocess.Popen[bytes] | None = None
    while time.monotonic() < deadline and not (started and started.returncode):
        with contextlib.suppress(OSError):
            connection = SupervisorConnection(state_folder)
            connection.send(request)
            # A supervisor that is just ending hangs up without a word.
            if reply := connection.receive():
                return connection, reply
            connection.close()
        started = _start_supervisor(state_folder) or started
        time.sleep(_POLL_SECONDS)
    raise UnavailableError(
        f"The local stack's supervisor does not answer. See {state_folder.log('supervisor')}.",
        code="start_failed",
    )


def wait_if_ending(state: StackState | None) -> None:
    """A command that was the last holder ends only after the supervisor has."""
    if state is None or state.holders or state.processes:
        return
    with contextlib.suppress(psutil.NoSuchProcess):
        supervisor = psutil.Process(state.supervisor_pid)
        deadline = time.monotonic() + 5
        while supervisor.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)


def _start_supervisor(state_folder: StateFolder) -> subprocess.Popen[bytes] | None:
    """Start one unless the lock says that one lives. It inherits the lock, so none can race."""
    with state_folder.lock.open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return None
        with state_folder.log("supervisor").open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "citeloop.stack.supervisor", str(state_folder.root)],
                cwd=state_folder.root,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                # Out of reach of the terminal's Ctrl-C: other commands may be using the stack.
                start_new_session=True,
            )
    threading.Thread(target=process.wait, name="supervisor-reaper", daemon=True).start()
    return process
