"""Finds numbers that are written in words. text2num reads all but Russian and Chinese."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

from text_to_num import Token, find_numbers

from agent.check.values.units import SCALE, scale_of
from agent.evidence.language import Language

_TOKEN = re.compile(r"[^\W\d_\u3400-\u9fff]+|[^\s-]|\n|(?<=\s)-")
_OTHER_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl")

_RUSSIAN_WORDS = (
    "н[оу]л[ья] од(?:ин|н[аоиу]|ного|ной|ном|ним)|перв~ дв(?:[ае]|ух|ум|умя|ое)|втор~"
    " тр(?:и|[её]х|[её]м|емя|ое|ет(?:ий|ь..?.?)) четыр(?:е|[её]х|[её]м|ьмя)|четв[её]рт~|четверо"
    " пят~ шест~ сем[ьи]|седьм~ вос[еь]м~ девят~ десят~ одиннадцат~ двенадцат~ тринадцат~"
    " четырнадцат~ пятнадцат~ шестнадцат~ семнадцат~ восемнадцат~ девятнадцат~ двадцат~ тридцат~"
    " сорока? пят[ьи]десяти? шест[ьи]десяти? сем[ьи]десяти? вос[еь]м[ьи]десяти? девяност[оа]"
    " ст[оа] двести|двухсот триста|тр[её]хсот четыреста|четыр[её]хсот пят[ьи]сот шест[ьи]сот"
    " сем[ьи]сот вос[еь]м[ьи]сот девят[ьи]сот тысяч.{0,3} миллион.{0,3} миллиард.{0,3}"
).replace("~", "(?:ь|и|ью|ый|ой|ая|ое|ые|ого|ом|ым|ую|ых|еро)")
_RUSSIAN_VALUES = [*range(20), *range(20, 100, 10), *range(100, 1001, 100), 10**6, 10**9]
_RUSSIAN = re.compile(
    rf"\b(?=[а-я])(?:{'|'.join(f'({word})' for word in _RUSSIAN_WORDS.split())})\b", re.I
)

_CHINESE_DIGITS = dict(zip("〇一二三四五六七八九零两", [*range(10), 0, 2], strict=True))
_CHINESE_PLACES = {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
CHINESE_NUMERAL = "[零〇一二两三四五六七八九十][零〇一二两三四五六七八九十百千万亿]{0,15}"
_CHINESE = re.compile(f"{CHINESE_NUMERAL}(?<!千(?=[米克瓦]))")
_CHINESE_MEASURES = tuple(
    "个次年月日天周人名位种项条件家座场届岁倍元米吨章页份台本部支所小公英美欧世"
)


class Spelled(NamedTuple):
    number: Decimal
    start: int
    end: int
    doubtful: bool
    """The words often mean something else: "one of", "per second", "四川"."""


class _Word(Token):
    def __init__(self, match: re.Match[str]) -> None:
        self.match = match

    def text(self) -> str:
        return self.match[0]


def find_spelled(text: str, language: Language) -> Iterator[Spelled]:
    """Spans may overlap, and the likelier reading comes first."""
    words = [_Word(match) for match in _TOKEN.finditer(text)]
    for code in {"de": ("de",), "other": ("en", *_OTHER_LANGUAGES)}.get(language, ("en",)):
        for found in find_numbers(words, code, threshold=0):
            start, end = words[found.start].match.start(), words[found.end - 1].match.end()
            is_vague = found.value <= 1 or found.is_ordinal or text[start:end].endswith("s")
            is_vague = is_vague and not (found.is_ordinal and found.value > 4)
            is_foreign = code not in ("en", language)
            yield Spelled(Decimal(f"{found.value:.15g}"), start, end, is_vague or is_foreign)
    yield from _find_russian(text)
    for match in _CHINESE.finditer(text):
        is_measured = text.startswith(_CHINESE_MEASURES, match.end()) or len(match[0]) > 2
        number = read_chinese(match[0])
        yield Spelled(Decimal(number), *match.span(), number <= 1 or not is_measured)


def final_scale(words: str) -> int:
    """The million of "five million", which tells how precise the number is."""
    scales = [scale_of(match) for match in SCALE.finditer(words) if match.end() == len(words)]
    return scales[0] if scales and scales[0] >= 1000 else 1


def read_chinese(numeral: str) -> int:
    total = group = digits = 0
    for character in numeral:
        place = _CHINESE_PLACES.get(character)
        if place is None:
            digits = digits * 10 + _CHINESE_DIGITS[character]
        elif place < 10**4:
            group, digits = group + (digits or 1) * place, 0
        elif place > total:
            total, group, digits = (total + group + digits) * place, 0, 0
        else:
            total, group, digits = total + (group + digits) * place, 0, 0
    # A last digit takes the next place down: 一万五 is 15,000.
    return total + group + digits * _CHINESE_PLACES.get(numeral[-2:-1], 10) // 10


def _find_russian(text: str) -> Iterator[Spelled]:
    runs: list[tuple[int, int, list[int]]] = []
    for word in _RUSSIAN.finditer(text):
        number = _RUSSIAN_VALUES[(word.lastindex or 1) - 1]
        start, end, parts = runs[-1] if runs else (0, 0, [0])
        is_next = number >= 1000 or (parts[-1] >= 20 and len(str(number)) < len(str(parts[-1])))
        if runs and text[end : word.start()] == " " and is_next and len(parts) < 16:
            runs[-1] = (start, word.end(), [*parts, number])
        else:
            runs.append((*word.span(), [number]))
    for start, end, parts in runs:
        is_vague = parts[0] >= 1000 or parts in ([0], [1]) or "втор" in text[start:end].lower()
        yield Spelled(Decimal(_add_up(parts)), start, end, is_vague)


def _add_up(parts: Sequence[int]) -> int:
    total = group = 0
    for part in parts:
        total, group = (total + (group or 1) * part, 0) if part >= 1000 else (total, group + part)
    return total + group
