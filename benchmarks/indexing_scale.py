"""What ten times the files cost an ingest worker, and what a sync with nothing changed costs.

python -m benchmarks.indexing_scale SET, where SET holds corpus.jsonl.gz. Each file is one of its
sentences. Short files make both tests hard: little embedding hides the cost of each file.
"""

import argparse
import random
import re
import statistics
from pathlib import Path

from benchmarks.ingest_rig import machine, read_corpus, running_rig, write_files


def measure(texts):
    with running_rig() as rig:
        write_files(rig.settings.data, texts)
        cpu = rig.cpu_seconds()
        result, seconds = rig.sync()
        cpu, peak = rig.cpu_seconds() - cpu, rig.peak_megabytes()
        assert result.added == len(texts)
        again = [rig.sync() for _ in range(5)]
    assert all(r.chunks_embedded == 0 and r.unchanged == len(texts) + 1 for r, _ in again)
    idle = statistics.median(seconds for _, seconds in again)
    print(
        f"{len(texts):,} files: {seconds:.1f} s, {cpu:.1f} s of CPU, peak {peak:.0f} MB; "
        f"nothing changed: {idle:.2f} s, {idle / seconds:.2%} (target under 1%); {machine()}",
        flush=True,
    )
    return seconds, cpu, peak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--files", type=int, default=10_000)
    arguments = parser.parse_args()
    texts = (row["text"] for row in read_corpus(arguments.set))
    sentences = sorted({part for text in texts for part in re.split(r"(?<=\.) (?=[A-Z])", text)})
    sample = random.Random(0).sample(sentences, arguments.files)
    small, large = measure(sample[: arguments.files // 10]), measure(sample)
    time, cpu, memory = (more / less for less, more in zip(small, large, strict=True))
    print(f"ten times the files: {time:.1f} times the time (target 12), {cpu:.1f} times the CPU")
    print(f"{memory:.2f} times the peak memory (target 1.5)")


if __name__ == "__main__":
    main()
