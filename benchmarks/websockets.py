"""Many live traces on one API process: `python -m benchmarks.websockets [SOCKETS]`.

Each socket follows a query of its own. All are open before the first event is written. This
driver then writes the traces as a worker does, so that the API is what is measured.
"""

import argparse
import asyncio
import json
import os
import resource
import statistics
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

import psutil
from websockets.asyncio.client import connect

from citeloop import AsyncClient
from citeloop.events import TokenEvent
from citeloop.jobs.connection import RedisConnection
from citeloop.jobs.task import Task
from citeloop.schemas import QueryResult
from citeloop.settings import load_settings
from tests.processes import Api, RedisServer
from workers.query.answer import write_answer

TOKEN_EVENTS = 30
SECONDS_BETWEEN_EVENTS = 1
TIME_LIMIT = 300


async def write_trace(settings, connection, job_id, head_start):
    await asyncio.sleep(head_start)
    task = Task(settings, connection, "queries", job_id)
    await task.acquire()
    await task.start()
    for number in range(TOKEN_EVENTS):
        await asyncio.sleep(SECONDS_BETWEEN_EVENTS)
        await task.record([TokenEvent(step=1, text=f"{job_id} {number}")])
    await write_answer(task, QueryResult(outcome="replied", answer=job_id), "Hello?")


async def read_trace(socket, job_id, delays):
    """Whether the trace came whole, in order, and with a normal close."""
    events = []
    async for message in socket:
        events.append(event := json.loads(message))
        if event["type"] == "token":
            delays.append(time.time() - datetime.fromisoformat(event["time"]).timestamp())
    return (
        [event["seq"] for event in events] == list(range(1, TOKEN_EVENTS + 4))
        and [e["text"] for e in events[2:-1]] == [f"{job_id} {n}" for n in range(TOKEN_EVENTS)]
        and events[-1]["result"]["answer"] == job_id
        and socket.close_code == 1000
    )


async def measure(settings, api, count):
    process = psutil.Process(api.pid)
    async with AsyncClient(api.url) as client:
        ids = [(await client.submit("Hello?")).id for _ in range(count)]
    idle_memory, idle_cpu = process.memory_info().rss, sum(process.cpu_times()[:2])

    began = time.monotonic()
    address = api.url.replace("http", "ws", 1) + "/v1/queries/{}/trace"
    sockets = await asyncio.gather(
        *(connect(address.format(job_id), proxy=None, open_timeout=60) for job_id in ids)
    )
    connecting = time.monotonic() - began

    delays, connection = [], RedisConnection(settings)
    reading = asyncio.gather(*map(read_trace, sockets, ids, [delays] * count))
    writing = asyncio.gather(
        *(write_trace(settings, connection, job_id, n / count) for n, job_id in enumerate(ids))
    )
    await asyncio.sleep(TOKEN_EVENTS * SECONDS_BETWEEN_EVENTS / 2)
    busy_memory = process.memory_info().rss
    whole, _ = await asyncio.gather(reading, writing)
    await connection.aclose()

    percentiles = statistics.quantiles(delays, n=100)
    return {
        "sockets": count,
        "whole_traces": sum(whole),
        "events": count * (TOKEN_EVENTS + 3),
        "seconds_to_open_all": round(connecting, 2),
        "delay_ms_median": round(percentiles[49] * 1000, 1),
        "delay_ms_99th": round(percentiles[98] * 1000, 1),
        "api_cpu_seconds": round(sum(process.cpu_times()[:2]) - idle_cpu, 2),
        "api_idle_mb": round(idle_memory / 1e6),
        "api_kb_a_socket": round((busy_memory - idle_memory) / 1e3 / count),
        "load_average": round(os.getloadavg()[0], 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sockets", type=int, nargs="?", default=1000)
    count = parser.parse_args().sockets
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with tempfile.TemporaryDirectory() as folder, RedisServer(Path(folder)) as redis:
        # No worker runs, so nothing would renew a shorter lease.
        settings = load_settings(home=folder, redis_url=redis.url, lease=TIME_LIMIT)
        with Api(settings) as api:
            # After the API has started, which must raise its own limit.
            resource.setrlimit(resource.RLIMIT_NOFILE, (count + 500, most_files))
            report = asyncio.run(asyncio.wait_for(measure(settings, api, count), TIME_LIMIT))
    print(json.dumps(report, indent=2))
    return report["whole_traces"] == count


if __name__ == "__main__":
    sys.exit(not main())
