"""What every tool is made of: its description for the model, and the desk that it works at."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Annotated, Any, ParamSpec, TypeVar

from llama_index.core.tools import AsyncBaseTool, FunctionTool, ToolMetadata
from pydantic import BaseModel, BeforeValidator, Field

from agent.evidence import Ledger
from agent.state import Observation, Shown
from agent.trace import Trace
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.folder import clean_path
from citeloop.knowledge.paths import within
from citeloop.schemas import Landmark

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

Text = Annotated[str, Field(min_length=1)]
PathFilter = Annotated[
    list[str] | None,
    BeforeValidator(lambda paths: [paths] if isinstance(paths, str) else paths),
    Field(description="Look only in these files or folders."),
]


async def in_thread(
    threads: Executor,
    function: Callable[Parameters, Result],
    /,
    *args: Parameters.args,
    **kwargs: Parameters.kwargs,
) -> Result:
    """`asyncio.to_thread` on a pool of our choice. The context gives logs the job's id."""
    call = partial(contextvars.copy_context().run, partial(function, *args, **kwargs))
    return await asyncio.get_running_loop().run_in_executor(threads, call)


@dataclass(frozen=True)
class Desk:
    """What one run lends to its tools."""

    knowledge: KnowledgeBase
    threads: Executor
    """For calls to the knowledge base, which block."""
    paths: Sequence[str] | None
    ledger: Ledger
    trace: Trace
    synthesize: Callable[[str], Awaitable[str]] | None

    def narrow(self, paths: Sequence[str] | None) -> Sequence[str] | None:
        """The model's filter can narrow the query's `paths`, and never widen them."""
        asked = [clean_path(path) for path in paths or () if path.strip()]
        if not asked or self.paths is None:
            return asked or self.paths
        inside = [path for path in asked if within(path, self.paths)]
        return inside + [path for path in self.paths if within(path, asked)]

    async def admit(
        self,
        *,
        text: str,
        heading: str | None = None,
        landmarks: Sequence[Landmark] = (),
        before: str = "",
        after: str = "",
        **fields: Any,
    ) -> list[Shown]:
        """Put a text through the guardrails and into the ledger. A blocked one gives nothing.

        The guardrails also read what stands `before` and `after` it, and so know a secret that
        the text cuts in two.
        """
        screening = await self.trace.screen("tool_result", before + text + after)
        if screening.blocked or not text.strip():
            return []
        evidence = self.ledger.add(
            text=screening.text[len(before) : len(before) + len(text)],
            heading=await self._heading(heading),
            landmarks=[
                mark.model_copy(update={"heading": await self._heading(mark.heading)})
                for mark in landmarks
            ],
            **fields,
        )
        return [Shown(n=evidence.n)]

    async def _heading(self, heading: str | None) -> str | None:
        return heading and await self.trace.masked("tool_result", heading)


def withheld(found: int, shown: Sequence[Shown]) -> str:
    return f"{found - len(shown)} of {found} results were withheld." if len(shown) < found else ""


Builder = Callable[[Desk, ToolMetadata], AsyncBaseTool]


def from_function(function: Callable[..., Awaitable[Observation]]) -> Builder:
    """`function` takes the desk, and then the arguments by name."""

    def build(desk: Desk, metadata: ToolMetadata) -> AsyncBaseTool:
        async def run(**arguments: Any) -> Observation:
            return await function(desk, **arguments)

        return FunctionTool(async_fn=run, metadata=metadata)

    return build


class Definition(ToolMetadata):
    """A tool as the model is told of it. One serves every run."""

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
