"""How many real files are read rightly, and how many are misread in silence.

python -m benchmarks.reading FOLDER..., where each holds files and their manifest.jsonl.
"""

import argparse
import json
import re
import unicodedata
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from citeloop.errors import UnreadableFileError
from citeloop.readers.process import ReaderProcess
from citeloop.settings.reading import ReadingSettings

OUTCOMES = ("right", "warned", "refused", "silent")


class Reading(NamedTuple):
    text: str = ""
    warnings: tuple[str, ...] = ()
    refusal: str = ""


def citeloop(process):
    def read(path):
        try:
            found = process.extract(path.read_bytes(), path.name)
        except UnreadableFileError as error:
            return Reading(refusal=f"{error.code}: {error}")
        return Reading(found.text, tuple(found.warnings))

    return read


def markitdown():
    from markitdown import MarkItDown

    converter = MarkItDown()

    def read(path):
        try:
            text = converter.convert_local(path).markdown
        except Exception as error:
            return Reading(refusal=f"{type(error).__name__}: {error}"[:200])
        return Reading(with_column_names(text))

    return read


def with_column_names(markdown):
    """The manifests ask for a value beside its column's name, which Markdown gives only once."""
    lines, names = [], []
    for line in re.sub(r"\*\*|\\(?=[_*])", "", markdown).split("\n"):
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if not line.startswith("|"):
            names = []
        elif all(re.fullmatch(":?-+:?", cell) for cell in cells):
            continue
        elif not any(names):
            names = cells
        else:
            pairs = zip(names + [""] * len(cells), cells, strict=False)
            line = " | ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
        lines.append(line)
    return "\n".join(lines)


def faults(entry, reading):
    """How a reading differs from what the manifest's entry expects."""
    if entry.get("reason", "").startswith("encrypted"):
        return [] if reading.refusal else ["read, though it is encrypted"]
    if reading.refusal or not reading.text.strip():
        return [reading.refusal or "no text"]

    def normalise(text):
        # NFKC would fold a raised digit into a plain one, which entries with a `kind` test for.
        return " ".join(unicodedata.normalize("NFC" if "kind" in entry else "NFKC", text).split())

    text, lines = normalise(reading.text), [normalise(line) for line in reading.text.split("\n")]
    return [
        *(f"lacks {p!r}" for p in entry.get("must_contain", []) if normalise(p) not in text),
        *(f"holds {p!r}" for p in entry.get("must_not_contain", []) if normalise(p) in text),
        *(
            f"no line with {phrases}"
            for phrases in entry.get("same_line", [])
            if not any(all(normalise(p) in line for p in phrases) for line in lines)
        ),
    ]


def score(folder, read, only):
    counts = Counter()
    for line in (folder / "manifest.jsonl").read_text(encoding="utf-8").splitlines():
        entry = json.loads(line)
        if not re.search(only, entry["file"]):
            continue
        reading = read(folder / entry["file"])
        if found := faults(entry, reading):
            outcome = "refused" if reading.refusal else "warned" if reading.warnings else "silent"
            print(f"  {outcome} {entry['file']}: {'; '.join([*found, *reading.warnings])[:400]}")
        counts[outcome if found else "right"] += 1
    tally = ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES)
    print(f"{folder.name}: of {counts.total()} files, {tally}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--only", default="", help="a pattern that the files' names must hold")
    parser.add_argument("--rival", action="store_true", help="read with MarkItDown instead")
    arguments = parser.parse_args()
    with nullcontext() if arguments.rival else ReaderProcess(ReadingSettings()) as process:
        read = citeloop(process) if process else markitdown()
        for folder in arguments.folders:
            score(folder, read, arguments.only)
