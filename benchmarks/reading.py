"""How many real files are read rightly, and what scanning an unchanged folder costs.

python -m benchmarks.reading FOLDER, where FOLDER holds the files and their manifest.jsonl.
"""

import argparse
import json
import os
import statistics
import tempfile
import time
import unicodedata
from pathlib import Path

from citeloop.errors import UnreadableFileError
from citeloop.knowledge.sources.folder import scan
from citeloop.readers.process import ReaderProcess
from citeloop.settings.reading import ReadingSettings

CODES_BY_REASON = {"encrypted": "encrypted", "no text": "no_text"}


def normalise(text):
    return " ".join(unicodedata.normalize("NFKC", text).split())


def faults(entry, folder, reader):
    """How the reading of one file differs from what its manifest entry expects."""
    try:
        text = normalise(reader.extract((folder / entry["file"]).read_bytes(), entry["file"]).text)
    except UnreadableFileError as error:
        reason = entry.get("reason", "")
        expected = [code for start, code in CODES_BY_REASON.items() if reason.startswith(start)]
        return [] if error.code in expected else [f"{error.code}: {error}"]
    if entry["expect"] == "skip":
        return ["read, though it should be skipped"]
    missing = [p for p in entry["must_contain"] if normalise(p) not in text]
    present = [p for p in entry.get("must_not_contain", []) if normalise(p) in text]
    return [f"lacks {p!r}" for p in missing] + [f"holds {p!r}" for p in present]


def score_files(folder):
    lines = (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines()
    results = {"text": [], "skip": []}
    with ReaderProcess(ReadingSettings()) as reader:
        for entry in map(json.loads, lines):
            found = faults(entry, folder, reader)
            results[entry["expect"]].append(not found)
            for fault in found:
                print(f"{entry['file']}: {fault}")
    for label, rights in (("read", results["text"]), ("skipped, right reason", results["skip"])):
        print(f"{label}: {sum(rights)} of {len(rights)}")
    return all(results["text"] + results["skip"])


def cpu_milliseconds(work):
    def once():
        started = time.process_time()
        work()
        return 1000 * (time.process_time() - started)

    return statistics.median(once() for _ in range(7))


def time_scan(count=10_000):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for number in range(count):
            file = root / f"folder-{number % 100}" / f"note-{number}.txt"
            file.parent.mkdir(exist_ok=True)
            file.write_text("text")
        assert len(scan(root).files) == count
        ours = cpu_milliseconds(lambda: scan(root))
        bare = cpu_milliseconds(
            lambda: [os.lstat(f"{top}/{file}") for top, _, files in os.walk(root) for file in files]
        )
    print(f"scan of {count:,} files: {ours:.0f} ms of CPU, {ours / bare:.2f} times a bare walk")
    print(f"load average: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    all_right = score_files(parser.parse_args().folder)
    time_scan()
    raise SystemExit(0 if all_right else 1)
