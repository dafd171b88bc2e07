"""The ways in which a number in a claim can be in order."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal

from agent.check.arithmetic import derive, is_computation, restate, spans_dates
from agent.check.claim import Claim
from agent.check.dates import find_dates
from agent.check.figures import UNIT_NAMES, Figure
from agent.check.negation import is_negated_at
from agent.check.source import Source, rank, sentences_of
from agent.check.terms import overlap

_MOST_SENTENCES = 12
_PAGE = re.compile(r"(?:\b(?:pages?|pp?\.|slides?|seite|folie|стр\w*\.?)|第) ?$", re.IGNORECASE)
_COMPARES = re.compile(
    r"\b(?:than|over|under|above|below|within|exceeds?|beyond|before|after|als|über|unter)\b"
    r"|больше|меньше|超过",
    re.IGNORECASE,
)
_RANGE = re.compile(
    r"\b(?:over|under|above|below|than|up to|at least|between|\d+ ?(?:to|–)) ?[$€£]?\d",
    re.IGNORECASE,
)
_REFERS_TO_PAIR = re.compile(r"\b(?:the|these|those|all) $", re.IGNORECASE)
_ENUMERATES = re.compile(r", (?:and |or )?| and | or |、")
_PRESENT = re.compile(r"\b(?:ago|today|now|currently|this year|how old is|until)\b", re.IGNORECASE)


def figure_stands(
    claim: Claim, figure: Figure, cited: Sequence[Figure], sources: Sequence[Source]
) -> bool:
    if any(map(figure.equals, cited)):
        return True
    if _PAGE.search(claim.text, 0, figure.start):
        pages = {source.evidence.page for source in sources}
        pages |= {landmark.page for source in sources for landmark in source.evidence.landmarks}
        return figure.value in pages
    # "5 to 6 million" holds 5 million, and so does a 5 under the heading "in millions".
    bare = figure.value / figure.scale
    scales = {other.scale for other in cited} | {int(other.value) for other in cited}
    if figure.scale > 1 and figure.scale in scales:
        return any(other.scale == 1 and other.value == bare for other in cited)
    ranged = re.match(r" ?(?:to|and|bis|[–-]) ?[$€£]?\d", claim.text[figure.end :])
    return bool(ranged) and any(other.value / other.scale == figure.value for other in cited)


def find_operands(
    claim: Claim, figure: Figure, sources: Sequence[Source], computed: Sequence[Figure]
) -> Sequence[Figure] | None:
    """The figures that `figure` follows from, if it does."""
    if any(figure.value == count for count in _counts(claim, figure, sources)):
        return []
    question = claim.question
    closest = [
        sentence
        for source in sources
        for sentence in rank(source.sentences, claim.wording.terms, question.terms)[
            :_MOST_SENTENCES
        ]
    ]
    wanted = [*claim.wording.terms, *question.terms]
    at_hand = [
        sentence
        for sentence in closest
        if overlap(wanted, sentence.wording.keys)
        or any(other.unit == figure.unit != "" for other in sentence.wording.figures)
    ] or closest
    quoted = [other for s in at_hand for other in s.wording.figures if not other.doubtful]
    if original := restate(figure, claim.text, quoted):
        return [original]
    wording = f"{question.text} {claim.text}"
    for pool in _pools(claim, figure, quoted, computed):
        if used := derive(figure, pool, wording):
            return used
    texts = (question.text, *(sentence.text for sentence in at_hand))
    dates = [day for text in texts for day in find_dates(text)]
    dates += [datetime.now(UTC).date()] * bool(_PRESENT.search(wording))
    years = [other for other in quoted if other.is_year]
    return years if spans_dates(figure, dates, wording) else None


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
    shows_working = sum(not other.is_year for other in stated) > 1
    if not shows_working and is_computation(f"{claim.question.text} {claim.text}"):
        alike = [other for other in quoted if other.unit == figure.unit != ""]
        hidden = alike if len(alike) > 1 else quoted
        yield [*given, *(other for other in hidden if not any(map(other.equals, given)))]
        yield [*given, *(other for other in quoted if other.is_year)]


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


def is_no_fact(claim: Claim, figure: Figure, cited: Sequence[Figure]) -> bool:
    """Such as "one of them" and "the two policies", but not "one day" for "25 days"."""
    if figure.value == 2 and _REFERS_TO_PAIR.search(claim.text, 0, figure.start):
        return not any(other.unit == figure.unit != "" for other in cited)
    if not figure.doubtful or claim.text[figure.start].isdigit():
        return False
    is_article = claim.language in ("de", "zh") and figure.value == 1
    rivalled = any(other.unit == figure.unit != "" and not other.doubtful for other in cited)
    is_ordinal = claim.text[figure.start : figure.end].lower() in ("first", "second")
    return is_article or is_ordinal or not rivalled


def _counts_the_answers(claim: Claim, figure: Figure) -> bool:
    """As in "Who were the two founders?"."""
    is_spelt = not claim.text[figure.start].isdigit()
    is_count = figure.value < 10 and figure.unit not in ("", *UNIT_NAMES)
    question = claim.question
    return is_spelt and is_count and not (question.offers_answers or question.is_survey)


def may_repeat_figure(claim: Claim, figure: Figure, sources: Sequence[Source]) -> bool:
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
    best = rank(sentences_of(sources), claim.wording.terms)[:1]
    if figure.is_year and not question.is_yes_or_no:
        years = [other for s in best for other in s.wording.figures if other.is_year]
        return all(any(map(year.equals, others)) for year in years)
    wording = f"{question.text} {claim.text}"
    reckons = any(figure in (derive(o, [figure, *claim.stated], wording) or ()) for o in others)
    # "Who approves 3,000?" is answered by a rule for "501 to 8,000".
    is_case = not question.wants_quantity and any(_RANGE.search(s.text) for s in best)
    limits = [other for s in best for other in s.wording.figures if other.unit == figure.unit]
    is_bare_yes = claim.text == question.text
    is_compared = (others or (is_bare_yes and limits)) and _COMPARES.search(claim.text)
    return bool(reckons or is_compared or (is_case and not question.is_yes_or_no))
