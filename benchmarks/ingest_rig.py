"""Real Redis, Chroma and one ingest worker, warmed up, for the indexing benchmarks."""

import asyncio
import contextlib
import gzip
import json
import os
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from citeloop.jobs.store import JobStore
from citeloop.schemas import IndexRequest
from citeloop.settings import Settings, load_settings
from tests.conftest import MINILM
from tests.processes import ChromaServer, RedisServer, Worker


def read_corpus(folder):
    with gzip.open(folder / "corpus.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_files(folder, texts, suffix=".txt"):
    """A hundred files to a folder."""
    for number, text in enumerate(texts):
        file = folder / f"{number // 100:03}" / f"{number:05}{suffix}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")


def cpu_seconds(*pids):
    roots = [psutil.Process(pid) for pid in pids]
    family = [process for root in roots for process in (root, *root.children(recursive=True))]
    return sum(sum(process.cpu_times()[:2]) for process in family)


def machine():
    return f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}"


@contextlib.contextmanager
def running_rig():
    with (
        tempfile.TemporaryDirectory() as scratch,
        RedisServer(Path(scratch, "redis")) as redis,
        ChromaServer(Path(scratch, "chroma")) as chroma,
    ):
        places = {"data": Path(scratch, "data"), "home": Path(scratch, "home")}
        servers = {"redis_url": redis.url, "chroma_url": chroma.url}
        settings = load_settings(**places, **servers, embedding_model=MINILM)
        with Worker(settings, "ingest") as worker:
            rig = Rig(settings, redis, chroma, worker)
            settings.data.mkdir()
            (settings.data / "warm-up.md").write_text("# Warm\n\nStart-up is left out.")
            rig.sync()
            yield rig


class Rig(NamedTuple):
    settings: Settings
    redis: RedisServer
    chroma: ChromaServer
    worker: Worker

    def cpu_seconds(self):
        return cpu_seconds(self.worker.pid, self.chroma.pid, self.redis.pid) + time.process_time()

    def peak_megabytes(self):
        """The worker's high-water mark, as Linux keeps it."""
        status = Path(f"/proc/{self.worker.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def sync(self):
        """The result of one index job, and the seconds from submitting it to hearing that."""

        async def run():
            async with contextlib.aclosing(JobStore(self.settings)) as store:
                started = time.perf_counter()
                job = await store.submit_index(IndexRequest())
                while not job.finished:
                    job = await store.get("index", job.id, wait=30)
                assert job.result, job.error
                assert not job.result.failed, job.result.failed
                return job.result, time.perf_counter() - started

        return asyncio.run(run())
