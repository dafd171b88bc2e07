"""The agent's loop: LlamaIndex's `AgentWorkflow`, with one more step that checks a draft.

    init_run → setup_agent → run_agent_step → parse_agent_output ┬→ check_draft → the result
                    ↑                                            ↓       │
                    ├────────── aggregate_tool_results ←──── call_tool   │
                    └────────────────────── rejected ────────────────────┘

`run_agent_step` and `aggregate_tool_results` are the library's own. A saved `Context` would repeat
tool calls, so a run resumes from its `RunState`. One workflow serves every run of a process.
"""

import asyncio
from collections.abc import Sequence
from typing import Any, Self

from llama_index.core.agent.workflow import (
    AgentInput,
    AgentOutput,
    AgentSetup,
    FunctionAgent,
    ToolCall,
    ToolCallResult,
)
from llama_index.core.agent.workflow.agent_context import AgentContext
from llama_index.core.agent.workflow.workflow_events import AgentWorkflowStartEvent
from llama_index.core.llms import LLM, ChatMessage
from llama_index.core.memory import BaseMemory
from llama_index.core.tools import AsyncBaseTool, ToolOutput, ToolSelection
from llama_index.core.workflow import Context, Event, StopEvent, step
from pydantic import InstanceOf

from agent.loop.conversation import reply_message
from agent.loop.llama_index_adapter import CachedStepsWorkflow
from agent.loop.run import Run
from agent.loop.state import Step
from agent.tools.calls import CALLS_AT_ONCE
from citeloop.schemas import QueryResult

_AGENT = "citeloop"


class DraftWritten(Event):
    """The model replied without calling a tool. The draft is already in the checkpoint."""

    draft: Step


class CitingWorkflow(CachedStepsWorkflow):
    def __init__(self, llm: LLM) -> None:
        super().__init__(agents=[CitingAgent(name=_AGENT, llm=llm)])

    async def answer(self, run: Run) -> QueryResult:
        handler = self.run(
            user_msg=run.request.question,
            memory=RunMemory(run=run),
            # The library raises on reaching its limit. `setup_agent` ends the run before that.
            max_iterations=run.options.max_iterations + 1,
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
        assert isinstance(outcome, QueryResult)
        return outcome

    @step
    async def init_run(
        self, ctx: Context, ev: AgentWorkflowStartEvent
    ) -> AgentInput | AgentOutput | StopEvent:
        """A new run begins with its question, and a resumed one with the model's last reply."""
        run: Run = ev.memory.run
        if not run.state.question and (blocked := await run.begin()):
            return StopEvent(result=blocked)
        first_input: AgentInput = await super().init_run(ctx, ev)
        return _output(run.state.steps[-1]) if run.state.steps else first_input

    @step
    async def setup_agent(self, ctx: Context, ev: AgentInput) -> AgentSetup | StopEvent:
        """Prepare the prompt, or end the run when the steps or the tokens are used up."""
        run = await _run_of(ctx)
        if (prompt := await run.prepare_prompt(ev.input)) is None:
            return StopEvent(result=await run.end_without_draft())
        return AgentSetup(input=prompt, current_agent_name=_AGENT)

    @step
    async def parse_agent_output(
        self, ctx: Context, ev: AgentOutput
    ) -> ToolCall | DraftWritten | AgentInput | None:
        """The stock step would end the run with a draft, unchecked."""
        if ev.tool_calls:
            await super().parse_agent_output(ctx, ev)  # Sends a `ToolCall` for each.
            return None
        run = await _run_of(ctx)
        reply = run.state.steps[-1]
        return DraftWritten(draft=reply) if reply.awaits_review else _input(run)

    @step(num_workers=CALLS_AT_ONCE)
    async def call_tool(self, ctx: Context, ev: ToolCall) -> ToolCallResult:
        """The stock step hands every exception to the model, even the loss of the journal."""
        run = await _run_of(ctx)
        result, text = await run.call_tool(ev.tool_id)
        output = ToolOutput(ev.tool_name, text, raw_input=ev.tool_kwargs, is_error=result.failed)
        return ToolCallResult(
            tool_name=ev.tool_name,
            tool_kwargs=ev.tool_kwargs,
            tool_id=ev.tool_id,
            tool_output=output,
            return_direct=False,
        )

    @step
    async def check_draft(self, ctx: Context, ev: DraftWritten) -> AgentInput | StopEvent:
        """Release the draft, or send it back to the model."""
        run = await _run_of(ctx)
        result = await run.check_draft(ev.draft)
        return StopEvent(result=result) if result else _input(run)


class CitingAgent(FunctionAgent):
    """Each query chooses its own tools, so they come with the run and not with the agent."""

    async def take_step(
        self,
        ctx: AgentContext,
        llm_input: list[ChatMessage],
        tools: Sequence[AsyncBaseTool],
        memory: BaseMemory,
    ) -> AgentOutput:
        assert isinstance(memory, RunMemory)
        return _output(await memory.run.ask_model(llm_input))

    async def handle_tool_call_results(
        self, ctx: Context, results: list[ToolCallResult], memory: BaseMemory
    ) -> None:
        """Each result was saved as it came, so that a crash repeats only a call in flight."""


class RunMemory(BaseMemory):
    """The run's state as chat history. Only a step of the run writes to it, with a checkpoint."""

    run: InstanceOf[Run]

    @classmethod
    def from_defaults(cls, **kwargs: Any) -> Self:
        return cls(**kwargs)

    def get_all(self) -> list[ChatMessage]:
        return self.run.conversation.messages()

    def get(self, *_: Any, **__: Any) -> list[ChatMessage]:
        return self.get_all()

    async def aget(self, *_: Any, **__: Any) -> list[ChatMessage]:
        """The inherited form would go through a thread."""
        return self.get_all()

    async def aput(self, message: ChatMessage) -> None:
        """Only the question is put, and the state has it already, as the guardrails left it."""

    def put(self, message: ChatMessage) -> None:
        raise NotImplementedError

    def set(self, messages: list[ChatMessage]) -> None:
        raise NotImplementedError

    def reset(self) -> None:
        raise NotImplementedError


async def _run_of(ctx: Context) -> Run:
    memory: RunMemory = await ctx.store.get("memory")
    return memory.run


def _input(run: Run) -> AgentInput:
    return AgentInput(input=run.conversation.messages(), current_agent_name=_AGENT)


def _output(reply: Step) -> AgentOutput:
    """A call that was answered before a crash is left out."""
    calls = [
        ToolSelection(tool_id=call.id, tool_name=call.tool, tool_kwargs=call.arguments)
        for call in reply.unanswered_calls
    ]
    return AgentOutput(response=reply_message(reply), tool_calls=calls, current_agent_name=_AGENT)
