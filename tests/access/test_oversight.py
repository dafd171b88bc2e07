"""The audit log, usage, feedback, and what deleting and cancelling leave behind."""

import json
import threading

import pytest
import redis
from click.testing import CliRunner

from citeloop import Client, ConflictError, ForbiddenError, NotFoundError, OverloadedError
from citeloop.cli import citeloop
from tests.access.conftest import OPEN, SECRET_TABLE
from tests.api.servers import ThreadedApi
from tests.processes import wait_until
from tests.standins import cite, search_then_cite
from tests.standins.model import USAGE

QUESTION = "When is the salary paid?"
TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture(autouse=True)
def _answers(firm):
    firm.model.play(search_then_cite(OPEN))


def command(firm, *arguments):
    variables = {"CITELOOP_URL": firm.api.url, "CITELOOP_API_KEY": "boss-key"}
    return CliRunner().invoke(citeloop, arguments, env=variables).stdout


def test_the_log_tells_who_did_what_and_what_an_answer_cited(firm):
    client = firm.outsider
    query = client.ask(f"{QUESTION} My token is {TOKEN}", user="sam")
    client.search("quay 3", k=1, mode="keyword")
    client.read("handbook.md")
    client.upload(b"Hello.", "hello.txt")
    client.delete_document("uploads/hello.txt")

    entries = [e for e in firm.boss.audit("outsider", limit=7).items if e.action != "indexed"]
    assert [(entry.action, entry.paths) for entry in reversed(entries)] == [
        ("asked", ["handbook.md"]),
        ("searched", ["notes/3.md"]),
        ("read", ["handbook.md"]),
        ("uploaded", ["uploads/hello.txt"]),
        ("deleted", ["uploads/hello.txt"]),
    ]
    asked = entries[-1]
    assert (asked.job_id, asked.user, asked.outcome) == (query.id, "sam", "answered")
    assert asked.text == query.question
    assert TOKEN not in asked.text
    first = firm.boss.audit(path="uploads", limit=1)
    assert firm.boss.audit(path="uploads", cursor=first.next).items[0].action == "uploaded"
    assert "outsider  deleted  uploads/hello.txt" in command(firm, "audit", "--path", "uploads")


def test_only_admins_read_them(firm):
    for read in (firm.insider.audit, firm.insider.usage, firm.insider.feedback):
        with pytest.raises(ForbiddenError, match="CITELOOP_ADMINS"):
            read()


def test_the_log_has_its_own_retention_and_is_kept_only_for_admins(settings):
    with ThreadedApi(settings.replace(admins=["boss"], audit_retention=1)) as api:
        client = Client(api.url)
        job = client.cancel(client.submit(QUESTION))
        assert [entry.job_id for entry in client.audit().items] == [job.id]
        wait_until(lambda: not client.audit().items)
    with ThreadedApi(settings) as api:
        client = Client(api.url)
        client.cancel(client.submit(QUESTION))
        assert client.audit().items == []


def test_a_cancelled_runs_tokens_count_and_the_daily_limit_holds(firm):
    def spent():
        rows = firm.boss.usage(days=1, caller="boss").items
        return (rows[0].questions, rows[0].input_tokens + rows[0].output_tokens) if rows else (0, 0)

    (questions, tokens), go_on = spent(), threading.Event()
    firm.model.play([search_then_cite(OPEN)[0], cite(OPEN, hold=go_on)])
    with ThreadedApi(firm.settings.replace(daily_token_limit=tokens + 2 * sum(USAGE))) as api:
        boss = Client(api.url, "boss-key")
        cancelled = boss.submit(QUESTION)
        wait_until(lambda: len(firm.model.prompts) == 2)
        boss.cancel(cancelled)
        assert spent() == (questions + 1, tokens + sum(USAGE))
        running, waiting = (boss.submit(QUESTION, thread_id="limit") for _ in range(2))
        go_on.set()

        assert boss.job(running, wait=100).status == "succeeded"
        assert boss.job(waiting, wait=100).error.code == "daily_limit"
        with pytest.raises(OverloadedError, match="tokens for today") as raised:
            boss.submit(QUESTION)
        assert (raised.value.code, boss.me().tokens_today) == ("daily_limit", spent()[1])
        assert boss.search("ferry").results
    assert json.loads(command(firm, "usage", "--caller", "boss", "--json"))["items"][0]["questions"]


def test_feedback_shows_on_its_query_and_to_admins(firm):
    query = firm.outsider.ask(QUESTION)
    firm.outsider.give_feedback(query, True)
    firm.outsider.give_feedback(query, False, "Which day?\nfake line")

    assert firm.outsider.job(query).feedback.helpful is False
    [entry] = [entry for entry in firm.boss.feedback().items if entry.query_id == query.id]
    assert (entry.caller, entry.answer, entry.helpful) == ("outsider", query.result.answer, False)
    assert f'not helpful  "{QUESTION}"  Which day? fake line' in command(firm, "feedback")
    with pytest.raises(NotFoundError):
        firm.insider.give_feedback(query, True)


def test_a_deleted_thread_takes_its_queries_along(firm):
    client, go_on = firm.outsider, threading.Event()
    answered = client.ask(QUESTION, thread_id="gone", idempotency_key="once")
    client.give_feedback(answered, True)
    firm.model.play(cite(OPEN, hold=go_on))
    stopped = client.cancel(client.submit(QUESTION, thread_id="gone"))
    running, waiting = (client.submit(QUESTION, thread_id="gone") for _ in range(2))
    with pytest.raises(ConflictError, match="no answer"):
        client.give_feedback(running, True)
    client.delete_thread("gone")
    wait_until(lambda: not firm.model.open_streams)

    jobs = (answered, stopped, running, waiting)
    with redis.Redis.from_url(firm.settings.redis_url) as server:
        assert [key for job in jobs for key in server.scan_iter(f"*{job.id}*")] == []
    assert {job.id for job in jobs}.isdisjoint(job.id for job in client.queries().items)
    go_on.set()
    assert client.ask(QUESTION, idempotency_key="once").id != answered.id


@pytest.mark.parametrize(
    ("changes", "kept"), [({}, "Is █"), ({"custom_guardrails": ["nowhere:rule"]}, "███")]
)
def test_a_question_that_is_cancelled_before_it_starts_is_screened(settings, changes, kept):
    with ThreadedApi(settings.replace(**changes)) as api:
        client = Client(api.url)
        job = client.job(client.cancel(client.submit(f"Is {TOKEN} still valid?")))

    assert (job.question.startswith(kept), TOKEN in job.question) == (True, False)


def test_a_listing_of_tables_is_a_read(firm):
    firm.insider.tables("hr")

    [entry] = firm.boss.audit("insider", limit=1).items
    assert (entry.action, entry.paths) == ("read", [SECRET_TABLE])
