"""The loop is the workflow's own steps, and their events carry what the run says and does."""

import inspect

import pytest
from llama_index.core.agent.workflow import AgentWorkflow
from llama_index.core.llms import MockLLM
from workflows.events import StepStateChanged

from agent.loop.workflow import CitingWorkflow
from tests.agent.library import LEAVE, LEAVE_QUESTION
from tests.standins import call, cite

WRONG = "Deckhands get 35 days."
SCRIPT = [call("file_read", path="staff/leave.md"), WRONG, cite(LEAVE)]
TO_A_REPLY = ["setup_agent", "run_agent_step", "parse_agent_output"]


@pytest.fixture
def handlers(monkeypatch):
    """The library's handler of each run, whose stream holds the run's events."""
    started = []

    def run(self, **arguments):
        started.append(AgentWorkflow.run(self, **arguments))
        return started[-1]

    monkeypatch.setattr(CitingWorkflow, "run", run)
    return started


async def test_a_rejected_draft_goes_round_the_workflow_again(ask, model, handlers):
    model.play(SCRIPT)
    record = await ask()

    events = [event async for event in handlers[0].stream_events(expose_internal=True)]
    changes = [event for event in events if isinstance(event, StepStateChanged)]
    assert [change.name for change in changes if change.step_state.name == "RUNNING"] == [
        *["init_run", *TO_A_REPLY, "call_tool", "aggregate_tool_results"],
        *[*TO_A_REPLY, "check_draft"] * 2,
    ]
    reading, wrong, right = (event for event in events if hasattr(event, "response"))
    assert [(c.tool_name, c.tool_kwargs) for c in reading.tool_calls] == [
        ("file_read", {"path": "staff/leave.md"})
    ]
    assert (wrong.response.content, right.response.content) == (WRONG, record.result.answer)
    assert events[-1].result == record.result


async def test_the_workflows_memory_is_the_conversation(ask, model, handlers):
    model.play(SCRIPT)
    await ask()

    memory = await handlers[0].ctx.store.get("memory")
    _, question, _, result, draft, *_ = memory.get_all()
    assert (question.content, draft.content) == (LEAVE_QUESTION, WRONG)
    assert LEAVE in result.content


async def test_the_library_still_finds_steps_through_the_method_that_the_adapter_caches(
    ask, model, monkeypatch
):
    searched, getmembers = [], inspect.getmembers

    def watched(subject, *arguments, **keywords):
        searched.append(isinstance(subject, CitingWorkflow))
        return getmembers(subject, *arguments, **keywords)

    moved = "LlamaIndex has changed how it finds steps: update agent/loop/llama_index_adapter.py"
    assert hasattr(AgentWorkflow, "_get_steps"), moved
    assert "check_draft" in CitingWorkflow(MockLLM())._get_steps(), moved
    monkeypatch.setattr(inspect, "getmembers", watched)
    model.play(SCRIPT)
    await ask()

    assert sum(searched) == 1, moved
