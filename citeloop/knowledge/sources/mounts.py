"""An unmounted share looks just like a folder whose files were all deleted.

So the data folder, and each folder that was seen to be a mount point, may lose its last document
only with the user's word for it.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath

from citeloop.errors import ConfigurationError
from citeloop.knowledge.paths import PathIndex
from citeloop.knowledge.sources.folder import IGNORE_FILE, scan
from citeloop.schemas import FileProblem

_MOUNT_TABLE = Path("/proc/self/mountinfo")
_EMPTY = "has become empty"
_REMEDY = (
    "so its documents stay in the index. If it is a share, mount it. To really remove them, put "
    f"an empty file named {IGNORE_FILE} in a folder of that name and sync again."
)


def mounts_above(root: Path, files: Iterable[str]) -> set[str]:
    """The folders at or under `root` that are mount points and hold any of `files`."""
    parents = {PurePosixPath(parent) for parent in {file.rpartition("/")[0] for file in files}}
    return _mounted(root, {str(f) for parent in parents for f in (parent, *parent.parents)})


def unmounted(
    root: Path, mounts: Sequence[str], indexed: Iterable[str], touched: Iterable[str]
) -> list[FileProblem]:
    """Those of `mounts` that are above any of the `touched` files, and seem to be unmounted."""
    return [
        FileProblem(path=mount, reason=f"It {sign}, {_REMEDY}")
        for mount, sign in _signs(root, mounts, indexed, touched)
        # An empty data folder fails the whole sync instead.
        if (mount, sign) != (".", _EMPTY)
    ]


def require_mounted(
    root: Path, mounts: Sequence[str] = (), indexed: Iterable[str] = (), gone: Iterable[str] = ()
) -> None:
    """Raises if `root` is empty, or if any of `mounts` is `unmounted`."""
    for mount, sign in [(".", _EMPTY)] if _is_empty(root) else _signs(root, mounts, indexed, gone):
        code = "folder_empty" if sign == _EMPTY else "folder_missing"
        raise ConfigurationError(f"The folder {root / mount} {sign}, {_REMEDY}", code=code)


def _signs(
    root: Path, mounts: Sequence[str], indexed: Iterable[str], touched: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Each share that seems to be unmounted, with what shows it."""
    if not mounts:
        return
    all_documents, all_touched = PathIndex(indexed), PathIndex(touched)
    for mount in (mount for mount in mounts if all_touched.select([mount])):
        documents = all_documents.select([mount])
        if any(os.path.lexists(root / path) for path in (f"{mount}/{IGNORE_FILE}", *documents)):
            continue
        if not (root / mount).is_dir():
            yield mount, "was a mount point and has vanished"
        elif _is_empty(root / mount):
            yield mount, _EMPTY
        elif documents and not _mounted(root, [mount]):
            # What shows now is what lay hidden under the mount, such as a marker file.
            yield mount, "is no longer mounted"


def _mounted(root: Path, folders: Iterable[str]) -> set[str]:
    """`ismount` compares devices, so only Linux's table shows a bind mount from the same disk."""
    root, table = root.resolve(), _mount_table()
    return {f for f in folders if str(root / f) in table or os.path.ismount(root / f)}


def _mount_table() -> set[str]:
    try:
        lines = _MOUNT_TABLE.read_bytes().splitlines()
    except OSError:
        return set()
    # The fifth field is the mount point, with blanks and backslashes as octal escapes.
    points = (line.split(b" ")[4] for line in lines)
    return {
        os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), point))
        for point in points
    }


def _is_empty(folder: Path) -> bool:
    return not os.path.lexists(folder / IGNORE_FILE) and not scan(folder).files
