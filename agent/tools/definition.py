"""A tool as the model is told of it, and how a run gets one that it can call."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Annotated, Any

from llama_index.core.tools import AsyncBaseTool, FunctionTool, ToolMetadata
from pydantic import BaseModel, BeforeValidator, Field

from agent.loop.state import Observation
from agent.tools.context import Desk

Text = Annotated[str, Field(min_length=1)]
PathFilter = Annotated[
    list[str] | None,
    BeforeValidator(lambda paths: [paths] if isinstance(paths, str) else paths),
    Field(description="Look only in these files or folders."),
]


Builder = Callable[[Desk, ToolMetadata], AsyncBaseTool]


def from_function(function: Callable[..., Awaitable[Observation]]) -> Builder:
    """`function` takes the desk, and then the arguments by name."""

    def build(desk: Desk, metadata: ToolMetadata) -> AsyncBaseTool:
        async def run(**arguments: Any) -> Observation:
            return await function(desk, **arguments)

        return FunctionTool(async_fn=run, metadata=metadata)

    return build


class Definition(ToolMetadata):
    """One serves every run."""

    def __init__(
        self,
        name: str,
        description: str,
        arguments: type[BaseModel],
        build: Builder,
    ) -> None:
        super().__init__(name=name, description=description, fn_schema=arguments)
        self.arguments = arguments
        self._build = build

    def bind(self, desk: Desk) -> AsyncBaseTool:
        return self._build(desk, self)

    def get_parameters_dict(self) -> dict[str, Any]:
        # A copy, since LlamaIndex writes to it.
        return dict(self._parameters)

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        """Built once: a schema costs a millisecond, and LlamaIndex asks at every step."""
        schema = super().get_parameters_dict()
        return schema | {"properties": {k: _plain(v) for k, v in schema["properties"].items()}}


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """An optional field as its type alone. Several servers refuse a union with null."""
    field = {key: value for key, value in field.items() if key != "title" and value is not None}
    kinds = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1:
        del field["anyOf"]
        field = kinds[0] | field
    return field
