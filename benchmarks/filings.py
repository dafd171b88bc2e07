"""How the tables of company filings are read, and what that costs beside an earlier release.

python -m benchmarks.filings FOLDER [--baseline PYTHON] [--rows 20], where FOLDER holds PDF files
and PYTHON is the interpreter of another installation of Citeloop.
"""

import argparse
import json
import random
import re
import subprocess
import sys
from pathlib import Path

# Run by each installation's own interpreter. The first release had its readers elsewhere.
READ = """
import json, sys, time
try:
    from citeloop.readers import extract
except ImportError:
    from citeloop.knowledge.readers import extract
from citeloop.settings.reading import ReadingSettings
for path in sys.stdin:
    data, started = open(path.rstrip("\\n"), "rb").read(), time.process_time()
    found = extract(data, "filing.pdf", ReadingSettings())
    seconds = time.process_time() - started
    starts = [(landmark.start, landmark.page) for landmark in found.landmarks]
    print(json.dumps({"seconds": seconds, "text": found.text, "starts": starts}), flush=True)
"""
FIGURE = re.compile(r"[-+−–—$€£%(). ,\d]+")
YEAR = re.compile(r"(?:19|20)\d\d(?: ?[-–] ?(?:19|20)?\d\d)?(?: ?\(\d\))?")


def read(python, files):
    """In one process, as an ingest worker does."""
    command = [python, "-P", "-c", READ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        for file in files:
            print(file, file=child.stdin, flush=True)
            yield json.loads(child.stdout.readline())


def table_rows(reading):
    """Each line with several cells, and its page."""
    ends = [start for start, _ in reading["starts"][1:]] + [None]
    for (start, page), end in zip(reading["starts"], ends, strict=True):
        lines = reading["text"][start:end].split("\n")
        yield from ((page, line) for line in lines if " | " in line)


def names_in(line):
    return [cell.partition(": ")[0] for cell in line.split(" | ") if ": " in cell]


def is_figure(name):
    return bool(FIGURE.fullmatch(name) and re.search(r"[\d$—]", name) and not YEAR.fullmatch(name))


def report(label, readings):
    rows = [line for reading in readings for _, line in table_rows(reading)]
    named = [names for line in rows if (names := names_in(line))]
    wrong = sum(any(map(is_figure, names)) for names in named)
    seconds = sum(reading["seconds"] for reading in readings)
    print(
        f"{label}: {seconds:.1f} CPU-seconds, {len(rows):,} rows, {len(named):,} with names, "
        f"of which {wrong} ({wrong / max(1, len(named)):.2%}) use a figure as a name"
    )
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--baseline", metavar="PYTHON")
    parser.add_argument("--rows", type=int, default=0, help="print so many, to check by eye")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    files = sorted(arguments.folder.rglob("*.pdf"))
    pythons = filter(None, (sys.executable, arguments.baseline))
    # In turns, so that both meet the same load.
    turns = list(zip(*(read(python, files) for python in pythons), strict=True))
    ours, *theirs = zip(*turns, strict=True)
    seconds = report("this version", ours)
    if theirs:
        print(f"time: {seconds / report('baseline', theirs[0]):.2f} times the baseline's")
    rows = [(f.name, *row) for f, r in zip(files, ours, strict=True) for row in table_rows(r)]
    for name, page, line in sorted(random.Random(arguments.seed).sample(rows, arguments.rows)):
        print(f"{name}, page {page}: {line}")


if __name__ == "__main__":
    main()
