"""An unmounted share looks just like a folder whose files were all deleted.

So the data folder, and each subfolder that was seen to be a mount point, may lose its last file
only with the user's word for it.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from citeloop.errors import ConfigurationError
from citeloop.knowledge.paths import PathIndex
from citeloop.knowledge.sources.folder import IGNORE_FILE, scan
from citeloop.schemas import FileProblem

_BECAME_EMPTY = (
    "has become empty, so its documents stay in the index. If it is a share, mount it. To really "
    f"remove them, put an empty file named {IGNORE_FILE} in that folder and sync again."
)


def mounts_above(root: Path, files: Iterable[str]) -> set[str]:
    """The subfolders of `root` that are mount points and hold any of `files`."""
    folders = {folder for file in files for folder in PurePosixPath(file).parents[:-1]}
    return {str(folder) for folder in folders if os.path.ismount(root / folder)}


def unmounted(root: Path, mounts: Sequence[str], gone: Iterable[str]) -> list[FileProblem]:
    """Those of `mounts` that held any of the files that are `gone`, and now hold nothing."""
    missing = PathIndex(gone)
    return [
        FileProblem(path=mount, reason=f"It {_BECAME_EMPTY}")
        for mount in mounts
        if missing.select([mount]) and (root / mount).is_dir() and _is_empty(root / mount)
    ]


def require_mounted(folder: Path) -> None:
    if _is_empty(folder):
        raise ConfigurationError(f"The folder {folder} {_BECAME_EMPTY}", code="folder_empty")


def _is_empty(folder: Path) -> bool:
    return not os.path.lexists(folder / IGNORE_FILE) and not scan(folder).files
