"""A review of twelve contracts by two questions, on a real model: cells right, wrong and not found.

The contracts are fiction, and they and their answers are model-written.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.ingest_rig import machine
from citeloop.settings import load_settings
from citeloop.stack import hold
from citeloop.stack.clients import client_of

COLUMNS = [
    {"name": "Law", "question": "Which law governs this contract?"},
    {
        "name": "Notice",
        "question": "How many days of notice are needed to terminate?",
        "type": "number",
    },
]
# Each is a clause, and its answer. None where the clause is only on a neighbouring subject.
LAWS = [
    ("This Agreement is governed by the laws of Ombrey.", "Ombrey"),
    ("The law of Tessaly applies to this contract and to any dispute under it.", "Tessaly"),
    ("These terms shall be construed in accordance with Varnish law.", "Varnish"),
    ("The parties will first try to settle any dispute by talking.", None),
    ("The courts of Brindle have jurisdiction. The governing law is that of Skerry.", "Skerry"),
    ("Each party shall comply with all laws that apply to its business.", None),
    ("This contract is subject to the law of Holm, excluding its rules on conflicts.", "Holm"),
    ("Governing law: Quillmoor.", "Quillmoor"),
    ("The validity and performance of this Agreement are determined under Fenwick law.", "Fenwick"),
    ("Although the Supplier is based in Varn, the law of Lomgrove governs.", "Lomgrove"),
    ("This Agreement shall be governed by the laws of the State of Marholm.", "Marholm"),
    ("All matters arising from this contract fall under the law of Dorcott.", "Dorcott"),
]
NOTICES = [
    ("Either party may terminate this Agreement on 30 days' written notice.", 30),
    ("The Customer may end the contract by giving ninety (90) days' notice.", 90),
    ("This contract runs for a fixed term and cannot be terminated early.", None),
    ("Termination requires notice of at least 45 days.", 45),
    ("Each side can cancel at any time, provided that it tells the other 14 days before.", 14),
    ("Notice of termination must be given sixty days before the end of a year.", 60),
    ("Price changes need 21 days' notice. Either party may terminate on 120 days' notice.", 120),
    ("Notices must be in writing, and count as received 3 days after posting.", None),
    ("The notice period for termination is 180 days.", 180),
    ("Upon 7 days' prior notice, either party may terminate for convenience.", 7),
    ("A party may withdraw from this Agreement 75 days after it has given notice.", 75),
    ("Either party may terminate with 28 days of notice, or at once for a serious breach.", 28),
]
TEMPLATE = """\
# Services agreement {number}

## Services

The Supplier provides the services in the order form with reasonable care and skill.

## Payment

Invoices are due 25 days after their date. Late payments bear interest at 4% a year.

## Duration

The services begin on 1 February 2025. {notice}

## Confidentiality

Each party keeps the other's information secret for 5 years after this contract has ended.

## General

No change is valid unless both parties sign it. {law}
"""


def grade(cell, expected):
    if cell.outcome != "answered":
        return "not found, rightly" if expected is None else "not found, though it is there"
    is_right = expected in cell.answer if isinstance(expected, str) else cell.value == expected
    if expected is not None and is_right:
        return "right"
    is_in_words = expected is not None and cell.value is None and str(expected) in cell.answer
    return "right, with no value" if is_in_words else "wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="local")
    model = parser.parse_args().model
    with tempfile.TemporaryDirectory() as scratch:
        settings = load_settings(
            data=Path(scratch, "data"), home=Path(scratch, "home"), model=model
        )
        settings.data.mkdir()
        for number, ((law, _), (notice, _)) in enumerate(zip(LAWS, NOTICES, strict=True), 101):
            text = TEMPLATE.format(number=number, law=law, notice=notice)
            (settings.data / f"{number}.md").write_text(text)
        with (
            hold(settings, {"api", "worker-ingest", "worker-queries"}) as held,
            client_of(held) as client,
        ):
            client.index()
            began = time.perf_counter()
            review = client.review(COLUMNS)
            seconds, rows = time.perf_counter() - began, client.review_rows(review).items
    grades = Counter()
    for row, *clauses in zip(rows, LAWS, NOTICES, strict=True):
        for cell, (_, expected) in zip(row.cells, clauses, strict=True):
            grades[verdict := grade(cell, expected)] += 1
            print(f"{row.path} {verdict}: {cell.outcome} {cell.value!r} {cell.answer}")
    print(dict(grades), f"in {seconds:.0f} s, {review.usage.total:,} tokens; {machine()}")


if __name__ == "__main__":
    main()
