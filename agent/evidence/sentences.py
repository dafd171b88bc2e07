"""Where sentences begin and end, in prose, lists and tables of any script."""

import re
from collections.abc import Iterator

Span = tuple[int, int]

# A quote is made of sentences, so text without punctuation must still come in pieces.
_LONGEST = 600
# A shorter line ended on purpose; it was not wrapped.
_WRAPPED_LINE = 40

_BOUNDARY = re.compile(
    r"""(?<![.!?…])[.!?…]{1,6}+["'”’“»)*_]{0,4}+(?:\[[\d, ]{1,20}\]){0,9}(?=\s)"""
    r"|[。！？؟।]{1,6}[”’」』）]{0,3}|\n"
)
_ABBREVIATION = re.compile(
    r"(?<![\w'’°/-])(?:[^\W\d_]|Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Rev|Sen|Gov|Lt|Col|Capt|Fig|Vol"
    r"|Art|Sec|Nr|Abs|vs|cf|ca|al|pp|approx|bzw|ggf|inkl|vgl|sog|Mio|Mrd|Chr|гг|им|ул|см|тыс)$"
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec|App|Art|Ex|Sec|Tab"
    r"|(?i:nos?|op|paras?|cl|ch|chap|sch|sched|sect|subs|reg|ref|fig|vol|tel|ext|inv|rs|ziff))$"
)
# "1." opens a list item, and German writes "am 3. Mai" and "im 19. Jahrhundert".
_ORDINAL = re.compile(
    r"(?:^\s*|\b(?:[AaIiVv]m|[Vv]om|[Zz]u[mr]|[Dd]e[mnrs]|[Dd]ie|[Dd]as|bis|und|ab|seit|\w+en) )"
    r"\d{1,2}$"
)
_GERMAN_DATE_WORD = re.compile(
    r"Jahrhundert|Jh\b|Januar\b|Februar\b|März|April|Mai\b|Ju[nl]i\b|August|September|Oktober"
    r"|November|Dezember"
)
_NEXT_WORD = re.compile(r"\s{0,80}(\S{0,20})")
_ROW_OR_ITEM = re.compile(r"\s*(?:[-*•#>]|\w{1,2}[.)] )|.*[|\t]")
_UNFINISHED = re.compile(r"(?:,|\b(?:the|an?|of|to|in|by|for|and|or|with|from|at|is|are)) *\r?$")
_LABEL = re.compile(r"[^-*•#>|][^|.!?:。！？：]{0,79}|\S{0,79}\w")
_FULL_STOP = re.compile(r"""[.!?。！？]["'”’»)*_]*$""")


def is_prose(sentence: str) -> bool:
    """Whether it ends as a sentence does. A heading, a row or a line of code does not."""
    return bool(_FULL_STOP.search(sentence))


def is_label(sentence: str) -> bool:
    """Whether it is a heading with no sign, or the term above its definition."""
    return bool(_LABEL.fullmatch(sentence))


def split_sentences(text: str) -> list[Span]:
    """Spans with no white space at either end. A list item or a table row is one sentence."""
    spans: list[Span] = []
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        if _ends_sentence(text, start, boundary):
            spans += _pieces(text, start, boundary.end())
            start = boundary.end()
    return [*spans, *_pieces(text, start, len(text))]


def _ends_sentence(text: str, start: int, boundary: re.Match[str]) -> bool:
    mark = boundary.group()
    if mark == "\n":
        return not _is_wrapped(text, boundary.start())
    if mark[0] not in ".!?…":
        return True
    following = _NEXT_WORD.match(text, boundary.end())
    word = following.group(1) if following else ""
    if word.isalpha() and word.islower():
        return False
    if mark != ".":
        return True
    before = text[max(start, boundary.start() - 24) : boundary.start()]
    if word[:1].isdigit() and _BEFORE_NUMBER.search(before):
        return False
    if before[-1:].isdigit():
        return not (_ORDINAL.search(before) or _GERMAN_DATE_WORD.match(word))
    return not _ABBREVIATION.search(before)


def _is_wrapped(text: str, newline: int) -> bool:
    line = text[max(0, newline - 200) : newline].rpartition("\n")[2]
    following = text[newline + 1 : newline + 200].partition("\n")[0].strip()
    if len(line) < _WRAPPED_LINE or not following or "|" in line or _ROW_OR_ITEM.match(following):
        return False
    return following[0].islower() or bool(_UNFINISHED.search(line))


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    while start < end:
        stop = end
        if end - start > _LONGEST:
            low, high = start + _LONGEST // 2, start + _LONGEST
            cuts = (text.rfind(mark, low, high) for mark in ("; ", "；", ", ", "，", " "))
            stop = next((cut + 1 for cut in cuts if cut >= 0), high)
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip())
        start = stop
