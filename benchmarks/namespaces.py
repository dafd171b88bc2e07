"""A deployment across machines, simulated: `python -m benchmarks.namespaces`, as root on Linux.

Two APIs, two query workers and an ingest worker each get a network namespace and a private
disk. Redis, Chroma, the scripted model and this driver share a hub. While questions run, one
worker's link is cut. Everything lives inside one `unshare`, and so ends with this process.
"""

import asyncio
import contextlib
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from aiohttp import web

from citeloop import AsyncClient, CiteloopError
from citeloop.settings import load_settings
from citeloop.stack.ports import free_port
from tests.conftest import MINILM
from tests.processes import CACHE, ChromaServer, Process, RedisServer
from tests.standins import ScriptedModel, search_then_cite

QUESTIONS = 40
STEP_SECONDS = 2
TIME_LIMIT = 400
HUB = "198.18.0.1"
MACHINES = ["api1", "api2", "worker1", "worker2", "ingest"]


def fact(depot):
    return f"Depot {depot} holds {1000 + 37 * depot} litres of fuel."


def script(prompt):
    depot = int(re.search(r"\d+", prompt.question)[0])
    return search_then_cite(fact(depot), steps=3)


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


def address(machine):
    return f"198.18.0.{10 + MACHINES.index(machine)}"


def wire_up():
    """Each machine has one link, to the hub, and a route to nothing else."""
    Path("/run/netns").mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/run/netns"], check=True)
    ip("link set lo up")
    ip(f"address add {HUB} dev lo")
    for machine in MACHINES:
        ip(f"netns add {machine}")
        ip(f"link add name {machine} type veth peer name uplink netns {machine}")
        ip(f"-n {machine} address add {address(machine)} peer {HUB} dev uplink")
        ip(f"-n {machine} link set lo up")
        ip(f"-n {machine} link set uplink up")
        plug_in(machine)


def plug_in(machine):
    ip(f"link set {machine} up")
    ip(f"route add {address(machine)} dev {machine} src {HUB}")


def start_machine(machine, settings, state):
    """An empty file system covers the state and, but for the ingest worker, the documents."""
    role = {"api": "api", "worker": "workers queries", "ingest": "workers ingest"}
    hidden = [state] if machine == "ingest" else [state, settings.data]
    mounts = "".join(f"mount -t tmpfs none '{folder}' && " for folder in hidden)
    start = f"exec '{sys.executable}' -P -m {role[machine.rstrip('12')]}"
    environment = settings.replace(host=address(machine)).as_environment() | {"TMPDIR": str(state)}
    command = ["ip", "netns", "exec", machine, "sh", "-c", mounts + start]
    return Process(command, state / f"{machine}.log", environment)


async def serve_model(model):
    app = web.Application()
    app.add_routes(model.routes())
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, HUB, port := free_port()).start()
    return f"http://{HUB}:{port}/v1"


async def until_ready(client):
    while True:
        with contextlib.suppress(CiteloopError):
            if (await client.readiness()).ready:
                return
        await asyncio.sleep(0.5)


async def ask(depot, apis):
    """Submitted to one API, and followed on the other."""
    query = await apis[depot % 2].submit(f"How many litres of fuel does depot {depot} hold?")
    return [event async for event in apis[(depot + 1) % 2].trace(query)]


def is_right(depot, trace):
    result = getattr(trace[-1], "result", None)
    return bool(
        result
        and result.outcome == "answered"
        and fact(depot).rstrip(".") in result.answer
        and result.citations[0].source == f"depot-{depot}.md"
    )


async def run_questions(apis, model, roles):
    asking = asyncio.gather(*(ask(depot, apis) for depot in range(QUESTIONS)))
    while model.counts["finished"] < QUESTIONS or not model.open_streams:  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    busier = max(
        "worker1", "worker2", key=lambda name: roles[name].log.read_text().count("started")
    )
    ip(f"link set {busier} down")
    cut_at = time.time()
    traces = await asking

    plug_in(busier)
    await asyncio.sleep(20)
    later = [[event async for event in apis[0].trace(trace[0].job_id)] for trace in traces]
    takeovers = [e.time.timestamp() - cut_at for t in traces for e in t if e.type == "resumed"]
    return {
        "questions": QUESTIONS,
        "right": sum(is_right(depot, trace) for depot, trace in enumerate(traces)),
        "gapless": sum([e.seq for e in t] == list(range(1, len(t) + 1)) for t in traces),
        "unchanged_after_the_link_returned": sum(map(list.__eq__, traces, later)),
        "taken_over": len(takeovers),
        "slowest_takeover_seconds": round(max(takeovers, default=0), 1),
        "load_average": round(os.getloadavg()[0], 1),
    }


def memory_mb(role):
    process = psutil.Process(role.pid)
    return round(sum(each.memory_info().rss for each in [process, *process.children()]) / 1e6)


async def measure(state, data, stack):
    for depot in range(QUESTIONS):
        (data / f"depot-{depot}.md").write_text(f"# Depot {depot}\n\n{fact(depot)}\n")
    redis, chroma = RedisServer(state / "redis"), ChromaServer(state / "chroma")
    redis.command += ["--bind", "127.0.0.1", HUB]
    chroma.command[chroma.command.index("127.0.0.1")] = "0.0.0.0"
    model, key = ScriptedModel(script, delay=STEP_SECONDS, record=False), secrets.token_hex(16)
    settings = load_settings(
        data=data,
        home=state / "home",
        cache=CACHE,
        embedding_model=MINILM,
        redis_url=stack.enter_context(redis).url.replace("127.0.0.1", HUB),
        chroma_url=stack.enter_context(chroma).url.replace("127.0.0.1", HUB),
        model="openai:scripted",
        model_url=await serve_model(model),
        api_keys=f"benchmark:{key}",
    )
    roles = {name: stack.enter_context(start_machine(name, settings, state)) for name in MACHINES}
    apis = [AsyncClient(f"http://{address(name)}:8000", key) for name in ("api1", "api2")]
    await asyncio.gather(*map(until_ready, apis))
    assert (await apis[0].index()).result.added == QUESTIONS
    assert (await apis[0].search(fact(7))).results[0].path == "depot-7.md"
    report = await run_questions(apis, model, roles)
    processes = roles | {"redis": redis, "chroma": chroma}
    return report | {"memory_mb": {name: memory_mb(role) for name, role in processes.items()}}


def run_inside():
    wire_up()
    with contextlib.ExitStack() as stack:
        state, data = (Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in range(2))
        report = asyncio.run(asyncio.wait_for(measure(state, data, stack), TIME_LIMIT))
    print(json.dumps(report, indent=2))
    whole = ("right", "gapless", "unchanged_after_the_link_returned")
    return report["taken_over"] > 0 and all(report[name] == QUESTIONS for name in whole)


def run_isolated():
    from citeloop.inference.encoders import prepare_embedder, prepare_relevance
    from citeloop.stack.redis_server import find_redis

    # The namespaces reach no network, so every download comes first.
    settings = load_settings(cache=CACHE, embedding_model=MINILM)
    prepare_embedder(settings)
    prepare_relevance(settings)
    find_redis(CACHE)
    environment = {n: v for n, v in os.environ.items() if not n.lower().endswith("_proxy")}
    unshare = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
    os.execvpe("unshare", [*unshare, sys.executable, "-m", __spec__.name, "--inside"], environment)


if __name__ == "__main__":
    sys.exit(not run_inside() if "--inside" in sys.argv else run_isolated())
