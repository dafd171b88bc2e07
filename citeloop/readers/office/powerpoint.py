"""PowerPoint: each slide is a page under its title, with its notes and comments."""

from collections.abc import Iterator

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.input_file import InputFile
from citeloop.readers.metadata.properties import office_properties
from citeloop.readers.office.archive import OfficeArchive
from citeloop.readers.office.drawings import paragraphs, read_drawing
from citeloop.readers.office.elements import Element, attribute, children, find


def read(file: InputFile) -> Iterator[Block]:
    archive = file.archive
    listed = archive.xml(archive.main).findall("{*}sldIdLst/{*}sldId")
    yield office_properties(archive)
    for number, entry in enumerate(listed, start=1):
        yield blocks.PageStart(number)
        if part := archive.target(archive.main, entry):
            yield from _slide(archive, part)
        else:
            yield blocks.ReadWarning(f"Slide {number} is missing from the file.")
        yield blocks.PagesRead(number, len(listed))


def _slide(archive: OfficeArchive, part: str) -> Iterator[Block]:
    shapes = _shapes(archive, part)
    title = next((shape for shape in shapes if _role(shape) in ("title", "ctrTitle")), None)
    yield blocks.SectionStart("")
    if title is not None:
        yield blocks.Heading(" ".join(paragraphs(title)))
    for shape in shapes:
        if shape is not title and _role(shape) != "sldNum":
            yield from read_drawing(shape, archive, part)
    for notes in archive.related(part, "notesSlide"):
        spoken = (s for s in _shapes(archive, notes) if _role(s) in (None, "body"))
        if text := "\n".join(line for shape in spoken for line in paragraphs(shape)):
            yield blocks.Paragraph(f"Notes: {text}")
    for comments in archive.related(part, "comments"):
        root = archive.xml(comments)
        texts = [*(old.text for old in root.iter("{*}text") if old.text), *paragraphs(root)]
        yield blocks.WholeList(f"Comment: {text}" for text in texts)


def _shapes(archive: OfficeArchive, part: str) -> list[Element]:
    tree = find(archive.xml(part), "cSld/spTree")
    return [] if tree is None else list(children(tree))


def _role(shape: Element) -> str | None:
    return attribute(find(shape, "nvSpPr/nvPr/ph"), "type")
