"""The catalogue and the search index, cut down to what one caller may read.

Everything in a view is computed from these, so what is cut here can appear in no result or count.
"""

import threading
from collections import OrderedDict
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from citeloop.access.rules import Clearance
from citeloop.knowledge.store.records import FileEntry, FileTable

if TYPE_CHECKING:
    from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot

_KEPT = 32


def may_read(clearance: Clearance, key_name: str, path: str, entry: FileEntry | None) -> bool:
    """An upload is its owner's, and others' only by a rule."""
    owner = entry.owner if entry else None
    return owner == key_name or clearance.may_read(path, is_private=owner is not None)


class ReadablePart:
    """Of one generation of the catalogue."""

    def __init__(self, whole: FileTable, clearance: Clearance, key_name: str) -> None:
        self._whole, self._clearance, self._key_name = whole, clearance, key_name
        self._search: SearchSnapshot | None = None

    @cached_property
    def files(self) -> FileTable:
        entries = self._whole.entries.items()
        return FileTable(
            {p: e for p, e in entries if may_read(self._clearance, self._key_name, p, e)}
        )

    def of_index(self, whole: "SearchSnapshot") -> "SearchSnapshot":
        if self._search is None or self._search.passages is not whole.passages:
            self._search = replace(whole, files=self.files)
        return self._search


class ReadableParts:
    """Keeps the parts in use, since making one walks the whole catalogue. Thread-safe."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._whole: FileTable | None = None
        self._parts: OrderedDict[tuple[Clearance, str | None], ReadablePart] = OrderedDict()

    def get(self, whole: FileTable, clearance: Clearance, key_name: str) -> ReadablePart:
        # Callers with one clearance and no uploads share a part.
        key = clearance, key_name if key_name in whole.upload_owners else None
        with self._lock:
            if whole is not self._whole:
                self._whole, self._parts = whole, OrderedDict()
            part = self._parts.pop(key, None) or ReadablePart(whole, clearance, key_name)
            self._parts[key] = part
            if len(self._parts) > _KEPT:
                self._parts.popitem(last=False)
        return part
