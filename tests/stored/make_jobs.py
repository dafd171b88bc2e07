"""Freezes what this version keeps in Redis: `python -m tests.stored.make_jobs jobs-N.json`.

Run it once for each new format. A file that a release has written is never made again.
"""

import asyncio
import contextlib
import json
import sys
import tempfile
import threading
from pathlib import Path

from citeloop import Client
from citeloop.jobs.connection import RedisConnection, key_prefix
from citeloop.jobs.task import Task
from citeloop.settings import load_settings
from tests.conftest import MINILM
from tests.processes import CACHE, Api, ChromaServer, RedisServer, Worker, wait_until
from tests.standins import ScriptedModel, call, cite
from tests.stored.redis_dump import dump
from workers.ingest.handler import IndexHandler

QUESTION = "How many days of leave do staff get?"
FACT = "Staff get 31 days of leave each year."
INDEXED = {"leave.md": f"# Leave\n\n{FACT}\n"}
HALF_INDEXED = {"sauna.md": "# Sauna\n\nThe sauna is heated on Fridays.\n"}

KEY = "a-key-for-tests"
_CENTURY = 36_500 * 24 * 3600
SETTINGS = {
    "knowledge_base": "stored-jobs",
    "api_keys": f"portal:{KEY}",
    "vector_search_mode": "passages",
    "memory": False,
    # Deadlines and expiries are stored as dates, which must stay ahead of every run of the tests.
    "timeout": _CENTURY,
    "timeout_cap": _CENTURY,
    "job_retention": _CENTURY,
    "thread_retention": _CENTURY,
}


def write(folder, documents):
    for name, text in documents.items():
        (folder / name).write_text(text)


def make_jobs(settings, client, model):
    """Leaves one job in each state, and returns their ids."""
    jobs = {}
    search = call("vector_search", "I will search.", query=QUESTION)
    write(settings.data, INDEXED)
    with Worker(settings, "ingest"), Worker(settings, "queries"):
        jobs["indexed"] = client.index()
        model.play([search, cite(FACT)])
        jobs["answered"] = client.ask(QUESTION, thread_id="leave", user="u1", idempotency_key="k1")
        model.play([search, cite(FACT, hold=threading.Event())])
        jobs["in mid-run"] = client.submit(QUESTION, thread_id="busy")
        wait_until(lambda: len(model.prompts) == 2)

    jobs["behind it"] = client.submit(QUESTION, thread_id="busy")
    jobs["cancelled"] = client.cancel(client.submit("Never mind?"))
    jobs["queued"] = client.submit(QUESTION, paths=["leave.md"], options={"temperature": 0.25})
    write(settings.data, HALF_INDEXED)
    jobs["fanned out"] = client.index(wait=False)
    asyncio.run(fan_out(settings, jobs["fanned out"].id))
    jobs["queued to index"] = client.index(paths=["leave.md"], wait=False)
    return {name: job.id for name, job in jobs.items()}


async def fan_out(settings, job_id):
    """An index job's first task, and none of its batches."""
    async with (
        contextlib.aclosing(RedisConnection(settings)) as connection,
        contextlib.aclosing(IndexHandler(settings)) as handler,
    ):
        task = Task(settings, connection, "ingest", job_id)
        await handler.run(task, await task.acquire())


def at_rest(settings, keys):
    """The keys as they stand a minute later: leases have lapsed, and heartbeats have expired."""
    prefix = key_prefix(settings)
    leases = keys[f"{prefix}leases:queries"]["zset"]
    leases.update(dict.fromkeys(leases, 0))
    fleeting = tuple(f"{prefix}{stem}:" for stem in ("workers", "pulse", "rate"))
    return {key: value for key, value in keys.items() if not key.startswith(fleeting)}


def main(name):
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for folder in ("data", "redis", "chroma"):
            (root / folder).mkdir()
        model = stack.enter_context(ScriptedModel())
        settings = load_settings(
            data=root / "data",
            home=root / "home",
            cache=CACHE,
            embedding_model=MINILM,
            redis_url=stack.enter_context(RedisServer(root / "redis")).url,
            chroma_url=stack.enter_context(ChromaServer(root / "chroma")).url,
            **SETTINGS | model.settings(),
        )
        client = stack.enter_context(Client(stack.enter_context(Api(settings)).url, KEY))
        ids = make_jobs(settings, client, model)
        frozen = {"ids": ids, "keys": at_rest(settings, dump(settings.redis_url))}
    with (Path(__file__).parent / name).open("x") as file:
        print(json.dumps(frozen, indent=1), file=file)


if __name__ == "__main__":
    main(sys.argv[1])
