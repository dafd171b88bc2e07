"""Custom tools, which the workers of these tests import."""

import os
import signal
import time
from pathlib import Path


def look_up(notebook: str) -> str:
    """Look the leave up, and note in `notebook` that this was done."""
    with Path(notebook).open("a") as notes:
        notes.write("called\n")
    return "Staff get 31 days of leave each year."


def crash(reason: str) -> str:
    """Kill the process, as a fault in a native library would."""
    os.kill(os.getpid(), signal.SIGKILL)


async def doze(reason: str) -> str:
    """Block the event loop, as a careless coroutine would."""
    time.sleep(0.01)  # noqa: ASYNC251
    return reason
