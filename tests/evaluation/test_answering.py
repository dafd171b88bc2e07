"""`eval` against a running service, whose model is scripted."""

import contextlib
import json
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from citeloop import Citation, CiteloopError, Client, ConflictError
from citeloop.evaluation import evaluate
from citeloop.evaluation.attempts import is_verbatim
from tests.api.servers import ThreadedApi
from tests.command import Citeloop, finish
from tests.processes import wait_until
from tests.standins import ScriptedModel, call, cite, fail, say
from tests.standins.model import USAGE
from tests.workers.forked import ForkedWorker

LEAVE = "Staff get 27 days of leave each year."
ON_LEAVE = {"question": "How many days of leave do staff get?", "supporting": ["leave.txt"]}
PIER = "Who built the pier?"
QUESTIONS = [
    {"_id": "right", "answers": ["27"]} | ON_LEAVE,
    {"_id": "wrong", "answers": ["31"]} | ON_LEAVE,
    {"_id": "unanswerable", "question": PIER},
    {"_id": "missed", "question": "When does the ferry sail?", "answers": ["six"]},
]
DECLINE = say("I could not find that.")


def script(on_the_pier=DECLINE):
    def answer(prompt):
        if prompt.question == PIER:
            return on_the_pier
        return cite(LEAVE) if "leave" in prompt.question else DECLINE

    return [lambda prompt: call("vector_search", query=prompt.question), answer]


def asked(model):
    return [prompt.question for prompt in model.prompts if prompt.step == 1]


@pytest.fixture(scope="module")
def service(make_settings, redis_url, chroma_url):
    with ScriptedModel() as model, contextlib.ExitStack() as running:
        servers = {"redis_url": redis_url, "chroma_url": chroma_url} | model.settings()
        settings = make_settings(**servers, vector_search_mode="passages")
        (settings.data / "leave.txt").write_text(LEAVE)
        for queue in ("queries", "ingest"):
            running.enter_context(ForkedWorker(settings, queue))
        client = running.enter_context(Client(running.enter_context(ThreadedApi(settings)).url))
        client.index()
        yield SimpleNamespace(model=model, client=client)


@pytest.fixture
def model(service):
    service.model.play(script())
    return service.model


@pytest.fixture
def questions(tmp_path):
    (tmp_path / "questions.jsonl").write_text("".join(f"{json.dumps(q)}\n" for q in QUESTIONS))
    return tmp_path


@pytest.fixture
def remote(make_settings, service):
    return make_settings(url=service.client.url)


def stop_at_the_pier(questions, settings, model):
    model.play(script(fail(401)))
    with pytest.raises(CiteloopError, match="CITELOOP_MODEL_API_KEY"):
        evaluate(questions, settings)
    model.play(script())


def test_answers_declines_citations_and_costs_are_scored(questions, remote, model):
    evaluation = evaluate(questions, remote)

    scores, cost = evaluation.answers, evaluation.answers.mean_cost
    shares = {name: (s.count, s.total) for name, s in scores if hasattr(s, "rate")}
    assert shares == {
        "accuracy": (1, 3),
        "precision": (1, 2),
        "declined_answerable": (1, 3),
        "declined_unanswerable": (1, 1),
        "cites_support": (2, 2),
        "valid_citations": (2, 2),
    }
    calls = 2.5  # Two steps each, and a judgement for the half that were answered.
    assert (cost.steps, cost.input_tokens, cost.output_tokens) == (2, *(calls * n for n in USAGE))
    assert cost.seconds > 0
    assert (scores.by_threshold[0].coverage.rate, scores.by_threshold[0].precision.rate) == (
        0.5,
        0.5,
    )
    assert evaluation.retrieval["hybrid"].ndcg_at_10 == 1


def test_no_answer_helps_a_later_one(questions, remote, model):
    evaluate(questions, remote, limit=2)

    assert [prompt.evidence for prompt in model.prompts if prompt.step == 1] == [{}, {}]


def test_a_model_that_fails_stops_the_run_and_the_next_goes_on(questions, remote, model):
    stop_at_the_pier(questions, remote, model)

    assert evaluate(questions, remote, limit=1).answers.accuracy.rate == 1
    assert len(evaluate(questions, remote, limit=2).answers.attempts) == 2
    assert evaluate(questions, remote).answers.accuracy.total == 3
    assert asked(model) == [question["question"] for question in QUESTIONS[2:]]


def test_a_finished_run_is_not_gone_on_with(questions, remote, model):
    for _ in range(2):
        evaluate(questions, remote, limit=1)

    assert len(asked(model)) == 2


@pytest.mark.parametrize("change", [0, 1], ids=["given at its default", "changed"])
def test_other_settings_start_afresh(questions, remote, model, change):
    stop_at_the_pier(questions, remote, model)
    evaluate(questions, remote.replace(max_iterations=remote.max_iterations + change), limit=1)

    assert len(asked(model)) == 1


def test_half_a_saved_line_is_asked_again(questions, remote, model):
    stop_at_the_pier(questions, remote, model)
    (logbook,) = (remote.home / "evaluations").iterdir()
    logbook.write_bytes(logbook.read_bytes()[:-20])
    stop_at_the_pier(questions, remote, model)

    attempts = evaluate(questions, remote).answers.attempts
    assert [attempt.id for attempt in attempts] == [question["_id"] for question in QUESTIONS]


def test_a_question_that_overflows_the_window_fails_alone(questions, remote, model):
    model.play(script(fail(400, "Input is too long.")))
    evaluation = evaluate(questions, remote)

    assert [attempt.id for attempt in evaluation.answers.attempts if not attempt.outcome] == [
        "unanswerable"
    ]
    assert "1 failed, the first with: The prompt is too long" in "\n".join(evaluation.lines())


@pytest.mark.parametrize(
    ("change", "valid"),
    [
        ({}, True),
        ({"quote": "██ days"}, True),
        ({"quote": "28 days"}, False),
        ({"quote": "27 day"}, False),
        ({"start": 900, "end": 907}, False),
        ({"source": "absent.txt"}, False),
    ],
)
def test_a_citation_is_held_against_its_document(service, change, valid):
    place = {"source": "leave.txt", "quote": "27 days", "start": 10, "end": 17} | change

    assert is_verbatim(service.client, Citation(n=1, kind="document", version="", **place)) is valid


def test_the_command_starts_a_stack_and_goes_on_after_ctrl_c(questions, model):
    never = threading.Event()
    model.play(script(say("Let me think", hold=never)))
    with Citeloop(questions, {"leave.txt": LEAVE}, **model.settings("bedrock")) as user:
        running = user.start("eval", questions)
        wait_until(lambda: PIER in asked(model) or running.poll() is not None)
        running.send_signal(signal.SIGINT)
        assert "Stopped after 2 of 4 questions" in finish(running, status=130).stderr
        model.play(script())
        shown = user.run("eval", questions).stdout
        assert user.processes() == []
    never.set()

    assert asked(model) == [question["question"] for question in QUESTIONS[2:]]
    assert "accuracy 33.3% (1 of 3)" in " ".join(shown.split())
    assert "threshold  coverage  precision" in shown


def test_one_evaluation_cannot_run_twice_at_once(questions, remote, model):
    release = threading.Event()
    model.play(script(say(DECLINE.text, hold=release)))
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(evaluate, questions, remote)
        wait_until(lambda: PIER in asked(model) or first.done())
        try:
            with pytest.raises(ConflictError, match="Another command"):
                evaluate(questions, remote)
        finally:
            release.set()
    assert len(first.result().answers.attempts) == len(QUESTIONS)
