"""Phrases that the messages of several parts share."""

from collections.abc import Mapping
from typing import Any

BAD_CURSOR = "That is not a cursor. Pass the `next` of the page before."


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def reason_of(fault: Mapping[str, Any]) -> str:
    """Why pydantic refused a value, given one of a `ValidationError`'s `errors()`."""
    return str(fault["msg"]).removeprefix("Value error, ")
