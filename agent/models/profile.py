"""All that the loop knows of how one model differs from another."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from citeloop.schemas import QueryOptions
from citeloop.settings import Settings

# Every current Claude reads at least this much.
_BEDROCK_CONTEXT_WINDOW = 200_000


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


def profile_for(settings: Settings) -> Profile:
    if settings.model_provider == "local":
        return builtin_profile(settings)
    window = settings.context_window
    if settings.model_provider == "bedrock" and "context_window" not in settings.model_fields_set:
        window = _BEDROCK_CONTEXT_WINDOW
    return Profile(window, max_output_tokens=min(settings.max_output_tokens, window // 4))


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
