"""Questions, reviews and a re-index, while workers, the API, Redis and Chroma are killed at random.

Exits with 1 unless every question and cell is answered once and rightly, every trace is whole, and
the index equals a fresh one. The seed fixes the order of the kills and edits, but not their timing.
"""

import argparse
import asyncio
import itertools
import json
import random
import sys
import time
from collections import Counter

from benchmarks import lockers
from benchmarks.ingest_rig import machine
from benchmarks.service_rig import Service
from citeloop import AsyncClient
from citeloop.errors import UnavailableError
from citeloop.events import TerminalEvent
from tests.knowledge.library import Library

VICTIMS = ["query worker", "ingest worker", "api", "redis", "chroma"]
STEP_SECONDS = 1
NOTES = 40
ROWS = 12
TIME_LIMIT = 900


def is_working(worker):
    """Whether its log shows a job that it has started, and that it has not let go of."""
    last = {}
    for line in worker.log.read_text().splitlines(keepends=True):
        if line.startswith("{") and line.endswith("\n"):
            entry = json.loads(line)
            if entry["logger"] == "citeloop.jobs.task":
                job = last.setdefault(entry["job_id"], Counter())
                job[entry["message"] == "started"] += 1
    return any(job[True] > job[False] for job in last.values())


def equals_a_fresh_index(service):
    for _ in range(60):
        try:
            Library(service.settings).assert_equals_a_fresh_index()
        except AssertionError:
            return False
        except UnavailableError:  # Chroma was killed under the comparison.
            time.sleep(1)
        else:
            return True
    raise TimeoutError("Chroma stayed down")


class Chaos:
    def __init__(self, service, client, seed):
        self.service, self.client, self.seed = service, client, seed
        self.random = random.Random(seed)
        self.processes = {
            "query worker": [service.add_worker("queries") for _ in range(2)],
            "ingest worker": [service.add_worker("ingest")],
            "api": [service.api],
            "redis": [service.redis],
            "chroma": [service.chroma],
        }
        self.faults, self.kills = [], Counter()
        self.traces, self.running = {}, set()
        self.over = False

    async def run(self, questions, kills):
        victims = list(itertools.islice(itertools.cycle(VICTIMS), kills))
        self.random.shuffle(victims)
        await asyncio.to_thread(self.processes["ingest worker"][0].wait_ready)
        async with asyncio.TaskGroup() as jobs:
            jobs.create_task(self.keep_indexing())
            jobs.create_task(self.keep_reviewing())
            for turn, victim in enumerate(victims):
                for process in (self.processes["query worker"][0], self.processes[victim][0]):
                    await asyncio.to_thread(process.wait_ready)
                for number in range(turn, questions, kills):
                    jobs.create_task(self.ask(number))
                await self.kill(victim)
            self.over = True
        await self.check_replays(questions)

    async def kill(self, victim):
        """Kill it at a moment when it has work in flight, and start it again."""
        pause, downtime = self.random.uniform(0.2, 2), self.random.uniform(0, 1.5)
        await asyncio.sleep(pause)
        async with asyncio.timeout(120):
            while not (busy := self.busy(victim)):  # noqa: ASYNC110 - it reads their logs
                await asyncio.sleep(0.05)
        process = busy[0]
        process.kill()
        self.kills[victim] += 1
        print(f"killed: {victim}, with {len(self.running)} questions running", file=sys.stderr)
        await asyncio.sleep(downtime)
        process.log.unlink()
        process.start(wait=False)
        # The one that has run longest goes first, so that the next turn waits the least.
        self.processes[victim].sort(key=lambda other: other is process)
        if "worker" not in victim:
            await asyncio.to_thread(process.wait_ready)

    def busy(self, victim):
        if "worker" in victim:
            return [worker for worker in self.processes[victim] if is_working(worker)]
        return self.processes[victim] if self.running else []

    async def ask(self, number):
        job = await self.client.submit(lockers.question(number))
        end = await self.follow(job)
        if end.type != "answer" or not lockers.is_right(number, end.result.model_dump()):
            self.faults.append(f"question {number} ended with {end!r}")

    async def keep_indexing(self):
        """Edit, index and compare, again and again: the next job could heal a fault unseen."""
        edits, rebuilds = random.Random(self.seed), itertools.cycle([True, False])
        while not self.over:
            for number in edits.sample(range(NOTES), NOTES // 2):
                note = self.service.settings.data / f"note-{number}.txt"
                note.unlink(missing_ok=True)
                if edits.random() < 0.8:
                    lines = (f"Crate {edits.getrandbits(30)} came by barge." for _ in range(30))
                    note.write_text("\n\n".join(lines))
            end = await self.follow(await self.client.index(rebuild=next(rebuilds), wait=False))
            if end.type != "indexed" or end.result.failed:
                self.faults.append(f"an index job ended with {end!r}")
            if not await asyncio.to_thread(equals_a_fresh_index, self.service):
                self.faults.append(f"after {end.job_id} the index differs from a fresh one")

    async def keep_reviewing(self):
        choices = random.Random(self.seed)
        column = {"name": "Code", "question": lockers.REVIEW_QUESTION}
        while not self.over:
            names = choices.sample(lockers.NAMES, ROWS)
            paths = [f"{name}.md" for name in names]
            review = await self.client.review([column], paths=paths, wait=False)
            end = await self.follow(review)
            rows = (await self.client.review_rows(review)).items
            cells = {row.path: row.cells[0].value for row in rows}
            if end.type != "reviewed" or cells != {f"{n}.md": f"{lockers.fact(n)}." for n in names}:
                self.faults.append(f"a review ended with {end!r} and {cells}")
            counted = [event.done for event in self.traces[review.id] if event.type == "progress"]
            if counted != list(range(1, ROWS + 1)):
                self.faults.append(f"{review.id} counted its cells as {counted}")

    async def follow(self, job):
        events = self.traces[job.id] = []
        async for event in self.client.trace(job):
            events.append(event)
            if event.type in ("started", "resumed") and hasattr(job, "question"):
                self.running.add(job.id)
        self.running.discard(job.id)
        if [event.seq for event in events] != list(range(1, len(events) + 1)):
            self.faults.append(f"the trace of {job.id} has a gap or a repeat")
        if [event for event in events if isinstance(event, TerminalEvent)] != events[-1:]:
            self.faults.append(f"the trace of {job.id} has not exactly one end")
        steps = Counter((e.type, e.step) for e in events if e.type in ("action", "observation"))
        if steps and max(steps.values()) > 1:
            self.faults.append(f"{job.id} repeated a finished step")
        return events[-1]

    async def check_replays(self, questions):
        for job_id, live in self.traces.items():
            if [event async for event in self.client.trace(job_id)] != live:
                self.faults.append(f"the replay of {job_id} differs from its live trace")
        page = await self.client.queries()
        recorded = len(page.items)
        while page.next:
            page = await self.client.queries(page.next)
            recorded += len(page.items)
        if recorded != questions:
            self.faults.append(f"{questions} questions made {recorded} jobs")


async def survive(service, options):
    async with AsyncClient(service.api.url) as client, asyncio.timeout(TIME_LIMIT):
        await client.readiness()  # The client retries only an address that has once answered.
        chaos = Chaos(service, client, options.seed)
        await chaos.run(options.questions, options.kills)
    return chaos


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=500)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    began = time.perf_counter()
    with Service() as service:
        chaos = asyncio.run(survive(service.start(STEP_SECONDS), options))
    types = Counter(event.type for trace in chaos.traces.values() for event in trace)
    if chaos.kills["query worker"] and not types["resumed"]:
        chaos.faults.append("no kill interrupted a job")
    report = {
        "faults": chaos.faults,
        "kills": chaos.kills,
        "events": {
            name: types[name] for name in ("answer", "reviewed", "indexed", "resumed", "waiting")
        },
        "seconds": round(time.perf_counter() - began),
        "machine": machine(),
    }
    print(json.dumps(report, indent=2))
    return not chaos.faults


if __name__ == "__main__":
    sys.exit(not main())
