"""Every document's text in one file, which the processes of a host map and so share.

The file only grows, so a reader's mapping stays valid. Dead text is dropped by writing a new file.
"""

import mmap
from bisect import bisect_right
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pydantic import TypeAdapter

from citeloop.knowledge.store.contents import DocumentContent
from citeloop.schemas import Landmark

_BLOCK = 1 << 20
_LANDMARKS = TypeAdapter(list[Landmark])


class TextSlot(NamedTuple):
    """A content's bytes: its text, then its landmarks. Each ends its last line."""

    start: int
    text_end: int
    end: int
    language: str
    is_multilingual: bool


def append(file: BinaryIO, content: DocumentContent, language: str) -> TextSlot:
    start = file.tell()
    text_end = start + file.write(content.text.encode())
    file.write(b"\n%b\n" % _LANDMARKS.dump_json(content.landmarks, exclude_defaults=True))
    return TextSlot(start, text_end, file.tell(), language, content.is_multilingual)


class TextPack:
    def __init__(self, file: Path, slots: Mapping[int, TextSlot]) -> None:
        """`slots` are in the order in which they lie."""
        self.slots = slots
        self._keys, self._starts = list(slots), [slot.start for slot in slots.values()]
        self.data: mmap.mmap | bytes = b""
        if size := max((slot.end for slot in slots.values()), default=0):
            with file.open("rb") as stream:
                self.data = mmap.mmap(stream.fileno(), size, access=mmap.ACCESS_READ)

    def text(self, key: int) -> str:
        slot = self.slots[key]
        return self.data[slot.start : slot.text_end].decode()

    def opening(self, key: int, length: int) -> str:
        """The first `length` characters."""
        slot = self.slots[key]
        data = self.data[slot.start : min(slot.start + 4 * length, slot.text_end)]
        return data.decode(errors="ignore")[:length]

    def landmarks(self, key: int) -> list[Landmark]:
        slot = self.slots[key]
        return _LANDMARKS.validate_json(self.data[slot.text_end : slot.end])

    def key_at(self, offset: int) -> int:
        return self._keys[bisect_right(self._starts, offset) - 1]

    def blocks(self, keys: Collection[int]) -> Iterator[tuple[int, int]]:
        """Ranges of whole lines, of about a megabyte at most, that cover the slots of `keys`."""
        for start, end in self._all_runs if len(keys) == len(self.slots) else self._runs(keys):
            while start < end:
                stop = self.data.find(b"\n", min(start + _BLOCK, end - 1), end) + 1 or end
                yield start, stop
                start = stop

    @cached_property
    def _all_runs(self) -> list[list[int]]:
        return self._runs(self.slots)

    def _runs(self, keys: Collection[int]) -> list[list[int]]:
        """Neighbours are joined, since a call for each small document would cost more than it."""
        runs: list[list[int]] = []
        for slot in sorted(self.slots[key] for key in keys):
            if runs and runs[-1][1] == slot.start:
                runs[-1][1] = slot.end
            else:
                runs.append([slot.start, slot.end])
        return runs

    def copy_to(self, file: BinaryIO) -> dict[int, TextSlot]:
        slots = {}
        for key, slot in self.slots.items():
            shift = file.tell() - slot.start
            file.write(self.data[slot.start : slot.end])
            slots[key] = TextSlot(slot.start + shift, slot.text_end + shift, file.tell(), *slot[3:])
        return slots
