"""The loop: LlamaIndex's `AgentWorkflow`, which alternates the agent's steps with its tools.

A workflow's own context cannot be resumed without repeating tool calls, so the history lives
in the run's state. One workflow serves every run of a process, and each brings its state along
as the workflow's memory.
"""

import asyncio
from collections.abc import Sequence
from typing import Any, Self

from llama_index.core.agent.workflow import (
    AgentOutput,
    AgentWorkflow,
    FunctionAgent,
    ToolCall,
    ToolCallResult,
)
from llama_index.core.agent.workflow.agent_context import AgentContext
from llama_index.core.llms import LLM, ChatMessage
from llama_index.core.memory import BaseMemory
from llama_index.core.tools import AsyncBaseTool, ToolOutput, ToolSelection
from llama_index.core.workflow import Context, step
from pydantic import PrivateAttr

from agent.loop.run import Run
from agent.tools.calls import CALLS_AT_ONCE

# The run counts its own steps. The workflow's limit would raise, and lose a good last answer.
_UNLIMITED = 2**31


class RunMemory(BaseMemory):
    """Carries the run. The workflow's copy of the messages is not needed, and not kept."""

    _run: Run = PrivateAttr()

    @classmethod
    def from_defaults(cls, **kwargs: Any) -> Self:
        memory = cls()
        memory._run = kwargs["run"]
        return memory

    @staticmethod
    def run_in(memory: BaseMemory) -> Run:
        assert isinstance(memory, RunMemory)
        return memory._run

    def get_all(self) -> list[ChatMessage]:
        return []

    def get(self, input: str | None = None, **kwargs: Any) -> list[ChatMessage]:  # noqa: A002
        return []

    def put(self, message: ChatMessage) -> None: ...

    def set(self, messages: list[ChatMessage]) -> None: ...

    def reset(self) -> None: ...

    # The inherited forms of these two would each go through a thread.
    async def aget(self, input: str | None = None, **kwargs: Any) -> list[ChatMessage]:  # noqa: A002
        return []

    async def aput(self, message: ChatMessage) -> None: ...


class CitingAgent(FunctionAgent):
    async def take_step(
        self,
        ctx: AgentContext,
        llm_input: list[ChatMessage],
        tools: Sequence[AsyncBaseTool],
        memory: BaseMemory,
    ) -> AgentOutput:
        calls = await RunMemory.run_in(memory).advance()
        return AgentOutput(
            response=ChatMessage(role="assistant"),
            tool_calls=[
                ToolSelection(tool_id=call.id, tool_name=call.tool, tool_kwargs=call.arguments)
                for call in calls
            ],
            current_agent_name=self.name,
        )

    async def handle_tool_call_results(
        self, ctx: Context, results: list[ToolCallResult], memory: BaseMemory
    ) -> None:
        """Each result was saved as it came, so that a crash repeats only a call in flight."""

    async def finalize(self, ctx: Context, output: AgentOutput, memory: BaseMemory) -> AgentOutput:
        return output


class CitingWorkflow(AgentWorkflow):
    def __init__(self, llm: LLM) -> None:
        self._found_steps: dict[str, Any] = {}
        super().__init__(agents=[CitingAgent(name="citeloop", llm=llm)])

    def _get_steps(self) -> dict[str, Any]:
        """The library would search this object for its steps at every step of every run."""
        self._found_steps = self._found_steps or super()._get_steps()
        return self._found_steps

    @step(num_workers=CALLS_AT_ONCE)
    async def call_tool(self, ctx: Context, ev: ToolCall) -> ToolCallResult:
        """The stock step hands every exception to the model, even the loss of the journal."""
        text = await RunMemory.run_in(await ctx.store.get("memory")).run_call(ev.tool_id)
        return ToolCallResult(
            tool_name=ev.tool_name,
            tool_kwargs=ev.tool_kwargs,
            tool_id=ev.tool_id,
            tool_output=ToolOutput(ev.tool_name, content=text, raw_input=ev.tool_kwargs),
            return_direct=False,
        )

    async def finish(self, run: Run) -> None:
        """Take the run to its result."""
        handler = self.run(
            user_msg=run.state.question,
            memory=RunMemory.from_defaults(run=run),
            max_iterations=_UNLIMITED,
        )
        ended = asyncio.gather(handler, return_exceptions=True)
        try:
            [outcome] = await asyncio.shield(ended)
        except asyncio.CancelledError:
            # Cancelling the handler itself would leave its steps running.
            await handler.cancel_run()
            raise
        if isinstance(outcome, BaseException):
            raise outcome
