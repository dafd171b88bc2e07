"""Office's old container: folders ("storages") of streams in one file."""

import io
from typing import Any, Self

import olefile

_STREAM, _STORAGE = olefile.STGTY_STREAM, olefile.STGTY_STORAGE
_SUMMARY = "\x05SummaryInformation"


class Storage:
    def __init__(self, file: Any, entry: Any, path: list[str]) -> None:
        self._file, self._path = file, path
        self._entries = {child.name.lower(): child for child in entry.kids}

    @classmethod
    def root(cls, data: bytes) -> Self:
        file = olefile.OleFileIO(io.BytesIO(data))
        # olefile goes round a damaged chain of sectors until it has the size that the file states.
        sizes = (entry.size for entry in file.direntries if entry and entry.entry_type != _STORAGE)
        if max(file.num_mini_fat_sectors * file.sectorsize, *sizes) > len(data):
            raise EOFError("a stream is larger than the file")
        return cls(file, file.root, [])

    def __contains__(self, name: object) -> bool:
        return str(name).lower() in self._entries

    def read(self, name: str) -> bytes:
        """Empty if there is no such stream."""
        entry = self._entries.get(name.lower())
        if entry is None or entry.entry_type != _STREAM or not entry.size:
            return b""
        data: bytes = self._file.openstream([*self._path, entry.name]).read()
        if len(data) < entry.size:  # olefile hands over what there is, and says nothing.
            raise EOFError("the file was cut short")
        return data

    def summary(self) -> dict[int, Any]:
        """The document's properties, by their ids."""
        path = [*self._path, _SUMMARY]
        return dict(self._file.getproperties(path, convert_time=True)) if _SUMMARY in self else {}

    def storages(self, prefix: str) -> list["Storage"]:
        return [
            Storage(self._file, entry, [*self._path, entry.name])
            for name, entry in sorted(self._entries.items())
            if name.startswith(prefix.lower()) and entry.entry_type == _STORAGE
        ]
