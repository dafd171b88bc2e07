"""What the queue costs: questions through the service, against the same agent in this process.

Both sides take turns in one run, with one model server, after a round that warms them up.
"""

import argparse
import asyncio
import contextlib
import gc
import json
import os
import statistics
import sys
import time

import psutil

from agent.loop.request import RunRequest
from agent.loop.runner import Runner
from agent.loop.trace import NoJournal
from benchmarks import lockers
from benchmarks.free_agent import FREE_SETTINGS, free_agent
from benchmarks.ingest_rig import cpu_seconds, machine
from benchmarks.service_rig import DUMMY_AWS, Service, ask_at_once

STEP_SECONDS = 2
TIME_LIMIT = 900


async def in_process(runner, count):
    runs = (runner.run(RunRequest(lockers.question(n)), NoJournal()) for n in range(count))
    return [conclusion.result.model_dump() for conclusion in await asyncio.gather(*runs)]


async def through_service(service, count):
    return [trace[-1]["result"] for trace in await ask_at_once(service.api.url, count)]


async def timed(work, processes):
    """The seconds that `work` takes, and each process's milliseconds of CPU for one job."""
    before = {name: cpu() for name, cpu in processes.items()}
    began = time.perf_counter()
    results = await work
    figures = {"seconds": time.perf_counter() - began}
    assert all(lockers.is_right(n, result) for n, result in enumerate(results)), results
    for name, cpu in processes.items():
        figures[f"{name}_cpu_ms"] = (cpu() - before[name]) * 1000 / len(results)
    return figures


def medians(rounds):
    return {name: round(statistics.median(r[name] for r in rounds), 2) for name in rounds[0]}


async def compare(service, worker, runner, count, rounds):
    parts = {"worker": worker, "api": service.api, "redis": service.redis}
    service_cpu = {name: lambda p=part: cpu_seconds(p.pid) for name, part in parts.items()}
    ours, bare = [], []
    for _ in range(rounds):
        bare.append(await timed(in_process(runner, count), {"agent": time.process_time}))
        ours.append(await timed(through_service(service, count), service_cpu))
    ratios = [round(a["seconds"] / b["seconds"], 3) for a, b in zip(ours, bare, strict=True)]
    ours, bare = medians(ours), medians(bare)
    added = sum(ours[f"{name}_cpu_ms"] for name in parts) - bare["agent_cpu_ms"]
    return {
        "at_once": count,
        "ratio": statistics.median(ratios),
        "ratios": ratios,
        "in_process": bare,
        "service": ours,
        "cpu_ms_added": round(added, 1),
        "machine": machine(),
    }


async def watch_memory(worker, peak):
    process = psutil.Process(worker.pid)
    while True:
        peak["worker_peak_mb"] = max(peak["worker_peak_mb"], round(process.memory_info().rss / 1e6))
        await asyncio.sleep(0.2)


async def measure(service, worker, options):
    peak = {"worker_peak_mb": 0}
    watching = asyncio.create_task(watch_memory(worker, peak))
    async with contextlib.aclosing(Runner(service.settings)) as runner, asyncio.timeout(TIME_LIMIT):
        await runner.warm_up()
        gc.freeze()  # As the worker does.
        worker.wait_ready()
        await asyncio.gather(in_process(runner, 10), through_service(service, 10))
        many = await compare(service, worker, runner, options.questions, options.rounds)
        one = await compare(service, worker, runner, 1, options.rounds)
    watching.cancel()
    print(json.dumps(many | peak), json.dumps(one), sep="\n")
    return many["ratio"] <= 1.25 and one["ratio"] <= 1.03 and peak["worker_peak_mb"] <= 600


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--free", action="store_true", help="a tool and a check that cost nothing")
    parser.add_argument("--bedrock", action="store_true", help="Bedrock's wire format")
    options = parser.parse_args()
    os.environ.update(DUMMY_AWS)
    with Service() as service:
        overrides = FREE_SETTINGS if options.free else {}
        service.start(STEP_SECONDS, bedrock=options.bedrock, memory=False, **overrides)
        worker = service.add_worker("queries", free=options.free)
        if options.free:
            service.enter_context(free_agent())
        return asyncio.run(measure(service, worker, options))


if __name__ == "__main__":
    sys.exit(not main())
