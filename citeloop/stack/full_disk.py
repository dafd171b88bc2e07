"""Keeps the local Redis and Chroma away from a full disk.

After a write has met a full disk, Chroma's later writes hang until it is restarted. If that write
was saving a vector index, the index is torn, and crashes Chroma whenever it is read. So Chroma is
stopped shortly before the disk fills. Redis ends itself, safely, when a write fails.
"""

import asyncio
import contextlib
import json
import shutil
from collections.abc import AsyncIterator
from pathlib import Path

from citeloop.errors import DiskFullError
from citeloop.stack.ports import LOOPBACK

# Far apart, so that a disk which hovers near full does not start and stop a server all the time.
START_BYTES = 100_000_000
PAUSE_BYTES = 30_000_000

_CLIENT_SECONDS = 5


def free_bytes(folder: Path) -> int:
    """On the disk that holds `folder`, or will hold it."""
    return shutil.disk_usage(next(filter(Path.exists, [folder, *folder.parents]))).free


def pause_reason(folder: Path) -> DiskFullError:
    return DiskFullError(
        f"Disk full: there is no room to write in {folder}. Free some space. The stack goes on by "
        f"itself once {START_BYTES / 1e6:.0f} MB are free."
    )


@contextlib.asynccontextmanager
async def refusing(part: str, port: int, reason: str) -> AsyncIterator[None]:
    """Answer in a paused server's place, so that its clients learn why it is away."""

    async def refuse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            writer.write(_refusal(part, reason))
            writer.write_eof()
            # Closing with a request unread would reset the connection, and lose the reply.
            async with asyncio.timeout(_CLIENT_SECONDS):
                while await reader.read(2**16):
                    pass

    with contextlib.closing(await asyncio.start_server(refuse, LOOPBACK, port)):
        yield


def _refusal(part: str, reason: str) -> bytes:
    if part == "redis":
        # Every client, Celery too, takes LOADING as a reason to connect again later.
        return f"-LOADING {' '.join(reason.split())}\r\n".encode(errors="replace")
    body = json.dumps({"error": "InternalError", "message": reason})
    head = f"HTTP/1.1 507 Insufficient Storage\r\nConnection: close\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()
