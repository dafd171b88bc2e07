"""Finds the date that a document gives itself at its head, and none that it only mentions."""

import re
from collections.abc import Iterator
from datetime import date

from citeloop.readers.metadata.dates import leading_date

SEARCHED_LENGTH = 4000
"""Other dates this far in show a diary or a ledger, whose dates are its entries'."""
_NEAR_START = 1200
_MOST_REPEATS = 2  # A letter may be dated again beside its signature.

_KIND = r"(?:issue|publication|report|invoice|letter|document)"
_LABEL = (
    rf"(?:{_KIND} date|date(?: of {_KIND}| issued)?|dated(?: as of)?"
    r"|(?:issued|published|last updated)(?: on)?"
    r"|(?:rechnungs|ausstellungs)?datum|fecha|dat[ao]|дата|日期|日付|날짜)"
)
# It starts a line or a field. After a mere word it is another date, such as `Due date`.
_LABELLED = re.compile(
    rf"(?:^|\| |\t|  |(?<=\d) ){_LABEL}(?: \([^()]*\))?(?:\s*[:：|]\s*|\s+)", re.I | re.M
)
_PLACE = re.compile(r"(?:[^\W\d_a-z][^\W\d_]+, )?(?:(?:den|le|il|a|am|dnia) )?")
_LEADS_ON = re.compile(
    r"(?:[:：]|\b(?:ended|ending|of|at|on|by|to|from|until|before|effective|due|deadline|date))$",
    re.I,
)
_SPAN = re.compile(r" ?(?:[-–—~]|to|until|through|bis|au) ?(?:\w+\.? )?\d(?!\d?:)", re.I)
_MARKUP = re.compile(r"^#+ |[*_]+", re.M)

_Found = Iterator[tuple[int, date | None]]
"""Each date's offset, and its day unless that is ambiguous."""


def dateline(head: str) -> date | None:
    """A labelled date outranks one that stands alone. Two of a rank that differ give none."""
    head = _MARKUP.sub("", head.partition("```")[0])  # Code quotes dates as examples.
    for find in (_labelled, _alone):
        found = list(find(head))
        if found and found[0][0] < _NEAR_START:
            days = {day for _, day in found}
            return days.pop() if len(days) == 1 and len(found) <= _MOST_REPEATS else None
    return None


def _labelled(head: str) -> _Found:
    for label in _LABELLED.finditer(head):
        if (found := leading_date(head[label.end() :])) and not _SPAN.match(found[1]):
            yield label.start(), found[0]


def _alone(head: str) -> _Found:
    above = None
    for line in re.finditer(r"\S.*", head):
        found = leading_date(_PLACE.sub("", line[0].rstrip(), count=1))
        if found and not found[1] and not (above and _goes_on(above, line)):
            yield line.start(), found[0]
        above = line


def _goes_on(above: re.Match[str], line: re.Match[str]) -> bool:
    """Whether the line is the value of some other label, or the rest of a sentence."""
    last, is_adjacent = above[0].split()[-1], line.start() == above.end() + 1
    return bool(_LEADS_ON.search(last)) or (is_adjacent and last.isalpha() and last.islower())
