"""Holds a sentence's names and numbers against its evidence. Nothing overrides this."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal

from agent.check.arithmetic import derive, restate, spans_dates
from agent.check.dates import find_dates
from agent.check.figures import UNIT_NAMES, Figure
from agent.check.language import WORD, Language, is_function_word, stem
from agent.check.names import Mentions, Name, find_names, join_names
from agent.check.negation import is_negated_at
from agent.check.question import Question
from agent.check.source import Source, rank, sentences_of
from agent.check.terms import Wording, analyse, outside, overlap

_PAGE = re.compile(r"(?:\b(?:pages?|pp?\.|slides?|seite|folie|стр\w*\.?)|第) ?$", re.IGNORECASE)
_COMPARES = re.compile(
    r"\b(?:than|over|under|above|below|within|exceeds?|beyond|before|after|als|über|unter)\b"
    r"|больше|меньше|超过",
    re.IGNORECASE,
)
_REFERS_TO_PAIR = re.compile(r"\b(?:the|these|those|all) $", re.IGNORECASE)
_ENUMERATES = re.compile(r", (?:and |or )?| and | or |、")
_PRESENT = re.compile(r"\b(?:ago|today|now|currently|this year|how old is|until)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Claim:
    wording: Wording
    language: Language
    question: Question
    is_title: bool = False
    items_below: int = 0
    stated: Sequence[Figure] = ()
    """The figures of the whole answer that are known to hold, from which others may follow."""

    @property
    def text(self) -> str:
        return self.wording.text

    @property
    def names(self) -> list[Name]:
        return find_names(self.text, self.language, title_case=self.is_title)

    @property
    def figures(self) -> list[Figure]:
        """Without the digits of its codes, which are checked whole."""
        codes = [name for name in self.names if name.is_code]
        return [
            figure
            for figure in self.wording.figures
            if not any(code.start <= figure.start < code.end for code in codes)
        ]


@dataclass
class Facts:
    missing: list[str] = field(default_factory=list)
    computed: list[Figure] = field(default_factory=list)
    operands: list[Figure] = field(default_factory=list)
    settled: set[int] = field(default_factory=set)
    """The offsets of names and figures that hold, though perhaps in other words."""


def check_facts(claim: Claim, sources: Sequence[Source], nearby: Sequence[Source] = ()) -> Facts:
    """`nearby` is other evidence from the same documents, which may name their subject."""
    facts = Facts()
    for run in join_names(claim.text, claim.names):
        span = range(run[0].start, run[-1].end)
        if _name_stands(claim, run, sources):
            facts.settled.update(span)
        elif not _may_repeat_name(claim, run, sources, nearby):
            facts.missing.append(claim.text[span.start : span.stop])
    cited = [figure for source in sources for figure in source.figures]
    for figure in claim.figures:
        span = range(figure.start, figure.end)
        if _figure_stands(claim, figure, cited, sources):
            facts.settled.update(span)
        elif (operands := _operands(claim, figure, sources, facts.computed)) is not None:
            facts.computed.append(figure)
            facts.operands += operands
            facts.settled.update(span)
        elif not (_is_no_fact(claim, figure, cited) or _may_repeat_figure(claim, figure, sources)):
            facts.missing.append(claim.text[span.start : span.stop])
    return facts


def _name_stands(claim: Claim, run: Sequence[Name], sources: Sequence[Source]) -> bool:
    in_one = any(source.mentions.has_whole(run) for source in sources)
    in_several = all(any(source.mentions.has(name) for source in sources) for name in run)
    return (in_one or in_several) and not _is_spliced(claim, run, sources)


def _is_spliced(claim: Claim, run: Sequence[Name], sources: Sequence[Source]) -> bool:
    """Such as "Anna Weber", from a text about Anna Berg and Jonas Weber."""
    if len(run) != 2 or claim.language != "en" or claim.question.mentions.has_whole(run):
        return False
    first, last = (re.escape(name.text) for name in run)
    text = "\n".join(f"{source.title}\n{source.evidence.text}" for source in sources)
    together = re.search(rf"{first}.{{0,30}}{last}|{last}, {first}", text, re.IGNORECASE)
    if together and not re.search(r",| and | or |\. ", together.group()[len(first) + 4 :]):
        return False
    taken = re.search(rf"{first} (?!{last})[A-Z][a-z]", text)
    return bool(taken and re.search(rf"\b(?!{first}|The)[A-Z][a-z]+ {last}", text))


def _may_repeat_name(
    claim: Claim, run: Sequence[Name], sources: Sequence[Source], nearby: Sequence[Source]
) -> bool:
    """An answer repeats the question's names, which a passage often takes for granted."""
    question = claim.question
    lacking = [name for name in run if not any(source.mentions.has(name) for source in sources)]
    if not lacking or not all(map(question.mentions.has, lacking)):
        return False
    if is_negated_at(claim.text, run[0].start):
        return True
    subjects = [Mentions(source.subject.text, claim.language) for source in sources]
    if any(about.has_whole(lacking) for about in (*subjects, *(s.mentions for s in nearby))):
        return True
    if any(name.is_code for name in lacking):
        return False
    # In German it may be any noun. Elsewhere the evidence must have another of the asker's names.
    anchored = any(source.mentions.has(name) for source in sources for name in question.names)
    if claim.language != "de" and (question.is_yes_or_no or not anchored):
        return False
    return not _has_rival_name(claim, lacking, sources)


def _has_rival_name(claim: Claim, lacking: Sequence[Name], sources: Sequence[Source]) -> bool:
    """Whether the evidence has another name in its place: "the Berlin office" for Lisbon's."""
    around = _neighbours(claim.text, lacking[0].start, lacking[-1].end, claim.language)
    said = claim.wording.keys | claim.question.keys
    for source in sources:
        for text in (source.title, *(sentence.text for sentence in source.sentences)):
            for other in find_names(text, source.language):
                if not outside(analyse(other.text, claim.language).terms, said):
                    continue
                if around & _neighbours(text, other.start, other.end, claim.language):
                    return True
    return False


def _neighbours(text: str, start: int, end: int, language: Language) -> set[str]:
    """The word after a name, and the word before it with its preposition."""
    found: set[str] = set()
    after = re.match(rf"(?:['’]s)? ({WORD.pattern})", text[end : end + 40])
    if after and not is_function_word(after[1], language):
        found.add(f"_ {stem(after[1], language)}")
    before = re.search(r"(\w+)( of| in| at| for)? $", text[max(0, start - 40) : start])
    if before and not is_function_word(before[1], language) and (before[2] or before[1].istitle()):
        found.add(f"{stem(before[1], language)}{before[2] or ''} _")
    return found


def _figure_stands(
    claim: Claim, figure: Figure, cited: Sequence[Figure], sources: Sequence[Source]
) -> bool:
    if any(map(figure.equals, cited)):
        return True
    if _PAGE.search(claim.text, 0, figure.start):
        places = [place for s in sources for place in (s.evidence, *s.evidence.landmarks)]
        return any(place.page == figure.value for place in places)
    # "5 to 6 million" holds 5 million, and so does a 5 under the heading "in millions".
    bare = figure.value / figure.scale
    scales = {other.scale for other in cited} | {int(other.value) for other in cited}
    if figure.scale > 1 and figure.scale in scales:
        return any(other.scale == 1 and other.value == bare for other in cited)
    ranged = re.match(r" ?(?:to|and|bis|[–-]) ?[$€£]?\d", claim.text[figure.end :])
    return bool(ranged) and any(other.value / other.scale == figure.value for other in cited)


def _operands(
    claim: Claim, figure: Figure, sources: Sequence[Source], computed: Sequence[Figure]
) -> Sequence[Figure] | None:
    """The figures that `figure` follows from, if it does."""
    if figure.value in _counts(claim, figure, sources):
        return []
    question = claim.question
    closest = [
        sentence
        for source in sources
        for sentence in rank(source.sentences, claim.wording.terms, question.terms)[:12]
    ]
    wanted = [*claim.wording.terms, *question.terms]
    at_hand = [s for s in closest if overlap(wanted, s.wording.keys)] or closest
    quoted = [other for s in at_hand for other in s.wording.figures if not other.doubtful]
    if original := restate(figure, claim.text, quoted):
        return [original]
    wording = f"{question.text} {claim.text}"
    for pool in _pools(claim, figure, quoted, computed):
        if used := derive(figure, pool, wording):
            return used
    dates = [
        day.date for text in (question.text, *(s.text for s in at_hand)) for day in find_dates(text)
    ]
    dates += [datetime.now(UTC).date()] * bool(_PRESENT.search(wording))
    return (
        [other for other in quoted if other.is_year]
        if spans_dates(figure, dates, wording)
        else None
    )


def _pools(
    claim: Claim, figure: Figure, quoted: Sequence[Figure], computed: Sequence[Figure]
) -> Iterator[list[Figure]]:
    """The figures that the answer states, and then those that it only cites."""
    given = [other for other in claim.question.figures if not other.doubtful]
    if _PRESENT.search(f"{claim.question.text} {claim.text}"):
        given.append(Figure(Decimal(datetime.now(UTC).year), 0, 4))
    stated = [*claim.stated, *computed]
    given = [other for other in given if not any(map(other.equals, stated))]
    yield [other for other in (*stated, *given) if not other.equals(figure)]
    if sum(not other.is_year for other in stated) < 2:
        yield [*given, *(other for other in quoted if not any(map(other.equals, given)))]


def _counts(claim: Claim, figure: Figure, sources: Sequence[Source]) -> Iterator[int]:
    """What the answer or the evidence shows by listing it."""
    if figure.unit in UNIT_NAMES:
        return
    if claim.items_below:
        yield claim.items_below
    _, colon, listed = claim.text[figure.end :].partition(":")
    if colon and figure.unit and listed.strip():
        yield len(_ENUMERATES.split(listed))
    if figure.unit in ("document", "file", "sourc", "dokument", "datei"):
        yield len({source.evidence.source for source in sources})
    for source in sources:
        if source.evidence.form in ("listing", "totals", "match") and source.evidence.portion:
            portion = source.evidence.portion
            yield from (portion.end, portion.total, portion.total - portion.end)


def _is_no_fact(claim: Claim, figure: Figure, cited: Sequence[Figure]) -> bool:
    """Such as "one of them" and "the two policies", but not "one day" for "25 days"."""
    if figure.value == 2 and _REFERS_TO_PAIR.search(claim.text, 0, figure.start):
        return not any(other.unit == figure.unit != "" for other in cited)
    if not figure.doubtful:
        return False
    is_article = claim.language in ("de", "zh") and figure.value == 1
    rivalled = any(other.unit == figure.unit != "" and not other.doubtful for other in cited)
    is_ordinal = claim.text[figure.start : figure.end].lower() in ("first", "second")
    return is_article or is_ordinal or not rivalled


def _counts_the_answers(claim: Claim, figure: Figure) -> bool:
    """As in "Who were the two founders?"."""
    is_spelt = not claim.text[figure.start].isdigit()
    is_count = figure.value < 10 and figure.unit not in ("", *UNIT_NAMES)
    return is_spelt and is_count and not claim.question.offers_answers


def _may_repeat_figure(claim: Claim, figure: Figure, sources: Sequence[Source]) -> bool:
    """The asker's number may be denied, compared or reckoned with. It is never confirmed."""
    question = claim.question
    if not any(map(figure.equals, question.figures)):
        return False
    if is_negated_at(claim.text, figure.start):
        return True
    if any(figure.equals(other) for source in sources for other in source.subject.figures):
        return not question.is_yes_or_no
    others = [other for other in claim.figures if not any(map(other.equals, question.figures))]
    if _counts_the_answers(claim, figure):
        return not any(other.unit == figure.unit for s in sources for other in s.figures)
    if figure.is_year and not question.is_yes_or_no:
        best = rank(sentences_of(sources), claim.wording.terms)[:1]
        years = [other for s in best for other in s.wording.figures if other.is_year]
        return all(any(map(year.equals, others)) for year in years)
    wording = f"{question.text} {claim.text}"
    reckons = any(figure in (derive(o, [figure, *claim.stated], wording) or ()) for o in others)
    return reckons or bool(others and _COMPARES.search(claim.text))
