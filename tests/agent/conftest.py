import asyncio
from dataclasses import dataclass, field

import pytest

from agent.loop.request import RunRequest
from agent.loop.runner import Runner
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.sync import sync_folder
from citeloop.schemas import QueryOptions
from tests.agent import library
from tests.standins import ScriptedModel


@dataclass
class Record:
    """A journal, which also holds the run's result once there is one."""

    events: list = field(default_factory=list)
    observations: dict = field(default_factory=dict)
    checkpoints: list = field(default_factory=list)
    question: str | None = None
    result: object = None

    async def record(self, events, *, checkpoint=None, observations=None, question=None, **_):
        self.events += events
        self.observations |= observations or {}
        self.checkpoints += [checkpoint] if checkpoint else []
        self.question = question or self.question

    def of(self, kind):
        return [event for event in self.events if event.type == kind]

    @property
    def results(self):
        return [self.observations[event.call_id] for event in self.of("observation")]

    @property
    def everything(self):
        """All the text that left the run."""
        events = [event.model_dump_json() for event in self.events]
        tokens = "".join(event.text for event in self.of("token"))
        result = self.result.model_dump_json()
        return "\n".join([*events, tokens, result, *self.observations.values()])


class Asker:
    def __init__(self, runner):
        self.runner = runner

    async def __call__(
        self, question=library.LEAVE_QUESTION, *, record=None, checkpoint=None, **given
    ):
        """Keywords are the query's options, or else fields of the request."""
        options = {name: given.pop(name) for name in [*given] if name in QueryOptions.model_fields}
        request = RunRequest(question, options=QueryOptions(**options), **given)
        record = record or Record()
        record.result = (await self.runner.run(request, record, checkpoint)).result
        return record


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():  # noqa: ASYNC110 (the condition changes in another thread)
            await asyncio.sleep(0.01)


@pytest.fixture(scope="package")
def indexed(make_settings, chroma_url):
    """A knowledge base of the library, which no test may change."""
    settings = make_settings(chroma_url=chroma_url, memory=False)
    library.write(settings.data, library.DOCUMENTS)
    sync_folder(settings)
    return KnowledgeBase(settings)


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server


@pytest.fixture(params=["openai", "bedrock"])
def provider(request):
    return request.param


@pytest.fixture
async def agent(indexed, model):
    """`agent(**settings)` gives a function that asks questions of one runner."""
    runners = []

    def make(provider="openai", knowledge=indexed, **changes):
        settings = knowledge.settings.replace(**model.settings(provider) | changes)
        runners.append(Runner(settings, knowledge))
        return Asker(runners[-1])

    yield make
    for runner in runners:
        await runner.aclose()
    assert model.refusals == [], "the real service would have refused a request"


@pytest.fixture
def ask(agent):
    return agent()
