"""Finds numbers that are written in words. text2num reads all but Russian and Chinese."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from text_to_num import Token, find_numbers

from agent.check.values.value import Value
from agent.evidence.language import Language

_TOKEN = re.compile(r"[^\W\d_\u3400-\u9fff]+|[^\s-]|\n|(?<=\s)-")
_HALF_OF = re.compile(r"\bhalf (?:of )?(?:a )?$", re.I)
_LANGUAGES = {"de": ["de"], "other": ["en", "de", "fr", "es", "it", "pt", "nl"]}
_RUSSIAN = (
    "н[оу]л[ья] од(?:ин|н[аоиу]|ного|ной|ном) дв(?:[ае]|ух|ум|ое) тр(?:и|[её]х|[её]м|ое|еть?~)"
    " четыр(?:е|[её]х|[её]м)|четв[её]рт~ пят~ шест~ сем[ьи]|седьм~ вос[еь]м~ девят~ десят~"
    " одиннадцат~ двенадцат~ тринадцат~ четырнадцат~ пятнадцат~ шестнадцат~ семнадцат~"
    " восемнадцат~ девятнадцат~ двадцат~ тридцат~ сорока? пят[ьи]десяти? шест[ьи]десяти?"
    " сем[ьи]десяти? вос[еь]м[ьи]десяти? девяност[оа] ст[оа] двести|двухсот триста|тр[её]хсот"
    " четыреста пят[ьи]сот шест[ьи]сот сем[ьи]сот вос[еь]м[ьи]сот девят[ьи]сот тысяч[аи]?"
).replace("~", "(?:ь|и|ью|[иы]й|ой|ая|ое|ого|ом|ым)")
_RUSSIAN_VALUES = [*range(20), *range(20, 100, 10), *range(100, 1001, 100)]
_RUSSIAN_WORD = re.compile(rf"\b(?=[а-я])(?:({_RUSSIAN.replace(' ', ')|(')}))\b", re.I)
_RUSSIAN_NUMBER = re.compile(rf"{_RUSSIAN_WORD.pattern}(?: {_RUSSIAN_WORD.pattern}){{0,6}}", re.I)
_CHINESE = dict(zip("〇一二三四五六七八九零两", [*range(10), 0, 2], strict=True))
_CHINESE |= {"十": 10, "百": 100, "千": 10**3, "万": 10**4, "亿": 10**8}
CHINESE_NUMBER = f"(?![百千万亿])[{''.join(_CHINESE)}]{{1,16}}(?<!千(?=[米克瓦]))"
_MEASURE = re.compile("[个次年月天周人名位种项条件家座场届岁倍元米吨页份小公英美欧世]")


class _Token(Token):  # type: ignore[misc]
    def __init__(self, word: re.Match[str]) -> None:
        self.word = word

    def text(self) -> str:
        return self.word[0]


def find_spelled(text: str, language: Language) -> Iterator[Value]:
    """Spans may overlap, and the likelier reading comes first."""
    words = list(_TOKEN.finditer(text))
    for code in _LANGUAGES.get(language, ["en"]):
        for found in find_numbers([*map(_Token, words)], code, threshold=0):
            start, end = words[found.start].start(), words[found.end - 1].end()
            is_vague = (found.is_ordinal and found.value <= 4) or text[end - 1] == "s"
            if found.value >= 1000 and (half := _HALF_OF.search(text, max(0, start - 10), start)):
                yield _spelled(found.value / 2, half.start(), end, is_vague=False)
            yield _spelled(found.value, start, end, is_vague or code not in ("en", language))
    for run in _RUSSIAN_NUMBER.finditer(text):
        parts = [_RUSSIAN_VALUES[(w.lastindex or 1) - 1] for w in _RUSSIAN_WORD.finditer(run[0])]
        yield _spelled(_add_up(parts, places=1000), *run.span(), parts == [1000])
    for run in re.finditer(CHINESE_NUMBER, text):
        is_measured = len(run[0]) > 2 or _MEASURE.match(text, run.end())
        yield _spelled(read_chinese(run[0]), *run.span(), not is_measured)


def read_chinese(numeral: str) -> int:
    parts = [_CHINESE[character] for character in numeral]
    return int("".join(map(str, parts))) if max(parts) < 10 else _add_up(parts, places=10)


def _add_up(parts: Sequence[int], places: int) -> int:
    """A part of `places` or more multiplies the smaller ones before it."""
    terms: list[int] = []
    for part in parts:
        smaller = 0
        while part >= places and terms and terms[-1] < part:
            smaller += terms.pop()
        terms.append(part * (smaller or 1))
    return sum(terms)


def _spelled(number: float, start: int, end: int, is_vague: bool) -> Value:
    step = Decimal(next((n for n in (10**9, 10**6) if number >= n and not number % n), 1))
    exact = Decimal(f"{number:.15g}")
    return Value(start, end, "", number=exact, step=step, doubtful=is_vague or number <= 1)
