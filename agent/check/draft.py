"""Takes a Markdown draft apart into statements: sentences, list items and table cells.

A Markdown library would not do, since none gives the offsets of text within a line.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Literal

from agent.check.talk import split_at_gaps
from agent.evidence.sentences import Span, split_sentences

Shape = Literal["prose", "item", "cell", "title"]

_CODE = r"```.*?(?:```|\Z)|`[^`\n]+`"
_ANY_MARKER = re.compile(
    rf"{_CODE}|(?:\[\[|[\[【［])\^?(?:(?i:source|evidence|doc) ?)?"
    r"(?P<numbers>\d{1,9}(?: ?[,;，、–-] ?\d{1,9}){0,20})(?:\]\]|[\]】］])(?:\(#?\w*\))?",
    re.DOTALL,
)
_MARKER = re.compile(rf"{_CODE}|\[(?P<n>\d{{1,9}})\]", re.DOTALL)
_LEADING_MARKERS = re.compile(r"(?:\[\d+\][ ,]*)+[.。]?")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)]) ")
# "7. Oktober" is a date, and as the number of an item its day would go unchecked. The months that
# English spells alike may well open an item of a short list.
_GERMAN_DAY = (
    r"\d\d?\. (?:Januar|Februar|März|Mai|Ju[nl]i|Oktober|Dezember)\b"
    r"|\d\d\. (?:April|August|September|November)\b"
)
_BULLET = re.compile(
    rf"\s*(?:>\s*)*(?:[-*+•] |(?!{_GERMAN_DAY})\d{{1,3}}[.)] (?!\[\d+\]\W*$)|#{{1,6}} )?\s*"
)
_HEADING = re.compile(r"\s*(?:#{1,6} .*|\*\*[^*.\[]+\*\*:?\s*)$")
_FENCE = re.compile(r"\s*```\w*\s*$")
TABLE_RULE = re.compile(r"(?=.*\|)[\s|:]*-[\s|:-]*$")
_CELL = re.compile(r"(?:\\\||[^|])*")
_DECORATION = re.compile(r"\*+(?! )|(?<! )\*+|`+|(?<!\w)_+|_+(?!\w)|<br ?/?>")
_LONGEST_RANGE = 20


@dataclass(eq=False)
class Statement:
    text: str
    """Without markers or Markdown."""
    start: int
    end: int
    line: Span
    shape: Shape
    markers: list[re.Match[str]]
    closer: "Statement | None" = None
    """The statement whose markers it shares, if it has none: the next of its line that has."""
    table: int = 0
    """Which table it stands in, counted from 1."""
    row: str = ""
    column: str = ""
    lead_in: "Statement | None" = None
    """The line above an item's list."""

    @property
    def cited(self) -> list[int]:
        return list(dict.fromkeys(int(marker["n"]) for marker in (self.closer or self).markers))

    @property
    def names(self) -> str:
        """Of a cell's row and column."""
        return ", ".join(filter(None, [self.row, self.column]))

    @property
    def in_full(self) -> str:
        """A cell says nothing without the names of its row and column."""
        return f"{self.names}: {self.text}" if self.names else self.text

    @property
    def introduces(self) -> bool:
        return self.shape == "title" or self.text.endswith((":", "："))


@dataclass
class Draft:
    text: str
    """With every marker in the form [1][2]."""
    statements: list[Statement] = field(default_factory=list)

    @property
    def cited(self) -> list[int]:
        return list(dict.fromkeys(int(marker["n"]) for marker in _markers(self.text)))


def parse_draft(text: str) -> Draft:
    draft = Draft(_ANY_MARKER.sub(_normalise, text.strip()))
    markers = _markers(draft.text)
    lines = re.sub(r"(?<=[a-z,])\n(?=[a-z]+ )", " ", draft.text).split("\n")
    offset, tables, columns = 0, 0, list[str]()
    lead_in: Statement | None = None
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        reader = _DraftLine(line, offset, markers, draft.statements)
        offset += len(line) + 1
        if "|" in line and TABLE_RULE.match(following):
            columns, tables = reader.read_header(), tables + 1
        elif "|" in line and columns:
            reader.read_row(columns)
        elif line.strip() and not _FENCE.match(line):
            columns, read = [], reader.read_sentences(lead_in)
            if read and read[-1].shape != "item":
                lead_in = read[-1] if read[-1].introduces else None
        for statement in reader.read if columns else ():
            statement.table = tables
    return draft


class _DraftLine:
    """Adds the statements of one line to those before it."""

    def __init__(
        self, text: str, offset: int, markers: Sequence[re.Match[str]], found: list[Statement]
    ) -> None:
        self._text, self._offset, self._found = text, offset, found
        self._markers = [marker for marker in markers if 0 <= marker.start() - offset < len(text)]
        self._first = len(found)

    @property
    def read(self) -> list[Statement]:
        return self._found[self._first :]

    def read_sentences(self, lead_in: Statement | None) -> list[Statement]:
        is_item = _ITEM.match(self._text)
        shape: Shape = "title" if _HEADING.match(self._text) else "item" if is_item else "prose"
        for span in _clauses(self._text):
            if (statement := self._add(span, shape)) and is_item:
                statement.lead_in = lead_in
        return self._share_markers()

    def read_header(self) -> list[str]:
        return [name.text if (name := self._add(span, "title")) else "" for span in self._cells()]

    def read_row(self, columns: Sequence[str]) -> None:
        """The first cell names the row. It is checked with each of the others."""
        row = None
        for index, span in enumerate(self._cells()):
            if not (cell := self._add(span, "cell")):
                continue
            if row is None:
                row = cell
            else:
                row.shape = "title"
                cell.row, cell.column = row.text, "".join(columns[index : index + 1])
        self._share_markers()

    def _cells(self) -> list[Span]:
        start = self._text.index("|") + 1 if self._text.lstrip().startswith("|") else 0
        spans = []
        while start < len(self._text) and (cell := _CELL.match(self._text, start)):
            spans.append(cell.span())
            start = cell.end() + 1
        return spans

    def _add(self, span: Span, shape: Shape) -> Statement | None:
        written = self._text[slice(*span)]
        start = self._offset + span[1] - len(written.lstrip())
        bare = written.strip()
        end = start + len(bare)
        own = [marker for marker in self._markers if start <= marker.start() < end]
        for marker in reversed(own):
            bare = bare[: marker.start() - start].rstrip() + bare[marker.end() - start :]
        bare = _DECORATION.sub("", bare).strip(" |")
        if not re.search(r"[\w█✓✔✅✗✘❌]", bare):
            for last in self._found[-1:]:
                last.markers += own
            return None
        line = (self._offset, self._offset + len(self._text))
        self._found.append(Statement(bare, start, end, line, shape, own))
        return self._found[-1]

    def _share_markers(self) -> list[Statement]:
        read = self.read
        for index, statement in enumerate(read):
            if statement.markers:
                for earlier in takewhile(lambda one: not one.markers, reversed(read[:index])):
                    earlier.closer = statement
        return read


def _normalise(match: re.Match[str]) -> str:
    if match["numbers"] is None:
        return match.group()
    numbers: list[int] = []
    for part in re.split("[,;，、]", match["numbers"]):
        ends = [int(number) for number in re.findall(r"\d+", part)]
        is_range = 0 <= ends[-1] - ends[0] <= _LONGEST_RANGE
        numbers += range(ends[0], ends[-1] + 1) if is_range else ends
    return "".join(f"[{n}]" for n in numbers)


def _markers(text: str) -> list[re.Match[str]]:
    return [match for match in _MARKER.finditer(text) if match["n"]]


def _clauses(line: str) -> Iterator[Span]:
    """Sentences, each with the markers that follow its full stop."""
    bullet = _BULLET.match(line)
    begin = reached = bullet.end() if bullet else 0
    for _, end in split_sentences(line[begin:]):
        end += begin
        after = len(line) - len(line[end:].lstrip())
        if trailing := _LEADING_MARKERS.match(line, after):
            end = trailing.end()
        if end > reached:
            yield from ((reached + a, reached + b) for a, b in split_at_gaps(line[reached:end]))
            reached = end
