"""What a cell holds, as far as its spelling tells. Headers are found by the contrast."""

import re
from collections import Counter
from collections.abc import Iterable

from citeloop.readers.blocks import Cell, Row

_SIGN = r"[A-Z]{0,2}[$€£¥₹₩₽₪₺₦]"
CURRENCY = (
    rf"(?:{_SIGN}|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|HKD|SGD|SEK|NOK|DKK|PLN|CZK|ZAR"
    r"|BRL|MXN|KRW|AED|SAR)"
)
_NOTE_MARK = r"(?: ?(?:[*†‡⁰¹²³⁴-⁾ᵃ-ᶻ]+|\([a-z1-9]\)))?"
_VALUE = re.compile(
    rf"[-+−–(<>~]?(?:{_SIGN}|[A-Z]{{3}} )? ?[-+−–(]? ?\.?\d[\d.,:/'’ TE+-]*"
    rf"\)? ?(?:%|{_SIGN}|[A-Z]{{3}})?\)?{_NOTE_MARK}"
)
_YEAR = r"(?:19|20)\d\d"
_PERIOD = re.compile(
    rf"(?:{_YEAR}(?: ?[-/] ?{_YEAR}|(?:[-/]\d\d){{0,2}})|\d\d?[./]\d\d?[./]\d{{2,4}}){_NOTE_MARK}"
)
_NO_VALUE = re.compile(
    r"\W*|#.*|n[./]?[adm]\.?|nan|null|none|nil|tb[acd]|unknown|pending|missing|free|closed|varies"
    r"|(?:not|see|on) [a-z ]+",
    re.I,
)
_THOUSANDS = re.compile(rf"{CURRENCY} ?['’]?000s?")
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", re.I)
_PERIOD_IN_WORDS = re.compile(
    rf"(?:(?:for the )?(?:\w+ ){{1,2}}end(?:ed|ing)|as (?:of|at)|at)? ?"
    rf"(?:{_MONTH.pattern}\.? \d\d?|\d\d? {_MONTH.pattern}),?(?: {_YEAR})?|(?:fiscal )?{_YEAR}",
    re.I,
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_ADDRESS = re.compile(r"\S+@\S+\.\w+|https?://\S+")
_LONGEST_CODE = 30

TEXT = "text"


def is_value(cell: str) -> bool:
    """A figure, a date or a time."""
    return bool(_VALUE.fullmatch(cell)) and not ("000" in cell and _THOUSANDS.fullmatch(cell))


def is_period(cell: str) -> bool:
    return bool(_PERIOD.fullmatch(cell))


def states_period(cell: str) -> bool:
    """Such as `2024` and `Year ended June 30,`."""
    return bool(_PERIOD_IN_WORDS.fullmatch(cell))


def is_missing(cell: str) -> bool:
    """Whether it stands where a value would, as `n/a` and a dash do."""
    return bool(_NO_VALUE.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not is_value(cell) and not is_missing(cell)


def is_bold(cell: str) -> bool:
    return isinstance(cell, Cell) and cell.bold


def all_bold(row: Row) -> bool:
    return bool(row) and all(map(is_bold, row.values()))


def kind_of(cell: str) -> str:
    """The same for the cells of one column: `INV-9` for INV-117, `9 kg` for 2.5 kg, or TEXT."""
    if _ADDRESS.fullmatch(cell):
        return "address"
    if len(cell) > _LONGEST_CODE or not _NUMBER.search(cell):
        return TEXT
    return _MONTH.sub("month", _NUMBER.sub("9", cell)).strip("-+−–()").removesuffix("s")


def column_cells(rows: Iterable[Row], column: int) -> list[str]:
    return [row[column] for row in rows if column in row and not is_missing(row[column])]


def usual_kind(cells: list[str]) -> str | None:
    """The kind of three cells in four, if there is one."""
    for kind, count in Counter(map(kind_of, cells)).most_common(1):
        if 4 * count >= 3 * len(cells):
            return kind
    return None
