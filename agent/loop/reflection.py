"""Takes stock of a run, from the evidence and not from the model's opinion of itself.

It makes no call to the model: the model reads the reflection in its next prompt.
"""

from collections.abc import Collection
from dataclasses import dataclass

from agent.check import AnswerCheck
from agent.evidence.observation import Observation
from agent.loop.options import Options
from agent.loop.state import RunState
from agent.tools.calls import Call

WEAK = 0.5

# Results come best first, and each one scored costs a pass of the cross-encoder.
_EVIDENCE_SCORED = 5
_CALLS_LISTED = 6
_LONGEST_CALL = 120


@dataclass(frozen=True)
class Reflection:
    text: str
    confidence: float


async def measure_strength(observation: Observation, state: RunState, check: AnswerCheck) -> float:
    """How well the result bears on the question. Scoring stops at the first strong piece."""
    best = 0.0
    for shown in observation.shown[:_EVIDENCE_SCORED]:
        evidence = state.evidence(shown.n)
        best = max(best, await check.strength(state.scoring_query(evidence), [evidence]))
        if best >= WEAK:
            break
    return best


def reflect(state: RunState, options: Options, tools: Collection[str]) -> Reflection | None:
    """A reflection on the steps so far, if one is due."""
    if not (cause := _cause(state, options)):
        return None
    calls = list(state.calls())
    confidence = max((call.observation.strength for call in calls if call.observation), default=0)
    tried = "; ".join(call[:_LONGEST_CALL] for call in state.tried()[-_CALLS_LISTED:])
    parts = [
        cause,
        f"Tried so far: {tried}." if tried else "No tool has been used yet.",
        f"Steps left: {options.max_iterations - len(state.steps)}.",
        _advice(confidence, [name for name in tools if all(call.tool != name for call in calls)]),
    ]
    return Reflection(" ".join(parts), confidence)


def _cause(state: RunState, options: Options) -> str | None:
    calls = state.steps[-1].calls
    if any(call.repeats for call in calls):
        return "Reflection: you repeated a call, which cannot give anything new."
    if calls and all(_missed(call, state) for call in calls):
        return "Reflection: the last results do not seem to answer the question."
    if len(state.steps) % options.reflection_interval == 0:
        return "Reflection: take stock of what is known and what is missing."
    return None


def _missed(call: Call, state: RunState) -> bool:
    if call.observation is None or not call.observation.shown:
        return True
    # A ranked search always finds something. A match or a file is what was asked for.
    ranked = state.evidence(call.observation.shown[0].n).form == "passage"
    return ranked and call.observation.strength < WEAK


def _advice(confidence: float, unused: list[str]) -> str:
    if confidence >= WEAK:
        return "Some evidence bears on the question. Answer from it, or search for what it lacks."
    other_tools = f", or a tool that you have not used ({', '.join(unused)})" if unused else ""
    return (
        f"Unless the evidence does answer the question, try other words{other_tools}. "
        "If nothing is left to try, say that you could not find the answer."
    )
