"""Many short jobs through one worker: its memory must stay flat, and Redis's must come back."""

import argparse
import asyncio
import json
import sys
import time

import psutil
import redis

from benchmarks import lockers
from benchmarks.ingest_rig import machine
from benchmarks.service_rig import Service, ask, open_session
from tests.processes import wait_until

AT_ONCE, SAMPLES, WARM_UP_SAMPLES = 32, 10, 2
FULL_QUESTION_EVERY = 20
RETENTION = 20
TIME_LIMIT = 1800


async def run_jobs(url, numbers):
    """Greetings, which take one step, with a three-step question now and then."""

    async def client(session):
        for number in numbers:
            in_full, rest = divmod(number, FULL_QUESTION_EVERY)
            await ask(session, lockers.GREETING if rest else lockers.question(in_full))

    async with open_session(url) as session, asyncio.timeout(TIME_LIMIT / SAMPLES):
        await asyncio.gather(*(client(session) for _ in range(AT_ONCE)))


def measure(service, worker, server, count):
    def redis_mb():
        info = server.info("memory")
        # Buffers of connections and of the append-only file come and go by themselves.
        buffers = info["mem_clients_normal"] + info["mem_aof_buffer"]
        return round((info["used_memory"] - buffers) / 1e6, 2)

    report = {"jobs": count, "redis_mb_before": redis_mb(), "worker_mb": [], "redis_mb": []}
    began = time.perf_counter()
    for sample in range(SAMPLES):
        numbers = range(count * sample // SAMPLES, count * (sample + 1) // SAMPLES)
        asyncio.run(run_jobs(service.api.url, iter(numbers)))
        report["worker_mb"].append(round(psutil.Process(worker.pid).memory_info().rss / 1e6, 1))
        report["redis_mb"].append(redis_mb())
    report["seconds"] = round(time.perf_counter() - began, 1)
    time.sleep(RETENTION)
    wait_until(lambda: not server.keys("*:expiries"), "the last job to expire")
    return report | {
        "redis_mb_after": redis_mb(),
        "keys_left": sorted(server.keys()),
        "machine": machine(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=10_000)
    count = parser.parse_args().jobs
    with Service() as service:
        service.start(0, memory=False, job_retention=RETENTION)
        worker = service.add_worker("queries").wait_ready()
        with redis.Redis.from_url(service.redis.url, decode_responses=True) as server:
            report = measure(service, worker, server, count)
    print(json.dumps(report))
    warm = report["worker_mb"][WARM_UP_SAMPLES - 1 :]
    kinds_left = {key.split(":")[2] for key in report["keys_left"]}
    return (
        warm[-1] <= 1.05 * warm[0]
        and report["redis_mb_after"] <= report["redis_mb_before"] + 1
        and kinds_left <= {"metrics", "pulse", "rate", "workers"}
    )


if __name__ == "__main__":
    sys.exit(not main())
