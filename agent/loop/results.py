"""What a run says when it has no answer to give."""

from collections import Counter

from agent.loop.state import RunState
from citeloop.schemas import IndexState

BLOCKED_QUESTION = "A guardrail blocked this question."
BLOCKED_ANSWER = "A guardrail blocked the answer to this question."


def declined_text(state: RunState, index: IndexState, opening: str = "") -> str:
    """Names the tools and not their arguments, where a model could have put its guess."""
    uses = Counter(call.tool for call in state.calls() if not (call.problem or call.repeats))
    tools = [tool if count == 1 else f"{tool} ({count} times)" for tool, count in uses.items()]
    sentences = [opening or "I could not find an answer that the documents support."]
    if tools:
        sentences.append(f"I tried {', '.join(tools)}.")
    if index.pending:
        sentences.append("Some documents are still being indexed, so ask again later.")
    elif not index.ready:
        sentences.append("No documents are indexed yet.")
    return " ".join(sentences)
