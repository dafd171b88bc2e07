"""Shows a model less of an observation. The ledger keeps the whole, so citations still hold."""

from collections import defaultdict
from collections.abc import Sequence

from agent.check import AnswerCheck
from agent.evidence import Evidence
from agent.state import Observation, RunState, Shown

_GAP = " … "
# What is left of each piece of evidence after one shortening, and after two.
_SHORTENED_CHARACTERS = (400, 80)
# For a model that reads slowly: the start of a document or a listing.
_OPENING_CHARACTERS = 1200
# A sentence whose score is this far below the best one's seldom holds the answer.
_SCORE_MARGIN = 4.0
_WEAK = 0.5


async def shorten(observation: Observation, state: RunState, check: AnswerCheck) -> bool:
    """Cut each piece of evidence to what bears on the question. False if no more can go."""
    if observation.shortenings == len(_SHORTENED_CHARACTERS):
        return False
    limit = _SHORTENED_CHARACTERS[observation.shortenings]
    for shown in observation.shown:
        evidence = state.evidence(shown.n)
        text = shown.text or evidence.text
        if len(text) > limit and observation.shortenings == 0:
            best = await check.best_sentences(state.aim(evidence), [text], k=2)
            text = _GAP.join(text[excerpt.start : excerpt.end] for excerpt in best) or text
        shown.text = _opening(text, limit)
    if observation.shown:
        observation.preface = "This result was shortened. To see it whole, make the call again."
    else:
        observation.preface = _opening(observation.preface, limit)
    observation.shortenings += 1
    return True


async def condense(
    observation: Observation, state: RunState, check: AnswerCheck, sentences: int
) -> None:
    """Keep only a few sentences of a new result, for a model that reads slowly."""
    found = [state.evidence(shown.n) for shown in observation.shown]
    totals = [Shown(n=evidence.n) for evidence in found if evidence.form == "totals"]
    found = [evidence for evidence in found if evidence.form != "totals"]
    if not found:
        return
    first = found[0]
    if first.form == "listing" or (first.form == "reading" and observation.strength < _WEAK):
        observation.shown = [Shown(n=first.n, text=_opening(first.text, _OPENING_CHARACTERS))]
        return
    observation.shown = await _best_sentences(found, state.aim(first), check, sentences) + totals


async def _best_sentences(
    found: Sequence[Evidence], question: str, check: AnswerCheck, count: int
) -> list[Shown]:
    best = await check.best_sentences(question, [evidence.text for evidence in found], count)
    spans = defaultdict(list)
    for excerpt in best:
        if excerpt.score >= best[0].score - _SCORE_MARGIN:
            spans[excerpt.index].append((excerpt.start, excerpt.end))
    return [
        Shown(n=found[index].n, text=" ".join(found[index].text[a:b] for a, b in sorted(kept)))
        for index, kept in spans.items()
    ]


def _opening(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
