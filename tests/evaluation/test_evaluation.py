import gzip
import json
import math

import pytest

from citeloop.errors import InvalidInputError
from citeloop.evaluation import evaluate
from citeloop.evaluation.answer_scores import Attempt, score_answers
from citeloop.evaluation.attempts import holds_answer
from citeloop.evaluation.retrieval import score_retrieval
from citeloop.knowledge.base import KnowledgeBase
from citeloop.schemas import Owner

CORPUS = [
    {"_id": "a/1", "title": "Leave", "text": "Staff get 27 days of leave each year."},
    {"_id": "A/1", "title": "", "text": "The ferry leaves the harbour at six."},
    {"_id": 3, "text": "Bees make honey."},
]


def lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def test_the_measures_match_a_worked_example():
    scores = score_retrieval([(["x", "a", "y", "b"], {"a": 1, "b": 2, "c": 1}), ([], {"a": 1})])
    found, ideal = 1 / math.log2(3) + 2 / math.log2(5), 2 + 1 / math.log2(3) + 1 / 2
    assert scores.ndcg_at_10 == pytest.approx(found / ideal / 2)
    assert (scores.recall_at_10, scores.mrr_at_10) == pytest.approx((1 / 3, 1 / 4))


def test_a_higher_threshold_trades_coverage_for_precision():
    answers = [(0.65, False), (0.75, False), (0.8, True), (0.97, True)]
    attempts = [
        Attempt(id="", answerable=True, outcome="answered", confidence=confidence, right=right)
        for confidence, right in answers
    ]
    scores = score_answers([*attempts, Attempt(id="", answerable=False, outcome="declined")])

    assert [(r.threshold, r.coverage.rate, r.precision.rate) for r in scores.by_threshold] == [
        (0.6, 4 / 5, 2 / 4),
        (0.7, 3 / 5, 2 / 3),
        (0.8, 2 / 5, 1),
        (0.9, 1 / 5, 1),
        (0.95, 1 / 5, 1),
        (0.99, 0, None),
    ]


@pytest.mark.parametrize(
    ("answer", "expected", "right"),
    [
        ("They get 27 days [1].", "27", True),
        ("They get 127 days [1].", "27", False),
        ("Nobody knows [1].", "1", False),
        ("It was a Shackle-Pin.", "the shackle pin", True),
        ("About 1,200 crowns.", "1200", True),
        ("他们丢了308分。", "308分", True),
    ],
)
def test_an_answer_is_matched_by_whole_words(answer, expected, right):
    assert holds_answer(answer, [expected]) is right


def test_a_beir_folder_is_scored_in_a_knowledge_base_of_its_own(settings, tmp_path):
    (tmp_path / "corpus.jsonl.gz").write_bytes(gzip.compress(lines(CORPUS).encode()))
    queries = [{"_id": "q0", "text": "unjudged"}, {"_id": "q1", "text": "ferry"}]
    (tmp_path / "queries.jsonl").write_text(lines([*queries, {"_id": "q2", "text": "insects"}]))
    (tmp_path / "qrels.tsv").write_text("query-id\tcorpus-id\tscore\nq1\tA/1\t1\nq2\t3\t1\n")
    evaluation = evaluate(tmp_path, settings)
    ndcg = {mode: scores.ndcg_at_10 for mode, scores in evaluation.retrieval.items()}
    assert ndcg == {"hybrid": 1, "vector": 1, "keyword": 0.5}
    assert (evaluation.documents, evaluation.questions, evaluation.answers) == (3, 2, None)
    assert evaluate(tmp_path, settings, limit=1).retrieval["keyword"].ndcg_at_10 == 1
    assert KnowledgeBase(settings).view(Owner()).state().ready == 0


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({}, "is not a labelled set"),
        ({"questions.jsonl": ""}, "holds no labelled question"),
        ({"questions.jsonl": '\n{"_id": 1}'}, r"Line 2 of .*question Field required"),
        ({"questions.jsonl.gz": "not zipped"}, "Cannot read"),
        ({"queries.jsonl": "", "qrels.tsv": "header\nq1 d1"}, "Line 2 of .*qrels"),
    ],
)
def test_a_wrong_set_is_refused_with_the_place(make_settings, tmp_path, files, advice):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InvalidInputError, match=advice):
        evaluate(tmp_path, make_settings())


def test_a_set_with_a_corpus_is_kept_from_a_remote_service(make_settings, tmp_path):
    (tmp_path / "corpus.jsonl").write_text(lines(CORPUS))
    (tmp_path / "questions.jsonl").write_text(lines([{"_id": 1, "question": "Why?"}]))
    with pytest.raises(InvalidInputError, match="Leave out --url"):
        evaluate(tmp_path, make_settings(url="http://127.0.0.1:1"))


def test_a_set_saved_as_utf_16_is_read(make_settings, tmp_path):
    (tmp_path / "questions.jsonl").write_text('\r\n{"_id": 1}', encoding="utf-16")
    with pytest.raises(InvalidInputError, match=r"Line 2 of .*question Field required"):
        evaluate(tmp_path, make_settings())
