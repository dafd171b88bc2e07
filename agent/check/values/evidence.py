"""Reads the values that evidence states, each with what its table says of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from agent.check.values.find import find_values
from agent.check.values.tables import Cell, Row, read_rows
from agent.check.values.units import PERCENT, SCALE, SCALE_LETTERS, Unit, scale_of, units_at
from agent.check.values.value import Match, Value, compare
from agent.evidence.language import Language, detect_language
from agent.evidence.ledger import LedgerEntry

_CURRENCY = r"(?:[$€£¥₽₹]|\b(?:USD|EUR|GBP|CHF|JPY|RMB|CNY|INR)\b)"
_SCALE_AFTER = re.compile(rf"(?:\b(?:in|в)|{_CURRENCY}|[(（,]|单位[：:](?:人民币)?)\s?$", re.I)
_SHORT_SCALE = re.compile(
    rf"{_CURRENCY}\s?(?P<letter>mm|[kmb])\b|(?:{_CURRENCY}\s?|\(|\bin )['’]?000s?\b(?![,.]\d)"
    r"|\bT(?:EUR\b|€)",
    re.I,
)
_ENDS_CAPTION = re.compile(r"(?! of (?!(?:U\.?S\.? |\w+ian )?(?:dollars|euros|pounds|shares)))")
_NAMED_UNIT = re.compile(r"[(\[（]\s?(?:in )?|\bin |, |_")
_PER_SHARE = re.compile(r"\bper\b|\bEPS\b|\bprice\b|\bpar value|\bje\b|на акцию|每股", re.I)


class Place(NamedTuple):
    """Offsets in the text of evidence `n`."""

    n: int
    start: int
    end: int


class Caption(NamedTuple):
    """What "$ in millions" or "Weight (kg)" says of the numbers under it."""

    scales: tuple[int, ...] = ()
    unit: Unit | None = None


@dataclass(frozen=True, eq=False)
class Stated:
    """A value where it stands. One from the question or the answer has no `place`."""

    value: Value
    """With the scale and unit that its table gives it."""
    written: Value
    row: Row
    cell: Cell
    place: Place | None = None
    source: str = ""

    def seen_by(self, claimed: Value) -> Value:
        """A cell under "$ in millions" may count stores. If it is money, it is millions of $."""
        if not claimed.is_money or self.value.scale == self.written.scale:
            return self.value
        scaled = (r for r in self.value.also if r.scale > 1 and r.unit == self.value.unit)
        return replace(self.value, also=tuple(scaled))


def read_entry(
    entry: LedgerEntry, others: Sequence[LedgerEntry] = (), question: str = ""
) -> list[Stated]:
    """A table may be cut from its caption, so `others` of its document can lend it one."""
    rows = _read_text(entry.text)
    captions = [read_caption(row.text) for row in rows]
    nearby = [*captions, *(read_caption(o.text) for o in others if o.source == entry.source)]
    nearby.append(read_caption(question))
    possible = tuple({scale: None for caption in nearby for scale in caption.scales})
    above = Caption()
    stated = []
    for row, caption in zip(rows, captions, strict=True):
        if caption.scales and not row.is_record:
            above = caption
        general = above if above.scales else read_caption(entry.place(row.start).heading or "")
        for cell, written in row.values():
            value = _read_cell(written, cell, row, general, possible)
            place = Place(entry.n, written.start, written.end)
            stated.append(Stated(value, written, row, cell, place, entry.source))
    return stated


def read_words(text: str, language: Language) -> list[Stated]:
    """The values of a question, a heading or a claim."""
    row = Row(0, text, (cell := Cell(text, "", tuple(find_values(text, language))),))
    scales = read_caption(text).scales
    return [Stated(with_scales(v, scales), v, row, cell) for v in cell.values]


def best_matches(value: Value, stated: Sequence[Stated]) -> tuple[Match, list[Stated]]:
    """Those that bear the value out best, and how well."""
    matches = [(each, compare(value, each.seen_by(value))) for each in stated]
    best = max((match for _, match in matches), default=Match.NONE)
    return best, [each for each, match in matches if match == best and match]


def context_of(entry: LedgerEntry) -> Iterator[str]:
    """What the model was shown with the text: headings, pages and the file's name."""
    for place in (entry, *entry.landmarks):
        yield place.heading or ""
        yield f"page {place.page}" if place.page else ""
    yield entry.source


@lru_cache(maxsize=1024)
def read_caption(text: str) -> Caption:
    scales, unit = [], None
    for word in SCALE.finditer(text):
        before = text[max(0, word.start() - 8) : word.start()]
        is_named = _SCALE_AFTER.search(before) and _ENDS_CAPTION.match(text, word.end())
        if is_named and scale_of(word) >= 1000 and not re.search(rf"\d\s?{_CURRENCY}?\s?$", before):
            scales.append(scale_of(word))
    for short in _SHORT_SCALE.finditer(text):
        scales.append(SCALE_LETTERS[(short["letter"] or "k").lower()])
    if scales and len(text) < 200:
        starts = (word.start() for word in re.finditer(r"[$€£¥₽₹]|\b\w|(?<=[万千亿])\w", text))
        unit = next((u for at in starts for u in units_at(text, at)[0] if u.is_money), None)
    return Caption(tuple(dict.fromkeys(scales)), unit)


def with_scales(value: Value, scales: Sequence[int]) -> Value:
    """The value, which may also be meant in any of these scales."""
    if value.kind not in ("number", "year") or value.scale > 1 or value.is_ratio:
        return value
    return replace(value, also=(*value.also, *(_scaled(value, scale) for scale in scales)))


@lru_cache(maxsize=256)
def _read_text(text: str) -> Sequence[Row]:
    # Rows of figures give no sign of their language, and "other" reads 1.500 both ways.
    language = detect_language(text, "other")
    return read_rows(text, find_values(text, language))


def _read_cell(
    value: Value, cell: Cell, row: Row, general: Caption, possible: Sequence[int]
) -> Value:
    if value.kind not in ("number", "year") or not cell.is_figure:
        return with_scales(value, general.scales)
    if "(" in cell.text and ")" in cell.text and value.number > 0 and value.kind == "number":
        value = replace(value, number=-value.number, also=())
    names = (cell.column, row.label)
    if unit := value.unit or next(filter(None, map(_named_unit, names)), None):
        value = replace(value, kind="number", unit=unit)
    own = next((caption for caption in map(read_caption, names) if caption.scales), None)
    caption = own or general
    if value.scale > 1 or (value.unit and not value.is_money):
        return value
    if not value.unit and abs(value.number) <= 1:  # A spreadsheet's 0.25 may be 25%.
        share = replace(value, number=value.number * 100, unit=PERCENT)
        value = replace(value, also=(*value.also, share))
    # A caption excepts amounts per share, which have cents, but their rows may not say so.
    is_per_share = any(map(_PER_SHARE.search, names)) or re.search(r"^\D*\d+\.\d\d\D*$", cell.text)
    if not caption.scales or (is_per_share and not own):
        is_excepted = caption.scales and any(map(_PER_SHARE.search, names))
        return value if is_excepted else with_scales(value, caption.scales or possible)
    money = replace(value, unit=value.unit or caption.unit)
    readings = [_scaled(money, scale) for scale in caption.scales]
    if not value.unit:  # It may count shares or stores, in the table's scale or not.
        readings += [_scaled(value, scale) for scale in caption.scales]
        readings += value.readings
    return replace(readings[0], also=tuple(readings[1:]))


def _scaled(value: Value, scale: int) -> Value:
    number, step = value.number * scale, value.step * scale
    return replace(value, kind="number", number=number, step=step, scale=scale, also=())


@lru_cache(maxsize=1024)
def _named_unit(name: str) -> Unit | None:
    for opening in _NAMED_UNIT.finditer(name):
        units, end = units_at(name, opening.end())
        if (
            units
            and name[end : end + 1] in ("", ")", "]", "）")
            and name[opening.end() : end] != "s"
        ):
            return units[0]
    return None
