"""Finds numbers, in digits or words, and reads the sign, scale and unit around each."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from agent.check.values.spelled import final_scale, find_spelled
from agent.check.values.units import PERCENT, SCALE, SCALE_LETTERS, YEAR, Unit, scale_of, units_at
from agent.check.values.value import Hedge, Period, Value
from agent.evidence.language import UNSPACED, Language, fold, is_function_word

_DIGITS = re.compile(
    r"(?<![\d█])(?:(?:(?P<whole>\d{1,3})[ -])?(?P<above>[1-9])[/⁄](?P<below>[2-8]|1[06])(?![\d/])"
    r"|(?P<mixed>\d{1,3})? ?(?P<vulgar>[¼½¾⅓⅔⅛])"
    r"|(?P<grouped>(?<!\d[.,])[1-9]\d{0,2}(?:(?:,\d\d){1,3},\d{3}"
    r"|(?P<mark>[,.'’ \u00a0\u202f\u2009])\d{3}(?:(?P=mark)\d{3}){0,6}))"
    r"(?:[.,](?P<cents>\d{1,12}))?(?![.,]?\d)"
    r"|(?P<plain>\d{1,24}|(?<![\w.])(?=\.\d))(?:(?P<point>[.,])(?P<decimals>\d{1,12})(?!,\d))?)"
    r"(?![\d█])"
)
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]{{1,40}}|[{UNSPACED}]")
_GAP = re.compile(r"(?:st|nd|rd|th)?[)*+]{0,3}[多余]?[ \u00a0\u202f\u2009\n-]?\*{0,2}")
_HALF = re.compile(r"[ -]and[ -]a[ -]half")
_SCALE_LETTER = re.compile(r"(?:mm|[kmbt])(?![\w/])", re.I)
_CURRENCY = re.compile(r"(?:(?:\b[A-Z]{1,2})?[$€£¥￥₽₹₩]|\b(?:[A-Z]{3}|Rs\.?))(?=\s{0,3}[(−-]?$)")
_MINUS = re.compile(r"(?:(?<![\w%)\].,°-])(?<![\d%] )[-−]|\b[Mm]inus |\b[Nn]egative |零下)$")
_IN_WORD = re.compile(r"(?:[A-Za-z_]|[A-Z]-|\[|⟦)$")
_ENDS_LABEL = re.compile(r"(?!(?:st|nd|rd|th|s|x|er)\b)[A-Za-z]|-[A-Z]\b|[\]⟧]")
_LIST_NUMBER = re.compile(r"(?:^|\n)[#* ]{0,8}\(?$")
_HEDGES: dict[Hedge, str] = {
    "about": r"about|around|roughly|approx\w*\.?|nearly|almost|some|circa|close to|etwa|rund|ca\."
    r"|knapp|fast|ungefähr|около|примерно|почти|大?约|近|[~≈]",
    "over": r"over|above|(?:more|greater) than|topp\w+|exceed\w*|über|mehr als|более|свыше|超过",
    "under": r"under|below|(?:less|fewer) than|unter|weniger als|менее|不到",
}
HEDGE = re.compile(
    rf"(?<![a-zа-я])(?:{'|'.join(f'(?P<{name}>{words})' for name, words in _HEDGES.items())}) ?$",
    re.I,
)


def find_numbers(text: str, language: Language) -> Iterator[Value]:
    """Spans may overlap, and the likelier reading comes first."""
    for match in _DIGITS.finditer(text):
        yield from _read_match(match, language)
    for number, start, end, doubtful in find_spelled(text, language):
        scale = final_scale(text[start:end])
        value = Value(start, end, "", number=number, scale=scale, step=Decimal(scale))
        yield _read_around(replace(value, doubtful=doubtful), text, language)


def _read_match(match: re.Match[str], language: Language) -> Iterator[Value]:
    text = match.string
    start, end = match.end() - len(match[0].lstrip()), match.end()
    if match["below"] and int(match["above"]) >= int(match["below"]):
        yield from _read_each(match, language)
        return
    parts = tuple(_read_each(match, language)) if match["mark"] == " " else ()
    # English sets numbers side by side, in a table, more often than it groups digits with spaces.
    is_prose = _WORD.match(text, end + 1) and text[end] != "\n"
    if parts and language in ("en", "zh") and " 0" not in match[0] and not is_prose:
        yield from parts
        return
    first, *others = (
        _read_around(Value(start, end, "", number=number, step=step), text, language)
        for number, step in _read_digits(match, language)
    )
    yield replace(first, also=(*first.also, *others), parts=() if " 0" in match[0] else parts)


def _read_each(match: re.Match[str], language: Language) -> Iterator[Value]:
    for part in re.compile(r"\d+(?:\.\d+)?").finditer(match.string, *match.span()):
        yield _read_around(Value(*part.span(), "", number=Decimal(part[0])), match.string, language)


def _read_digits(match: re.Match[str], language: Language) -> list[tuple[Decimal, Decimal]]:
    """Each reading with the worth of its last digit."""
    if match["below"] or match["vulgar"]:
        share = int(match["above"]) / int(match["below"]) if match["below"] else None
        fraction = Decimal(f"{share or unicodedata.numeric(match['vulgar']):.6f}")
        return [(int(match["whole"] or match["mixed"] or 0) + fraction, Decimal("0.01"))]
    if grouped := match["grouped"]:
        whole = re.sub(r"\D", "", grouped)
        readings = [f"{whole}.{match['cents'] or ''}"]
        if match["mark"] in (",", ".") and len(grouped) == len(whole) + 1 and not match["cents"]:
            decimal = grouped.replace(",", ".")
            if language in ("en", "zh"):
                readings = [decimal] if match["mark"] == "." else readings
            elif match["mark"] == "," and language != "other":
                readings.insert(0, decimal)
            elif language != "de":
                readings.append(decimal)
    else:
        readings = [f"{match['plain']}.{match['decimals'] or ''}"]
    numbers = [Decimal(reading) for reading in readings]
    return [(number, Decimal(1).scaleb(int(number.as_tuple().exponent))) for number in numbers]


def _read_around(value: Value, text: str, language: Language) -> Value:
    digits = text[value.start : value.end]
    value, currencies = _read_before(value, text)
    value = _read_scale(value, text, is_money=bool(currencies))
    value = replace(value, text=text[value.start : value.end], figure=text[value.start : value.end])
    units, end, noun = _read_after(value, text, language)
    if currencies and not (units and units[0].dimension == currencies[0].dimension):
        units, end, noun = currencies, value.end, ""
    is_year = len(digits) == 4 and value.text == digits and 1000 <= value.number <= 2100
    if not units and not is_year and value.scale == 1 and _is_label(value, text):
        return replace(value, kind="label", doubtful=True)
    measured = replace(value, end=end, text=text[value.start : end])
    readings = [replace(measured, unit=unit) for unit in units]
    if noun or not units:
        readings.append(replace(value, noun=noun))
    if is_year:
        in_word = bool(_IN_WORD.search(text[max(0, value.start - 2) : value.start]))
        period = Period(int(value.number))
        year = replace(value, kind="year", period=period, noun=noun, doubtful=in_word)
        is_duration = units == [YEAR] and text[end - 1] in "snт"  # "2000 years", but "2000年".
        if not units or (units[0].dimension == "time" and not is_duration):
            readings = [year, *readings] if units else [year]
    if readings[0].dimension == "fahrenheit":
        readings.append(replace(measured, number=(value.number - 32) * 5 / 9, unit=Unit("celsius")))
    if text[value.end : end] == "m":  # Metres, or millions.
        readings.append(replace(measured, number=value.number * 10**6, step=value.step * 10**6))
    return replace(readings[0], also=tuple(readings[1:]))


def _read_before(value: Value, text: str) -> tuple[Value, list[Unit]]:
    start, number, units = value.start, value.number, list[Unit]()
    if sign := _CURRENCY.search(text, max(0, start - 8), start):
        units = [unit for unit in units_at(sign[0], 0)[0] if unit.is_money]
        # In a row of "5 € 6 €", a sign belongs to the number before it.
        if re.search(r"\d ?$", text[max(0, sign.start() - 2) : sign.start()]) and re.match(
            rf" ?{re.escape(sign[0])}(?! ?\(?\d)", text[value.end : value.end + 7]
        ):
            units = []
        if units:
            start, number = sign.start(), -number if text[start - 1] in "−-" else number
    elif text.endswith("百分之", 0, start):
        start, units = start - 3, [PERCENT]
    if minus := _MINUS.search(text, max(0, start - 9), start):
        start, number = minus.start(), -number
    hedge = HEDGE.search(text, max(0, start - 16), start)
    named = next((name for name in _HEDGES if hedge and hedge[name]), value.hedge)
    return replace(value, start=start, number=number, hedge=named), units


def _read_scale(value: Value, text: str, *, is_money: bool) -> Value:
    number, end, step, scale = value.number, value.end, value.step, 1
    if half := _HALF.match(text, end):
        number, end, step = number + Decimal("0.5"), half.end(), Decimal("0.1")
    if "(" in text[value.start : end] and text.startswith(")", end):
        end += 1
    while scale < 10**12 and (word := SCALE.match(text, _after_gap(text, end))):
        scale, end = scale * scale_of(word), word.end()
    letter = _SCALE_LETTER.match(text, end + (is_money and text.startswith(" ", end)))
    # Without a currency, 5m may be metres and 5B a room.
    if letter and scale == 1 and (is_money or letter[0] in ("k", "K", "M")):
        scale, end = SCALE_LETTERS[letter[0].lower()], letter.end()
    return replace(
        value, end=end, number=number * scale, scale=value.scale * scale, step=step * scale
    )


def _read_after(value: Value, text: str, language: Language) -> tuple[list[Unit], int, str]:
    """The units, where they end, and the next word if that is no unit."""
    at = _after_gap(text, value.end)
    units, end = units_at(text, at)
    starts_next = units and units[0].is_money and re.match(r" ?\(?\d", text[end : end + 3])
    is_ordinal = text.startswith(("st", "nd", "rd", "th"), value.end)
    if (starts_next and end - at <= 3 and text[at] != "€") or is_ordinal:
        return [], value.end, ""
    if units and not (text[at - 1] == "\n" and text[at].isupper()):
        return units, end, ""
    word = _WORD.match(text, at)
    if not word or "\n" in text[value.end : at] or is_function_word(word[0], language):
        return [], value.end, ""
    noun = fold(word[0]) if language == "en" else fold(word[0]).rstrip("s")
    for _ in range(2):  # "26 paid vacation days"
        if not word or word[0].endswith("s") or is_function_word(word[0], language):
            break
        units, end = units_at(text, word.end() + 1)
        if units and units[0].dimension == "time" and text[word.end()] == " " and end > at + 6:
            return units, end, noun
        word = _WORD.match(text, word.end() + 1)
    return [], value.end, noun


def _after_gap(text: str, end: int) -> int:
    gap = _GAP.match(text, end)
    return gap.end() if gap else end


def _is_label(value: Value, text: str) -> bool:
    before = text[max(0, value.start - 10) : value.start]
    if not value.text[0].isdigit():
        return False
    opens_item = _LIST_NUMBER.search(before) and re.match(r"[.)] \w", text[value.end :][:3])
    return bool(opens_item or _IN_WORD.search(before) or _ENDS_LABEL.match(text, value.end))
