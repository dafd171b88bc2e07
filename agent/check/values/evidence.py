"""Reads the values that evidence states, each with what its table says of it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from agent.check.values.find import find_values
from agent.check.values.tables import EvidenceCell, Row, find_cells, has_amounts
from agent.check.values.units import SCALE, SCALE_LETTERS, Unit, scale_of, units_at
from agent.check.values.value import Agreement, Value, compare
from agent.evidence.language import Language, detect_language
from agent.evidence.ledger import LedgerEntry
from agent.evidence.sentences import split_sentences

_CURRENCY = r"(?:[$€£¥₽₹]|\b(?:USD|EUR|GBP|CHF|JPY|CNY|INR))"
_CAPTION = re.compile(
    rf"(?:\b(?:in|в) |(?<![\d ]) ?{_CURRENCY} ?|[(（]|, |单位[：:](?:人民币)?)"
    rf"(?P<word>{SCALE.pattern})"
    r"(?! of (?!(?:\S+ )?(?:dollars|euros|pounds|shares)))"
    rf"|{_CURRENCY} ?(?P<letter>mm|[kmb])\b|(?:{_CURRENCY} ?|\()['’]?000s?\b|\bTEUR\b",
    re.I,
)
_UNIT_IN_NAME = re.compile(r"(?:[(\[（]|\bin |_)(?:in )?(?!s\))([^\s()\[\]）_]+)[)\]）]?$")
_PER_SHARE = re.compile(r"\bper\b|\bEPS\b|\bprice\b|\bje\b|на акцию|每股", re.I)


class Place(NamedTuple):
    """Offsets in the text of evidence `n`."""

    n: int
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Stated:
    """A value where it stands. One from the question or the answer has no `place`."""

    value: Value
    row: Row
    column: str | None = None
    """None, unless the value is a table's cell."""
    place: Place | None = None
    source: str = ""
    table_scale: int = 1


def read_words(text: str, language: Language, scales: Sequence[int] = ()) -> list[Stated]:
    """The values of a question, a heading or a claim, which may be meant in any of `scales`."""
    row = Row(0, text)
    return [Stated(_perhaps_scaled(value, scales), row) for value in find_values(text, language)]


def read_entry(entry: LedgerEntry, scales: Sequence[int] = ()) -> Iterator[Stated]:
    """A table may be cut from its caption, so its document or the question can lend `scales`."""
    for value, cell in _locate(entry.text):
        place = Place(entry.n, value.start, value.end)
        rest = cell.text.replace(value.text, "")
        is_cell = value.text in cell.text and not rest.strip(" \r()%$€£*+")
        # Prose under a caption may hold prices too, unless the caption is in the same sentence.
        is_figure = (
            is_cell
            or (value.dimension == "number" and not value.noun)
            or (value.is_money and read_scales(cell.row.text))
        )
        if not is_figure or value.kind not in ("number", "year"):
            value = _perhaps_scaled(value, read_scales(entry.text))
            yield Stated(value, cell.row, None, place, entry.source)
            continue
        caption = _caption_of(cell.row) or _caption_at(entry, value.start)
        if is_cell and ")" in rest + value.text and value.kind == "number":
            value = replace(value, number=-value.number, also=())
        read = _read_cell(value, cell, caption, scales)
        column = cell.column if is_cell else None
        yield Stated(read, cell.row, column, place, entry.source, read.scale // value.scale)


def best_matches(value: Value, stated: Sequence[Stated]) -> tuple[Agreement, list[Stated]]:
    """Those that bear the value out best, and how well."""
    matches = {
        each: compare(value, _as_money(each) if value.is_money else each.value) for each in stated
    }
    best = max(matches.values(), default=Agreement.NONE)
    return best, [each for each, match in matches.items() if best and match == best]


@lru_cache(maxsize=1024)
def read_scales(text: str) -> tuple[int, ...]:
    """Those that the text declares: "$ in millions", "(£000)", "单位：万元"."""
    words = [(SCALE.match(m["word"] or ""), m["letter"] or "k") for m in _CAPTION.finditer(text)]
    return tuple({scale_of(w) if w else SCALE_LETTERS[letter.lower()]: 0 for w, letter in words})


def _caption_of(row: Row) -> str:
    """A reader may repeat a table's caption as the last cell of each row."""
    last = row.cells.get("", "")
    return last if read_scales(last) else ""


def _caption_at(entry: LedgerEntry, offset: int) -> str:
    """The nearest above, or else the heading, or else a note below."""
    captions, heading = _captions(entry.text), entry.place(offset).heading or ""
    if above := bisect_right(captions, offset, key=lambda caption: caption[0]):
        return captions[above - 1][1]
    return captions[0][1] if captions and not read_scales(heading) else heading


@lru_cache(maxsize=256)
def _captions(text: str) -> list[tuple[int, str]]:
    lines = (line for line in re.finditer(r"[^\n]+", text) if read_scales(line[0]))
    # A scale in the name of a row or a column is that one's alone.
    return [(m.start(), m[0]) for m in lines if "|" not in m[0] or not has_amounts(m[0])]


@lru_cache(maxsize=256)
def _locate(text: str) -> list[tuple[Value, EvidenceCell]]:
    cells = list(find_cells(text))
    sentences = [EvidenceCell(a, b, "", Row(a, text[a:b])) for a, b in split_sentences(text)]
    located = []
    # Rows of figures give no sign of their language, and "other" reads 1.500 both ways.
    for value in find_values(text, detect_language(text, "other")):
        for spans in (cells, sentences):
            at = bisect_right(spans, value.start, key=lambda span: span.start) - 1
            if at >= 0 and (value.start < spans[at].end or spans is sentences):
                located.append((value, spans[at]))
                break
    return located


def _read_cell(value: Value, cell: EvidenceCell, caption: str, lent: Sequence[int]) -> Value:
    names = f"{cell.row.label}\n{cell.column}"
    if not value.unit and (unit := _named_unit(cell.column) or _named_unit(cell.row.label)):
        value = replace(value, kind="number", unit=unit, also=())
    if value.scale > 1 or (value.unit and not value.is_money):
        return value
    if read_scales(names):
        caption = names
    elif _PER_SHARE.search(names):
        return value
    elif not read_scales(caption) or value.step * 100 == 1:
        return _perhaps_scaled(value, read_scales(caption) or lent)  # Cents are likely per share.
    money = replace(value, unit=value.unit or _currency(caption))
    first, *others = (each.scaled(n) for each in (money, value) for n in read_scales(caption))
    return first.or_else(*others, *([] if value.unit else [_perhaps_scaled(value, lent)]))


def _as_money(stated: Stated) -> Value:
    """A cell under "$ in millions" may count stores. If it is money, it is millions of dollars."""
    value = stated.value
    if stated.table_scale == 1:
        return value
    return replace(value, also=tuple(r for r in value.also if r.unit == value.unit and r.scale > 1))


def _named_unit(name: str) -> Unit | None:
    named = _UNIT_IN_NAME.search(name)
    units, end = units_at(named[1], 0) if named else ([], 0)
    return units[0] if named and end == len(named[1]) else None


@lru_cache(maxsize=256)
def _currency(caption: str) -> Unit | None:
    starts = (word.start() for word in re.finditer(r"[$€£¥₽₹]|\b\w|(?<=[万千亿])\w", caption))
    return next((u for at in starts for u in units_at(caption, at)[0] if u[0].isupper()), None)


def _perhaps_scaled(value: Value, scales: Sequence[int]) -> Value:
    is_plain = value.scale == 1 and (value.is_money or value.dimension == "number")
    return value.or_else(*map(value.scaled, scales)) if is_plain and scales else value
