"""Case-insensitive patterns over every document's text, line by line, in linear time."""

import re
import time
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from mmap import mmap
from typing import Any

import re2

from citeloop.errors import InvalidInputError
from citeloop.knowledge.search.local_index.snapshot import SearchSnapshot, Selection
from citeloop.knowledge.search.local_index.text_pack import TextPack
from citeloop.readers.extraction import landmark_at
from citeloop.schemas import IndexState, Match, Matches
from citeloop.surrogates import valid_unicode

LONGEST_PATTERN = 1000
MOST_MATCHES = 100_000
MOST_SECONDS = 10.0

_CONTEXT = 200
_LONGEST_MATCH = 600

_SYNTAX = re.compile(r"[][\\.^$*+?{}()|]")
_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]", re.DOTALL)
_WORD_CHARACTERS = r"\pL\pM\pN_"
_WORD_START, _WORD_END = f"(?:^|[^{_WORD_CHARACTERS}])", f"(?:[^{_WORD_CHARACTERS}]|$)"
_OPENS = re.compile(r"(?:^|(?<!\\)\|)(?:\((?:\?\w*[:)])?)*$")
_CLOSES = re.compile(r"\)*(?:\||$)")


@dataclass
class _MatchSpans:
    spans: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """For each content, its matches as offsets into the pack."""
    complete: bool = True


def grep(
    local: SearchSnapshot,
    pattern: str,
    paths: Sequence[str] | None,
    offset: int,
    limit: int,
    index: IndexState,
) -> Matches:
    if not pattern.strip() or len(pattern) > LONGEST_PATTERN:
        raise InvalidInputError(
            f"Write a pattern of 1 to {LONGEST_PATTERN:,} characters.", code="invalid_pattern"
        )
    pattern = unicodedata.normalize("NFC", valid_unicode(pattern))
    selection = local.select(paths)
    regex = _compile(_for_every_script(pattern)) if _SYNTAX.search(pattern) else None
    found = _find(local.pack, selection, regex) if regex else _MatchSpans()
    literal = not found.spans and _SYNTAX.search(pattern) is not None
    if not found.spans:
        as_text = _find(local.pack, selection, _compile(re2.escape(pattern), pattern.isascii()))
        found = _MatchSpans(as_text.spans, found.complete and as_text.complete)
    documents = sorted((path, key) for key in found.spans for path in selection[key])
    total = sum(len(found.spans[key]) for _, key in documents)
    places = ((path, key, span) for path, key in documents for span in found.spans[key])
    return Matches(
        matches=[_match(local, *place) for place in islice(places, offset, offset + limit)],
        total_matches=total,
        total_documents=len(documents),
        literal=literal and total > 0,
        complete=found.complete,
        next_offset=offset + limit if offset + limit < total else None,
        index=index,
    )


def _compile(pattern: str, plain_ascii: bool = False) -> Any:
    """None if RE2 refuses it."""
    options = re2.Options()
    if plain_ascii:
        # In Unicode, k and s have a third case. That costs RE2 its fast scan, of thrice the speed.
        options.encoding = re2.Options.Encoding.LATIN1
    options.case_sensitive = False
    options.never_nl = options.never_capture = True
    options.log_errors = False
    try:
        return re2.compile(f"(?m){pattern}".encode(), options)
    except re2.error:
        return None


def _for_every_script(pattern: str) -> str:
    r"""RE2's `\w` and `\b` know only ASCII, so `\bотпуск\w*` would never match."""

    def widen(found: re.Match[str]) -> str:
        token = found[0]
        if token == r"\b":
            # At an end of the pattern, or of an alternative, it can be a character instead.
            if _OPENS.search(pattern, 0, found.start()):
                return _WORD_START
            if _CLOSES.match(pattern, found.end()):
                return _WORD_END
            beside = pattern[max(found.start() - 1, 0) : found.end() + 1]
            return token if beside.isascii() else ""
        if token.startswith("["):
            return re.sub(r"\\.", lambda e: _WORD_CHARACTERS if e[0] == r"\w" else e[0], token)
        return {r"\w": f"[{_WORD_CHARACTERS}]", r"\W": f"[^{_WORD_CHARACTERS}]"}.get(token, token)

    return _ESCAPE_OR_CLASS.sub(widen, pattern)


def _find(pack: TextPack, selection: Selection, regex: Any) -> _MatchSpans:
    found, count = _MatchSpans(), 0
    deadline = time.monotonic() + MOST_SECONDS
    for block in pack.blocks(selection):
        for start, end in _spans(regex, pack.data, *block):
            if count == MOST_MATCHES or time.monotonic() > deadline:
                return _MatchSpans(found.spans, complete=False)
            key = pack.key_at(start)
            if start < end <= pack.slots[key].text_end:
                found.spans.setdefault(key, []).append((start, end))
                count += 1
        # A linear scan can still be a slow one.
        if time.monotonic() > deadline:
            return _MatchSpans(found.spans, complete=False)
    return found


def _spans(regex: Any, data: mmap | bytes, at: int, stop: int) -> Iterator[tuple[int, int]]:
    """The character that ended one word may be the one that starts the next."""
    shares_gaps = _WORD_END.encode() in regex.pattern
    while at <= stop and (match := regex.search(data, at, stop)):
        start, end = match.span()
        yield start, end
        last = data[max(start, end - 4) : end].decode(errors="ignore")[-1:] if shares_gaps else ""
        gap = 0 if last.isalnum() or last == "_" else len(last.encode())
        at = max(end - gap, start + 1)


def _match(local: SearchSnapshot, path: str, key: int, span: tuple[int, int]) -> Match:
    """The line of a match, cut to the words around it."""
    data, slot = local.pack.data, local.pack.slots[key]
    before = data[slot.start : span[0]].decode(errors="ignore")
    matched = data[span[0] : span[1]].decode(errors="ignore")[:_LONGEST_MATCH]
    reach = min(span[0] + 4 * (_LONGEST_MATCH + _CONTEXT + 1), slot.text_end)
    after = data[span[0] : reach].decode(errors="ignore")[len(matched) :].partition("\n")[0]
    lead = before[-_CONTEXT - 1 :].rpartition("\n")[2]
    if len(lead) > _CONTEXT:
        lead = lead.split(" ", 1)[-1]
    if len(after) > _CONTEXT:
        after = after[: _CONTEXT + 1].rsplit(" ", 1)[0]
    landmark = landmark_at(local.pack.landmarks(key), len(before))
    return Match(
        path=path,
        version=local.files.texts[path].version,
        text=lead + matched + after,
        start=len(before) - len(lead),
        end=len(before) + len(matched) + len(after),
        line=before.count("\n") + 1,
        page=landmark.page,
        heading=landmark.heading,
    )
