"""PowerPoint 97-2003: each slide is a page under its title, with its notes and comments."""

from collections.abc import Iterator
from typing import Any

from ppt2pptx.ppt import extract_presentation

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.compound_file import Storage
from citeloop.readers.errors import encrypted, unsupported
from citeloop.readers.input_file import InputFile
from citeloop.readers.legacy.fallback import convert_coarsely
from citeloop.readers.legacy.touching_boxes import TextBox, group_touching, rows_of
from citeloop.readers.metadata.properties import legacy_properties
from citeloop.readers.office import powerpoint
from citeloop.readers.runs import Position, join_runs

_ENCRYPTED = b"\xdf\xc4\xd1\xf3"
_FIELD = "*"  # Stands for a slide's number or the date.


def read(file: InputFile) -> Iterator[Block]:
    root = Storage.root(file.data)
    user = root.read("Current User")
    if user[12:16] == _ENCRYPTED:
        raise encrypted()
    if "PersistentStorage Directory" in root:
        raise unsupported("a PowerPoint 95 presentation", "Save it as .pptx")
    yield legacy_properties(file.data)
    try:
        slides = extract_presentation(root.read("PowerPoint Document"), None, user or None).slides
    except Exception:  # It refuses a whole file for one odd record.
        slides = ()
    if not slides:
        yield from powerpoint.read(convert_coarsely(file, "ppt"))
        yield blocks.ReadWarning(
            "Only its bare text could be read, so tables have lost their rows and raised digits "
            "may have joined a figure. Save it as .pptx."
        )
    for number, slide in enumerate(slides, start=1):
        yield blocks.PageStart(number)
        yield from _slide(slide)
        yield blocks.PagesRead(number, len(slides))
    margins = filter(None, (slide.header_footer for slide in slides))
    yield blocks.WholeList(dict.fromkeys(margin.footer_text or "" for margin in margins))


def _slide(slide: Any) -> Iterator[Block]:
    shapes = [shape for shape in slide.text_boxes if shape.text.strip() not in ("", _FIELD)]
    yield blocks.SectionStart("")
    if title := _title(shapes):
        yield blocks.Heading(_text(title))
    cells = [cell for table in slide.tables for cell in table.cells]
    boxes = [_box(shape, _text(shape)) for shape in (*shapes, *cells) if shape is not title]
    empty_cells = [_box(shape, "") for shape in slide.shapes if shape.preset == "rect"]
    for group in group_touching(boxes + empty_cells):
        if rows := rows_of(group):
            yield blocks.Table(rows)
        else:
            yield from (blocks.Paragraph(box.text) for box in group)
    if slide.notes:
        yield blocks.Paragraph("Notes: " + "\n".join(slide.notes))
    yield blocks.WholeList([f"Comment: {comment.text}" for comment in slide.comments])


def _title(shapes: list[Any]) -> Any:
    """The library does not tell a title from other placeholders. It is the top one, unbulleted."""
    top = min((s for s in shapes if s.is_placeholder), key=lambda s: s.top, default=None)
    if top is None or top.field_type or any(top.paragraph_bullets):
        return None
    return top if top.text.strip().count("\r") < 2 else None


def _text(shape: Any) -> str:
    def position(baseline: int | None) -> Position:
        return (
            Position.NORMAL
            if not baseline
            else Position.RAISED
            if baseline > 0
            else Position.LOWERED
        )

    return join_runs((run.text, position(run.baseline)) for run in shape.runs) or str(shape.text)


def _box(shape: Any, text: str) -> TextBox:
    bold = bool(text) and {run.bold for run in shape.runs} == {True}
    return TextBox(
        text, bold, shape.left, shape.top, shape.left + shape.width, shape.top + shape.height
    )
