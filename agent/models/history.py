"""What the providers share in turning a conversation into a request.

A reasoning model wants its own signed or encrypted reasoning back with each earlier reply. That is
the reply's *provider state*: JSON that the loop stores with the step, and never reads.
"""

from collections.abc import Sequence
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, TextBlock, ToolCallBlock

PROVIDER_STATE = "provider_state"

Json = dict[str, Any]
Layout = list[Json | str]
"""A reply's parts in their order: the provider's own blocks, and `TEXT` or `CALL` for the rest."""

TEXT, CALL = "text", "call"


def state_of(message: ChatMessage, api: str) -> Any:
    """It is stored under the name of its API, since a run may resume on another model."""
    return (message.additional_kwargs.get(PROVIDER_STATE) or {}).get(api)


def text_of(message: ChatMessage) -> str:
    texts = (block.text for block in message.blocks if isinstance(block, TextBlock))
    return ("" if message.role == "system" else "\n\n").join(texts)


def calls_of(message: ChatMessage) -> list[ToolCallBlock]:
    return [block for block in message.blocks if isinstance(block, ToolCallBlock)]


def in_layout(layout: Layout | None, texts: Sequence[Json], calls: Sequence[Json]) -> list[Json]:
    """A reply's text and calls with the provider's blocks between them, as it wrote them."""
    own = {TEXT: list(texts), CALL: list(calls)}
    placed: list[Json] = []
    for part in layout or ():
        if isinstance(part, dict):
            placed.append(part)
        elif own[part]:
            placed.append(own[part].pop(0))
    return [*placed, *own[TEXT], *own[CALL]]


def with_notes_folded_in(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """Each of the loop's notes as the end of the tool's result or the note before it.

    Claude may reply with nothing to a text that follows tool results, and some chat templates
    refuse one.
    """
    folded: list[ChatMessage] = []
    for message in messages:
        if message.role == "user" and folded and folded[-1].role in ("tool", "user"):
            blocks = [*folded[-1].blocks, *message.blocks]
            folded[-1] = folded[-1].model_copy(update={"blocks": blocks})
        else:
            folded.append(message)
    return folded


def with_options(request: Json, options: Json) -> Json:
    """The request with the operator's fields. Objects are merged, and null removes a field."""
    merged = dict(request)
    for name, value in options.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict) and isinstance(merged.get(name), dict):
            merged[name] = with_options(merged[name], value)
        else:
            merged[name] = value
    return merged
