"""What the answer finder adds to the check, for a model that cannot judge."""

from functools import partial

import pytest

from agent.check import AnswerCheck
from agent.evidence.ledger import Ledger
from citeloop.inference.encoders import load_answer_finder, load_entailment, load_relevance
from citeloop.surrogates import valid_unicode
from tests.agent.check.conftest import numbered

FERRY = (
    "The Heron is the oldest ferry on the Wick crossing. She was built by Orlo Yards. "
    "The Heron carries the post to the islands every morning."
)


@pytest.fixture(scope="module")
def finder(make_settings):
    return load_answer_finder(make_settings())


@pytest.fixture(scope="module")
def with_finder(make_settings, finder):
    settings = make_settings()
    return AnswerCheck(load_relevance(settings), partial(load_entailment, settings), finder)


async def verdict(check, question, draft):
    ledger = Ledger()
    ledger.add(source="fleet.md", text=FERRY)
    return (await check.review(question, draft, ledger, threshold=0.7)).verdict


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        ("Who built the Heron?", "The Heron is the oldest ferry on the Wick crossing. [1]"),
        ("When was the Heron ferry launched?", "The Heron is the oldest ferry. [1]"),
    ],
)
async def test_what_does_not_answer_is_sent_back(check, with_finder, question, draft):
    assert await verdict(check, question, draft) == "answered"
    assert await verdict(with_finder, question, draft) == "rejected"


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        ("How many days of leave can I carry over?", "Up to six unused days. [leave]"),
        ("Who approves leave?", "The line manager approves requests. [leave]"),
        ("What is the leave policy?", "Full-time employees receive 26 days a year. [leave]"),
        ("price of BX-77", "The battery box costs 88.00. [parts]"),
        ("Which name goes with part MC-9?", "It is the mooring cable. [parts]"),
        ("Is alcohol reimbursed?", "No, alcohol is not reimbursed. [travel]"),
        ("Summarise Project Osprey", "It builds tide sensors for harbours. [osprey]"),
        ("Wer genehmigt den Antrag?", "Der Antrag wird von Frau Lindqvist genehmigt. [urlaub]"),
        ("What documents do you have?", "handbook.md, parts.csv and projects/heron.md [listing]"),
    ],
)
async def test_ordinary_answers_still_pass(with_finder, ledger, question, draft):
    review = await with_finder.review(question, numbered(draft), ledger, threshold=0.7)
    assert review.verdict == "answered", review.reason


async def test_the_first_step_of_a_long_question_is_no_answer(check, with_finder):
    question = "The Heron ferry copies a 1931 harbour tug, which was designed by whom?"
    step = 'The Heron ferry copies the 1931 harbour tug "Old Maud".'
    ledger = Ledger()
    ledger.add(source="heron.md", text=f"Its cabin was designed for sixty people. {step}")
    reviews = [
        await one.review(question, f"{step} [1]", ledger, threshold=0.7)
        for one in (check, with_finder)
    ]
    assert [review.verdict for review in reviews] == ["answered", "rejected"]


@pytest.mark.parametrize(
    ("question", "draft", "verdict"),
    [
        ("Which ferry carries the post?", "It carries the post every morning.", "rejected"),
        ("Which ferry carries the post?", "The Heron carries the post.", "answered"),
        (
            "The Heron, a ferry that carries the post, is moored where?",
            "The Heron is a ferry that carries the post every morning.",
            "rejected",
        ),
    ],
)
async def test_an_answer_names_what_was_asked_for(check, with_finder, question, draft, verdict):
    ledger = Ledger()
    ledger.add(source="heron.md", text="The Heron is a ferry. It carries the post every morning.")
    reviews = [
        await one.review(question, f"{draft} [1]", ledger, threshold=0.7)
        for one in (check, with_finder)
    ]
    assert [review.verdict for review in reviews] == ["answered", verdict]


@pytest.mark.parametrize(
    ("question", "sentences", "verdict"),
    [
        (
            "When must a skipper settle the mooring bill?",
            ["Each skipper gets a mooring bill.", "Payment is due monthly."],
            "answered",
        ),
        (
            "What monument is associated with the engineer who designed the Heron ferry for the "
            "Wick crossing?",
            ["Edda Voss was an engineer who designed the Heron ferry for the Wick crossing."],
            "rejected",
        ),
    ],
)
async def test_only_a_short_question_passes_in_other_words_when_the_finder_is_unsure(
    with_finder, question, sentences, verdict
):
    ledger = Ledger()
    ledger.add(source="harbour.md", text=" ".join(sentences))
    review = await with_finder.review(question, f"{sentences[-1]} [1]", ledger, threshold=0.5)
    assert review.verdict == verdict, review.reason


async def test_a_yes_on_two_documents_must_cite_both(with_finder):
    ledger = Ledger()
    for town, days in (("Wick", 25), ("Skerry", 28)):
        text = f"Staff in {town} get {days} days of annual leave."
        ledger.add(source=f"{town}-leave-policy.md", text=text)
    question = "Do staff in Wick get more annual leave than staff in Skerry?"
    draft = "Yes, staff in Wick get 25 days of annual leave. [1]"
    review = await with_finder.review(question, draft, ledger, threshold=0)
    assert "only a part" in review.reason


async def test_an_answer_from_another_document_than_the_named_one_is_sent_back(with_finder):
    ledger = Ledger()
    ledger.add(source="wick-leave-policy.md", text="Staff get 25 days of annual leave.")
    ledger.add(source="skerry-leave-policy.md", text="Staff get 28 days of annual leave.")
    question = "How many days of annual leave do staff get in Skerry?"
    drafts = "Staff get 25 days of annual leave. [1]", "Staff get 28 days of annual leave. [2]"
    reviews = [await with_finder.review(question, one, ledger, threshold=0) for one in drafts]
    assert [review.verdict for review in reviews] == ["rejected", "answered"]


@pytest.mark.parametrize("party", ["Skerry", "NLF"])
async def test_contracts_with_one_title_are_told_apart_by_their_files_names(with_finder, party):
    """Where their figures differ, the check for conflicts would see it too."""
    ledger, text = Ledger(), "Either party may end this agreement with 30 days of notice."
    for name in ("Wick", party):
        ledger.add(source=f"{name}_2024.pdf", title="Services Agreement", text=text)
    question = f"How much notice ends the {party} agreement?"
    drafts = f"{text} [1]", f"{text} [2]"
    reviews = [await with_finder.review(question, one, ledger, threshold=0) for one in drafts]
    assert [review.verdict for review in reviews] == ["rejected", "answered"]


@pytest.mark.parametrize(
    ("named", "verdict"), [("Skerry_signed.pdf", "rejected"), ("Project Heron.pdf", "answered")]
)
async def test_another_contract_does_not_answer_for_one_that_lacks_the_clause(
    with_finder, named, verdict
):
    ledger, text = Ledger(), "A breach must be cured within 30 days."
    ledger.add(source="Wick Osprey.pdf", text=text)
    ledger.add(source=named, text="The supplier delivers rope every week.")
    question = "In Project Osprey, within how many days must Skerry cure a breach?"
    review = await with_finder.review(question, f"{text} [1]", ledger, threshold=0)
    assert review.verdict == verdict, review.reason


async def test_a_side_whose_passage_is_beside_the_point_is_searched_for_again(with_finder):
    ledger = Ledger()
    ledger.add(source="Wick.pdf", text="The governing law is that of Tessaly.", start=900)
    ledger.add(source="Skerry.pdf", text="The supplier delivers rope every week.", start=900)
    lead = await with_finder.find_pair("Compare the governing law of Wick and Skerry.", [*ledger])
    assert {"governing", "law", "Skerry", "Wick"} & {*lead.split()} == {
        "governing",
        "law",
        "Skerry",
    }


async def test_a_bound_is_no_choice_between_two(with_finder):
    ledger = Ledger()
    text = "Skippers with five seasons of service get a free mooring."
    ledger.add(source="harbour.md", text=text)
    question = "What do skippers with 5 or more seasons of service get?"
    review = await with_finder.review(question, f"{text} [1]", ledger, threshold=0)
    assert review.verdict == "answered", review.reason


async def test_a_handbook_answers_for_a_company_that_it_does_not_name(with_finder):
    ledger = Ledger()
    ledger.add(source="handbook.md", text="Staff get 25 days of annual leave.")
    ledger.add(source="about-orlo.md", text="Orlo builds ferries, and has forty staff.")
    ledger.add(source="news.md", text="Orlo has launched a new ferry.")
    question = "How many days of annual leave do staff get at Orlo?"
    draft = "Staff get 25 days of annual leave. [1]"
    review = await with_finder.review(question, draft, ledger, threshold=0)
    assert review.verdict == "answered", review.reason


@pytest.mark.parametrize(
    ("draft", "verdict"),
    [("Part BX-77 cost $32 last year.", "rejected"), ("MC-91 is the most expensive.", "answered")],
)
async def test_one_price_does_not_say_which_of_two_is_higher(with_finder, draft, verdict):
    ledger = Ledger()
    text = "Part BX-77 cost $32 last year. Part MC-91 cost $89. MC-91 is the most expensive."
    ledger.add(source="parts.md", text=text)
    question = "Which part is more expensive, BX-77 or MC-91?"
    review = await with_finder.review(question, f"{draft} [1]", ledger, threshold=0)
    assert review.verdict == verdict, review.reason


async def test_a_masked_answer_passes(with_finder):
    ledger = Ledger()
    sentence = f"The harbour master can be reached on {'█' * 14}."
    ledger.add(source="harbour.md", text=f"{sentence} The office is on Quay Street, number 4.")

    asked = "What is the harbour master's phone number?"
    review = await with_finder.review(asked, f"{sentence} [1]", ledger, threshold=0.5)

    assert review.verdict == "answered", review.reason


async def test_the_sentence_with_the_answer_is_shown_beside_the_one_with_the_subject(
    check, with_finder
):
    text = (
        "The Heron ferry was built for the Wick crossing. The work was done by Orlo Yards. "
        "The Heron ferry carries the post. The Heron ferry is green."
    )

    async def shown(check):
        best = await check.best_sentences("Who built the Heron ferry?", [text], 2)
        return " ".join(text[excerpt.start : excerpt.end] for excerpt in best)

    assert "Orlo Yards" not in await shown(check)
    assert "Orlo Yards" in await shown(with_finder)


@pytest.mark.parametrize("passage", ["", "</s>", "\ud800", "calm water " * 600], ids=len)
@pytest.mark.parametrize("question", ["", "Who </s></s> built it?", "why " * 600], ids=len)
def test_any_text_gets_a_finding_from_its_passage(finder, question, passage):
    assert finder.find(question, passage).text in valid_unicode(passage).replace("</", "</ ")
