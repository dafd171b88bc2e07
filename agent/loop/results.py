"""What a run says when it has no answer to give."""

from collections.abc import Sequence

from agent.loop.state import RunState
from citeloop.schemas import IndexState
from citeloop.wording import TOOL_WORDS, listed

_NOT_FOUND = "I could not find an answer that the documents support."


def declined_text(
    state: RunState, index: IndexState, opening: str = "", unmatched: Sequence[str] = ()
) -> str:
    """Says what was done and not with which arguments, where a model could have put its guess."""
    tools = (call.tool for call in state.calls() if not (call.problem or call.repeats))
    done = dict.fromkeys(TOOL_WORDS[t].done if t in TOOL_WORDS else f"used {t}" for t in tools)
    sentences = [opening or _NOT_FOUND] if state.steps or not unmatched else []
    if done:
        sentences.append(f"I {listed([*done])}.")
    if unmatched:
        sentences.append(f"{matches_nothing(unmatched)} Check its spelling, or ask without it.")
    if index.pending:
        sentences.append("Some documents are still being indexed, so ask again later.")
    elif not index.ready:
        sentences.append("No documents are indexed yet.")
    return " ".join(sentences)


def matches_nothing(paths: Sequence[str]) -> str:
    named = [f"“{path[:200]}”" for path in paths[:3]]
    more = [f"{len(paths) - 3:,} more"] if len(paths) > 3 else []
    return f"The path filter matches no document for {listed([*named, *more])}."
