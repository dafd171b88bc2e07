"""Indexing speed, through Celery, against LlamaIndex's own parts in the same run.

python -m benchmarks.indexing SET, where SET holds corpus.jsonl.gz. The baseline needs the
huggingface extra and llama-index-vector-stores-chroma, here or in the interpreter that
--baseline-python names.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.ingest_rig import cpu_seconds, machine, read_corpus, running_rig, write_files
from citeloop.inference.encoders import load_embedder
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.chunks import split
from citeloop.readers.extraction import Extraction
from citeloop.schemas import Owner
from tests.conftest import MINILM


def ours(rig, texts):
    """Until the first search has answered, so building the keyword index counts."""
    base = KnowledgeBase(rig.settings)
    knowledge = base.view(Owner())
    knowledge.search("start-up")
    write_files(rig.settings.data / "corpus", texts)
    started, cpu = time.perf_counter(), rig.cpu_seconds()
    result, _ = rig.sync()
    assert knowledge.search(texts[0]).index.ready == len(texts) + 1
    seconds, cpu = time.perf_counter() - started, rig.cpu_seconds() - cpu
    embedder = load_embedder(rig.settings)
    embedded = {c.embedding_text for text in texts for c in split(Extraction(text), embedder)}
    tokens = sum(embedder.count_tokens(list(embedded)))
    return {"seconds": seconds, "cpu": cpu, "chunks": result.chunks_embedded, "tokens": tokens}


def baseline(rig, python):
    cpu = cpu_seconds(rig.chroma.pid)
    arguments = [rig.settings.data / "corpus", rig.chroma.url, MINILM]
    command = [python, "-m", "benchmarks.textbook_indexing", *arguments]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    figures = json.loads(output.splitlines()[-1])
    figures["cpu"] += cpu_seconds(rig.chroma.pid) - cpu
    return figures


def show(name, figures):
    print(
        f"{name:9} {figures['seconds']:6.1f} s, {figures['cpu']:6.1f} s of CPU, "
        f"{figures['chunks']:,} chunks, {figures['tokens']:,} tokens ({machine()})",
        flush=True,
    )
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--limit", type=int, help="only the first N documents")
    parser.add_argument("--baseline-python", default=sys.executable)
    arguments = parser.parse_args()
    rows = read_corpus(arguments.set)[: arguments.limit]
    with running_rig() as rig:
        mine = show("Citeloop", ours(rig, [f"{row['title']}\n\n{row['text']}" for row in rows]))
        theirs = show("baseline", baseline(rig, arguments.baseline_python))
    speed, thrift = theirs["seconds"] / mine["seconds"], theirs["cpu"] / mine["cpu"]
    print(f"{speed:.2f} times the baseline's speed (target 3), {thrift:.2f} times by CPU time")


if __name__ == "__main__":
    main()
