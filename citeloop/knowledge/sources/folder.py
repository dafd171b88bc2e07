"""Lists and opens the files of the data folder, and nothing outside it.

A sync deletes whatever a scan does not list. So a place that cannot be entered is reported as a
problem and never as empty, and a file that cannot be opened is listed all the same.
"""

import errno
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from citeloop.errors import ConfigurationError, UnreadableFileError
from citeloop.knowledge.paths import clean_path, storable_name
from citeloop.readers.decoding import decode
from citeloop.readers.errors import check_file_size
from citeloop.schemas import FileProblem
from citeloop.settings.reading import ReadingSettings

IGNORE_FILE = ".citeloopignore"

# Hidden names, Office's lock and scratch files, editors' backups, unfinished downloads, and what
# file managers and storage appliances leave behind.
_JUNK_PREFIXES = (".", "~$")
_JUNK_SUFFIXES = ("~", ".tmp", ".swp", ".crdownload", ".part", ":zone.identifier")
_JUNK_NAMES = frozenset(
    {
        *("thumbs.db", "desktop.ini", "$recycle.bin", "system volume information"),
        *("__macosx", "icon\r", "lost+found", "@eadir", "#recycle"),
    }
)


class FileStat(NamedTuple):
    path: str
    size: int
    mtime_ns: int
    ctime_ns: int


@dataclass
class FolderScan:
    files: list[FileStat] = field(default_factory=list)
    problems: list[FileProblem] = field(default_factory=list)
    """Places that could not be entered. What was indexed under them may still be there."""


def require_folder(root: Path) -> None:
    try:
        os.scandir(root).close()
    except OSError as error:
        raise ConfigurationError(
            f"Cannot open the data folder {root} ({error.strerror}). "
            "Create or mount it, or name another with --data.",
            code="folder_missing",
        ) from None


def scan(root: Path, paths: Sequence[str] | None = None) -> FolderScan:
    """Every file at or under `paths`, sorted, at the cost of one stat each."""
    require_folder(root)
    walk = _FolderWalk(root.resolve(), ["."] if paths is None else map(clean_path, paths))
    while walk.folders:
        walk.enter(*walk.folders.pop())
    walk.found.files.sort()
    walk.found.problems.sort(key=attrgetter("path"))
    return walk.found


def read_file(root: Path, path: str, settings: ReadingSettings) -> bytes:
    """The bytes of a listed file. Raises FileNotFoundError if it has vanished since."""
    root = root.resolve()
    try:
        target = Path(os.path.realpath(_locate(root, clean_path(path))))
        if not target.is_relative_to(root):
            raise UnreadableFileError(
                "It is a link that leaves the data folder. Copy its target into the folder.",
                code="outside_folder",
            )
        return read_regular_file(target, settings)
    except (FileNotFoundError, NotADirectoryError):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path) from None
    except OSError as error:
        raise UnreadableFileError(_cannot_open(error), code="not_accessible") from None


def read_regular_file(file: Path, settings: ReadingSettings) -> bytes:
    """Refuses a file over the size limit before reading any of it."""
    # Without O_NONBLOCK, opening a named pipe would wait for a writer for ever.
    descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableFileError("It is not a regular file.", code="unsupported_format")
        check_file_size(status.st_size, settings)
        with os.fdopen(descriptor, "rb", closefd=False) as stream:
            return stream.read()
    finally:
        os.close(descriptor)


class _FolderWalk:
    def __init__(self, root: Path, paths: Iterable[str]) -> None:
        self.root = root
        self.ignored = _ignore_rules(root)
        self.wanted = set(paths)
        self.on_the_way = {parent.as_posix() for p in self.wanted for parent in Path(p).parents}
        self.found = FolderScan()
        self.folders = [(str(root), "", "." in self.wanted)]

    def enter(self, folder: str, prefix: str, whole: bool) -> None:
        try:
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            self._report(prefix.rstrip("/") or ".", error)
            return
        for entry in entries:
            path = prefix + storable_name(entry.name)
            wanted = whole or path in self.wanted
            if (wanted or path in self.on_the_way) and not _is_junk(entry.name):
                try:
                    self._visit(entry, path, wanted)
                except OSError as error:
                    self._report(path, error)

    def _visit(self, entry: os.DirEntry[str], path: str, wanted: bool) -> None:
        is_folder = entry.is_dir(follow_symlinks=False)
        if self.ignored and self.ignored.match_file(f"{path}/" if is_folder else path):
            return
        if is_folder:
            self.folders.append((entry.path, f"{path}/", wanted))
        elif wanted and (status := self._status(entry, path)):
            self.found.files.append(
                FileStat(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            )

    def _status(self, entry: os.DirEntry[str], path: str) -> os.stat_result | None:
        if entry.is_symlink():
            target = Path(os.path.realpath(entry.path))
            if not target.is_relative_to(self.root):
                # Listed, so that read_file says why it is missing, unless it only loops back.
                loops = self.root.is_relative_to(target)
                ignored = self.ignored and self.ignored.match_file(f"{path}/")
                return None if loops or ignored else entry.stat(follow_symlinks=False)
            if self.ignored and self.ignored.match_file(target.relative_to(self.root)):
                return None
        # A link to a folder inside is left out: its files are listed under their own names.
        status = entry.stat()
        return status if stat.S_ISREG(status.st_mode) else None

    def _report(self, path: str, error: OSError) -> None:
        if path == "." or error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            self.found.problems.append(FileProblem(path=path, reason=_cannot_open(error)))


def _ignore_rules(root: Path) -> GitIgnoreSpec | None:
    """Fails rather than index what the user meant to keep out."""
    try:
        return GitIgnoreSpec.from_lines(decode((root / IGNORE_FILE).read_bytes()).splitlines())
    except FileNotFoundError:
        return None
    except (OSError, ValueError, UnreadableFileError) as error:
        raise ConfigurationError(
            f"Cannot use {root / IGNORE_FILE} ({error}). Write it as you would a .gitignore.",
            code="bad_ignore_file",
        ) from None


def _is_junk(name: str) -> bool:
    name = name.lower()
    return name.startswith(_JUNK_PREFIXES) or name.endswith(_JUNK_SUFFIXES) or name in _JUNK_NAMES


def _locate(root: Path, path: str) -> Path:
    """Undo `storable_name`."""
    place = root
    for part in path.split("/"):
        if "\\x" in part and not os.path.lexists(place / part):
            part = next((e.name for e in place.iterdir() if storable_name(e.name) == part), part)
        place /= part
    return place


def _cannot_open(error: OSError) -> str:
    return f"It cannot be opened ({error.strerror}). Check its permissions and its disk."
