"""The XML of an OpenDocument file: parts of a ZIP, or one flat document."""

import posixpath
from collections.abc import Iterator

from citeloop.readers.blocks import Properties
from citeloop.readers.errors import encrypted
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import unless_damaged, xml_properties
from citeloop.readers.office.elements import Element, attribute
from citeloop.readers.xml_text import parse_xml

_MANIFEST = "META-INF/manifest.xml"


class Package:
    def __init__(self, file: InputFile) -> None:
        self._archive = file.archive if file.data.startswith(b"PK") else None
        self._flat = None if self._archive else parse_xml(file.text)
        if archive := self._archive:
            archive.refuse_bomb()
            if _MANIFEST in archive and b":encryption-data" in archive.read(_MANIFEST):
                raise encrypted()

    def content(self) -> Element:
        return self._archive.xml("content.xml") if self._archive else self._flat

    def styles(self) -> Element | None:
        """The named styles and the master pages."""
        if not self._archive:
            return self._flat
        return self._archive.xml("styles.xml") if "styles.xml" in self._archive else None

    @unless_damaged
    def properties(self) -> Properties:
        root = self._archive.xml("meta.xml") if self._archive else self._flat
        return xml_properties(None if root is None else root.find("{*}meta"))

    def stream(self, *names: str) -> Iterator[Element]:
        """The named elements of the content, which may be too large to hold."""
        if self._archive:
            yield from self._archive.stream("content.xml", *names)
        else:
            yield from self.content().iter(*(f"{{*}}{name}" for name in names))

    def embedded(self, element: Element) -> Element:
        """The chart or formula that a `draw:object` holds or points to."""
        part = posixpath.normpath(f"{attribute(element, 'href')}/content.xml")
        return self._archive.xml(part) if self._archive and part in self._archive else element
