"""Checks the paths that people type, and compares them with the paths of documents.

macOS may store `é` as two code points where a keyboard gives one, so both sides are composed.
"""

import difflib
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from citeloop.errors import InvalidInputError, NotFoundError

UPLOADS = "uploads"


def clean_path(path: str) -> str:
    """A path as the catalogue spells it. The folder itself is `.`."""
    parts = [part for part in path.split("/") if part not in ("", ".")]
    escapes = path.startswith("/") or ".." in parts
    if not path or escapes or "\0" in path or storable_name(path) != path:
        raise InvalidInputError(
            f"{path[:200]!r} is not a path in the data folder. "
            "Write a relative path with no '..', such as reports/2024.pdf.",
            code="invalid_path",
        )
    return "/".join(parts) or "."


def clean_paths(paths: Iterable[str] | None) -> list[str] | None:
    """None, which is no filter, stays None."""
    return None if paths is None else [clean_path(path) for path in paths]


def storable_name(name: str) -> str:
    r"""A name that can be stored: a byte that is not UTF-8 is written as `\xe9`."""
    if name.isascii():
        return name
    try:
        return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return name.encode(errors="backslashreplace").decode()


def within(path: str, paths: Sequence[str] | None) -> bool:
    """Whether `path` is one of `paths` or lies under one. None is no filter."""
    return bool(PathIndex([path]).select(paths))


class PathIndex:
    """Sorted paths, so that a filter costs its matches and not the whole catalogue."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._rows = sorted((unicodedata.normalize("NFC", path), path) for path in paths)

    def select(self, paths: Iterable[str] | None) -> list[str]:
        """The paths that are, or lie under, any of `paths`, in order."""
        places = {""} if paths is None else set(map(_canonical, paths))
        if "" in places:
            return [path for _, path in self._rows]
        rows: set[tuple[str, str]] = set()
        for place in places:
            # "0" is the character after "/".
            rows.update(self._between(place, f"{place}\0"), self._between(f"{place}/", f"{place}0"))
        return [path for _, path in sorted(rows)]

    def find(self, path: str) -> str | None:
        """The catalogue's spelling of `path`."""
        place = _canonical(path)
        spellings = [spelling for _, spelling in self._between(place, f"{place}\0")]
        return path if path in spellings else next(iter(spellings), None)

    def resolve(self, path: str) -> str:
        """As `find`, but a miss is an error that says what may have been meant."""
        if (found := self.find(path)) is not None:
            return found
        shown = repr(path[:200])
        if self.select([path]):
            raise NotFoundError(f"{shown} is a folder. List it, or name a document in it.")
        near = " or ".join(map(repr, self.suggest(path)))
        advice = f"Did you mean {near}?" if near else "List them to see which."
        raise NotFoundError(f"{shown} is not among the documents. {advice}")

    def suggest(self, path: str, most: int = 3) -> list[str]:
        """Near misses: the same name in another case, folder or format, then similar names."""
        wanted = PurePosixPath(_canonical(path)[-200:].casefold())
        by_stem: dict[str, list[str]] = {}
        for composed, spelling in self._rows:
            by_stem.setdefault(PurePosixPath(composed.casefold()).stem, []).append(spelling)
        stems = difflib.get_close_matches(wanted.stem, by_stem, n=most)
        if len(wanted.stem) > 2:
            stems += [stem for stem in by_stem if wanted.stem in stem and stem not in stems]
        return [spelling for stem in stems for spelling in by_stem[stem]][:most]

    def _between(self, low: str, high: str) -> list[tuple[str, str]]:
        return self._rows[bisect_left(self._rows, (low,)) : bisect_left(self._rows, (high,))]


def _canonical(path: str) -> str:
    parts = [part for part in path.split("/") if part not in ("", ".")]
    return unicodedata.normalize("NFC", "/".join(parts))
