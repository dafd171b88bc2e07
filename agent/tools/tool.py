"""A tool: a function of a run's `ToolContext`, with the schema that the model is shown."""

from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Annotated, Any, Self

from llama_index.core.tools import FunctionTool, ToolMetadata
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from agent.evidence.observation import Observation

Text = Annotated[str, Field(min_length=1)]
PathFilter = Annotated[
    list[str] | None,
    BeforeValidator(lambda paths: [paths] if isinstance(paths, str) else paths),
    Field(description="Look only in these files or folders."),
]


class Tool(FunctionTool):
    """One serves every run. `function` takes the `ToolContext`, then the arguments by name."""

    def __init__(
        self,
        name: str,
        description: str,
        arguments: type[BaseModel],
        function: Callable[..., Awaitable[Observation]],
        *,
        is_outbound: bool = False,
    ) -> None:
        super().__init__(async_fn=function, metadata=_ToolSchema(description, name, arguments))
        self.arguments = arguments
        self.is_outbound = is_outbound
        """Its arguments leave the service, so they pass the guardrails for what goes out."""

    @classmethod
    def outside(
        cls,
        name: str,
        description: str,
        schema: dict[str, Any],
        function: Callable[..., Awaitable[Observation]],
    ) -> Self:
        """Another system's tool, which validates for itself. `function` gets them as `given`."""

        class Unchecked(BaseModel):
            given: dict[str, Any]

            @model_validator(mode="before")
            @classmethod
            def _wrap(cls, arguments: object) -> object:
                return {"given": arguments}

            @classmethod
            def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
                return {"type": "object", "properties": {}} | schema

        return cls(name, description, Unchecked, function, is_outbound=True)


class _ToolSchema(ToolMetadata):
    def get_parameters_dict(self) -> dict[str, Any]:
        # A copy, since LlamaIndex writes to it.
        return dict(self._parameters)

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        """Built once: a schema costs a millisecond, and LlamaIndex asks at every step."""
        schema = super().get_parameters_dict()
        return schema | {"properties": {k: _plain(v) for k, v in schema["properties"].items()}}


def _plain(field: dict[str, Any] | bool) -> dict[str, Any]:
    """An optional field as its type alone. Several servers refuse a union with null."""
    if isinstance(field, bool):  # JSON Schema writes "anything" as true.
        return {}
    field = {key: value for key, value in field.items() if key != "title" and value is not None}
    kinds = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1:
        del field["anyOf"]
        field = kinds[0] | field
    return field
