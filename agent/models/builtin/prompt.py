"""One request to the model, and the pieces that its grammar is written with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Prompt:
    system: str
    turns: Sequence[str]
    """The user's and the model's, alternating, from the user's first to the user's last."""
    max_tokens: int
    grammar: str | None = None
    """In llama.cpp's GBNF."""
    json_schema: dict[str, Any] | None = None

    def messages(self) -> list[dict[str, str]]:
        roles = [("system", self.system)] if self.system else []
        roles += [(("user", "assistant")[i % 2], text) for i, text in enumerate(self.turns)]
        return [{"role": role, "content": as_plain_text(text)} for role, text in roles]


def as_plain_text(text: str) -> str:
    """The server reads `<|im_end|>` in a document as the end of the turn."""
    return text.replace("<|", "< |")


def one_line(text: str, limit: int | None = None) -> str:
    return " ".join(text.split())[:limit]


def literal(text: str) -> str:
    """A grammar's term for exactly this text."""
    escaped = (f"\\x{ord(c):02X}" if c < " " or c in '"\\' else c for c in text)
    return f'"{"".join(escaped)}"'


def any_of(terms: Iterable[str]) -> str:
    return f"({' | '.join(terms)})"
