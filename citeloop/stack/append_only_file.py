"""Cuts the torn end that a power cut can leave in Redis's append-only file.

Left to itself, Redis cuts only the last command. If that was inside a transaction, the transaction
stays open in the file, and a later start replays half of it. A tail of zeros stops Redis from
starting. We read the file ourselves because the server may be of any version, and `redis-check-aof`
differs between them: Valkey 9's refuses its own base file. Its `--fix` also drops everything after
a fault in the middle.
"""

import mmap
import os
import re
import shutil
import time
from pathlib import Path

from citeloop.wording import plural

_ARRAY = re.compile(rb"\*([1-9]\d{0,9})\r\n")
_STRING = re.compile(rb"\$(\d{1,10})\r\n")
_MULTI = b"*1\r\n$5\r\nMULTI\r\n"
_EXEC = b"*1\r\n$4\r\nEXEC\r\n"
_SELECT = b"*2\r\n$6\r\nSELECT\r\n"


def repair_tail(folder: Path) -> str | None:
    """Cut an unfinished last write, and say what was done. Redis must be stopped."""
    file = _newest_file(folder)
    if not file.exists() or not (size := file.stat().st_size):
        return None
    with file.open("rb") as stream, mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as data:
        length = _length_to_keep(data)
    if length == size:
        return None
    copy = folder / f"{file.name}.torn-{time.time_ns() // 1_000_000}"
    _copy_durably(file, copy)
    os.truncate(file, length)
    return (
        "Redis's append-only file ended in an unfinished write, as after a power cut, and was "
        f"repaired by cutting its last {plural(size - length, 'byte')}. A copy from before the "
        f"repair is at {copy}."
    )


def _newest_file(folder: Path) -> Path:
    """Redis 7 and Valkey list their files in a manifest, oldest first. Redis 6 has one file."""
    manifest = folder / "appendonlydir" / "appendonly.aof.manifest"
    if manifest.exists() and (listed := re.findall(r"file (\S+) .*type i", manifest.read_text())):
        return manifest.with_name(listed[-1])
    return folder / "appendonly.aof"


def _length_to_keep(data: mmap.mmap) -> int:
    # In Redis 6 a snapshot can come before the first command.
    first = data.find(_SELECT) if data[:5] == b"REDIS" else 0
    # Reading from the last transaction is enough for a sound file, which is the usual one.
    last = max(data.rfind(_MULTI), first)
    if first < 0 or _scan(data, last)[0] == len(data):
        return len(data)
    whole, stopped_at = _scan(data, first)
    # A fault with later transactions behind it is no torn tail. Redis reports it, and stops.
    return whole if stopped_at >= last else len(data)


def _scan(data: mmap.mmap, at: int) -> tuple[int, int]:
    """Where the last whole write ends, and where the commands stop making sense."""
    whole, in_transaction = at, False
    while array := _ARRAY.match(data, at):
        at = array.end()
        for _ in range(int(array[1])):
            if not (string := _STRING.match(data, at)):
                return whole, at
            at = string.end() + int(string[1]) + 2
            if data[at - 2 : at] != b"\r\n":
                return whole, at
        if array[1] == b"1" and (command := data[array.start() : at]) in (_MULTI, _EXEC):
            in_transaction = command == _MULTI
        if not in_transaction:
            whole = at
    return whole, at


def _copy_durably(file: Path, copy: Path) -> None:
    try:
        shutil.copy(file, copy)
        with copy.open("rb") as written:
            os.fsync(written.fileno())
    except OSError:
        copy.unlink(missing_ok=True)
        raise
