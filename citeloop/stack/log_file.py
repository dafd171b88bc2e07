"""A log of bounded size, which a full disk or its own deletion does not break."""

import contextlib
from pathlib import Path

LOG_BYTES = 10_000_000


class LogFile:
    """At `LOG_BYTES` the file becomes `<name>.old`, in place of the one before."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def write(self, text: str) -> None:
        # Opened for each write, so that deleting a log frees its space at once.
        with contextlib.suppress(OSError):
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("a", encoding="utf-8", errors="replace") as file:
                file.write(text)
                is_full = file.tell() >= LOG_BYTES
            if is_full:
                self.path.replace(self.path.with_suffix(".old"))
