"""Phrases that the messages of several parts share."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

BAD_CURSOR = "That is not a cursor. Pass the `next` of the page before."


class ToolWords(NamedTuple):
    """A standard tool, for a reader who does not know its name."""

    doing: str
    done: str
    argument: str
    """The one that says what the call was about."""
    call: str
    """With {} for that argument."""


TOOL_WORDS = {
    "vector_search": ToolWords(
        "Searching the documents", "searched the documents", "query", "Searched for “{}”"
    ),
    "file_search": ToolWords(
        "Searching the documents", "searched the documents", "pattern", "Looked for the text “{}”"
    ),
    "file_read": ToolWords("Reading", "read in the documents", "path", "Read {}"),
    "table_query": ToolWords(
        "Querying the tables", "queried the tables", "sql", "Queried the tables: {}"
    ),
    "ask_each": ToolWords(
        "Asking each document", "asked each document", "question", "Asked each document “{}”"
    ),
    "web_search": ToolWords(
        "Searching the web", "searched the web", "query", "Searched the web for “{}”"
    ),
}


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def reason_of(fault: Mapping[str, Any]) -> str:
    """Why pydantic refused a value, given one of a `ValidationError`'s `errors()`."""
    return str(fault["msg"]).removeprefix("Value error, ")


def listed(words: Sequence[str]) -> str:
    """As in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def without_markers(text: str) -> str:
    return re.sub(r" ?\[\d+\]", "", text)
