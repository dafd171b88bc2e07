"""Takes a Markdown draft apart into statements, each with the markers that stand for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal

from agent.check.talk import split_at_gaps
from agent.evidence.sentences import Span, split_sentences

Shape = Literal["prose", "item", "title"]

_CODE = r"```.*?(?:```|\Z)|`[^`\n]+`"
_ANY_MARKER = re.compile(
    rf"{_CODE}|(?:\[\[|[\[【［])\^?(?:(?i:source|evidence|doc) ?)?"
    r"(?P<numbers>\d{1,9}(?: ?[,;，、–-] ?\d{1,9}){0,20})(?:\]\]|[\]】］])(?:\(#?\w*\))?",
    re.DOTALL,
)
_MARKER = re.compile(rf"{_CODE}|\[(?P<n>\d{{1,9}})\]", re.DOTALL)
_LEADING_MARKERS = re.compile(r"(?:\[\d+\][ ,]*)+[.。]?")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)]|\|) ?")
_BULLET = re.compile(r"\s*(?:>\s*)*(?:[-*+•] |\d{1,3}[.)] (?!\[\d+\]\W*$)|#{1,6} |\|)?\s*")
_HEADING = re.compile(r"\s*(?:#{1,6} .*|\*\*[^*.\[]+\*\*:?\s*)$")
_FENCE = re.compile(r"\s*```\w*\s*$")
_TABLE_RULE = re.compile(r"[\s|:]*---[\s|:-]*$")
_DECORATION = re.compile(r"\*+|`+|~~|(?<!\w)_+|_+(?!\w)|<br ?/?>")
_CLOSING = " .!?。！？|:,;"
_LONGEST_RANGE = 20


@dataclass(eq=False)
class Statement:
    text: str
    """Without markers or Markdown."""
    end: int
    shape: Shape
    block: int
    """Blank lines part blocks."""
    markers: list[re.Match[str]]
    closer: "Statement | None" = None
    """The next statement of its line that has markers, if it has none."""
    items_below: int = 0

    @property
    def cited(self) -> list[int]:
        return list(dict.fromkeys(int(marker["n"]) for marker in (self.closer or self).markers))

    @property
    def quoted(self) -> str:
        """For a message about it."""
        return f'"{self.text}"' if len(self.text) <= 120 else f'"{self.text[:117]}..."'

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

    def with_markers(self, used: dict[Statement, Sequence[int]]) -> str:
        """The text with markers that name the evidence that each statement does rest on."""
        everywhere = {n for numbers in used.values() for n in numbers}
        edits: list[tuple[Span, str]] = []
        for statement in self.statements:
            group = [other for other in used if statement in (other, other.closer)]
            kept = {n for other in group for n in used[other]} if group else everywhere
            added = "".join(f"[{n}]" for n in self._unmarked(statement, used))
            edits += self._edits(statement, kept, added)
        text = self.text
        for (start, end), replacement in sorted(edits, reverse=True):
            text = text[:start] + replacement + text[end:]
        return text

    def _unmarked(self, statement: Statement, used: dict[Statement, Sequence[int]]) -> list[int]:
        """A statement without markers may share those that its block will keep."""
        marked = [s for s in self.statements if s.block == statement.block and s.markers]
        shown = statement.cited or [n for other in marked for n in used.get(other, other.cited)]
        return [n for n in used.get(statement, ()) if n not in shown]

    def _edits(
        self, statement: Statement, kept: set[int], added: str
    ) -> Iterator[tuple[Span, str]]:
        if added and not statement.markers:
            end = len(self.text[: statement.end].rstrip(_CLOSING))
            yield (end, end), f" {added}"
        for marker in statement.markers:
            start, end = marker.span()
            replacement = marker.group() * (int(marker["n"]) in kept)
            replacement += added * (marker is statement.markers[-1])
            if not replacement and self.text[start - 1] == " " and self.text[end : end + 1] != "[":
                start -= 1
            yield (start, end), replacement


def parse_draft(text: str) -> Draft:
    draft = Draft(_ANY_MARKER.sub(_normalise, text.strip()))
    markers = _markers(draft.text)
    block = offset = 0
    lines = _unwrapped_lines(draft.text)
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        block += not line.strip()
        if not _FENCE.match(line):
            inside = [marker for marker in markers if 0 <= marker.start() - offset < len(line)]
            _read_line(draft, line, offset, _shape(line, following), block, inside)
        offset += len(line) + 1
    _count_items(draft.statements, draft.text)
    return draft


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


def _unwrapped_lines(text: str) -> list[str]:
    return re.sub(r"(?<=[a-z,])\n(?=[a-z]+ )", " ", text).split("\n")


def _shape(line: str, following: str) -> Shape:
    if _HEADING.match(line) or ("|" in line and _TABLE_RULE.match(following)):
        return "title"
    return "item" if _ITEM.match(line) and not line.startswith("**") else "prose"


def _read_line(
    draft: Draft, line: str, offset: int, shape: Shape, block: int, markers: list[re.Match[str]]
) -> None:
    first = len(draft.statements)
    for start, end in _clauses(line):
        own = [marker for marker in markers if start <= marker.start() - offset < end]
        bare = line[start:end]
        for marker in reversed(own):
            at = marker.start() - offset - start
            bare = bare[:at].rstrip() + bare[at + len(marker.group()) :]
        bare = _DECORATION.sub("", bare).strip(" |\r")
        if re.search(r"[\w█]", bare):
            draft.statements.append(Statement(bare, offset + end, shape, block, own))
        elif draft.statements:
            draft.statements[-1].markers += own
    closer = None
    for statement in reversed(draft.statements[first:]):
        if statement.markers:
            closer = statement
        else:
            statement.closer = closer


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


def _count_items(statements: Sequence[Statement], text: str) -> None:
    """So that "There are three rules:" can be held against the list below it."""
    previous: Statement | None = None
    for is_item, run in groupby(statements, key=lambda statement: statement.shape == "item"):
        group = list(run)
        if not is_item:
            previous = next((s for s in reversed(group) if s.shape == "prose"), group[-1])
        elif previous:
            starts = {text.rfind("\n", 0, item.end) + 1 for item in group}
            previous.items_below = sum(text[start] != " " for start in starts) or len(starts)
