"""A kind of job that the product does not have. Run this module for a worker that knows it."""

import json
from typing import Literal

from pydantic import BaseModel

from citeloop.errors import InvalidInputError
from citeloop.events import BaseEvent
from citeloop.jobs.kinds import JobKind, register
from citeloop.schemas import Job
from citeloop.settings import load_settings
from workers.serve import serve


class WordCount(BaseModel):
    words: int
    errors: list[str]


class WordCountJob(Job):
    result: WordCount | None = None


class CountedEvent(BaseEvent):
    type: Literal["counted"] = "counted"
    result: WordCount


class WordCountHandler:
    """The payload is a list of texts. A batch counts the words of each."""

    def __init__(self, settings):
        pass

    async def warm_up(self):
        pass

    async def run(self, task, lease):
        await task.start()
        if task.is_batch:
            if not lease.payload:
                raise InvalidInputError("This text is empty.")
            await task.finish_batch(str(len(lease.payload.split())))
        elif lease.checkpoint is None:
            await task.fan_out(json.loads(lease.payload), checkpoint="fanned out")
        else:
            outcomes = await task.batch_outcomes()
            result = WordCount(
                words=sum(int(outcome.result or 0) for outcome in outcomes),
                errors=[outcome.error.message for outcome in outcomes if outcome.error],
            )
            await task.succeed(result, CountedEvent(result=result), "counted")

    async def aclose(self):
        pass


WORD_COUNT = JobKind(
    name="word_count",
    queue="ingest",
    schema=WordCountJob,
    success_event="counted",
    handler="tests.workers.word_count:WordCountHandler",
)

if __name__ == "__main__":
    register(WORD_COUNT)
    serve(load_settings(), WORD_COUNT.queue)
