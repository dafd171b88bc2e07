"""The built-in model compares two documents, and follows one step to the next. All is fiction."""

import re

import pytest

LEADS = "The dredging of the harbour is led by Edda Voss."
BORN = "Edda Voss was born in Tessaly."
NAMES = [
    f"{first} {last}" for first in ("Ivo", "Runa", "Joss") for last in ("Marl", "Pike", "Reed")
]
DOCUMENTS = {
    "projects.md": f"{LEADS} It costs 40 crowns a day.",
    "staff/voss.md": f"{BORN} She likes rowing.",
    **{f"staff/{n}.md": f"{name} was born in Varn." for n, name in enumerate(NAMES)},
    **{f"quays/{n}.md": f"The harbour has a quay of {n} metres." for n in range(70, 75)},
    "laundry.md": (
        "# Laundry contract\n\nIt was signed on 1 May 2020. The fee is $400 a month. "
        "It can be ended with 14 days of notice. Sheets are ironed. Shirts are never starched. "
        "The deposit is $1,200. The warranty lasts 6 months."
    ),
    "mooring.md": (
        "# Mooring contract\n\nIt was signed on 3 March 2019. The fee is $3,000 a year. "
        "It can be ended with six months of notice. The deposit was cut from $1,500 to $900. "
        "There is no warranty, but records are kept for 24 months."
    ),
    "wick.md": "# Wick leave policy\n\nStaff in Wick get 25 days of annual leave.",
    "skerry.md": "# Skerry leave policy\n\nStaff in Skerry get 28 days of annual leave.",
    "tern.md": "The Tern is a small passenger ferry.",
    "skua.md": "The Skua is a diesel ferry.",
    "gull.md": "The Gull is a wooden tug.",
    "lighter.md": "# Lighter hire\n\nThe fee is $90 a day.",
    "crane.md": "# Crane hire\n\nThe daily fee is $250.",
    "Brannock.md": "# Services Agreement\n\nThe supplier's liability cap is $50,000.",
    "NLF_signed.md": "# SERVICES AGREEMENT\n\nThe supplier's liability cap is $80,000.",
}


def cited(run):
    return sorted(citation.source for citation in run.result.citations)


async def test_a_comparison_is_a_quote_from_each_document_under_its_name(ask):
    question = "Compare the notice of the laundry and mooring contracts."

    run = await ask(f"search: {question}", question=question)

    assert re.sub(r" \[\d\]", "", run.result.answer).splitlines() == [
        "- Laundry contract: It can be ended with 14 days of notice.",
        "- Mooring contract: It can be ended with six months of notice.",
    ]
    assert cited(run) == ["laundry.md", "mooring.md"]


@pytest.mark.parametrize(
    ("question", "verdict"),
    [
        ("Which has the longer notice, the laundry or the mooring contract?", "Mooring contract"),
        ("Which has the shorter notice, the laundry or the mooring contract?", "Laundry contract"),
        ("Which was signed first, the laundry or the mooring contract?", "Mooring contract"),
        (
            "Which was signed more recently, the mooring or the laundry contract?",
            "Laundry contract",
        ),
        ("Was the laundry contract signed later than the mooring contract?", "Yes"),
        ("Was the mooring contract signed later than the laundry contract?", "No"),
        ("Can the laundry and mooring contracts both be ended with notice?", "Yes"),
        ("Were the laundry and mooring contracts both signed in 2020?", "No"),
        ("Do the laundry and mooring contracts have the same fee?", "No"),
        ("In which are sheets ironed, the mooring or the laundry contract?", "Laundry contract"),
    ],
)
async def test_a_choice_gets_a_verdict_above_both_quotes(ask, question, verdict):
    run = await ask(f"search: {question}", question=question)

    assert run.result.answer.startswith(f"{verdict}. [")
    assert cited(run) == ["laundry.md", "mooring.md"]


@pytest.mark.parametrize(
    "question",
    [
        pytest.param("Which has the higher fee, the laundry or the mooring contract?", id="rates"),
        pytest.param("Which expires first, the laundry or the mooring contract?", id="not said"),
        pytest.param("Which was not signed first, the laundry or the mooring contract?", id="not"),
        pytest.param("Were the laundry and mooring contracts signed later than 2021?", id="third"),
        pytest.param("In which are shirts starched, the laundry or mooring contract?", id="denied"),
        pytest.param(
            "Do the laundry and mooring contracts both need 10 days of notice or more?", id="bound"
        ),
        pytest.param("Do the laundry and mooring contracts both renew by themselves?", id="silent"),
        pytest.param("Which has the longer warranty, the laundry or mooring contract?", id="none"),
        pytest.param(
            "Which has the bigger deposit, the laundry or mooring contract?", id="changed"
        ),
        pytest.param(
            "Is the mooring contract's notice two years longer than the laundry contract's?"
        ),
    ],
)
async def test_a_choice_that_the_evidence_does_not_settle_is_declined(ask, question):
    run = await ask(f"search: {question}", "stop", question=question)

    assert run.result.outcome == "declined"
    assert {quote.source for quote in run.result.nearest[:2]} == {"laundry.md", "mooring.md"}


LEAVE_POLICIES = ["skerry.md", "wick.md"]
SAME_TITLE = ["Brannock.md", "NLF_signed.md"]


@pytest.mark.parametrize(
    ("question", "opening", "paths"),
    [
        ("Is annual leave longer in Wick than in Skerry?", "No. [", LEAVE_POLICIES),
        (
            "How many days of annual leave do staff in Wick and Skerry get?",
            "- Wick leave policy",
            LEAVE_POLICIES,
        ),
        ("Which has the higher liability cap, Brannock or NLF?", "NLF signed. [", SAME_TITLE),
        (
            "Is the liability cap lower in the Brannock agreement than in the NLF one?",
            "Yes. [",
            SAME_TITLE,
        ),
        ("Compare the liability caps of Brannock and NLF.", "- Brannock: ", SAME_TITLE),
    ],
)
async def test_a_document_goes_by_a_name_from_its_title_or_its_file(ask, question, opening, paths):
    run = await ask(f"search: {question}", question=question)

    assert run.result.answer.startswith(opening)
    assert cited(run) == paths


async def test_a_rate_for_a_day_is_compared_with_a_daily_one(ask):
    question = "Which has the higher fee, the lighter hire or the crane hire?"

    run = await ask(f"search: {question}", question=question)

    assert run.result.answer.startswith("Crane hire. [")


async def test_what_two_have_in_common_is_named(ask):
    question = "What do the Tern and the Skua have in common?"

    run = await ask(f"search: {question}", question=question)

    assert run.result.answer.startswith("Ferry. [")
    assert cited(run) == ["skua.md", "tern.md"]


async def test_two_with_nothing_in_common_are_declined(ask):
    question = "What do the Tern and the Gull have in common?"

    run = await ask(f"search: {question}", "stop", question=question)

    assert run.result.outcome == "declined"
    assert {quote.source for quote in run.result.nearest[:2]} == {"tern.md", "gull.md"}


async def test_a_second_search_follows_a_name_and_both_steps_are_cited(ask):
    question = "In which town was the leader of the harbour's dredging born?"

    run = await ask("search: harbour dredging", "[6] " + BORN, question=question)

    first, second = (event.arguments["query"] for event in run.of("action"))
    assert ("Voss" in first, "Voss" in second) == (False, True)
    assert (BORN in run.shown[1], LEADS in run.shown[1]) == (True, True)
    assert cited(run) == ["projects.md", "staff/voss.md"]


async def test_half_an_answer_is_not_delivered(ask):
    question = "Which passenger ferry serves the dredging of the harbour led by Edda Voss?"

    run = await ask(f"search: {question}", *[f"[1] {LEADS}"] * 2, "stop", question=question)

    assert run.result.outcome == "declined"
