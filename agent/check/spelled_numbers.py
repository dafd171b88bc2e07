"""Reads numbers that are written in words, in English, German, Russian and Chinese."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agent.evidence.language import WORD, Language

_VALUES = [*range(20), *range(20, 100, 10)]


def _table(words: str, values: Sequence[int]) -> dict[str, int]:
    return dict(zip(words.split(), values, strict=True))


_ENGLISH = _table(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    " sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"
    " hundred thousand million billion trillion dozen twice",
    [*_VALUES, 100, 10**3, 10**6, 10**9, 10**12, 12, 2],
)
_ENGLISH_ORDINALS = _table(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth"
    " fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth",
    _VALUES[1:22],
)
_GERMAN = _table(
    "null ein zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn"
    " sechzehn siebzehn achtzehn neunzehn zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig"
    " neunzig hundert tausend million milliarde erste dritte siebte",
    [*_VALUES, 100, 10**3, 10**6, 10**9, 1, 3, 7],
)
_GERMAN_PART = re.compile("|".join(sorted(_GERMAN, key=len, reverse=True)))
_GERMAN_NUMBER = re.compile(
    rf"(?:(?:{_GERMAN_PART.pattern})(?:und)?){{1,8}}(?P<ending>mal|s?te[mnrs]?|e?[mnrs]?)"
)
_RUSSIAN = _table(
    "н[оу]л[ья] од(?:ин|н[аоиу]|ного|ной|ном|ним)|перв(?:ый|ая|ое|ые|ого|ой|ом|ым|ую)"
    " дв(?:[ае]|ух|ум|умя|ое)|втор(?:ой|ая|ое|ого|ом|ым|ую) тр(?:и|[её]х|[её]м|емя|ое"
    "|ет(?:ий|ь..?))"
    " четыр(?:е|[её]х|[её]м|ьмя)|четв[её]рт~ пят~ шест~ сем(?:ь|и)|седьм~ вос[еь]м~ девят~ десят~"
    " одиннадцат~ двенадцат~ тринадцат~ четырнадцат~ пятнадцат~ шестнадцат~ семнадцат~"
    " восемнадцат~ девятнадцат~ двадцат~ тридцат~ сорока? пят[ьи]десяти? шест[ьи]десяти?"
    " сем[ьи]десяти? вос[еь]м[ьи]десяти? девяност[оа] ст[оа] двести|двухсот триста|тр[её]хсот"
    " четыреста пят[ьи]сот шест[ьи]сот сем[ьи]сот вос[еь]м[ьи]сот девят[ьи]сот тысяч.{0,3}"
    " миллион.{0,3} миллиард.{0,3}".replace("~", "(?:ь|и|ью|ый|ой|ая|ое|ого|ом|ым)"),
    [*_VALUES, *range(100, 1000, 100), 10**3, 10**6, 10**9],
)
_RUSSIAN_NUMBER = re.compile("|".join(f"({pattern})" for pattern in _RUSSIAN))
_RUSSIAN_VALUES = list(_RUSSIAN.values())

_CHINESE_DIGITS = _table(
    "零 〇 一 二 两 三 四 五 六 七 八 九", [0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9]
)
_CHINESE_PLACES = _table("十 百 千 万 亿", [10, 100, 10**3, 10**4, 10**8])
_CHINESE_NUMBER = re.compile(
    r"(?:[零〇一二两三四五六七八九十]|百(?!分))[零〇一二两三四五六七八九十百千万亿]{0,15}"
)
_CHINESE_MEASURES = tuple(
    "个次年月日天周人名位种项条件家座场届岁倍元米吨章页份台本部支所小公英美欧世"
)


class Spelled(NamedTuple):
    value: int
    start: int
    end: int
    doubtful: bool
    """The words often mean something else: "one of", "per second", "四川"."""


def find_spelled(text: str, language: Language) -> Iterator[Spelled]:
    parts: list[int] = []
    start = end = 0
    doubtful = False
    for word in WORD.finditer(text):
        reading = _read_word(word.group().lower(), language)
        if reading is None:
            continue
        value, ambiguous = reading
        if parts and not doubtful and _continues(parts[-1], value, text[end : word.start()]):
            parts.append(value)
        elif parts == [1] and value >= 100 and text[end : word.start()] == " ":
            parts, doubtful = [value], False
        else:
            if parts:
                yield Spelled(_add_up(parts), start, end, doubtful)
            parts, start, doubtful = [value], word.start(), ambiguous
        end = word.end()
    if parts:
        yield Spelled(_add_up(parts), start, end, doubtful)
    for match in _CHINESE_NUMBER.finditer(text):
        value = _read_chinese(match.group())
        measured = text.startswith(_CHINESE_MEASURES, match.end()) or len(match.group()) > 2
        yield Spelled(value, *match.span(), doubtful=match.group() in "一一" or not measured)


def _read_word(word: str, language: Language) -> tuple[int, bool] | None:
    if word in _ENGLISH:
        return _ENGLISH[word], word in ("one", "zero")
    if word in _ENGLISH_ORDINALS:
        return _ENGLISH_ORDINALS[word], _ENGLISH_ORDINALS[word] <= 3
    if language == "de" and (match := _GERMAN_NUMBER.fullmatch(word)):
        value = _add_up([_GERMAN[part] for part in _GERMAN_PART.findall(word)])
        return value, value == 1 or (value <= 8 and match["ending"] not in ("", "mal"))
    if language == "ru" and (match := _RUSSIAN_NUMBER.fullmatch(word)):
        value = _RUSSIAN_VALUES[(match.lastindex or 1) - 1]
        return value, value == 1 or word.startswith("втор")
    return None


def _continues(last: int, value: int, between: str) -> bool:
    if between not in (" ", "-") and not (between == " and " and last >= 100 > value):
        return False
    if value == 100 or value >= 1000:
        return value != last
    return (last >= 100 and value < last) or (last >= 20 and last % 10 == 0 and value < 10)


def _add_up(parts: Sequence[int]) -> int:
    total = group = 0
    for value in parts:
        if value >= 1000:
            total, group = total + (group or 1) * value, 0
        else:
            group = (group or 1) * 100 if value == 100 else group + value
    return total + group


def _read_chinese(text: str) -> int:
    total = group = digits = 0
    for character in text:
        place = _CHINESE_PLACES.get(character)
        if place is None:
            digits = digits * 10 + _CHINESE_DIGITS[character]
        elif place < 10**4:
            group, digits = group + (digits or 1) * place, 0
        else:
            total, group, digits = total + (group + digits) * place, 0, 0
    return total + group + digits
