import asyncio
import json
import threading
from pathlib import Path

import pytest

from citeloop.jobs.store import JobStore
from citeloop.knowledge.sync import sync_folder
from citeloop.schemas import QueryRequest
from tests.processes import wait_until
from tests.standins import ScriptedModel, call, cite
from tests.workers.forked import ForkedWorker
from workers.runtime.loop_thread import LoopThread

QUESTION = "How many days of leave do staff get?"
FACT = "Staff get 31 days of leave each year."
SEARCH = call("vector_search", query=QUESTION)
ANSWER = cite(FACT, "31 days")

WORKER_SETTINGS = {
    "lease": 3,
    "memory": False,
    "vector_search_mode": "passages",
    "custom_tools": [f"tests.workers.tools:{name}" for name in ("look_up", "crash")],
}


class QueryService:
    """One indexed document, a job store, and real query workers."""

    def __init__(self, settings):
        self.settings = settings
        (settings.data / "leave.txt").write_text(FACT)
        sync_folder(settings)
        self._thread = LoopThread("service")
        self.store = JobStore(settings)
        self.workers = []

    def call(self, work):
        return self._thread.call(asyncio.wait_for(work, 200))

    def add_worker(self, **overrides):
        home = self.settings.home / str(len(self.workers))
        worker = ForkedWorker(self.settings.replace(home=home, **overrides), "queries")
        worker.environment["PYTHONPATH"] = str(Path(__file__).parents[2])
        worker.ready = lambda: "ready" in [entry["message"] for entry in log_of(worker)]
        self.workers.append(worker.start(wait=False))
        return worker

    def ready_workers(self, count):
        """The live workers, after starting as many as are missing."""
        live = [worker for worker in self.workers if worker.child.poll() is None]
        live += [self.add_worker() for _ in range(count - len(live))]
        return [worker.wait_ready() for worker in live]

    def worker_of(self, job):
        def started(worker):
            entries = {(entry["message"], entry.get("job_id")) for entry in log_of(worker)}
            return ("started", job.id) in entries

        return wait_until(lambda: next(filter(started, self.workers), None))

    def ask(self, question=QUESTION, **fields):
        return self.call(self.store.submit_query(QueryRequest(question=question, **fields)))

    def job(self, job, wait=0):
        return self.call(self.store.get("query", job.id, wait=wait))

    def outcome(self, job):
        ended = self.job(job, wait=150)
        return ended.result.outcome if ended.result else ended.error or ended.status

    def trace(self, job, until=None):
        """The events up to the end, or up to the first of the type `until`."""

        async def read():
            events = []
            async for _, text in self.store.follow("query", job.id):
                events.append(json.loads(text))
                if events[-1]["type"] == until:
                    break
            assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
            return events

        return self.call(read())

    def types(self, job):
        """The course of a job, without its tokens and notices."""
        return [e["type"] for e in self.trace(job) if e["type"] not in ("token", "notice")]

    def close(self):
        for worker in self.workers:
            worker.kill()
        self.call(self.store.aclose())


def log_of(worker):
    lines = worker.log.read_text().splitlines(keepends=True)
    return [json.loads(line) for line in lines if line.startswith("{") and line.endswith("\n")]


@pytest.fixture(scope="module")
def model():
    with ScriptedModel() as model:
        yield model


@pytest.fixture
def go_on(model):
    """The model searches, and then stalls in its answer until this is set."""
    wait_until(lambda: not model.open_streams)
    event = threading.Event()
    model.play([SEARCH, cite(FACT, "31 days", hold=event)])
    yield event
    event.set()
