"""Which answers speak of a whole collection, and what part of a document a summary covers."""

import pytest

from agent.check import Review
from agent.check.completeness import collection_gap, part_covered
from agent.evidence.ledger import Ledger
from agent.evidence.question import Question
from citeloop.schemas import Claim, DocumentText, Landmark

PETS = [("units/4.md", "Cats are allowed."), ("units/9.md", "A dog may be kept.")]
RULE = [("handbook.md", "All invoices need two signatures, and three policies apply to visitors.")]


@pytest.mark.parametrize(
    ("question", "answer", "evidence", "gap"),
    [
        ("Which leases allow pets?", "Only 4 and 9 do.", PETS, "stated"),
        ("Where can I keep a pet?", "No other units allow one.", PETS, "stated"),
        ("Does every lease allow pets?", "Yes, every lease does.", PETS, "stated"),
        ("Which lease allows cats?", "Lease 4 is the only one.", PETS[:1], "stated"),
        (
            "Which landlords allow cats?",
            "Only Keel does.",
            [("keel.md", "Cats are allowed.")],
            "stated",
        ),
        ("Which lease allows cats?", "Lease 4 does.", PETS[:1], None),
        ("Do any of our units allow pets?", "Units 4 and 9 do.", PETS, "implied"),
        ("How many agreements allow pets?", "Two do.", PETS, "implied"),
        ("Which animals are allowed?", "Only cats and dogs are.", PETS, None),
        ("Does unit 4 allow pets?", "Only cats are allowed.", PETS[:1], None),
        ("Which invoices need two signatures?", "All invoices do.", RULE, None),
        ("How many policies apply to visitors?", "Three do.", RULE, None),
    ],
)
def test_an_answer_is_about_the_collection_by_its_wording(question, answer, evidence, gap):
    ledger = Ledger()
    citations = [ledger.add(source=path, text=text).cite(0, len(text)) for path, text in evidence]
    indexes = list(range(len(citations)))
    claim = Claim(text=answer, start=0, end=len(answer), citations=indexes, checked_by="judge")
    review = Review("answered", answer, citations, [claim])

    assert collection_gap(Question.read(question), review, ledger) == gap


def test_the_part_of_a_paged_document_is_named_by_its_pages():
    pages = [Landmark(start=100 * n, page=n + 1) for n in range(200)]
    size = {"start": 0, "end": 20_000, "characters": 20_000}
    report = DocumentText(path="r.pdf", version="", text="", pages=200, landmarks=pages, **size)
    ledger = Ledger()
    for start, length in ((0, 1150), (4020, 50)):
        ledger.add(source="r.pdf", text="x" * length, start=start)

    note = part_covered(report, Review("answered"), ledger, "en")

    assert note == "It covers only these pages: 1-12, 41 of 200."
