"""Mends what the end of a column or of a page has cut: a sentence, or a table."""

import re

from citeloop.readers import blocks
from citeloop.readers.blocks import Cell, Row
from citeloop.readers.pdf.hyphens import LineJoiner
from citeloop.readers.pdf.paragraphs import SENTENCE_END, Prose, is_wordy, runs_on, starts_item
from citeloop.readers.pdf.tables.figures import is_figure
from citeloop.readers.pdf.tables.found import FoundTable, overlapped
from citeloop.readers.tables.values import all_bold

Item = Prose | FoundTable

_FIRST_SENTENCE = re.compile(r".*?(?:[.!?][\"”’)]?(?= [A-Z“\"(])|[。！？]|$)", re.M)
_MOST_SKIPPED = 8


def mend(before: list[Item], after: list[Item], joiner: LineJoiner) -> None:
    """Changes both. The end of a sentence moves back, so it is cited where it starts."""
    if not _mend_table(before, after, joiner):
        _mend_sentence(before, after, joiner)


def _mend_sentence(before: list[Item], after: list[Item], joiner: LineJoiner) -> None:
    for to, rest in enumerate(after[:3]):
        if not isinstance(rest, Prose):
            return
        for at in range(len(before) - 1, max(-1, len(before) - _MOST_SKIPPED - 1), -1):
            if not isinstance(cut := before[at], Prose):
                break
            if _is_cut(cut, rest, adjacent=to == 0 and _only_notes(before[at + 1 :], rest)):
                end = "".join(_FIRST_SENTENCE.findall(rest.block.text)[:1])
                before[at] = cut._replace(
                    block=blocks.Paragraph(joiner.join([cut.block.text, end]))
                )
                remainder = rest.block.text[len(end) :].strip()
                after[to : to + 1] = [Prose(blocks.Paragraph(remainder), rest.lines)] * bool(
                    remainder
                )
                return
            if not _is_aside(cut, rest):
                break
        if len(rest.lines) > 1 or runs_on(rest.block.text):
            return


def _is_cut(cut: Prose, rest: Prose, adjacent: bool) -> bool:
    last, first = cut.lines[-1], rest.lines[0]
    if isinstance(cut.block, blocks.Heading) or isinstance(rest.block, blocks.Heading):
        return False
    if abs(last.size - first.size) > 0.1 * first.size or SENTENCE_END.search(cut.block.text[-8:]):
        return False
    if last.spans[-1].is_field or starts_item(first.text) or not is_wordy(cut.block.text, 4):
        return False
    width = max(line.right - line.left for line in (*cut.lines, *rest.lines))
    is_full = last.right - last.left > 0.75 * width
    if runs_on(first.text):
        return is_full or len(cut.lines) > 1
    # With no small letter to go by, it must look like the middle of a paragraph.
    is_prose = is_wordy(last.text, 6) and bool(re.search("[.!?。]", rest.block.text))
    return adjacent and is_full and is_prose and last.bold == first.bold


def _only_notes(items: list[Item], body: Prose) -> bool:
    return all(isinstance(i, Prose) and i.lines[0].size < 0.95 * body.lines[0].size for i in items)


def _is_aside(prose: Prose, body: Prose) -> bool:
    """A footnote, or a footer that no other page has."""
    return _only_notes([prose], body) or (len(prose.lines) == 1 and len(prose.block.text) < 60)


def _mend_table(before: list[Item], after: list[Item], joiner: LineJoiner) -> bool:
    tail = [item for item in before[-2:] if not _is_short_note(item)]
    at = int(bool(after) and _is_short_note(after[0]) and _says_continued(after[0]))
    if not tail or len(after) <= at:
        return False
    table, rest = tail[-1], after[at]
    if not isinstance(table, FoundTable) or not isinstance(rest, FoundTable):
        return False
    if not (numbers := _same_columns(table, rest)) or _has_new_header(table, rest):
        return False
    rows = [{numbers[column]: cell for column, cell in row.items()} for row in rest.rows]
    if len(rows) > 1 and table.rows and _is_rest_of(table.rows[-1], rows[0]):
        for column, cell in rows.pop(0).items():
            table.rows[-1][column] = Cell(joiner.join([table.rows[-1][column], cell]))
    after[at] = rest._replace(rows=rows, columns=table.columns, continues=True)
    return True


def _is_short_note(item: Item) -> bool:
    return isinstance(item, Prose) and len(item.lines) == 1 and len(item.block.text) < 60


def _says_continued(item: Item) -> bool:
    return isinstance(item, Prose) and bool(
        re.search(r"\bcont(?:inued|['’]d|\.)", item.block.text, re.I)
    )


def _same_columns(table: FoundTable, rest: FoundTable) -> list[int]:
    """For each column of `rest`, its number in `table`. Empty if they do not line up."""
    over = [overlapped(column, table.columns) for column in rest.columns]
    numbers = [found[0] for found in over if len(found) == 1]
    if len(set(numbers)) == len(rest.columns) and 2 * len(numbers) > len(table.columns):
        return numbers
    # Facing pages have different margins.
    shifts = [new.left - old.left for new, old in zip(rest.columns, table.columns, strict=False)]
    is_shifted = len(rest.columns) == len(table.columns) and max(shifts) - min(shifts) < 3
    return list(range(len(shifts))) if is_shifted else []


def _has_new_header(table: FoundTable, rest: FoundTable) -> bool:
    first = rest.rows[0]
    if list(first.values()) == list(table.rows[0].values()):
        return False
    has_figure = any(map(is_figure, first.values()))
    is_bolder = all_bold(first) and len(first) > 1 and not all_bold(rest.rows[-1])
    return bool(rest.header_rows) or (is_bolder and not has_figure)


def _is_rest_of(row: Row, more: Row) -> bool:
    return (
        more.keys() < row.keys() and any(map(runs_on, more.values())) and not runs_on(row[min(row)])
    )
