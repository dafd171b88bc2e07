"""The ZIP of XML parts behind .docx, .xlsx and .pptx.

Elements and attributes go by their local names, so that Strict and Transitional files, which
differ in their namespaces, read alike.
"""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from typing import IO, Any, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from citeloop.errors import UnreadableFileError
from citeloop.readers.refusals import check_expanded_size, corrupt, encrypted
from citeloop.settings.reading import MEGABYTE, ReadingSettings

Element: TypeAlias = Any

_SAFE_XML = {"resolve_entities": False, "huge_tree": True, "remove_comments": True}
_USUAL_MAIN_PARTS = ("word/document.xml", "xl/workbook.xml", "ppt/presentation.xml")
# The XML of real documents shrinks to between a fifth and a fiftieth.
_BOMB_SIZE, _BOMB_RATIO = 50 * MEGABYTE, 100


class Relation(NamedTuple):
    kind: str
    part: str


class Package:
    def __init__(self, data: bytes, settings: ReadingSettings) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._settings = settings
        self._unzipped = 0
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

    def kind(self) -> str:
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
        """What a part points to inside the package, by id. Dangling ones are left out."""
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
        self._unzipped += member.file_size * charge
        check_expanded_size(self._unzipped, self._settings)
        return self._zip.open(member)


def name_of(element: Element) -> str:
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def attribute(element: Element | None, name: str) -> str | None:
    for key, value in () if element is None else element.items():
        if key.rpartition("}")[2] == name:
            return str(value)
    return None


def find(element: Element | None, path: str) -> Element | None:
    """The first element at a path of local names, such as `pPr/pStyle`."""
    for name in path.split("/"):
        if element is None:
            break
        element = next(element.iterchildren(f"{{*}}{name}"), None)
    return element


def value_at(element: Element | None, path: str) -> str | None:
    return attribute(find(element, path), "val")


def number_at(element: Element | None, path: str, default: int) -> int:
    value = value_at(element, path) or ""
    return int(value) if value.isdecimal() else default


def is_on(element: Element | None, path: str) -> bool:
    """Whether a switch such as `rPr/b` is there and not turned off."""
    switch = find(element, path)
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def children(element: Element) -> Iterator[Element]:
    """An element's children. Of content that is stored once per Office version, one copy."""
    for child in element:
        if name_of(child) != "AlternateContent":
            yield child
        elif len(child):
            with_text = (copy for copy in child if next(copy.iter("{*}t"), None) is not None)
            yield from children(next(with_text, child[0]))
