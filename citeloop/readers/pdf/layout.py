"""From pages of placed text to blocks, in the order of reading."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from citeloop.readers import blocks
from citeloop.readers.blocks import Block
from citeloop.readers.ocr import RecognisedPage
from citeloop.readers.pdf.breaks import Item, mend
from citeloop.readers.pdf.columns import regions
from citeloop.readers.pdf.content.pages import recognised_page
from citeloop.readers.pdf.hyphens import LineJoiner
from citeloop.readers.pdf.page import Line, PdfPage, Rule, Rules, Span, lines_of
from citeloop.readers.pdf.paragraphs import Font, ParagraphFinder, Prose
from citeloop.readers.pdf.running import PageParts, split_running
from citeloop.readers.pdf.scripts import is_right_to_left
from citeloop.readers.pdf.tables.aligned import aligned_tables
from citeloop.readers.pdf.tables.found import FoundTable
from citeloop.readers.pdf.tables.ruled import ruled_tables


def lay_out(
    pages: Sequence[PdfPage], bookmarks: dict[int, dict[str, int]] | None = None
) -> Iterator[Block]:
    """`bookmarks` has, for each page number, the titles on it with their levels."""
    pages = [_mirrored(page) if _reads_from_right(page) else page for page in pages]
    body = _body_font(pages)
    joiner = LineJoiner(span.text for page in pages for span in page.spans)
    layout = _Layout(ParagraphFinder(body, bookmarks or {}, joiner), joiner)
    parts = list(split_running([lines_of(page.spans) for page in pages], body.size))
    bodies: list[list[Item]] = []
    for number, (page, part) in enumerate(zip(pages, parts, strict=True), start=1):
        items = layout.items(part.body, page.rules, number)
        if bodies:
            mend(bodies[-1], items, joiner)
        bodies.append(items)
    for number, (page, part, items) in enumerate(zip(pages, parts, bodies, strict=True), start=1):
        yield blocks.PageStart(number)
        yield from _page_blocks(part, items)
        for spans in filter(None, page.turned):
            # A stamp or a watermark is often large, and must not become a heading.
            for item in layout.items(lines_of(spans), Rules(), number):
                yield blocks.Paragraph(item.block.text) if isinstance(item, Prose) else _block(item)
        yield blocks.WholeList(dict.fromkeys(page.notes))


def recognised_blocks(pages: Iterable[RecognisedPage]) -> Iterator[Block]:
    return lay_out([recognised_page(page) for page in pages])


class _Layout:
    def __init__(self, paragraphs: ParagraphFinder, joiner: LineJoiner) -> None:
        self._paragraphs, self._joiner = paragraphs, joiner

    def items(self, lines: list[Line], rules: Rules, page: int) -> list[Item]:
        items: list[Item] = []
        bottom = float("-inf")
        for region in regions(lines, rules) if lines else ():
            found = list(self._region(region, rules, page))
            if region[0].baseline < bottom:  # The next column.
                mend(items, found, self._joiner)
            items += found
            bottom = region[-1].baseline
        return items

    def _region(self, lines: list[Line], rules: Rules, page: int) -> Iterator[Item]:
        for part in _around(lines, ruled_tables(lines, rules, self._joiner)):
            if isinstance(part, FoundTable):
                yield part
                continue
            for rest in _around(part, aligned_tables(part, rules, self._joiner)):
                yield from (
                    [rest] if isinstance(rest, FoundTable) else self._paragraphs.find(rest, page)
                )


def _around(lines: list[Line], tables: Iterable[FoundTable]) -> Iterator[list[Line] | FoundTable]:
    at = 0
    for table in tables:
        yield lines[at : table.start]
        yield table
        at = table.end
    yield lines[at:]


def _page_blocks(part: PageParts, items: Sequence[Item]) -> Iterator[Block]:
    yield from (blocks.Paragraph(line.text) for line in part.header)
    yield from map(_block, items)
    yield from (blocks.Paragraph(line.text) for line in part.footer)


def _block(item: Item) -> Block:
    if isinstance(item, Prose):
        return item.block
    return blocks.Table(item.rows, item.header_rows, item.caption, item.continues)


def _body_font(pages: Iterable[PdfPage]) -> Font:
    lengths: Counter[tuple[float, bool]] = Counter()
    for page in pages:
        for span in page.spans:
            lengths[span.size, span.bold] += len(span.text)
    return Font(*max(lengths, key=lengths.__getitem__, default=(1, False)))


def _reads_from_right(page: PdfPage) -> bool:
    return is_right_to_left("".join(span.text for span in page.spans))


def _mirrored(page: PdfPage) -> PdfPage:
    """So that the first column and the start of a line are at the left, as for other scripts."""

    def flipped(span: Span) -> Span:
        return span._replace(left=-span.right, right=-span.left, parts=())

    horizontal = [Rule(at, -end, -start) for at, start, end in page.rules.horizontal]
    vertical = [Rule(-at, start, end) for at, start, end in reversed(page.rules.vertical)]
    return PdfPage(
        list(map(flipped, page.spans)), Rules(horizontal, vertical), page.turned, page.notes
    )
