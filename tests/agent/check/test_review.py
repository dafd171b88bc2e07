"""Citations, confidence, claims and partial answers."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.check import AnswerCheck
from agent.evidence.ledger import Ledger, PageRange
from citeloop.inference.encoders import Inference
from tests.agent.check.conftest import PASSAGES

DAYS = "How many days of annual leave do employees get?"
FILLER = "The harbour was quiet that morning and nobody came. " * 40


class Entailing:
    def infer(self, pairs):
        return [Inference(1, 0, 0)] * len(pairs)


class CountedScores:
    def __init__(self):
        self.pairs = []

    def score(self, pairs):
        self.pairs += pairs
        return [8.0] * len(pairs)


async def test_the_quote_is_the_sentence_that_supports_the_claim(review):
    [citation] = (await review("Who approves leave?", "The line manager [leave].")).citations

    assert citation.quote == "Requests are approved by the line manager."
    assert (citation.source, citation.heading) == ("handbook.md", "Annual leave")


async def test_a_long_reading_is_quoted_only_where_it_is_used(check):
    first, second = "The ferry carries 80 cars.", "The crossing takes 50 minutes."
    ledger = Ledger()
    ledger.add(source="ferry.md", form="reading", text=f"{FILLER}{first} {FILLER}{second}")

    draft = "It carries 80 cars [1]. A crossing takes 50 minutes [1]."
    result = await check.review("Summarise ferry.md", draft, ledger, threshold=0.7)

    assert [(c.n, c.quote) for c in result.citations] == [(1, first), (1, second)]


@pytest.mark.parametrize(
    ("draft", "answer"),
    [
        ("Employees get 26 days [travel].", "Employees get 26 days [1]."),
        ("Employees get 26 days [leave, sydney].", "Employees get 26 days [1]."),
        ("Employees get 26 days【1】.", "Employees get 26 days[1]."),
        (
            "They get 26 days [leave].\n\nSix carry over.",
            "They get 26 days [1].\n\nSix carry over [1].",
        ),
    ],
)
async def test_markers_end_up_on_the_evidence_that_supports_them(review, draft, answer):
    result = await review(DAYS, draft)

    assert result.answer == answer
    assert {citation.n for citation in result.citations} == {1}


async def test_a_line_gets_its_own_marker_when_the_one_beside_it_moves(review):
    result = await review(DAYS, "They get 26 days [remote].\nA laptop is provided.")

    assert result.answer == "They get 26 days [1].\nA laptop is provided [2]."


async def test_an_index_in_code_is_no_marker(check):
    ledger = Ledger()
    ledger.add(source="api.md", text="The port is read from `argv[2]` at start-up.")

    draft = "The port is read from `argv[2]` [1]."
    result = await check.review("Where is the port read from?", draft, ledger, threshold=0.7)

    assert (result.verdict, result.answer) == ("answered", draft)


async def test_web_evidence_is_marked(check):
    ledger = Ledger()
    ledger.add(source="https://tides.example/a", kind="web", text="High tide is at 06:40.")

    result = await check.review("When is high tide?", "At 06:40 [1].", ledger, threshold=0.7)

    assert [(c.kind, c.source) for c in result.citations] == [("web", "https://tides.example/a")]


async def test_a_terse_tool_result_is_read_with_what_the_tool_was_asked(check):
    async def verdict(argument):
        ledger = Ledger()
        ledger.add(source="order_status", kind="tool", text="shipped", query=argument)
        question, draft = "What is the status of order A-17?", "Order A-17 has shipped [1]."
        return (await check.review(question, draft, ledger, threshold=0.7)).verdict

    assert await verdict("A-17") == "answered"
    assert await verdict("B-40") == "rejected"


async def test_masked_text_can_be_cited(check):
    ledger = Ledger()
    ledger.add(source="keys.md", text="The deploy key is ████████.")

    draft = "The deploy key is ████████ [1]."
    result = await check.review("What is the deploy key?", draft, ledger, threshold=0.7)

    assert result.verdict == "answered"


async def test_the_threshold_decides_between_the_same_drafts(review):
    draft = "Employees get 26 days [leave]."
    confidence = (await review(DAYS, draft)).confidence

    assert 0.7 < confidence < 1
    assert (await review(DAYS, draft, threshold=confidence)).verdict == "answered"
    assert (await review(DAYS, draft, threshold=1)).verdict == "rejected"


@pytest.mark.parametrize(
    ("question", "draft", "partial"),
    [
        ("Which documents mention tides?", "They are a.md [1] and b.md [2].", True),
        ("How many matches are there for tides?", "There are 57 matches [3].", False),
        ("When do tides turn?", "Tides turn at noon [1].", False),
    ],
)
async def test_a_list_from_cut_off_results_is_partial_and_says_so(check, question, draft, partial):
    ledger, portion = Ledger(), PageRange(series="tides", start=0, end=2, total=57)
    shared = {"portion": portion, "query": "tides"}
    ledger.add(source="a.md", form="match", text="Tides turn at noon.", **shared)
    ledger.add(source="b.md", form="match", text="Spring tides are high.", **shared)
    totals = "The search found 57 matches in 9 documents."
    ledger.add(source="file_search", kind="tool", form="totals", text=totals, **shared)

    result = await check.review(question, draft, ledger, threshold=0.7)

    assert result.verdict == "answered", result.reason
    assert result.partial == ("partial" in result.answer) == partial


async def test_a_second_step_may_rest_on_the_evidence_of_the_first(review, ledger):
    question, draft = "Where was the leader of Project Heron born?", "In Tromsø [valtorp]."
    ledger.get(list(PASSAGES).index("valtorp") + 1).query = "Ingrid Valtorp birthplace"

    result = await review(question, draft)

    assert {citation.source for citation in result.citations} == {"people.md", "projects/heron.md"}
    assert all(f"[{citation.n}]" in result.answer for citation in result.citations)


async def test_a_plain_answer_costs_one_score_and_its_repeat_none(ledger):
    scores = CountedScores()
    check = AnswerCheck(scores, Entailing)

    for _ in range(2):
        await check.review(DAYS, "They get 26 days [1]. Six carry over [1].", ledger, threshold=0.7)

    assert len(scores.pairs) == 1


async def test_strength_tells_good_results_from_weak_ones(check, ledger):
    assert await check.strength(DAYS, list(ledger)) > 0.7
    assert await check.strength("Who won the chess tournament?", list(ledger)) < 0.5
    assert await check.strength(DAYS, []) == 0


async def test_the_nearest_passages_come_best_first(check, ledger):
    nearest = await check.nearest("What is the hotel limit per night?", ledger, k=2)

    assert len(nearest) == 2
    assert nearest[0].quote == "Hotels are reimbursed up to €140 per night."


@pytest.mark.parametrize(
    ("question", "sentence"),
    [
        ("Who approves requests?", "Requests are approved by the line manager."),
        ("谁批准休假申请？", "休假申请由部门经理批准。"),
    ],
)
async def test_the_best_sentences_are_found_across_texts(check, question, sentence):
    texts = [text for _, _, text in PASSAGES.values()]

    best, _ = await check.best_sentences(question, texts, 2)

    assert texts[best.index][best.start : best.end] == sentence


PIECES = [*" \n.,:|*`#-%$€?0123789一十万½²ßİ", "[1]", "[2]", "[1-2]", "Yes", "not", "total", "May"]
texts = st.lists(st.sampled_from([*PIECES, "I could not find", "million", "Anna"]), max_size=25)


@settings(max_examples=200, deadline=None, database=None, derandomize=True)
@given(texts.map("".join), texts.map("".join), texts.map("".join))
async def test_no_text_breaks_the_check(question, draft, text):
    ledger = Ledger()
    ledger.add(source="a.md", text=text)
    ledger.add(source="b.md", text=draft)

    result = await AnswerCheck(CountedScores(), Entailing).review(
        question, draft, ledger, threshold=0
    )

    assert bool(result.citations) == (result.verdict == "answered")
    for citation in result.citations:
        assert ledger.get(citation.n).text[citation.start : citation.end] == citation.quote
        assert f"[{citation.n}]" in result.answer
    for claim in result.claims:
        assert result.answer[claim.start : claim.end] == claim.text
        assert claim.citations
