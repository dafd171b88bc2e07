"""What a tool or a guardrail of your own needs. Both are plain functions named in the settings."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

from citeloop.errors import ConfigurationError
from citeloop.events import GuardrailAction, GuardrailStage

MASK = "█"
"""What each redacted character becomes."""

Stage = GuardrailStage
"""Where a guardrail is asked: `question`, `tool_result`, `web_query` or `answer`."""


@dataclass(frozen=True)
class Evidence:
    """Text that a tool found, and that an answer may cite."""

    text: str
    source: str
    """What a citation names: a URL, or any label, such as `crm/customer/42`."""
    heading: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.text, str) and isinstance(self.source, str)):
            raise TypeError("The text and the source of Evidence must be strings.")


@dataclass(frozen=True)
class Verdict:
    """What a guardrail wants done with a text. Make one with the methods below."""

    action: GuardrailAction | None = None
    spans: Sequence[tuple[int, int]] = ()

    @classmethod
    def allow(cls) -> Self:
        return cls()

    @classmethod
    def flag(cls) -> Self:
        """Let the text through, and say so in the trace."""
        return cls("flag")

    @classmethod
    def block(cls) -> Self:
        return cls("block")

    @classmethod
    def redact(cls, *spans: tuple[int, int]) -> Self:
        """Mask each `(start, end)` of the text, as `re.Match.span()` gives them."""
        return cls("redact", spans) if spans else cls()


def load_function(reference: str) -> Callable[..., Any]:
    """Import the function that `module:name` names."""
    module_name, _, name = reference.partition(":")
    if not module_name or not name:
        raise ConfigurationError(f"{reference!r} names no function. Write it as module:name.")
    try:
        module = importlib.import_module(module_name)
    except Exception as error:
        raise ConfigurationError(
            f"Cannot import {module_name!r} ({type(error).__name__}: {error}). "
            "Install the module, or put its folder on PYTHONPATH."
        ) from error
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        raise ConfigurationError(f"{module_name} has no function {name!r}. Check the spelling.")
    return function
