"""The ZIP of XML parts behind .docx, .xlsx and .pptx."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from typing import IO, NamedTuple
from urllib.parse import unquote

from lxml import etree

from citeloop.errors import UnreadableFileError
from citeloop.readers.errors import check_expanded_size, corrupt, encrypted
from citeloop.readers.office.elements import Element, name_of
from citeloop.settings.reading import MEGABYTE, ReadingSettings

_SAFE_XML = {"resolve_entities": False, "huge_tree": True, "remove_comments": True}
_USUAL_MAIN_PARTS = ("word/document.xml", "xl/workbook.xml", "ppt/presentation.xml")
# The XML of real documents shrinks to between a fifth and a fiftieth.
_BOMB_SIZE, _BOMB_RATIO = 50 * MEGABYTE, 100


class Relation(NamedTuple):
    kind: str
    part: str


class OfficeArchive:
    def __init__(self, data: bytes, settings: ReadingSettings) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._settings = settings
        self.unzipped = 0
        # Part names ignore case, and some writers use backslashes.
        self._members = {
            member.filename.replace("\\", "/").lstrip("/").lower(): member
            for member in self._zip.infolist()
        }
        self._relations: dict[str, dict[str, Relation]] = {}
        mains = (*self.related("", "officeDocument"), *_USUAL_MAIN_PARTS)
        self.main = next((part for part in mains if part in self), "")

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._members

    def root_name(self) -> str:
        """The name of the main part's root element, if there is one."""
        if not self.main:
            return ""
        self.refuse_bomb()
        with self._open(self.main, charge=False) as stream:
            _, root = next(etree.iterparse(stream, events=("start",), **_SAFE_XML))
        return name_of(root)

    def refuse_bomb(self) -> None:
        """Decided from the directory, before any work. Pictures and films hardly expand."""
        members = self._members.values()
        growth = sum(member.file_size - member.compress_size for member in members)
        check_expanded_size(growth, self._settings)
        if growth > max(_BOMB_SIZE, _BOMB_RATIO * sum(member.compress_size for member in members)):
            raise UnreadableFileError(
                f"It is too large: it unzips to over {_BOMB_RATIO} times its size, as a zip bomb "
                "does. If you trust it, save it as PDF.",
                code="too_large",
            )

    def read(self, part: str) -> bytes:
        with self._open(part) as stream:
            # With no length, zipfile inflates all there is before it looks at the stated size.
            return stream.read(self._members[part.lower()].file_size)

    def xml(self, part: str) -> Element:
        with self._open(part) as stream:
            return etree.parse(stream, etree.XMLParser(**_SAFE_XML)).getroot()

    def stream(self, part: str, *names: str) -> Iterator[Element]:
        """The named elements of a part that may be too large to hold."""
        with self._open(part) as stream:
            tags = [f"{{*}}{name}" for name in names]
            for _, element in etree.iterparse(stream, tag=tags, **_SAFE_XML):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]

    def relations(self, part: str) -> dict[str, Relation]:
        """What a part points to inside the archive, by id. Dangling ones are left out."""
        if part not in self._relations:
            self._relations[part] = dict(self._read_relations(part))
        return self._relations[part]

    def related(self, part: str, *kinds: str) -> list[str]:
        return [found.part for found in self.relations(part).values() if found.kind in kinds]

    def target(self, part: str, element: Element, attribute: str = "id") -> str | None:
        """The part that an element's `r:id`, or another such attribute, names."""
        for key, value in element.items():
            if key.endswith(f"relationships}}{attribute}") and value in self.relations(part):
                return self.relations(part)[value].part
        return None

    def _read_relations(self, part: str) -> Iterator[tuple[str, Relation]]:
        folder, name = posixpath.split(part)
        if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in self:
            return
        for entry in self.xml(listing).iter("{*}Relationship"):
            target = entry.get("Target", "").replace("\\", "/")
            path = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
            path = path if path in self else unquote(path)
            if entry.get("TargetMode") != "External" and path in self:
                yield entry.get("Id"), Relation(entry.get("Type", "").rpartition("/")[2], path)

    def _open(self, part: str, charge: bool = True) -> IO[bytes]:
        member = self._members[part.lower()]
        if member.flag_bits & 1:
            raise encrypted()
        # Office writes no other method, and zipfile cannot bound their output.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise corrupt("a part is compressed in a way that Office never uses")
        # Counted at every opening, since one part can be pointed to any number of times.
        self.unzipped += member.file_size * charge
        check_expanded_size(self.unzipped, self._settings)
        return self._zip.open(member)
