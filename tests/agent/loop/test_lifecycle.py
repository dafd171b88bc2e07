"""A run can be resumed or cancelled at any point, and many share one event loop."""

import asyncio
import gc
import json
import threading
import weakref
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from botocore.client import BaseClient
from onnxruntime import InferenceSession

from agent.models.throttle import Throttle
from citeloop.errors import ConfigurationError, DeadlineExceededError, UnavailableError
from citeloop.knowledge.base import KnowledgeBase
from citeloop.schemas import Owner
from citeloop.stack.ports import free_port
from tests.agent.conftest import Record, until
from tests.agent.library import LEAVE
from tests.standins import Call, Reply, call, cite, say

ANSWER = [call("file_read", path="staff/leave.md"), cite(LEAVE)]
WINDING = [
    Reply("Two at once.", [Call("file_search", {"pattern": p}) for p in ("tram", "funicular")]),
    "Deckhands get 35 days.",
    call("vector_search", query="annual leave"),
    cite(LEAVE),
]


class CrashError(Exception):
    pass


class Crashing(Record):
    """Keeps so many checkpoints, and then can write no more."""

    def __init__(self, checkpoints):
        super().__init__()
        self.limit = checkpoints

    async def record(self, events, **rest):
        if len(self.checkpoints) < self.limit:
            await super().record(events, **rest)
        if len(self.checkpoints) >= self.limit:
            raise CrashError


def milestones(events):
    return sorted((e.step, e.type) for e in events if e.type != "token")


async def test_a_run_resumed_from_any_checkpoint_repeats_nothing(agent, model, provider):
    ask = agent(provider)
    model.play(WINDING)
    whole = await ask()
    assert whole.result.outcome == "answered"

    for kept in range(1, len(whole.checkpoints) + 1):
        model.play(WINDING)
        before = Crashing(kept)
        with pytest.raises(CrashError):
            await ask(record=before)
        after = await ask(checkpoint=before.checkpoints[-1])

        assert after.result == whole.result
        assert milestones(before.events + after.events) == milestones(whole.events)
        assert ([p.step for p in model.prompts], len(model.completions)) == ([1, 2, 3, 4], 1)
        assert len(model.judgements) == 1


async def test_a_checkpoint_from_a_newer_version_is_refused(ask):
    with pytest.raises(ConfigurationError, match="newer Citeloop"):
        await ask(checkpoint=json.dumps({"version": 99}))


@pytest.mark.parametrize("during", ["a step", "a synthesis"])
async def test_cancelling_closes_the_models_stream(agent, model, provider, during, caplog):
    stalled = say("This will never end", hold=threading.Event())
    model.play(
        stalled if during == "a step" else call("vector_search", query="leave"), completion=stalled
    )
    record = Record()
    running = asyncio.create_task(agent(provider)(record=record))
    await until(lambda: record.of("token") if during == "a step" else model.completions)
    running.cancel()

    with pytest.raises(asyncio.CancelledError):
        await running
    await until(lambda: model.counts["abandoned"] == 1)
    assert caplog.messages == []


async def test_a_run_that_has_ended_leaves_nothing_in_memory(ask, model):
    model.play(ANSWER)
    answered = weakref.ref(await ask())
    model.play(say("This will never end", hold=threading.Event()))
    record = Record()
    timed_out = weakref.ref(record)
    with pytest.raises(DeadlineExceededError):
        await ask(record=record, timeout=0.3)
    del record
    model.play(ANSWER)
    await ask()

    def both_are_freed():
        gc.collect()
        return answered() is None and timed_out() is None

    await until(both_are_freed)


async def test_a_journal_that_fails_in_mid_stream_ends_the_run_and_the_stream(
    agent, model, provider
):
    class Deaf(Record):
        async def record(self, events, **_):
            if any(event.type == "token" for event in events):
                raise UnavailableError("Redis is down.")

    model.play(say("This will never end", hold=threading.Event()))

    with pytest.raises(UnavailableError, match="Redis"):
        await agent(provider)(record=Deaf())
    await until(lambda: model.counts["abandoned"] == 1)


async def test_an_outage_of_chroma_fails_the_run_and_is_not_taken_for_a_miss(agent, model, indexed):
    model.play(ANSWER)
    nowhere = KnowledgeBase(indexed.settings.replace(chroma_url=f"http://127.0.0.1:{free_port()}"))

    with pytest.raises(UnavailableError):
        await agent(knowledge=nowhere)()
    assert len(model.prompts) == 1


async def test_many_runs_stream_at_once_without_a_thread_for_each(agent, model, provider):
    release = threading.Event()
    model.play(say("Hello! How can I help you?", hold=release))
    ask, threads = agent(provider), threading.active_count()
    runs = asyncio.gather(*(ask("hi") for _ in range(100)))
    await until(lambda: model.open_streams == 100)
    assert threading.active_count() - threads < 50
    release.set()

    assert {run.result.outcome for run in await runs} == {"replied"}


async def test_nothing_that_blocks_runs_on_the_event_loop(agent, model, monkeypatch):
    blocking = [(httpx.Client, "send"), (InferenceSession, "run"), (BaseClient, "_make_api_call")]
    on_the_loop = {}

    def watch(owner, name):
        original = getattr(owner, name)

        def watched(*args, **kwargs):
            here = threading.current_thread() is threading.main_thread()
            on_the_loop[owner] = on_the_loop.get(owner) or here
            return original(*args, **kwargs)

        monkeypatch.setattr(owner, name, watched)

    for owner, name in blocking:
        watch(owner, name)
    model.play([call("file_read", path="."), *WINDING])
    await agent("bedrock", memory=True)(owner=Owner(key="watched"))

    assert on_the_loop == {owner: False for owner, _ in blocking}


async def test_a_model_that_serves_two_at_a_time_answers_everyone(agent, model):
    model.play(ANSWER)
    model.capacity, model.delay = 2, 0.02
    ask = agent()
    runs = await asyncio.gather(*(ask() for _ in range(20)))

    assert {run.result.outcome for run in runs} == {"answered"}
    assert any(run.of("waiting") for run in runs)


async def full_throttle():
    """One call is in flight, and the next must wait for it."""
    throttle = Throttle()
    await throttle.enter(0)
    await throttle.enter(0)
    throttle.refused(retry_after=60)
    throttle.leave()
    return throttle


async def test_under_throttling_the_oldest_run_goes_first_and_new_runs_last():
    throttle, order = await full_throttle(), []

    async def started(minutes_ago):
        await throttle.enter((datetime.now(UTC) - timedelta(minutes=minutes_ago)).timestamp())
        order.append(minutes_ago)
        throttle.leave()

    async def new():
        await throttle.admission()
        order.append("new")

    waiting = [asyncio.create_task(run) for run in (new(), started(1), started(9), started(5))]
    await asyncio.sleep(0)
    waiting.pop().cancel()
    throttle.leave()
    await asyncio.gather(*waiting)
    throttle.close()

    assert order == [9, 1, "new"]


async def test_under_throttling_a_question_goes_ahead_of_older_cells():
    throttle, order = await full_throttle(), []

    async def call_model(name, started):
        await throttle.enter(started, is_background=name == "cell")
        order.append(name)
        throttle.leave()

    waiting = asyncio.gather(call_model("cell", 1), call_model("question", 2))
    await asyncio.sleep(0)
    throttle.leave()
    await waiting
    throttle.close()

    assert order == ["question", "cell"]
