"""All that the loop knows of how one model differs from another."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from citeloop.schemas import QueryOptions
from citeloop.settings import Settings

CLAUDE = "claude-sonnet-5-5"
"""The default model on Bedrock and at Anthropic."""

# A cache write costs extra, and a run that answers at its second step would never read it.
MESSAGES_WORTH_CACHING = 6

# Every current Claude reads at least this much.
_CLAUDE_CONTEXT_WINDOW = 200_000
# These think by default, and their thinking counts as output.
_THINKS = re.compile(r"claude-[a-z]+-[5-9]|gpt-[5-9]|^o\d|gemini-(2\.5|[3-9])|deepseek-[rv]")
_THINKING_OUTPUT_TOKENS = 16_384


@dataclass(frozen=True)
class Profile:
    context_window: int
    max_output_tokens: int
    defaults: Mapping[str, object] = field(default_factory=dict)
    """Values of `QueryOptions` for when neither the query nor the settings give one."""
    own_prompt: bool = False
    """The model brings its instructions, and holds its replies to the tools that it is given."""
    sentences_shown: int | None = None
    """How many sentences of a tool's result it reads. None is the whole result."""
    turns_shown: int = 10
    """How many earlier turns of a thread it reads."""
    can_judge: bool = True
    """It reads well enough to be its own judge by default."""
    max_rejections: int | None = None
    """After this many rejected drafts, more steps would only cost time."""


def profile_for(settings: Settings, window: int | None = None) -> Profile:
    """`window` is the one that the model's server tells."""
    if settings.model_provider == "local":
        return builtin_profile(settings)
    given, output = settings.model_fields_set, settings.max_output_tokens
    is_claude = settings.model_provider in ("anthropic", "bedrock")
    if not window:
        is_default = is_claude and "context_window" not in given
        window = _CLAUDE_CONTEXT_WINDOW if is_default else settings.context_window
    if "max_output_tokens" not in given and _THINKS.search(settings.model_name or CLAUDE):
        output = _THINKING_OUTPUT_TOKENS
    return Profile(window, max_output_tokens=min(output, window // 4))


def builtin_profile(settings: Settings) -> Profile:
    defaults = QueryOptions(
        temperature=0, vector_search_mode="passages", max_iterations=5, judge=False
    )
    return Profile(
        context_window=settings.local_context_window,
        max_output_tokens=256,
        defaults=defaults.model_dump(exclude_none=True),
        own_prompt=True,
        sentences_shown=3,
        turns_shown=2,
        can_judge=False,
        max_rejections=3,
    )
