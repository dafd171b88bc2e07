"""Reads the loop's chat messages back into what they say, to be laid out in far fewer tokens."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock

# The form of `agent.evidence.ledger.render`, which lets no other text hold a marker.
_EVIDENCE = re.compile(
    r"\[(?P<n>\d+)\] (?P<text>(?:(?!\n\n\[\d+\] ).)*)"
    r"\n\((?:source|web page): (?P<source>[^\n]*?)(?:, [^\n]*)?\)(?=\n|\Z)",
    re.DOTALL,
)
_MARKER = re.compile(r" ?\[\d+\]")


@dataclass(frozen=True)
class Note:
    """A piece of evidence, as far as it is shown."""

    n: int
    text: str
    source: str = ""
    """Empty for what a tool wrote about itself."""


@dataclass
class Lookup:
    """A tool call and what came of it."""

    tool: str
    arguments: dict[str, Any]
    notes: list[Note] = field(default_factory=list)
    remark: str = ""
    """What the result says before its evidence, such as an error."""
    strength: float = 0.0
    rejections: int = 0
    """How many drafts the check has sent back since."""


@dataclass
class Transcript:
    instructions: str = ""
    """The caller's `system_prompt` and `reasoning_prompt`."""
    earlier: list[tuple[str, str]] = field(default_factory=list)
    """The thread's questions and answers so far."""
    question: str = ""
    recalled: list[Note] = field(default_factory=list)
    lookups: list[Lookup] = field(default_factory=list)
    rejections: int = 0
    is_last_step: bool = False


def read_transcript(messages: Sequence[ChatMessage]) -> Transcript:
    transcript = Transcript()
    unanswered: list[Lookup] = []
    reply = ""
    for message in messages:
        text, note = message.content or "", message.additional_kwargs.get("note")
        if message.role == "system":
            transcript.instructions = text
        elif message.role == "assistant":
            calls = [block for block in message.blocks if isinstance(block, ToolCallBlock)]
            reply, unanswered = text, [Lookup(call.tool_name, _arguments(call)) for call in calls]
            transcript.lookups += unanswered
        elif message.role == "tool":
            lookup = unanswered.pop(0)
            lookup.notes, lookup.remark = _notes(text), _MARKER.split(text)[0].strip()
            lookup.strength = message.additional_kwargs.get("strength", 0.0)
        elif note:
            _take_note(transcript, note, text)
        else:
            if transcript.question:
                transcript.earlier.append((transcript.question, reply))
            transcript.question = text
    return transcript


def without_markers(text: str) -> str:
    return _MARKER.sub("", text)


def _take_note(transcript: Transcript, kind: str, text: str) -> None:
    """A reflection adds nothing here: `choosing` is told of every miss as it is."""
    if kind == "memory":
        transcript.recalled = _notes(text)
    elif kind == "last_step":
        transcript.is_last_step = True
    elif kind == "rejection":
        transcript.rejections += 1
        if transcript.lookups:
            transcript.lookups[-1].rejections += 1


def _notes(text: str) -> list[Note]:
    return [
        Note(int(n), shown, "" if source == "file_search" else source)
        for n, shown, source in _EVIDENCE.findall(text)
    ]


def _arguments(call: ToolCallBlock) -> dict[str, Any]:
    given = call.tool_kwargs
    return dict(json.loads(given)) if isinstance(given, str) else given
