"""Shows a spreadsheet's stored number as its format does: 007, 15%, $1,200.50.

Dates and times are the exception. They are written as ISO 8601, since 01/02/03 depends on the
country of the computer that shows it.
"""

import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

BUILT_IN_FORMATS = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    **dict.fromkeys((5, 6, 37, 38, 41, 42), "#,##0"),
    **dict.fromkeys((7, 8, 39, 40, 43, 44), "#,##0.00"),
    **dict.fromkeys((14, 15, 16, *range(27, 32), 36, *range(50, 59)), "yyyy-mm-dd"),
    **dict.fromkeys((18, 20, 32, 34), "h:mm"),
    **dict.fromkeys((19, 21, 33, 35, 45, 47), "h:mm:ss"),
    17: "mmm-yy",
    22: "yyyy-mm-dd h:mm",
    46: "[h]:mm:ss",
    48: "0.0E+0",
}

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|e[+-][0#]+|.', re.I | re.S)
_DURATION = re.compile(r"\[(?:h+|m+|s+)\]", re.I)
_CONDITION = re.compile(r"\[[<>=]")
_ALREADY_GENERAL = re.compile(r"-?[1-9]\d{0,8}(?:\.\d{0,5}[1-9])?")
_DIGITS = ("0", "#", "?")
_WIDE = Context(prec=400, rounding=ROUND_HALF_UP)


def show_stored(stored: str, code: str, from_1904: bool = False) -> str:
    """`stored` is the number as the file spells it. What cannot be formatted is left as it is."""
    if code == "General" and _ALREADY_GENERAL.fullmatch(stored):
        return stored
    try:
        return show(float(stored), code, from_1904)
    except (ValueError, ArithmeticError):
        return stored


def show(number: float, code: str = "General", from_1904: bool = False) -> str:
    sections = _sections(code)
    # Under conditions, the first section may be meant for numbers of quite another size.
    tokens = ["General"] if _CONDITION.search(code) else sections[0]
    letters = {token.lower() for token in tokens}
    if any(map(_DURATION.fullmatch, tokens)):
        return show_duration(timedelta(days=number), seconds="s" in letters)
    if letters & set("ymdhs") and (":" in letters or not letters & set(_DIGITS)):
        return _show_moment(number, letters, from_1904)
    # Excel keeps 15 digits, which is what hides the 4 at the end of 0.1 + 0.2.
    value = Decimal(f"{number:.15g}")
    if value < 0 and tokens is sections[0] and sections[1:] and set(sections[1]) & set(_DIGITS):
        shown = _show_number(-value, sections[1])
        # Colour alone can mark a negative, and text has none.
        return shown if set(shown) & set("-−(") else f"-{shown}"
    return "-" * (value < 0) + _show_number(abs(value), tokens)


def show_duration(duration: timedelta, seconds: bool = True) -> str:
    minutes, rest = divmod(abs(round(duration.total_seconds())), 60)
    sign = "-" * (duration < timedelta(0))
    return f"{sign}{minutes // 60}:{minutes % 60:02}" + f":{rest:02}" * seconds


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections


def _show_moment(serial: float, letters: set[str], from_1904: bool) -> str:
    # Excel counts a 29 February 1900 that never was.
    epoch = "1904-01-01" if from_1904 else "1899-12-31" if serial < 60 else "1899-12-30"
    moment = datetime.fromisoformat(epoch) + timedelta(seconds=round(serial * 86400))
    day, clock = moment.isoformat().split("T")
    clock = clock if "s" in letters else clock[:5]
    if not letters & set("hs"):
        return day if "d" in letters else day[:7] if "m" in letters else day[:4]
    return f"{day} {clock}" if letters & set("yd") else clock


def _show_number(value: Decimal, tokens: list[str]) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    exponent = any(token[:2].lower() in ("e+", "e-") for token in tokens)
    if not places or "/" in tokens[places[0] : places[-1]]:
        general = f"{value:f}" if -10 < value.adjusted() < 21 else f"{value:E}"
        spelt = [token.lower() == "general" for token in tokens]
        if not any(spelt):
            return general
        return "".join(general if s else _literal(t) for s, t in zip(spelt, tokens, strict=True))
    first, last = places[0], places[-1] + 1
    first -= tokens[first - 1 : first] == ["."]
    before, body, after = tokens[:first], tokens[first:last], tokens[last:]
    point = body.index(".") if "." in body else len(body)
    if exponent:
        return f"{float(value):.{len(body[point + 1 :])}E}"
    # A trailing comma shows thousands. Unless a unit says so, the bare figure would mislead.
    scale = 3 * after.count(",") if any(map(_literal, after)) else 0
    figure = _fill(value.scaleb(2 * tokens.count("%") - scale), body[:point], body[point + 1 :])
    return "".join([*map(_literal, before), figure, *map(_literal, after)]).strip()


def _fill(value: Decimal, whole: list[str], fraction: list[str]) -> str:
    rounded = _WIDE.quantize(value, Decimal(1).scaleb(-sum(t in _DIGITS for t in fraction)))
    digits, _, decimals = f"{rounded:f}".partition(".")
    decimals = decimals.rstrip("0").ljust(fraction.count("0"), "0")
    digits = digits.zfill(whole.count("0"))
    digits = f"{int(digits):,}" if "," in whole else _interleave(digits, whole)
    return f"{digits}.{decimals}" if decimals else digits


def _interleave(digits: str, mask: list[str]) -> str:
    """Fill a mask such as 000-0000 from the right."""
    shown = ""
    for token in reversed(mask):
        if token in _DIGITS:
            digits, shown = digits[:-1], digits[-1:] + shown
        elif digits:
            shown = _literal(token) + shown
    return digits + shown


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[_*,.@":
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')
