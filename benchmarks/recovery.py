"""On default settings: how soon a cancel and a takeover act, and what a poisonous job costs."""

import argparse
import asyncio
import json
import sys
import time

from benchmarks import lockers
from benchmarks.ingest_rig import machine
from benchmarks.service_rig import Service, ask_at_once
from citeloop import AsyncClient

STEP_SECONDS = 2
TIME_LIMIT = 900


async def until(client, job, event_type):
    async for event in client.trace(job):
        if event.type == event_type:
            return
    raise AssertionError(f"the trace has no {event_type} event")


async def time_cancel(service, client):
    job = await client.submit(lockers.question(0))
    await until(client, job, "token")
    began = time.perf_counter()
    await client.cancel(job)
    while not service.model_counts().get("abandoned"):  # noqa: ASYNC110 - another process
        await asyncio.sleep(0.005)
    return round(time.perf_counter() - began, 2)


async def time_takeover(service, client, doomed):
    """The seconds until another worker resumes a run, and that worker."""
    heir = service.add_worker("queries")
    await asyncio.to_thread(heir.wait_ready)
    job = await client.submit(lockers.question(0))
    await until(client, job, "observation")
    if job.id in heir.log.read_text():
        doomed, heir = heir, doomed
    doomed.kill()
    began = time.perf_counter()
    await until(client, job, "resumed")
    return round(time.perf_counter() - began, 1), heir


async def poison(service, client, worker, count):
    """One question kills its worker whenever it runs, beside `count` that do not."""
    deaths, began = 0, time.perf_counter()
    neighbours = asyncio.create_task(ask_at_once(service.api.url, count))
    await asyncio.sleep(STEP_SECONDS)
    both = asyncio.gather(neighbours, client.ask(lockers.POISON))
    while not both.done():
        if worker.child.poll() is not None:  # As a supervisor would.
            deaths += 1
            worker.start(wait=False)
        await asyncio.wait([both], timeout=0.1)
    traces, culprit = both.result()
    log = worker.log.read_text().splitlines()
    return {
        "neighbours_answered": sum(
            lockers.is_right(n, trace[-1]["result"]) for n, trace in enumerate(traces)
        ),
        "culprit": culprit.error and culprit.error.code,
        "worker_deaths": deaths,
        "deaths_apart": sum('"crashed apart"' in line and culprit.id in line for line in log),
        "poison_seconds": round(time.perf_counter() - began),
    }


async def measure(service, worker, count):
    async with AsyncClient(service.api.url) as client, asyncio.timeout(TIME_LIMIT):
        report = {"cancel_seconds": await time_cancel(service, client)}
        report["takeover_seconds"], worker = await time_takeover(service, client, worker)
        return report | await poison(service, client, worker, count) | {"machine": machine()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=200)
    count = parser.parse_args().questions
    with Service() as service:
        service.start(STEP_SECONDS, memory=False, custom_tools=["tests.workers.tools:crash"])
        report = asyncio.run(measure(service, service.add_worker("queries").wait_ready(), count))
    print(json.dumps(report))
    in_time = report["cancel_seconds"] <= 1 and report["takeover_seconds"] <= 15
    return in_time and (report["neighbours_answered"], report["culprit"]) == (
        count,
        "worker_crashed",
    )


if __name__ == "__main__":
    sys.exit(not main())
