"""The textbook build: a prefork Celery worker, one run to a process, publishing on pub/sub."""

import asyncio
import os
import sys
from functools import cache

import redis.asyncio as redis
from celery import Celery

from agent.loop.request import RunRequest
from agent.loop.runner import Runner
from citeloop.settings import load_settings


class Publisher:
    def __init__(self, client, channel):
        self._client, self._channel = client, channel

    async def record(self, events, **_):
        for event in events:
            await self._client.publish(self._channel, event.model_dump_json())


@cache
def this_process():
    """Made after the fork, which ONNX Runtime's threads would not survive."""
    settings = load_settings()
    return asyncio.new_event_loop(), Runner(settings), redis.Redis.from_url(settings.redis_url)


def answer(question):
    loop, runner, client = this_process()
    journal = Publisher(client, f"trace:{os.getpid()}")
    conclusion = loop.run_until_complete(runner.run(RunRequest(question), journal))
    return conclusion.result.model_dump(mode="json")


def create_app(url):
    app = Celery(broker=url, backend=url)
    app.conf.update(task_acks_late=True, worker_prefetch_multiplier=1)
    return app, app.task(name="answer")(answer)


if __name__ == "__main__":
    app, _ = create_app(load_settings().redis_url)
    app.worker_main(["worker", "--pool=prefork", f"--concurrency={sys.argv[1]}"])
