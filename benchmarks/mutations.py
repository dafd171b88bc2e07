"""Whether damaged files give text or a clear failure, and never a crash or a hang.

python -m benchmarks.mutations [FOLDER...] damages the tests' own samples, and the files that each
folder's manifest.jsonl lists.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path

from citeloop.readers.process import ReaderProcess
from citeloop.settings.reading import ReadingSettings
from tests.readers.mutations import mutated, outcome
from tests.readers.samples import samples

LARGEST_ORIGINAL = 300_000
OUTCOMES = ("text", "refused", "crash", "hang", "memory")


def listed(folders):
    for folder in folders:
        for line in (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines():
            path = folder / json.loads(line)["file"]
            if path.stat().st_size <= LARGEST_ORIGINAL:
                yield path.name, path.read_bytes()


def run(originals, rounds, seed, keep):
    counts = Counter()
    with ReaderProcess(ReadingSettings(ocr=False, parse_timeout=30)) as process:
        for name, original in originals:
            for number in range(rounds):
                data = mutated(original, random.Random(f"{seed} {name} {number}"))
                counts[end := outcome(process, data, name)] += 1
                if end not in ("text", "refused"):
                    print(f"  {end}: {name}, round {number}", flush=True)
                    if keep:
                        (keep / f"{end}-{number}-{name}").write_bytes(data)
    tally = ", ".join(f"{counts[end]} {end}" for end in OUTCOMES)
    print(f"{counts.total()} mutants of {len(originals)} files: {tally}")
    return counts.keys() <= {"text", "refused"}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--rounds", type=int, default=40, help="mutants of each file")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder for the mutants that end badly")
    given = parser.parse_args()
    originals = [*samples().items(), *listed(given.folders)]
    raise SystemExit(0 if run(originals, given.rounds, given.seed, given.keep) else 1)
