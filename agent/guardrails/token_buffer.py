"""Holds a model's tokens back until the rules have seen enough to judge them.

A token that was released cannot be masked afterwards, and a secret arrives in many tokens.
"""

import re
from collections.abc import Awaitable, Callable
from typing import Literal

from agent.guardrails.patterns import KEY_BLOCK_OPENING, SECRET_CONTEXT, SECRET_SIZED_WORD

# Up to the last character that no secret can hold.
_WHOLE_WORDS = re.compile(r".*[^!-~]", re.DOTALL)
# Up to the last sentence's end. A full stop after a digit may lie within a phone number.
_WHOLE_SENTENCES = re.compile(
    r".*(?:(?<!\b[A-Z])(?<!\b[MD]r)(?<!\bMs)(?<!\bMrs)[.!?][\"'”’)*_]*\s(?=\D)|[。！？]|\n(?=\W))",
    re.DOTALL,
)


class TokenBuffer:
    """`screen` gives a text back masked, or None if it is blocked."""

    def __init__(
        self,
        screen: Callable[[str], Awaitable[str | None]],
        unit: Literal["token", "word", "sentence"],
    ) -> None:
        self._screen = screen
        self._unit = unit
        self._released = ""
        self._held = ""
        self._blocked = False

    async def feed(self, delta: str) -> str:
        """Take the next tokens, and give what may be shown now."""
        if self._unit == "token":
            return delta
        self._held += delta
        # Only its end shows how far a private key reaches.
        candidate = self._held.partition(KEY_BLOCK_OPENING)[0]
        whole = (_WHOLE_WORDS if self._unit == "word" else _WHOLE_SENTENCES).match(candidate)
        return await self._release(whole.end() if whole else 0)

    async def flush(self) -> str:
        """Give the rest, once the reply is whole."""
        return await self._release(len(self._held))

    async def _release(self, length: int) -> str:
        if self._blocked or not length:
            return ""
        ready = self._held[:length]
        if self._unit == "word" and not SECRET_SIZED_WORD.search(ready):
            shown = ready
        else:
            before = self._released[-SECRET_CONTEXT:] if self._unit == "word" else self._released
            screened = await self._screen(before + ready)
            self._blocked = screened is None
            shown = (screened or "")[len(before) :]
        self._released += ready
        self._held = self._held[length:]
        return shown
