"""Finds the names and codes in a sentence, and tells whether a text has them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from agent.check.dates import find_dates, month_number
from agent.check.figures import unit_name
from agent.check.lexicon import ENGLISH_EVERYDAY_WORDS, OTHER_EVERYDAY_WORDS
from agent.check.terms import analyse
from agent.evidence.language import UNSPACED, WORD, Language, fold, is_function_word, stem

# Addresses, file names, versions and identifiers must stand in the evidence as they are.
_CODE = re.compile(
    r"(?<![\w@/.-])(?:https?://[^\s<>)\]\"']*[\w/]"
    r"|[\w.+-]{1,64}@[\w.-]{1,200}\w"
    r"|[\w/-]{2,200}(?:\.[\w-]{1,60}){0,5}\.[a-z][a-z0-9]{1,4}\b"
    r"|\d{1,3}(?:\.\d{1,3}){1,2}\.\d{1,2}\b(?!\.\d)"
    r"|[A-Z]{1,12}(?:-[A-Z]{1,12}){0,3}-[A-Z]{0,4}\d[A-Z\d]*(?:-[A-Z\d]+)*\b"
    r"|(?!USD|EUR|GBP)[A-Za-z][A-Za-z_]{0,40}\d\w*(?:\.\d+)*)",
    re.ASCII,
)
# Chinese has no capitals, but it spells foreign names with a small set of characters.
_SOUND_CHARACTERS = (
    "阿埃艾爱安昂奥澳巴拜班邦保鲍贝本比彼宾波伯勃博布查达戴丹道德登迪蒂丁杜顿多厄恩尔法凡菲费芬佛夫弗福盖"
    "冈戈哥格根古圭哈海汉豪赫黑亨胡华霍基吉加贾杰捷金卡凯坎康考柯科克肯库夸奎昆拉莱赖兰朗劳勒雷蕾里利莉丽"
    "林琳隆卢鲁路伦罗洛马玛迈麦曼梅蒙米密敏摩莫姆穆纳娜奈内尼妮纽努诺欧帕潘庞佩彭皮普齐奇乔切琼丘萨塞赛桑"
    "瑟森沙莎舍施什史斯丝松苏索塔泰坦汤唐特提廷图托瓦威韦维温沃乌伍西希锡悉夏肖谢辛休逊雅亚扬耶伊因尤约泽"
    "扎詹兹佐"
)
_TRANSLITERATED = re.compile(f"[{_SOUND_CHARACTERS}]{{3,}}|[{UNSPACED}]·[{UNSPACED}]")

_OPENING = re.compile(rf"(?:^|[:|(\"“„«‘—–.!?{UNSPACED}]|\s[-'])\W*$")
_LABEL = re.compile(r"[^:：|]{1,50}[:：](?!\d|//)")
_COMMON_ENDING = re.compile(
    r"..(?:.ly|.ing|[^e]ed|[ts]ion|ment|[ae]nce|ness|.ity|ship|ism|ive|ous|[ai]ble|[ct]ial|ical|onal"
    r"|ful|less|ogy|ure|age|ize|ise|ify|ung|heit|keit|schaft|tät|nis|lich|isch|weise)(?:e?[sn])?$"
    r"|...(?:ние|ция|ость|ство|ники|тели|тся|ые|ый|ое|ть|но|ет|ит|ла)$"
)
_PLURAL_SUBJECT = re.compile(r"[a-z]{2}[^siu']s(?:$|:|,| (?!(?:is|was|has|\w+ed|\w+[^s]s)\b)[a-z])")
_COMMAND = re.compile(r" (?:the|an?|your|all|any|it|them|this|these)\b")
_GERMAN_BEFORE_NOUN = re.compile(
    r"(?:\b(?:[Dd](?:er|ie|as|e[mns])|[Ee]in|[Kk]ein|[AaIi]m|[Zz]u[mr]|[Bb]eim|[Vv]om|pro|ohne"
    r"|[a-zäöüß]{3,}(?<!wurd)(?<!hatt)(?<!unt)e[mnrs]?|(?:Ein|Dies|Jed|All)e[mnrs]?)|\d) $"
)
_GERMAN_COMPOUND = 12
_DERIVED_ENDING = re.compile(r"i?an?s?|ns?|ese|ish|ic|er|isch|e|y|o|s")
_SHORT_WEEKDAY = re.compile(r"(mon|tue|wed|thu|fri|sat|sun)(?:s|nes|rs|ur)?day")
_PARTS_OF_DOCUMENTS = ("Section", "Page", "Document", "File", "Source", "Evidence", "Antwort")
_LINKS = ("of", "and", "for", "the", "on")
_NO_NAMES = frozenset(
    {"i", "ok", "pdf", "ai", "am", "pm", "id", "url", "mr", "mrs", "ms", "dr", "faq", "citeloop"}
)


@dataclass(frozen=True)
class Name:
    text: str
    start: int
    is_code: bool = False
    may_be_noun: bool = False
    """German gives every noun a capital, and this one stands where a common noun would."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def find_names(text: str, language: Language, *, title_case: bool = False) -> list[Name]:
    """Each word of a name comes on its own. `title_case` is for headings."""
    names = [Name(match.group(), match.start(), is_code=True) for match in _CODE.finditer(text)]
    names += [Name(match.group(), match.start()) for match in _TRANSLITERATED.finditer(text)]
    spans = [(name.start, name.end) for name in names]
    spans += [(figure.start, figure.end) for figure in analyse(text, language).figures]
    taken = {offset for start, end in spans for offset in range(start, end)}
    label = _LABEL.match(text)
    capitalised_until = len(text) if title_case else label.end() if label else 0
    titled = WORD.findall(text, 0, capitalised_until)
    # "Dental Plan" is a topic, where "Plan Kestrel" has a name.
    is_topic = bool(titled) and len(titled) <= 4 and _is_everyday(titled[-1], language)
    for word in WORD.finditer(text):
        in_title = word.end() <= capitalised_until
        is_plain = word.start() in taken or (in_title and is_topic and word.group().istitle())
        if not is_plain and _is_name(word, language, in_title):
            may_be_noun = language == "de" and _reads_as_noun(word)
            names.append(Name(word.group(), word.start(), may_be_noun=may_be_noun))
    return sorted(names, key=lambda name: name.start)


def join_names(text: str, names: Sequence[Name]) -> Iterator[list[Name]]:
    """Group the words that make up one name."""
    run: list[Name] = []
    for name in names:
        if run and text[run[-1].end : name.start] not in (" ", "-"):
            yield run
            run = []
        run.append(name)
    if run:
        yield run


class Mentions:
    """The names that a text can vouch for."""

    def __init__(self, text: str, language: Language) -> None:
        self._text = text
        self._language = language
        self._words = frozenset(WORD.findall(fold(text)))

    def has(self, name: Name) -> bool:
        if name.is_code:
            return self._has_code(name.text)
        if _TRANSLITERATED.match(name.text):
            return name.text in self._text
        if len(name.text) == 1:
            return bool(re.search(rf"(?<![A-Za-z]){name.text}", self._text))
        word = fold(name.text)
        return (
            word in self._words
            or (self._language != "en" and stem(name.text, self._language) in self._stems)
            or (name.text.isupper() and word.upper() in self._initials)
            or self._has_variant(word, name.text)
        )

    def has_whole(self, run: Sequence[Name]) -> bool:
        """Every word of the name, or its acronym."""
        acronym = "".join(name.text[0] for name in run)
        return all(map(self.has, run)) or (
            len(run) > 1 and bool(re.search(rf"\b{acronym}A?\b", self._text.replace(".", "")))
        )

    def _has_code(self, code: str) -> bool:
        parts = re.findall(r"[a-z]+|\d+", fold(code).removeprefix("https").removeprefix("http"))
        pattern = r"[\W_]{0,3}".join(parts)
        return bool(re.search(rf"(?<![a-z\d]){pattern}(?![a-z\d])", fold(self._text)))

    def _has_variant(self, word: str, written: str) -> bool:
        if month := month_number(written):
            return month in self._months
        if unit := unit_name(written):
            return any(f.unit == unit for f in analyse(self._text, self._language).figures)
        if weekday := _SHORT_WEEKDAY.fullmatch(word):
            return weekday[1] in self._words
        if self._language == "de" and len(word) > 4 and word in fold(self._text):
            return True
        if f"{word}s" in self._words or word.removesuffix("s") in self._words:
            return True
        return any(_are_derived(word, other) for other in self._words if other[:4] == word[:4])

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset(stem(word, self._language) for word in WORD.findall(self._text))

    @cached_property
    def _initials(self) -> str:
        words = (word for word in re.findall(r"\w+|[,;\n]", self._text) if word not in _LINKS)
        return "".join(word[0] if word[0].isupper() else " " for word in words)

    @cached_property
    def _months(self) -> set[int | None]:
        named = {month_number(word) for word in WORD.findall(self._text)}
        return named | {day.month for day in find_dates(self._text)}


def _is_name(match: re.Match[str], language: Language, in_title: bool) -> bool:
    word, text = match.group(), match.string
    if word.lower() == word or word.lower() in _NO_NAMES:
        return False
    before, after = text[max(0, match.start() - 30) : match.start()], text[match.end() :][:30]
    opening = in_title or bool(_OPENING.search(before))
    if len(word) == 1:
        return word.isascii() and not (opening or after.startswith(".") or before.endswith("°"))
    if word[1:].lower() != word[1:]:
        return not (word.isupper() and word.lower() in ("not", "no", "yes", "note", "and", "or"))
    if is_function_word(word, language):
        return word in ("May", "Will") and not opening
    if word in _PARTS_OF_DOCUMENTS:
        return False
    if language == "de" or not opening:
        return True
    if language == "ru":
        # The list of everyday words is too short for Russian, so only a full name counts here.
        return after[:1] == " " and after[1:2].isupper() and not _is_everyday(word, language)
    if _is_everyday(word, language):
        return False
    if in_title and _PLURAL_SUBJECT.match(word[-4:]):
        return False
    return not (_PLURAL_SUBJECT.match(word[-4:] + after) or _COMMAND.match(after))


def _reads_as_noun(match: re.Match[str]) -> bool:
    word = match.group()
    follows = _GERMAN_BEFORE_NOUN.search(match.string, max(0, match.start() - 30), match.start())
    return word.istitle() and bool(
        follows or len(word) >= _GERMAN_COMPOUND or _is_everyday(word, "de")
    )


def _is_everyday(word: str, language: Language) -> bool:
    return stem(word, language) in _everyday_stems(language) or bool(_COMMON_ENDING.search(word))


@cache
def _everyday_stems(language: Language) -> frozenset[str]:
    words = OTHER_EVERYDAY_WORDS if language in ("de", "ru") else ENGLISH_EVERYDAY_WORDS
    return frozenset(stem(word, language) for word in words)


def _are_derived(one: str, other: str) -> bool:
    """Such as Italy and Italian, but not Austria and Australia."""
    shared = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    shared = min(len(one), len(other)) if shared is None else shared
    endings = (one[shared:], other[shared:])
    if shared < 4 or all(len(end) == 1 for end in endings):
        return False
    return all(not end or _DERIVED_ENDING.fullmatch(end) for end in endings)
