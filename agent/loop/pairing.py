"""Lets the built-in model answer from two passages, which may come from two searches."""

from agent.check import AnswerCheck
from agent.evidence.ledger import ShownPair
from agent.evidence.observation import Observation, Shown
from agent.evidence.pairs import Pair, PairKind, subject_of
from agent.evidence.source import Sentence
from agent.evidence.terms import analyse, outside
from agent.loop.state import RunState


async def look_for_pair(observation: Observation, state: RunState, check: AnswerCheck) -> None:
    """Show a pair in the search's place, or give it a lead. A run follows one lead at most.

    If the search that followed a lead makes no pair, the first one's passages are shown after all.
    """
    earlier = [call.observation for call in state.calls() if call.observation]
    led = next((one.shown for one in earlier[-1:] if one.lead), [])
    evidence = [state.evidence(n) for n in dict.fromkeys(s.n for s in [*led, *observation.shown])]
    match await check.find_pair(state.question, evidence):
        case Pair(kind, halves, verdict=verdict):
            pair = ShownPair(halves=[(s.source.n, s.start) for s in halves], verdict=verdict)
            for half in halves:
                half.source.evidence.pair = pair
            observation.shown = [Shown(n=s.source.n, text=_with_subject(s, kind)) for s in halves]
            observation.is_comparison, observation.strength = kind == "compared", 1.0
        case str(lead) if not any(one.lead for one in earlier):
            observation.lead = lead
        case _ if led:
            observation.shown, observation.strength = [*led], earlier[-1].strength


def _with_subject(sentence: Sentence, kind: PairKind) -> str:
    """Beside a sentence of another document, "it" could mean either."""
    subject = subject_of(sentence.source)
    is_meant = kind == "compared" or sentence.source.evidence.title
    is_unnamed = is_meant and outside(analyse(subject, "en").terms, sentence.keys)
    return f"{subject}: {sentence.text}" if is_unnamed else sentence.text
