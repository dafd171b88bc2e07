"""Many questions against a model that serves a few streams and throttles the rest."""

import argparse
import asyncio
import json
import sys
import time

from benchmarks import lockers
from benchmarks.free_agent import FREE_SETTINGS
from benchmarks.ingest_rig import machine
from benchmarks.service_rig import Service, ask_at_once

CAPACITY, STEP_SECONDS, STEPS = 4, 0.1, 3
TIME_LIMIT = 900


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=1000)
    count = parser.parse_args().questions
    with Service() as service:
        service.start(STEP_SECONDS, capacity=CAPACITY, memory=False, **FREE_SETTINGS)
        service.add_worker("queries", free=True).wait_ready()
        began = time.perf_counter()
        traces = asyncio.run(asyncio.wait_for(ask_at_once(service.api.url, count), TIME_LIMIT))
        report = {
            "questions": count,
            "answered": sum(lockers.is_right(n, t[-1]["result"]) for n, t in enumerate(traces)),
            "said_waiting": sum(any(e["type"] == "waiting" for e in trace) for trace in traces),
            "seconds": round(time.perf_counter() - began, 1),
            "seconds_at_best": count * STEPS * STEP_SECONDS / CAPACITY,
            "model": service.model_counts(),
            "machine": machine(),
        }
    print(json.dumps(report))
    return report["answered"] == count


if __name__ == "__main__":
    sys.exit(not main())
