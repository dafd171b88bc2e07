"""The whole service as real processes on loopback, with a scripted model and the lockers."""

import asyncio
import contextlib
import json
import sys
import tempfile
from pathlib import Path

import aiohttp
import httpx

from benchmarks import lockers
from citeloop.knowledge.sync import sync_folder
from citeloop.open_files import allow_sockets
from citeloop.settings import load_settings
from citeloop.stack.ports import free_port
from tests.conftest import MINILM
from tests.processes import Api, ChromaServer, Process, RedisServer, Worker, is_listening

REPOSITORY = str(Path(__file__).parents[1])
LOCKERS = "benchmarks.lockers:script"
# For Bedrock's wire format on loopback. They also keep boto3 from looking for real credentials.
DUMMY_AWS = {
    "AWS_ACCESS_KEY_ID": "benchmark",
    "AWS_SECRET_ACCESS_KEY": "benchmark",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Service(contextlib.ExitStack):
    """Leaving it kills every process that it started, and deletes their files."""

    def start(self, step_seconds, *, capacity=None, bedrock=False, script=LOCKERS, **overrides):
        allow_sockets(4000)
        self.scratch = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.redis = self.enter_context(RedisServer(self.scratch / "redis"))
        self.chroma = self.enter_context(ChromaServer(self.scratch / "chroma"))
        self._start_model(script, step_seconds, capacity)
        self.settings = load_settings(
            data=self.scratch / "data",
            home=self.scratch / "home",
            redis_url=self.redis.url,
            chroma_url=self.chroma.url,
            embedding_model=MINILM,
            model="bedrock" if bedrock else "openai:scripted",
            model_url=self.model_url if bedrock else f"{self.model_url}/v1",
            **overrides,
        )
        lockers.write_documents(self.settings.data)
        sync_folder(self.settings)
        self.api = self.enter_context(Api(self.settings))
        return self

    def add_worker(self, queue, *, free=False):
        """Started, but not yet ready: call its `wait_ready`."""
        home = Path(tempfile.mkdtemp(dir=self.scratch))
        worker = Worker(self.settings.replace(home=home), queue)
        if free:
            worker.command = [sys.executable, "-m", "benchmarks.free_agent"]
        worker.environment["PYTHONPATH"] = REPOSITORY
        worker.ready = lambda: '"message": "ready"' in worker.log.read_text()
        self.callback(worker.start(wait=False).kill)
        return worker

    def add_module(self, module, *arguments, ready, settings=None):
        environment = settings.as_environment() if settings else {}
        command = [sys.executable, "-m", module, *map(str, arguments)]
        process = Process(command, self.scratch / f"{module}.log", environment, ready)
        paths = [REPOSITORY, process.environment.get("PYTHONPATH")]
        process.environment["PYTHONPATH"] = ":".join(filter(None, paths))
        return self.enter_context(process)

    def model_counts(self):
        return httpx.get(f"{self.model_url}/counts", trust_env=False).json()

    def _start_model(self, script, step_seconds, capacity):
        port = free_port()
        self.model_url = f"http://127.0.0.1:{port}"
        options = ["--port", port, "--delay", step_seconds]
        options += ["--capacity", capacity] if capacity else []
        self.add_module("tests.standins", script, *options, ready=lambda: is_listening(port))


def open_session(url):
    """aiohttp, since the driver shares the cores with what it measures, and it is the lightest."""
    connector = aiohttp.TCPConnector(limit=0)
    return aiohttp.ClientSession(url, connector=connector, timeout=aiohttp.ClientTimeout())


async def ask(session, question):
    """Submit over REST, and return the trace that the websocket gives."""
    async with session.post("/v1/queries", json={"question": question}) as response:
        response.raise_for_status()
        job_id = (await response.json())["id"]
    async with session.ws_connect(f"/v1/queries/{job_id}/trace") as socket:
        events = [json.loads(message.data) async for message in socket]
    assert [event["seq"] for event in events] == list(range(1, len(events) + 1))
    assert events[-1]["type"] == "answer", events[-1]
    return events


async def ask_at_once(url, count):
    """The traces of the first `count` questions."""
    async with open_session(url) as session:
        return await asyncio.gather(*(ask(session, lockers.question(n)) for n in range(count)))
