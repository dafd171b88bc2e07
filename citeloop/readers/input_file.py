"""What a reader is given."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from citeloop.readers.decoding import decode
from citeloop.readers.ocr.recogniser import Recogniser
from citeloop.settings.reading import ReadingSettings

if TYPE_CHECKING:
    from citeloop.readers.office.archive import OfficeArchive


@dataclass
class Unpacked:
    """What has been taken out of one file so far, at all depths."""

    files: int = 0
    size: int = 0
    packed_size: int = 0  # Of that one file.


@dataclass
class InputFile:
    data: bytes
    name: str
    settings: ReadingSettings
    depth: int = field(default=0, kw_only=True)  # How many files it lies within.
    unpacked: Unpacked = field(default_factory=Unpacked, kw_only=True)
    recogniser: Recogniser = field(default_factory=Recogniser, kw_only=True)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower().strip()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def text(self) -> str:
        return decode(self.data)

    @cached_property
    def archive(self) -> "OfficeArchive":
        from citeloop.readers.office.archive import OfficeArchive  # It loads lxml.

        return OfficeArchive(self.data, self.settings)
