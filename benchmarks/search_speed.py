"""Search and pattern speed at 100,000 chunks, against a bare Chroma query and ripgrep.

python -m benchmarks.search_speed SET, where SET holds corpus.jsonl.gz and questions.jsonl. The
documents are its sentences, shuffled. They go through the real sync with synthetic vectors; the
questions are embedded by the real model.
"""

import argparse
import contextlib
import json
import multiprocessing
import random
import re
import secrets
import statistics
import subprocess
import tempfile
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import chromadb
import numpy as np
import psutil

from benchmarks.ingest_rig import machine, read_corpus, write_files
from citeloop.inference.encoders import load_embedder
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.sync import Indexer, SyncObserver, sync_folder
from citeloop.schemas import IndexRequest, Owner
from citeloop.settings import load_settings
from tests.conftest import MINILM
from tests.processes import ChromaServer

SECTIONS = 10


class SyntheticEmbedder:
    """Mixes the real vectors of a few texts, so that real queries land among its own."""

    def __init__(self, real, samples):
        self.name, self.max_tokens = real.name, real.max_tokens
        self._samples = real.embed_documents(samples)

    def count_tokens(self, texts):
        return [len(text.split()) for text in texts]

    def embed_documents(self, texts):
        vectors = np.stack([self._mix(zlib.crc32(text.encode())) for text in texts])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _mix(self, seed):
        chance = np.random.default_rng(seed)
        return chance.random(3, np.float32) @ chance.choice(self._samples, 3)


def build(settings, embedder, rows, chunks):
    sentences = [part for row in rows for part in re.split(r"(?<=\.) (?=[A-Z])", row["text"])]
    chance = random.Random(0)

    def section():
        return f"## {chance.choice(rows)['title']}\n\n{' '.join(chance.sample(sentences, 4))}\n\n"

    if not settings.data.exists():
        documents = ("".join(section() for _ in range(SECTIONS)) for _ in range(chunks // SECTIONS))
        write_files(settings.data, documents, ".md")
    synthetic = SyntheticEmbedder(embedder, sentences[:: len(sentences) // 300])
    with mock.patch("citeloop.knowledge.embedders.load_embedder", return_value=synthetic):
        sync_folder(settings)


def medians(inputs, **contenders):
    """Milliseconds. The contenders take turns, so that other load falls on all of them alike."""
    times = {name: [] for name in contenders}
    for value in inputs:
        for name, run in contenders.items():
            started = time.perf_counter()
            run(value)
            times[name].append(1000 * (time.perf_counter() - started))
    return {name: statistics.median(taken) for name, taken in times.items()}


def megabytes(pid, kind):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{kind}:")[2].split()[0]) / 1024


def start_a_host(settings, questions):
    """In a process of its own, whose memory is then the search's alone."""
    base, started = KnowledgeBase(settings), time.perf_counter()
    base.warm_up()
    print(f"a new host builds its keyword index in {time.perf_counter() - started:.1f} s")
    for question in questions:
        base.view(Owner()).search(question)
    own, peak = megabytes("self", "RssAnon"), megabytes("self", "VmHWM")
    print(f"it holds {own:,.0f} MB, and at most {peak:,.0f} MB with mapped files", flush=True)


def time_search(base, questions):
    knowledge = base.view(Owner())
    embedder = load_embedder(base.settings)
    collections = chromadb.HttpClient(base.settings.chroma_url).list_collections()
    bare = next(collection for collection in collections if ".vectors-" in collection.name)
    files = [document.path for document in knowledge.documents(limit=10**6).items]
    taken = medians(
        questions,
        bare=lambda text: bare.query([embedder.embed_query(text)], n_results=5),
        hybrid=knowledge.search,
        vector=lambda text: knowledge.search(text, mode="vector"),
        keyword=lambda text: knowledge.search(text, mode="keyword"),
    )
    print(f"{bare.count():,} vectors; one embedding and one bare query: {taken['bare']:.1f} ms")
    for mode in ("hybrid", "vector", "keyword"):
        print(f"{mode}: {taken[mode]:.1f} ms, {taken[mode] / taken['bare']:.2f} times (target 2)")
    for paths in (files[:1], files[::100], files[::10], files[::2]):
        taken = medians(questions[:20], run=lambda text, p=paths: knowledge.search(text, paths=p))
        print(f"hybrid, `paths` of {len(paths):,} files: {taken['run']:.1f} ms")


def time_after_a_change(base):
    """The host has to catch up with the catalogue before it answers."""
    knowledge, taken = base.view(Owner()), {"read": [], "embedded": []}
    request = IndexRequest(paths=["uploads/note.txt"])
    with contextlib.closing(Indexer(base.settings)) as indexer:
        for memo in (f"memo{secrets.token_hex(4)}" for _ in range(5)):
            knowledge.put_upload("uploads/note.txt", f"The code is {memo}.".encode())
            [batch] = indexer.plan(request, memo).batches
            indexer.read(batch, SyncObserver())
            taken["read"].append(medians([memo], run=knowledge.search)["run"])
            [part] = indexer.slices(request)
            indexer.embed(part, SyncObserver())
            taken["embedded"].append(medians([memo], run=knowledge.search)["run"])
    knowledge.delete_upload("uploads/note.txt")
    for step, times in taken.items():
        print(f"the first search after one file was {step}: {statistics.median(times):,.0f} ms")


def time_rules(base, questions, scratch):
    """A caller who may read every other file, against a service with no rules."""
    everything = base.view(Owner())
    hidden = "".join(f"[[rule]]\npaths = ['*{digit}.md']\nreaders = []\n" for digit in "13579")
    (scratch / "rules.toml").write_text(hidden)
    half = KnowledgeBase(base.settings.replace(access_rules=scratch / "rules.toml")).view(Owner())
    first = medians(["a"], run=half.search)["run"]
    taken = medians(questions, everything=everything.search, half=half.search)
    print(
        f"hybrid under rules that leave {half.state().ready:,} of {everything.state().ready:,} "
        f"files: {taken['half']:.1f} ms, {taken['half'] / taken['everything']:.2f} times the "
        f"unrestricted search (target 1.5); the first one {first:.0f} ms"
    )


def time_grep(base, literals, scratch):
    knowledge = base.view(Owner())
    folder, joined = base.settings.data, scratch / "joined.txt"
    with joined.open("wb") as file:
        file.writelines(document.read_bytes() for document in folder.rglob("*.md"))

    def ripgrep(literal, *where):
        return subprocess.run(["rg", "-i", literal, *where], stdout=subprocess.PIPE).stdout

    for literal in literals[:3]:
        expected = int(ripgrep(literal, "--count-matches", joined) or 0)
        assert knowledge.grep(literal).total_matches == expected, literal
    taken = medians(
        literals,
        ours=knowledge.grep,
        files=lambda literal: ripgrep(literal, folder),
        joined=lambda literal: ripgrep(literal, joined),
    )
    print(f"a literal in {joined.stat().st_size / 1e6:.0f} MB: {taken['ours']:.1f} ms")
    for name, what in (("files", "the files"), ("joined", "the same text as one file")):
        ratio = taken["ours"] / taken[name]
        print(f"rg -i over {what}: {taken[name]:.1f} ms; {ratio:.2f} times that (target 3)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--chunks", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="keep the index here, for the next run")
    arguments = parser.parse_args()
    rows = read_corpus(arguments.set)
    lines = (arguments.set / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions = [json.loads(line)["question"] for line in lines[:200]]
    titles = [row["title"].lower() for row in rows if re.fullmatch(r"[\w ]+", row["title"])]
    with tempfile.TemporaryDirectory() as scratch:
        root = arguments.keep or Path(scratch)
        with ChromaServer(root / "chroma") as chroma:
            places = {"data": root / "data", "home": scratch, "chroma_url": chroma.url}
            base = KnowledgeBase(load_settings(**places, embedding_model=MINILM))
            started, own = time.perf_counter(), time.process_time()
            build(base.settings, load_embedder(base.settings), rows, arguments.chunks)
            print(
                f"the sync: {time.perf_counter() - started:.0f} s, with "
                f"{time.process_time() - own:.0f} s of CPU in this process and "
                f"{sum(psutil.Process(chroma.pid).cpu_times()[:2]):.0f} s in Chroma; "
                f"this process held at most {megabytes('self', 'VmHWM'):,.0f} MB",
                flush=True,
            )
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as host:
                host.submit(start_a_host, base.settings, questions).result()
            print(f"Chroma holds {megabytes(chroma.pid, 'VmRSS'):,.0f} MB")
            time_search(base, questions)
            time_rules(base, questions, Path(scratch))
            time_grep(base, random.Random(0).sample(titles, 40), Path(scratch))
            time_after_a_change(base)
    print(machine())


if __name__ == "__main__":
    main()
