"""Carries a process's output to its log, and notes what the supervisor needs from it."""

import contextlib
import json
import os
import threading

from citeloop.errors import DiskFullError
from citeloop.stack.log_file import LogFile

_LONGEST_LINE = 2**20


class ProcessOutput:
    """Give `pipe` to the process, and then close it."""

    def __init__(self, log: LogFile) -> None:
        reading, writing = os.pipe()
        self.pipe = os.fdopen(writing, "wb")
        self.told_of_failed_write = False
        self._last_line = ""
        # Not asyncio's pipes: with them, waiting for a process also waits for its children.
        self._thread = threading.Thread(target=self._copy, args=(reading, log), daemon=True)
        self._thread.start()

    def last_words(self) -> str:
        """Call it once the process has ended."""
        self._thread.join(2)
        with contextlib.suppress(ValueError, KeyError, TypeError):
            return str(json.loads(self._last_line)["message"])
        return self._last_line[:1000]

    def _copy(self, reading: int, log: LogFile) -> None:
        with open(reading, encoding="utf-8", errors="replace") as lines:
            while line := lines.readline(_LONGEST_LINE):
                log.write(line)
                self._last_line = line.strip() or self._last_line
                if DiskFullError.CHROMA_WORDS.search(line):
                    self.told_of_failed_write = True
