"""Whether search finds the right page in long reports, and how soon they can be searched.

python -m benchmarks.report_search SET, where SET holds `documents/` and a
`questions.jsonl` whose rows have a `question`, its `document`, and the `pages` of its evidence.
"""

import argparse
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.ingest_rig import machine, running_rig
from citeloop.knowledge.base import KnowledgeBase
from citeloop.schemas import Owner
from tests.processes import wait_until


def index(rig, base, files):
    """Keywords count as ready once a search has answered from every file."""
    knowledge = base.view(Owner())
    with ThreadPoolExecutor(1) as pool, base.following():
        started, sync = time.perf_counter(), pool.submit(rig.sync)
        wait_until(lambda: sync.done() or knowledge.state().ready > files, timeout=3600)
        assert knowledge.search("report", mode="keyword").index.ready > files
        by_keyword = time.perf_counter() - started
        result, whole = sync.result()
    print(
        f"{files} files, {result.chunks_embedded:,} chunks: searchable by keyword in "
        f"{by_keyword:.1f} s, embedded in {whole:.1f} s; {by_keyword / whole:.2f} (target 0.25)"
    )


def score(knowledge, questions, names):
    def has_evidence(passage, question):
        return passage.path == names[question["document"]] and passage.page in question["pages"]

    for mode in ("hybrid", "vector", "keyword"):
        runs = [(q, knowledge.search(q["question"], 10, mode).results) for q in questions]
        five, ten = (
            sum(any(has_evidence(passage, q) for passage in found[:k]) for q, found in runs)
            for k in (5, 10)
        )
        wrong = [p.path != names[q["document"]] for q, found in runs for p in found[:5]]
        print(
            f"{mode}: of {len(questions)} questions, {ten} have an evidence page in the top ten "
            f"and {five} in the top five, of which {sum(wrong) / len(wrong):.0%} are of other files"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    arguments = parser.parse_args()
    lines = (arguments.set / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions, files = list(map(json.loads, lines)), sorted((arguments.set / "documents").iterdir())
    with running_rig() as rig:
        base, folder = KnowledgeBase(rig.settings), rig.settings.data
        base.warm_up()
        for file in files:
            shutil.copy(file, folder)
        index(rig, base, len(files))
        score(base.view(Owner()), questions, {file.name: file.name for file in files})

        numbers = {file.name: f"{n:03}{file.suffix}" for n, file in enumerate(files, 1)}
        for name, number in numbers.items():
            (folder / name).rename(folder / number)
        print(f"renamed to numbers, which embeds {rig.sync()[0].chunks_embedded} chunks:")
        score(base.view(Owner()), questions, numbers)
    print(machine())


if __name__ == "__main__":
    main()
