"""What a reader is given."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from citeloop.readers.decoding import decode
from citeloop.readers.package import Package
from citeloop.settings.reading import ReadingSettings

OnPage = Callable[[int, int], None]


@dataclass
class Source:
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
    def package(self) -> Package:
        return Package(self.data, self.settings)
