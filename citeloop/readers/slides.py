"""PowerPoint: each slide is a page under its title, with its notes and comments."""

from collections.abc import Iterator

from citeloop.readers.draft import Draft
from citeloop.readers.drawings import paragraphs, write_drawing
from citeloop.readers.package import Element, Package, attribute, children, find
from citeloop.readers.source import Source


def read(source: Source, draft: Draft) -> Iterator[tuple[int, int]]:
    package = source.package
    listed = package.xml(package.main).findall("{*}sldIdLst/{*}sldId")
    for number, entry in enumerate(listed, start=1):
        draft.page = number
        if part := package.target(package.main, entry):
            _write_slide(package, part, draft)
        else:
            draft.warnings.append(f"Slide {number} is missing from the file.")
        yield number, len(listed)


def _write_slide(package: Package, part: str, draft: Draft) -> None:
    shapes = _shapes(package, part)
    title = next((shape for shape in shapes if _role(shape) in ("title", "ctrTitle")), None)
    draft.enter_section("")
    if title is not None:
        draft.heading(" ".join(paragraphs(title)))
    for shape in shapes:
        if shape is not title and _role(shape) != "sldNum":
            write_drawing(shape, package, part, draft)
    for notes in package.related(part, "notesSlide"):
        spoken = (s for s in _shapes(package, notes) if _role(s) in (None, "body"))
        if text := "\n".join(line for shape in spoken for line in paragraphs(shape)):
            draft.paragraph(f"Notes: {text}")
    for comments in package.related(part, "comments"):
        root = package.xml(comments)
        texts = [*(old.text for old in root.iter("{*}text") if old.text), *paragraphs(root)]
        draft.items(f"Comment: {text}" for text in texts)


def _shapes(package: Package, part: str) -> list[Element]:
    tree = find(package.xml(part), "cSld/spTree")
    return [] if tree is None else list(children(tree))


def _role(shape: Element) -> str | None:
    return attribute(find(shape, "nvSpPr/nvPr/ph"), "type")
