"""Files that are made once and shared by every process. A half-made one is never seen."""

import json
import logging
import os
import re
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from citeloop.errors import ConfigurationError, UnavailableError

RECORD_FORMAT = 1
SILENT_SECONDS = 3

logger = logging.getLogger(__name__)


def build_once(target: Path, build: Callable[[Path], None]) -> Path:
    """Have `build` make a file or folder at the path that it is given, unless `target` exists.

    Other processes wait for the one that builds. What a killed builder left is cleared first.
    """
    if target.exists():
        return target
    temporary = target.with_name(f"{target.name}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _lock(target):
            if not target.exists():
                _build_beside(temporary, target, build)
    except OSError as error:
        raise UnavailableError(
            f"Cannot write {target}: {error.strerror or error}. Free some space there, "
            "or set CITELOOP_CACHE to a folder that can be written.",
            code="cache_unwritable",
        ) from error
    return target


def slug(name: str) -> str:
    """A repository's name as one path component."""
    return re.sub(r"[^\w.-]", "--", name)


def write_record(path: Path, fields: dict[str, Any]) -> None:
    path.write_text(json.dumps({"format": RECORD_FORMAT} | fields, indent=2), encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        newer = fields.pop("format") > RECORD_FORMAT
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise ConfigurationError(
            f"Cannot read {path} ({error}). Delete {path.parent}; it will be made again."
        ) from error
    if newer:
        raise ConfigurationError(
            f"A newer Citeloop wrote {path}. Upgrade, or set CITELOOP_CACHE to another folder."
        )
    return fields


def _lock(target: Path) -> AbstractContextManager[object]:
    lock = FileLock(target.with_name(f"{target.name}.lock"))
    try:
        return lock.acquire(timeout=SILENT_SECONDS)
    except Timeout:
        logger.warning("Waiting for another process, which is making %s.", target)
        return lock.acquire()


def _build_beside(temporary: Path, target: Path, build: Callable[[Path], None]) -> None:
    _remove(temporary)
    try:
        build(temporary)
        _flush(temporary)
        temporary.rename(target)
    finally:
        _remove(temporary)


def _flush(path: Path) -> None:
    """Without this, a power cut could keep the rename and lose the contents."""
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        with file.open("rb") as opened:
            os.fsync(opened.fileno())


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
