"""Finds numbers, in digits or words, and reads the sign, scale and unit around each."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from agent.check.values.spelled import find_spelled
from agent.check.values.units import PERCENT, SCALE, SCALE_LETTERS, Unit, scale_of, units_at
from agent.check.values.value import Period, Value
from agent.evidence.language import UNSPACED, Language, fold, is_function_word

_DIGITS = (
    r"(?<![\d█])(?:(?:(?P<whole>\d{1,3}) ?)?(?P<part>[¼½¾]|(?<![\d/])(?:1/[2348]|2/3|3/4)(?![\d/]))"
    r"|(?P<grouped>(?<!\d[.,])[1-9]\d{0,2}(?:(?:,\d\d){1,3},\d{3}"
    r"|(?P<mark>[,.'’\u00a0\u202f\u2009]|SPACE)\d{3}(?:(?P=mark)\d{3}){0,6}))"
    r"(?:[.,](?P<cents>\d{1,12}))?(?![.,]?\d)"
    r"|\d{1,24}(?:[.,]\d{1,12}(?!,\d))?|(?<![\w.])\.\d{1,12})(?![\d█])"
)
# A table sets numbers side by side, so outside German and Russian a space seldom groups digits.
_ENGLISH_SPACE = r" (?=0|(?:\d{3} ){1,6}[a-z])"
_BEFORE = re.compile(
    r"(?:\b(?:(?P<about>about|around|roughly|approx\w*\.?|nearly|almost|some|etwa|rund|ca\.|около)"
    r"|(?P<bound>over|under|above|below|than|topp\w+|exceed\w*|über|als|более|менее))"
    r" |(?P<near>[约~≈]))?"
    r"(?P<minus>(?<![\w%)\].,°-])(?<![\d%] )[-−]|\b[Mm]inus )?"
    r"(?:(?P<sign>(?<!\d)(?:\b[A-Z]{1,2})?[$€£¥￥₽₹₩]|\b[A-Z]{3}|\bRs\.?|百分之)"
    r"\s{0,3}(?P<inner>[(−-])?)?$"
)
_HALF = re.compile("[ -]and[ -]a[ -]half")
_NEXT_AMOUNT = re.compile(r"[$£] ?\(?\d")
_GAP = re.compile(r"(?:(?<=[a-z]) \(\d+(?=\)))?[)*+]{0,3}[多余]?[^\S\t]?-?\*{0,2}")
_NEXT_ROW = re.compile(r"\n(?:[^\n|]{0,200}\||[^\s:]{1,40}: )")
_LETTER = re.compile(r" ?(mm|[kmb])(?![\w/])", re.I)
_WORD = re.compile(rf"[^\W\d_{UNSPACED}]{{1,40}}|[{UNSPACED}]")
_ADJECTIVES = re.compile(r"(?:(?![a-z]*s )[a-z]{3,20} ){1,2}?(?=(?:hour|day|week|month|year)s\b)")
_IN_WORD = re.compile(r"(?<=[A-Za-z_\[⟦])|(?<=[A-Z]-)")
_ENDS_LABEL = re.compile(r"(?!(?:st|nd|rd|th|s|x|er)\b)[A-Za-z]|-[A-Z]\b")
_LIST_ITEM = re.compile(r"(?m)^\d\d?[.)] \w.*\n")


def find_numbers(text: str, language: Language) -> Iterator[Value]:
    """Spans may overlap, and the likelier reading comes first."""
    space = " " if language in ("de", "ru") else _ENGLISH_SPACE
    for match in re.finditer(_DIGITS.replace("SPACE", space), text):
        readings = []
        for number in _read_digits(match, language):
            step = Decimal(1).scaleb(max(int(number.as_tuple().exponent), -12))
            value = Value(*match.span(), "", number=number, step=step)
            readings.append(_read_around(value, text, language))
        yield readings[0].or_else(*readings[1:])
    for value in find_spelled(text, language):
        yield _read_around(value, text, language)


def _read_digits(match: re.Match[str], language: Language) -> list[Decimal]:
    if part := match["part"]:
        share = int(part[0]) / int(part[2]) if "/" in part else unicodedata.numeric(part)
        return [int(match["whole"] or 0) + Decimal(f"{share:.2f}")]
    if not (grouped := match["grouped"]):
        return [Decimal(match[0].replace(",", "."))]
    whole = Decimal(re.sub(r"\D", "", grouped) + f".{match['cents'] or ''}")
    if not re.fullmatch(r"\d+[.,]\d+", match[0]):
        return [whole]
    decimal = Decimal(grouped.replace(",", "."))
    if language in ("en", "zh"):
        return [whole if match["mark"] == "," else decimal]
    # An answer in another language may copy an English figure.
    if match["mark"] == "," and language != "other":
        return [decimal, whole]
    return [whole] if language == "de" or grouped.endswith("000") else [whole, decimal]


def _read_around(digits: Value, text: str, language: Language) -> Value:
    value, units = _read_figure(digits, text)
    at = _after_gap(text, value.end)
    word = _WORD.match(text, at) if text[at - 1] != "\n" else None
    noun = fold(word[0]) if word and not is_function_word(word[0], language) else ""
    following, end = units_at(text, at)
    if noun and not (following or value.doubtful) and (adjectives := _ADJECTIVES.match(text, at)):
        following, end = units_at(text, adjectives.end())  # "26 sick days"
    elif following or units:
        noun = ""
    if units or not following or _NEXT_AMOUNT.match(text, at):
        end = value.end
    else:
        units = following
    measured = replace(value, end=end, text=text[value.start : end], noun=noun)
    readings = [replace(measured, unit=unit) for unit in units]
    if text[value.end : end] == "m":  # Metres, or millions.
        readings.append(value.scaled(10**6))
    is_in_word = _IN_WORD.match(text, value.start) and value.text[0].isdigit()
    if re.fullmatch(r"1\d{3}|20\d\d|2100", value.text):
        period = Period(int(value.number))
        year = replace(value, kind="year", period=period, noun=noun, doubtful=bool(is_in_word))
        is_year = not units or (units[0].dimension == "duration" and text[end - 1] not in "snт")
        readings.insert(0 if is_year else len(readings), year)  # "2000年", but "2000 years".
    if readings:
        return readings[0].or_else(*readings[1:])
    if is_in_word or _ENDS_LABEL.match(text, value.end) or _LIST_ITEM.match(text, value.start):
        return replace(value, kind="label", doubtful=True)
    return measured


def _read_figure(value: Value, text: str) -> tuple[Value, list[Unit]]:
    """The number with its hedge, sign and scale, and the currency before it."""
    before = _BEFORE.search(text, max(0, value.start - 24), value.start)
    assert before  # Every part of the pattern is optional.
    sign = before["sign"] or ""
    units = [PERCENT] if sign == "百分之" else [u for u in units_at(sign, 0)[0] if u[0].isupper()]
    is_negative = before["minus"] if units or not sign else None
    start = before.start("minus") if is_negative else before.start("sign") if units else value.start
    end = value.end + (bool(units) and before["inner"] == "(" and text.startswith(")", value.end))
    if half := _HALF.match(text, end):
        value = replace(value, number=value.number + Decimal("0.5"), step=Decimal("0.1"))
        end = half.end()
    letter = _LETTER.match(text, end)
    if word := SCALE.match(text, _after_gap(text, end)):
        value, end = value.scaled(scale_of(word)), word.end()
    elif letter and (units or letter[0] in "kKM"):  # Else 5m may be metres, and 5B a room.
        value, end = value.scaled(SCALE_LETTERS[letter[1].lower()]), letter.end()
    if is_negative or (units and before["inner"] in ("-", "−")):
        value = replace(value, number=-value.number)
    if before["about"] or before["near"] or before["bound"]:
        value = replace(value, hedge="bound" if before["bound"] else "about")
    return replace(value, start=start, end=end, text=text[start:end], figure=text[start:end]), units


def _after_gap(text: str, end: int) -> int:
    """A unit may stand on the next line of prose. What opens a table's next row is a name."""
    if _NEXT_ROW.match(text, end):
        return end
    return gap.end() if (gap := _GAP.match(text, end)) else end
