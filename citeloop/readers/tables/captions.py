"""What a table is about, and the scale of its figures. Its rows mean little without them."""

import re
from collections.abc import Iterable

from citeloop.readers.tables.values import CURRENCY

_MONEY = rf"(?:(?-i:{CURRENCY})|(?:U\.?S\.? )?(?:dollars|euros?|pounds))"
_SIZE = (
    r"(?:thousands?|[mb]illions?|lakhs?|crores?|['’]?000s?"
    r"|mio|mrd|tsd|tausend|millionen|milliarden|milliers|milliards|millones|milioni)"
)
_STATED_SCALE = (
    rf"(?:\b(?:in|en) (?:{_MONEY} ?)?{_SIZE}|\b(?:thousands|millions|billions) of {_MONEY}"
    rf"|(?<!\w){_MONEY} ?(?:in )?(?:{_SIZE}|m|bn|k)|(?<=\()(?:thousands|millions|billions|000s))\b"
    # Not `in Thousand Oaks`, and not `in millions of homes`.
    rf"(?!(?: of)? (?!(?:of )?{_MONEY}|of (?:shares|units)|except|unless|and\b|but\b)\w)"
)
_SCALE = re.compile(_STATED_SCALE, re.I)
_BRACKETED = re.compile(r"\([^()]{2,160}\)")
_NUMBERED = re.compile(r"(?:tab(?:le|elle|leau|la|ela|ella|el|\.)|таблица|表) ?[a-z]?\.?\d", re.I)
_SENTENCE_START = re.compile(r"(?<=[a-z)][.!?] )(?=[A-Z])")
_LONGEST_TITLE = 120
_LONGEST_LEAD_IN = 300


def scale_in(lines: Iterable[str]) -> str:
    """The last statement of scale, whole, since it may have exceptions, and without brackets."""
    for line in reversed(list(lines)):
        for bracketed in reversed(_BRACKETED.findall(line)):
            if _SCALE.search(bracketed):
                return str(bracketed[1:-1].strip())
        if found := _SCALE.search(line):
            is_short = len(line) <= _LONGEST_TITLE // 2
            return (line if is_short else line[found.start() :][:_LONGEST_TITLE]).strip(" .:*_#")
    return ""


def is_scale(cell: str) -> bool:
    """Whether it states a scale and names nothing: `(in millions)`, but not `Sales in millions`."""
    if len(cell) > _LONGEST_LEAD_IN or not (found := _SCALE.search(cell)):
        return False
    lead = cell[: found.start()].lower().replace("(", " ").split()
    return bool(_BRACKETED.fullmatch(cell)) or set(lead) <= {"all", "amounts", "figures", "are"}


def caption_start(line: str) -> int | None:
    """Where the caption starts in a line just above a table: a title, or a sentence leading in."""
    if not re.match(r"[*_]*+[\w($€£]", line) or " | " in line:
        return None
    if len(line) <= _LONGEST_LEAD_IN and (_NUMBERED.match(line.lstrip("*_")) or is_scale(line)):
        return 0
    start = max((found.start() for found in _SENTENCE_START.finditer(line)), default=0)
    last = line[start:].rstrip("*_")
    leads_in = last.endswith(":") or any(map(_SCALE.search, _BRACKETED.findall(last)))
    if leads_in and len(last) <= _LONGEST_LEAD_IN:
        return start
    if start or len(line) > _LONGEST_TITLE or line[0].islower() or ": " in line:
        return None
    return 0 if last[-1] not in ".!?;,。" and re.search(r"[^\W\d]{2}", line) else None
