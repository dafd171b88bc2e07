"""OpenDocument texts, and presentations and drawings, in which each slide is a page."""

from collections.abc import Iterator

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.input_file import InputFile
from citeloop.readers.office.elements import Element, attribute, find, name_of
from citeloop.readers.opendocument.body import BodyReader
from citeloop.readers.text_builder import inline_text

_PROMPTS = ("title", "subtitle", "outline", "notes")  # On a master they say "Click to edit".


def read(file: InputFile) -> Iterator[Block]:
    body = BodyReader(file)
    yield body.package.properties()
    content = body.package.content()
    body.styles.load(find(content, "automatic-styles"))
    if (text := find(content, "body/text")) is not None:
        yield from body.read(text)
    slides = content.findall("{*}body/*/{*}page")
    for number, slide in enumerate(slides, start=1):
        yield blocks.PageStart(number)
        yield from _slide(slide, body, file)
        yield blocks.PagesRead(number, len(slides))
    used = {attribute(slide, "master-page-name") for slide in slides}
    yield blocks.HeadersAndFooters(_margins(content, body, used))


def _slide(slide: Element, body: BodyReader, file: InputFile) -> Iterator[Block]:
    title = next((shape for shape in slide if attribute(shape, "class") == "title"), None)
    yield blocks.SectionStart("")
    if title is not None:
        yield blocks.Heading(inline_text(body.read([title]), file.settings))
    yield from body.read(s for s in slide if s is not title and name_of(s) != "notes")
    if notes := inline_text(body.read(slide.iterchildren("{*}notes")), file.settings):
        yield blocks.Paragraph(f"Notes: {notes}")


def _margins(content: Element, body: BodyReader, used: set[str | None]) -> Iterator[Block]:
    for declared in content.iter("{*}header-decl", "{*}footer-decl"):
        yield blocks.Paragraph(declared.text or "")
    for master in () if body.master is None else body.master.iter("{*}master-page"):
        if not used or attribute(master, "name") in used:
            yield from body.read(filter(_is_printed, master))


def _is_printed(part: Element) -> bool:
    is_prompt = attribute(part, "class") in _PROMPTS or name_of(part) == "notes"
    return not is_prompt and attribute(part, "display") != "false"
