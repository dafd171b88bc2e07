"""A run so far as data, which the built-in model lays out in far fewer tokens than messages."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Snippet:
    """A piece of evidence, as far as it is shown."""

    n: int
    text: str
    source: str = ""
    """Empty for what a tool wrote about itself."""


@dataclass
class ToolUse:
    """A tool call and what came of it."""

    tool: str
    arguments: dict[str, Any]
    snippets: list[Snippet] = field(default_factory=list)
    remark: str = ""
    """What the result says besides its evidence, such as an error."""
    strength: float = 0.0
    is_comparison: bool = False
    verdict: str = ""
    lead: str = ""
    rejections: int = 0
    """How many drafts the check has sent back since."""


@dataclass
class Transcript:
    instructions: str = ""
    """The caller's `system_prompt` and `reasoning_prompt`."""
    earlier: list[tuple[str, str]] = field(default_factory=list)
    """The thread's questions and answers so far."""
    question: str = ""
    recalled: list[Snippet] = field(default_factory=list)
    tool_uses: list[ToolUse] = field(default_factory=list)
    rejections: int = 0
    is_last_step: bool = False
