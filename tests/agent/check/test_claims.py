"""An answer's claims, what is left of a rejected draft, and conflicts."""

import asyncio
import threading

import pytest

from agent.check import AnswerCheck
from agent.evidence.ledger import Ledger, PageRange
from citeloop.errors import UnavailableError
from citeloop.inference.encoders import load_relevance
from tests.agent.check.conftest import ledger_of
from tests.agent.check.judges import Judge

TERN = ("tern.md", "The Tern carries 40 cars. She is painted red.")
SKUA = ("skua.md", "The Skua carries 65 cars. She is painted blue.")
CARS = "How many cars does the Tern carry?"
OLD = ("rules-2021.md", "Harbour rules. Moorings must be booked 10 days ahead.")
NEW = ("rules-2024.md", "Harbour rules. Moorings must be booked 4 days ahead.")
BOOKING = "How far ahead must moorings be booked?"


async def test_each_claim_has_its_place_its_citations_and_its_checker(review_on):
    draft = "Sure! The Tern carries 40 cars [1]. The Skua has room for 65 [2]."

    result = await review_on([TERN, SKUA], "Compare the Tern and the Skua.", draft)

    assert [(c.text, c.citations, c.checked_by) for c in result.claims] == [
        ("The Tern carries 40 cars [1].", [0], "wording"),
        ("The Skua has room for 65 [2].", [1], "entailment"),
    ]
    assert all(result.answer[c.start : c.end] == c.text for c in result.claims)


@pytest.mark.parametrize(
    ("question", "draft", "kept"),
    [
        (
            CARS,
            "She is painted green [1]. The Tern takes 40 cars [1].",
            "The Tern takes 40 cars [1].",
        ),
        (CARS, "The Tern takes 40 cars. She has 9 lifeboats [1].", "The Tern takes 40 cars [1]."),
        (
            "Describe the Tern.",
            "- She carries 40 cars [1]\n- She has 9 lifeboats [1]\n- She is red [1]",
            "- She carries 40 cars [1]\n- She is red [1]",
        ),
        (
            "Compare the Tern and the Skua.",
            "|Ferry|Cars|Colour|\n|-|-|-|\n|Tern|40 [1]|red [1]|\n|Skua|70 [2]|blue [2]|",
            "|Ferry|Cars|Colour|\n|-|-|-|\n|Tern|40 [1]|red [1]|\n|Skua|—|blue [2]|",
        ),
    ],
)
async def test_the_verified_claims_of_a_rejected_draft_remain(review_on, question, draft, kept):
    result = await review_on([TERN, SKUA], question, draft)

    rest = result.remainder
    assert (result.verdict, rest.verdict, rest.partial) == ("rejected", "answered", True)
    assert (
        rest.answer == f"{kept}\n\nThis answer is partial: what could not be verified was left out."
    )
    assert all(rest.answer[c.start : c.end] == c.text for c in rest.claims)


async def test_nothing_remains_if_the_answer_itself_failed(review_on):
    result = await review_on([TERN], CARS, "The Tern carries 45 cars [1]. She is painted red [1].")

    assert (result.verdict, result.remainder) == ("rejected", None)


@pytest.mark.parametrize("judge", [None, Judge({"sentences": ["1-2"], "conflicts": ["2-2"]})])
async def test_an_answer_must_own_up_to_a_conflict(review_on, judge):
    draft = "Moorings must be booked 10 days ahead [1]."

    result = await review_on([OLD, NEW], BOOKING, draft, judge=judge)

    assert result.verdict == "rejected"
    assert "4 days" in result.reason
    assert "sources conflict" in result.remainder.answer
    assert [citation.source for citation in result.remainder.citations] == [OLD[0], NEW[0]]


async def test_an_answer_that_cites_both_versions_passes(review_on):
    draft = "The 2024 rules say 4 days ahead [2]. The 2021 rules said 10 days ahead [1]."

    result = await review_on([OLD, NEW], BOOKING, draft)

    assert result.verdict == "answered", result.reason


async def test_an_amendment_is_known_by_the_reference_that_it_gives(review_on):
    lease = ("lease.docx", "Lease LS-884 for the Quay store. The deposit is £900.")
    rider = ("rider.docx", "From June, the sum in clause 4 of lease LS-884 is raised to £1,400.")

    result = await review_on([lease, rider], "What is the Quay store's deposit?", "£900 [1].")

    assert (result.verdict, "£1,400" in result.reason) == ("rejected", True)


async def test_a_like_sentence_on_another_subject_is_no_conflict(review_on):
    assert (await review_on([TERN, SKUA], CARS, "It carries 40 cars [1].")).verdict == "answered"


@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        ("Hire: H-{} | Boat: Tern | Port: Wick", "answered"),
        ("A Tern hire from Wick, {}.", "rejected"),
    ],
)
async def test_a_count_of_matching_rows_keeps_its_marker(check, row, verdict):
    ledger = Ledger()
    shared = {"portion": PageRange(series="s", start=0, end=2, total=73), "query": "Tern.*Wick"}
    for n in (1, 2):
        ledger.add(source="hires.csv", form="match", text=row.format(n), **shared)
    totals = "The search found 73 matches in 1 document."
    ledger.add(source="file_search", kind="tool", form="totals", text=totals, **shared)
    question, draft = (
        "How many Tern hires were from Wick?",
        "There were 73 Tern hires from Wick [3].",
    )

    result = await check.review(question, draft, ledger, threshold=0.7)

    assert (result.verdict, result.answer) == (verdict, draft * (verdict == "answered"))


async def test_without_the_local_model_only_a_copy_passes_and_the_trace_says_why(make_settings):
    tries = []

    def load():
        tries.append(1)
        raise UnavailableError("The hub is out of reach.")

    check, ledger = AnswerCheck(load_relevance(make_settings()), load), ledger_of([TERN])
    drafts = ["It takes 40 cars [1].", "It holds 40 cars [1].", "The Tern carries 40 cars [1]."]

    first, _, copy = [await check.review(CARS, one, ledger, threshold=0.7) for one in drafts]

    assert (first.verdict, copy.verdict, len(tries)) == ("rejected", "answered", 1)
    assert "The hub is out of reach." in first.notices[0]


async def test_runs_that_wait_for_the_local_model_hold_no_other_up(make_settings):
    released = threading.Event()

    def load():
        released.wait()
        raise UnavailableError("The download broke.")

    check, ledger = AnswerCheck(load_relevance(make_settings()), load), ledger_of([TERN])
    draft = "It takes 40 cars [1]."
    waiting = asyncio.gather(*(check.review(CARS, draft, ledger, threshold=0) for _ in range(40)))
    try:
        judged = await check.review(CARS, draft, ledger, threshold=0.7, judge=Judge())
        assert (judged.verdict, waiting.done()) == ("answered", False)
    finally:
        released.set()
        await waiting


@pytest.mark.parametrize(
    "rest",
    [
        "She has two features:\n- She has 9 lifeboats [1]",
        "|Ferry|Cars|\n|-|-|\n|Tern|45 [1]|",
        "|Ferry|Cars|Colour|\n|-|-|-|\n|Tern|45 [1]|red [1]|\n|Skua|70 [2]|blue [2]|",
        "She has 9 lifeboats.\n\n[9]",
    ],
)
async def test_what_is_left_out_leaves_no_debris(review_on, rest):
    result = await review_on([TERN, SKUA], CARS, f"The Tern carries 40 cars [1].\n\n{rest}")

    assert result.remainder.answer.split("\n\n")[:-1] == ["The Tern carries 40 cars [1]."]


async def test_an_answer_may_say_that_its_sources_differ(review_on):
    draft = "The sources differ. It is now 4 days ahead [2]. It was originally 10 days [1]."

    result = await review_on([OLD, NEW], BOOKING, draft)

    assert result.verdict == "answered", result.reason


async def test_no_judge_passes_a_value_from_another_row(review):
    draft = "BX-77 costs 249.50 [parts]."

    result = await review("How much does BX-77 cost?", draft, judge=Judge())

    assert "another row" in result.reason
