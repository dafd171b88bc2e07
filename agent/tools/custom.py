"""Turns a user's typed function into a tool."""

import inspect
import logging
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, get_type_hints

from pydantic import BaseModel, PydanticUserError, create_model

from agent.blocking import in_thread
from agent.evidence.ledger import PageRange
from agent.evidence.observation import Observation, Shown
from agent.tools.context import ToolContext, withheld
from agent.tools.tool import Tool
from citeloop.errors import ConfigurationError
from citeloop.extensions import Evidence
from citeloop.surrogates import valid_unicode

logger = logging.getLogger(__name__)

_CHARACTERS = 8000
_PIECES = 20


def custom_tool(name: str, function: Callable[..., Any], threads: Executor) -> Tool:
    """A function that is not a coroutine runs on `threads`."""

    async def run(context: ToolContext, /, **arguments: Any) -> Observation:
        try:
            if inspect.iscoroutinefunction(function):
                returned = await function(**arguments)
            else:
                returned = await in_thread(threads, function, **arguments)
            pieces = _as_evidence(name, returned)
        except (Exception, SystemExit) as error:
            # The message goes to the model and the trace, where guardrails see it. Logs do not.
            logger.warning("The tool %s raised %s", name, type(error).__name__)
            message = f"{type(error).__name__}: {error}"[:_CHARACTERS]
            return Observation(preface=valid_unicode(message), failed=True)
        return await observe(context, name, " ".join(map(str, arguments.values())), pieces)

    if not (description := inspect.getdoc(function)):
        raise ConfigurationError(f"The tool {name} has no docstring. Say in one when to use it.")
    return Tool(name, description, _arguments_of(name, function), run)


def _arguments_of(name: str, function: Callable[..., Any]) -> type[BaseModel]:
    try:
        types = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        for argument, parameter in inspect.signature(function).parameters.items():
            by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
            if not by_name or argument not in types:
                raise TypeError(f"{parameter} is not a named argument with a type")
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[argument] = (types[argument], default)
        model: type[BaseModel] = create_model(name, **fields)
        model.model_json_schema()
    except (NameError, TypeError, PydanticUserError) as error:
        raise ConfigurationError(
            f"The tool {name} cannot be described to a model: {str(error).splitlines()[0]}. "
            "Give each argument a name, and a type that JSON can carry."
        ) from error
    return model


def _as_evidence(name: str, returned: object) -> list[Evidence]:
    items = returned if isinstance(returned, list | tuple) else [returned]
    pieces = []
    for item in items:
        if isinstance(item, str | int | float):
            pieces.append(Evidence(str(item), source=name))
        elif isinstance(item, Evidence):
            pieces.append(item)
        elif item is not None:
            raise TypeError(f"{name} returned {type(item).__name__}, not text or Evidence")
    return [piece for piece in pieces if piece.text.strip()]


async def observe(
    context: ToolContext, name: str, query: str, pieces: list[Evidence]
) -> Observation:
    if not pieces:
        return Observation(preface="The tool found nothing.")
    kept = pieces[:_PIECES]
    length = sum(min(len(piece.text), _CHARACTERS) for piece in kept)
    total = sum(len(piece.text) for piece in pieces)
    portion = PageRange(series=f"{name} {query}", start=0, end=length, total=total)
    shown: list[Shown] = []
    for piece in kept:
        shown += await context.add_evidence(
            kind="web" if piece.source.startswith(("http://", "https://")) else "tool",
            source=await context.screener.masked("tool_result", valid_unicode(piece.source)),
            text=valid_unicode(piece.text[:_CHARACTERS]),
            heading=piece.heading and valid_unicode(piece.heading),
            query=query or None,
            portion=portion,
        )
    cut_off = "The result was cut off." if portion.end < portion.total else ""
    return Observation(shown=shown, footer=f"{withheld(len(kept), shown)} {cut_off}".strip())
