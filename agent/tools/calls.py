"""A model's tool calls: validated, then run. What it got wrong, it is told."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from llama_index.core.base.llms.types import ToolCallBlock
from pydantic import BaseModel, TypeAdapter, ValidationError

from agent.evidence.ledger import escape_markers
from agent.evidence.observation import Observation
from agent.guardrails import Screener
from agent.tools.context import ToolContext
from agent.tools.tool import Tool
from citeloop.errors import InvalidInputError, NotFoundError
from citeloop.events import GuardrailStage
from citeloop.surrogates import valid_unicode

CALLS_AT_ONCE = 8

# Past this many in one reply, calls are not even answered.
_CALLS_READ = 32
# An id goes into a URL and back to the provider, and both are strict.
_USABLE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}")
_JSON_OBJECT = TypeAdapter(dict[str, Any])
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")


class Call(BaseModel):
    id: str
    tool: str
    arguments: dict[str, Any] = {}
    shown: dict[str, Any] = {}
    """The arguments as the guardrails let the asker see them."""
    problem: str | None = None
    """Why it cannot run. The model gets this in place of a result."""
    repeats: str | None = None
    """The id of an earlier call that was the same."""
    observation: Observation | None = None

    def __str__(self) -> str:
        return f"{self.tool} {json.dumps(self.shown, ensure_ascii=False, sort_keys=True)}"


class ToolCaller:
    """Calls the tools that one run offers."""

    def __init__(self, offered: Mapping[str, Tool], context: ToolContext) -> None:
        self.offered = offered
        self._context = context
        self._screener = context.screener

    async def read_calls(
        self, blocks: Sequence[ToolCallBlock], earlier: Sequence[Call], *, cut_off: bool
    ) -> list[Call]:
        """The calls of one reply. `earlier` are those of the run so far."""
        calls: list[Call] = []
        for position, block in enumerate(blocks[:_CALLS_READ], start=1):
            call = await self._read(block, [*earlier, *calls])
            if cut_off and position == len(blocks):
                call.problem = "Your reply was cut off within this call. Make it again, shorter."
            elif position > CALLS_AT_ONCE:
                call.problem = f"Not run: make at most {CALLS_AT_ONCE} calls in one reply."
            elif call.tool == "ask_each" and any(other.tool == call.tool for other in calls):
                # A run waits for one set of cells at a time.
                call.problem = "Not run: call ask_each once in a reply. Make this call again."
            calls.append(call)
        return calls

    async def run(self, call: Call) -> Observation:
        observation = await self._outcome(call)
        # Neither is evidence, and both can hold text that a model or a document wrote.
        observation.preface = escape_markers(
            await self._screener.masked("tool_result", observation.preface)
        )
        if not (observation.shown or observation.preface or observation.footer):
            observation.preface = "The result was withheld."
        return observation

    async def _outcome(self, call: Call) -> Observation:
        if call.problem:
            return Observation(preface=call.problem, failed=True)
        if not (
            tool := self.offered.get(call.tool)
        ):  # The run was resumed, and its server is down.
            return Observation(preface=f"The tool {call.tool} cannot be reached.", failed=True)
        try:
            arguments = tool.arguments.model_validate(call.arguments)
        except ValidationError as error:
            return Observation(preface=_explain(error), failed=True)
        try:
            output = await tool.acall(self._context, **dict(arguments))
        except (InvalidInputError, NotFoundError) as error:
            # Any other error is not the model's to mend. An outage must not end as a decline.
            return Observation(preface=str(error), failed=True)
        observation: Observation = output.raw_output
        return observation

    async def _read(self, block: ToolCallBlock, earlier: Sequence[Call]) -> Call:
        call = Call(id=_unique_id(block.tool_call_id or "", earlier), tool=block.tool_name)
        tool = self.offered.get(call.tool)
        if tool is None:
            name = await self._screener.masked("answer", valid_unicode(call.tool))
            call.tool = _NOT_IN_A_NAME.sub("_", name)[:64] or "unnamed"
            names = ", ".join(self.offered) or "none"
            call.problem = f"There is no tool {call.tool}. The tools are: {names}."
        try:
            call.arguments = _parse(block.tool_kwargs)
        except (ValueError, RecursionError):
            call.problem = call.problem or "The arguments are not a JSON object. Call it again."
        fields = tool.metadata.get_parameters_dict()["properties"] if tool else ()
        if tool and tool.is_outbound:
            outbound = _ArgumentScreen(self._screener, "web_query", fields)
            call.arguments = await outbound.apply(call.arguments)
            if outbound.blocked:
                where = "to the web" if call.tool == "web_search" else "out"
                call.problem = f"A guardrail kept this query from going {where}."
        call.shown = await _ArgumentScreen(self._screener, "answer", fields).apply(call.arguments)
        if not call.problem:
            same = (c for c in earlier if (c.tool, c.arguments) == (call.tool, call.arguments))
            call.repeats = next((other.id for other in same if _is_reusable(other)), None)
        return call


@dataclass
class _ArgumentScreen:
    """Masks every text that the model wrote in a call's arguments."""

    screener: Screener
    stage: GuardrailStage
    field_names: Collection[str]
    blocked: bool = False

    async def apply(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {await self.apply(key): await self.apply(item) for key, item in value.items()}
        if isinstance(value, list):
            return [await self.apply(item) for item in value]
        # A card's number may be written as an integer.
        is_number = type(value) is int and self.stage == "web_query"
        if not (isinstance(value, str) or is_number) or value in self.field_names:
            return value
        screening = await self.screener.screen(self.stage, str(value))
        self.blocked |= screening.blocked
        return value if screening.text == str(value) else screening.text


def _is_reusable(call: Call) -> bool:
    """A call that failed may be made again: what was down may be back."""
    return not (call.problem or call.repeats or (call.observation and call.observation.failed))


def _unique_id(given: str, earlier: Sequence[Call]) -> str:
    taken = {call.id for call in earlier}
    if _USABLE_ID.fullmatch(given) and given not in taken:
        return given
    numbers = range(len(taken) + 1, 2 * len(taken) + 2)
    return next(made for number in numbers if (made := f"call{number:05}") not in taken)


def _parse(arguments: dict[str, Any] | str) -> dict[str, Any]:
    """The arguments as an object that can be stored: no NaN, lone surrogate or deep nesting."""
    if isinstance(arguments, str):
        arguments = json.loads(arguments.strip() or "{}")
    text = valid_unicode(json.dumps(arguments, ensure_ascii=False, allow_nan=False))
    return _JSON_OBJECT.validate_json(text)


def _explain(error: ValidationError) -> str:
    problems = [f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors()]
    return f"The arguments are not valid ({'; '.join(problems)}). Make the call again."
