"""How one run is steered: the query's options, over the settings, over the model's defaults."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from agent.loop.request import RunRequest
from agent.models.profile import Profile
from citeloop.schemas import QueryOptions, VectorSearchMode
from citeloop.settings import Settings


@dataclass(frozen=True)
class Options:
    max_iterations: int
    reflection_interval: int
    confidence_threshold: float
    temperature: float
    system_prompt: str | None
    reasoning_prompt: str | None
    tools: list[str]
    timeout: float
    vector_search_mode: VectorSearchMode
    judge: bool
    token_budget: int
    model_patience: float
    started_at: datetime
    instructions: str = ""
    is_cell: bool = False

    @property
    def seconds_left(self) -> float:
        return self.timeout - (datetime.now(UTC) - self.started_at).total_seconds()


def default_options(settings: Settings, profile: Profile) -> dict[str, Any]:
    values: dict[str, Any] = {name: getattr(settings, name) for name in QueryOptions.model_fields}
    values |= {k: v for k, v in profile.defaults.items() if k not in settings.model_fields_set}
    return values | {"tools": settings.tool_names}


def resolve_options(request: RunRequest, settings: Settings, profile: Profile) -> Options:
    settings.check_options(request.options)
    return Options(
        **default_options(settings, profile) | request.options.model_dump(exclude_none=True),
        token_budget=settings.token_budget,
        model_patience=settings.model_patience,
        started_at=request.started_at,
        instructions=request.instructions,
        is_cell=request.cell is not None,
    )
