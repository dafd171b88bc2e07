"""The questions of `benchmarks.load` on our worker, and on two other ways to serve the same agent.

Needs Linux, and `pip install llama-agents-server` for that row.
"""

import argparse
import asyncio
import importlib.util
import json
import time

import psutil

from benchmarks import lockers
from benchmarks.ingest_rig import cpu_seconds, machine
from benchmarks.load import STEP_SECONDS, TIME_LIMIT, through_service
from benchmarks.rival_prefork import create_app
from benchmarks.service_rig import Service, open_session
from citeloop.stack.ports import free_port
from tests.processes import is_listening


def ours(service, _):
    worker = service.add_worker("queries").wait_ready()
    return worker, lambda count: asyncio.run(through_service(service, count))


def prefork(service, options):
    """Straight from Celery's client to its result: it is spared the REST call and the websocket."""
    module, log = "benchmarks.rival_prefork", service.scratch / "benchmarks.rival_prefork.log"
    worker = service.add_module(
        module, options.processes, settings=service.settings, ready=lambda: log.stat().st_size
    )
    _, task = create_app(service.settings.redis_url)

    def run(count):
        pending = [task.delay(lockers.question(number)) for number in range(count)]
        return [result.get(timeout=TIME_LIMIT) for result in pending]

    return worker, run


def workflow_server(service, _):
    port = free_port()
    server = service.add_module(
        "benchmarks.rival_workflow_server",
        port,
        settings=service.settings,
        ready=lambda: is_listening(port),
    )

    async def ask(session, number):
        body = {"start_event": {"question": lockers.question(number)}}
        async with session.post("/workflows/answer/run-nowait", json=body) as response:
            handler = (await response.json())["handler_id"]
        stream = {"sse": "false", "after_sequence": "-1"}
        async with session.get(f"/events/{handler}", params=stream) as response:
            return json.loads((await response.text()).splitlines()[-1])["value"]["result"]

    async def run(count):
        async with open_session(f"http://127.0.0.1:{port}") as session, asyncio.timeout(TIME_LIMIT):
            return await asyncio.gather(*(ask(session, number) for number in range(count)))

    return server, lambda count: asyncio.run(run(count))


def megabytes(process):
    """Pages that forked children share are counted once."""
    root = psutil.Process(process.pid)
    return round(sum(p.memory_full_info().pss for p in (root, *root.children(True))) / 1e6)


def measure(process, run, options):
    run(options.processes)  # Every process loads its models.
    began, cpu = time.perf_counter(), cpu_seconds(process.pid)
    results = run(options.questions)
    return {
        "seconds": round(time.perf_counter() - began, 1),
        "right": sum(lockers.is_right(number, result) for number, result in enumerate(results)),
        "cpu_seconds": round(cpu_seconds(process.pid) - cpu, 1),
        "megabytes": megabytes(process),
        "machine": machine(),
    }


def main():
    builds = {"ours": ours, "prefork": prefork}
    if importlib.util.find_spec("llama_agents.server"):
        builds["llama-agents-server"] = workflow_server
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=200)
    parser.add_argument("--processes", type=int, default=3, help="prefork's children")
    parser.add_argument("--only", choices=builds, action="append")
    options = parser.parse_args()
    with Service() as service:
        service.start(STEP_SECONDS, memory=False)
        for name in options.only or builds:
            process, run = builds[name](service, options)
            print(json.dumps({"build": name} | measure(process, run, options)), flush=True)
            process.kill()


if __name__ == "__main__":
    main()
