"""Shows a model less of an observation. The ledger keeps the whole, so citations still hold."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from agent.check import AnswerCheck
from agent.evidence.ledger import LedgerEntry, PageRange
from agent.evidence.observation import Observation, Shown
from agent.evidence.question import Question
from agent.evidence.sentences import Span, is_label, is_prose, split_sentences
from agent.evidence.terms import analyse, overlap
from agent.loop.pairing import look_for_pair
from agent.loop.state import RunState

_GAP = " … "
# What is left of each piece of evidence after one shortening, and after two.
_SHORTENED_CHARACTERS = (400, 80)
# For a model that reads slowly: the start of a document, and of a listing that it must repeat.
_OPENING_CHARACTERS = 1000
_LISTING_CHARACTERS = 400
# A sentence whose score is this far below the best one's seldom holds the answer.
_SCORE_MARGIN = 4.0
# A heading, a question or the line before a list matches well, and the answer stands below it.
_LEADS_ON = re.compile(r"[^|]*[:?：？]|[^|.!。！]{1,80}")
_LED_CHARACTERS = 300
_REFERS_BACK = re.compile(r"(?:It|Its|They|Their|He|His|She|Her|This|These|That)\b")


async def shorten(observation: Observation, state: RunState, check: AnswerCheck) -> bool:
    """Cut each piece of evidence to what bears on the question. False if no more can go."""
    if observation.shortenings == len(_SHORTENED_CHARACTERS):
        return False
    limit = _SHORTENED_CHARACTERS[observation.shortenings]
    for shown in observation.shown:
        evidence = state.evidence(shown.n)
        text = shown.text or evidence.text
        if len(text) > limit and observation.shortenings == 0:
            best = await check.best_sentences(state.scoring_query(evidence), [text], k=2)
            text = _GAP.join(text[excerpt.start : excerpt.end] for excerpt in best) or text
        shown.text = _opening(text, limit)
    if observation.shown:
        observation.preface = "This result was shortened. To see it whole, make the call again."
    else:
        observation.preface = _opening(observation.preface, limit)
    observation.shortenings += 1
    return True


async def condense(
    observation: Observation,
    state: RunState,
    check: AnswerCheck,
    sentences: int,
    threshold: float,
) -> None:
    """Keep only a few sentences of a new result, for a model that reads slowly.

    A result whose strength is under half of `threshold` is not worth the reading.
    """
    everything = [state.evidence(shown.n) for shown in observation.shown]
    found = [evidence for evidence in everything if evidence.form != "totals"]
    if not found:
        return
    first, question, asked = found[0], state.scoring_query(found[0]), Question.read(state.question)
    if first.form == "passage" and not state.earlier:
        await look_for_pair(observation, state, check)
        if observation.lead or any(state.evidence(s.n).pair for s in observation.shown):
            return
        found = [state.evidence(shown.n) for shown in observation.shown]
    seen: int | None
    if first.form == "listing":
        shown, seen = _first_entries(first)
    elif first.form == "reading" and asked.is_survey:
        shown, seen = _first_sentences(first)
    else:
        shown = await _best_sentences(found, question, check, sentences)
        seen = len(shown) if first.form == "match" else None
        if first.form == "passage" and asked.is_broad:
            _mark_unread(shown, state)
    # The strength so far is that of the first few pieces, and the best may come later.
    if observation.strength < threshold / 2:
        chosen = [_as_scored(state.evidence(item.n), item, asked) for item in shown]
        observation.strength = await check.strength(question, chosen)
    is_own_tools = first.kind == "tool" and first.form != "listing"
    if observation.strength < threshold / 2 and not is_own_tools:
        observation.preface = "Nothing that was found bears on the question."
        observation.shown, observation.footer = [], ""
        return
    totals = [Shown(n=evidence.n) for evidence in everything if evidence.form == "totals"]
    # A small model repeats a count that it is shown, whatever it was asked.
    observation.shown = shown + totals if asked.wants_quantity else shown
    if first.portion and seen is not None:
        # So that a list or a summary of what was left is marked as partial.
        portion = first.portion.model_copy(update={"end": first.portion.start + seen})
        for evidence in everything:
            evidence.portion = portion


def _as_scored(evidence: LedgerEntry, shown: Shown, asked: Question) -> LedgerEntry:
    """A sentence is picked for scoring by shared terms. With none, take the one that is shown."""
    if not shown.text or overlap(asked.terms, analyse(evidence.text, asked.language).keys):
        return evidence
    return evidence.model_copy(update={"text": shown.text})


def _mark_unread(shown: Sequence[Shown], state: RunState) -> None:
    """So that a list or a summary from a few sentences of a passage is marked as partial."""
    for item in shown:
        evidence = state.evidence(item.n)
        seen, total = len((item.text or "").split()), len(evidence.text.split())
        evidence.portion = PageRange(series=f"passage {item.n}", start=0, end=seen, total=total)


def _first_entries(listing: LedgerEntry) -> tuple[list[Shown], int]:
    """On one line, which is how the model has to write them."""
    total, *entries = listing.text.splitlines()
    lengths = accumulate(len(entry) + 2 for entry in entries)
    kept = entries[: sum(length <= _LISTING_CHARACTERS for length in lengths) or 1]
    text = f"{total.removesuffix('.')}: {', '.join(kept)}." if kept else total
    return [Shown(n=listing.n, text=text)], len(kept)


def _first_sentences(reading: LedgerEntry) -> tuple[list[Shown], int]:
    """Of a long text, from its first prose on: a title page or a synopsis says little."""
    text = reading.text
    if len(text) <= _OPENING_CHARACTERS:
        return [Shown(n=reading.n, text=text)], len(text)
    spans = split_sentences(text)
    prose = [(start, end) for start, end in spans if is_prose(text[start:end])]
    if sum(end - start for start, end in prose) >= _OPENING_CHARACTERS:
        spans = spans[spans.index(prose[0]) :]
    lengths = accumulate(end - start for start, end in spans)
    kept = [text[slice(*span)] for span in spans[: sum(n <= _OPENING_CHARACTERS for n in lengths)]]
    return [Shown(n=reading.n, text="\n".join(kept))], sum(map(len, kept))


async def _best_sentences(
    found: Sequence[LedgerEntry], question: str, check: AnswerCheck, count: int
) -> list[Shown]:
    best = await check.best_sentences(question, [evidence.text for evidence in found], count)
    spans: defaultdict[int, set[Span]] = defaultdict(set)
    for excerpt in best:
        if excerpt.score >= best[0].score - _SCORE_MARGIN:
            spans[excerpt.index].update(_with_context(found[excerpt.index].text, excerpt.start))
    return [
        Shown(n=found[index].n, text="\n".join(found[index].text[a:b] for a, b in sorted(kept)))
        for index, kept in spans.items()
    ]


def _with_context(text: str, start: int) -> list[Span]:
    """The sentence at `start`, with the label and the neighbours that it needs to make sense."""
    spans = split_sentences(text)
    at = next(index for index, (_, end) in enumerate(spans) if end > start)
    sentence = text[slice(*spans[at])]
    first = at - 1 if at and _REFERS_BACK.match(sentence) else at
    last = at
    if _LEADS_ON.fullmatch(sentence) or is_label(sentence):
        last += sum(begin - spans[at][1] < _LED_CHARACTERS for begin, _ in spans[at + 1 :])
        if is_label(text[slice(*spans[last])]) and is_prose(text[slice(*spans[last - 1])]):
            last = max(at, last - 1)  # It belongs to a sentence that is not shown.
    opening = first
    while opening and "\n" not in text[spans[opening - 1][1] : spans[opening][0]]:
        opening -= 1
    labels = [span for span in spans[:opening][-1:] if is_label(text[slice(*span)])]
    return [*labels, *spans[first : last + 1]]


def _opening(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
