"""What a reader is given."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from citeloop.readers.decoding import decode
from citeloop.settings.reading import ReadingSettings

if TYPE_CHECKING:
    from citeloop.readers.office.archive import OfficeArchive


@dataclass
class InputFile:
    data: bytes
    name: str
    settings: ReadingSettings

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower().strip()

    @cached_property
    def text(self) -> str:
        return decode(self.data)

    @cached_property
    def archive(self) -> "OfficeArchive":
        from citeloop.readers.office.archive import OfficeArchive  # It loads lxml.

        return OfficeArchive(self.data, self.settings)
