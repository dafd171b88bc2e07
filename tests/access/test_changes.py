"""A change of the rules holds at once, also for what was read before it."""

import threading

import pytest

from citeloop import Client, ConfigurationError, ConflictError, ForbiddenError, NotFoundError
from tests.access.conftest import OPEN, RULES, SECRET, SECRET_PATH, TEXT_MARKER
from tests.api.servers import ThreadedApi
from tests.processes import wait_until
from tests.standins import call, cite, search_then_cite
from tests.workers.forked import ForkedWorker

QUESTION = "What is the salary of the harbour master?"
WITHOUT_INSIDER = RULES.replace('"insider", ', "")
READ_AND_CITE = [call("file_read", path=SECRET_PATH), cite(SECRET)]


def test_a_run_in_flight_starts_again_without_what_it_had_read(firm):
    go_on = threading.Event()
    firm.model.play([READ_AND_CITE[0], cite(SECRET, hold=go_on)])
    job = firm.insider.submit(QUESTION)
    wait_until(lambda: len(firm.model.prompts) == 2)
    firm.rules.write_text(WITHOUT_INSIDER)
    go_on.set()
    ended = firm.insider.job(job, wait=100)

    assert ended.result.outcome == "declined"
    later = [prompt.text for prompt in (*firm.model.prompts[2:], *firm.model.judgements)]
    assert TEXT_MARKER not in "".join([*later, repr([*firm.insider.trace(job)]), repr(ended)])


def test_old_answers_threads_and_memories_are_withheld_until_access_returns(firm):
    client = firm.insider
    firm.model.play(READ_AND_CITE)
    first = client.ask(QUESTION, thread_id="withheld")
    firm.model.play(search_then_cite(OPEN))
    other = client.ask("When is the salary paid?", thread_id="withheld")
    [call_id] = [event.call_id for event in client.trace(first) if event.type == "action"]

    def everything():
        lists = client.queries(), client.memories(), client.thread("withheld")
        return repr([*lists, client.job(first), *client.trace(first)])

    firm.rules.write_text(WITHOUT_INSIDER)
    firm.model.play(search_then_cite(OPEN))
    client.ask("And the salary of the harbour master again?", thread_id="withheld")

    assert TEXT_MARKER not in everything() + "".join(p.text for p in firm.model.prompts)
    assert client.job(other).result.answer == other.result.answer
    assert other.result.answer.split(" [")[0] in firm.model.prompts[0].text
    with pytest.raises(ForbiddenError, match="access"):
        client.observation(first, call_id)
    firm.rules.write_text(RULES)
    assert client.job(first).result == first.result
    assert TEXT_MARKER in repr(client.memories())


def test_moving_other_people_withholds_nothing(firm):
    firm.model.play(READ_AND_CITE)
    query = firm.insider.ask(QUESTION)
    firm.rules.write_text(RULES.replace('"insider", ', '"insider", "outsider", '))

    assert TEXT_MARKER in repr([e for e in firm.insider.trace(query) if e.type == "observation"])
    assert TEXT_MARKER in firm.outsider.read(SECRET_PATH).text


def test_a_wrong_or_missing_file_opens_nothing(firm):
    firm.rules.write_text(RULES.replace("readers", "reader"))

    with pytest.raises(ConfigurationError, match="Line 7 is not valid"):
        firm.insider.read("handbook.md")
    assert "Line 7" in firm.insider.readiness().problems["access-rules"]
    firm.rules.unlink()
    with pytest.raises(ConfigurationError, match="cannot be read"):
        firm.outsider.search("salary")


def test_a_worker_without_the_rules_refuses_a_job_that_is_under_them(firm, settings):
    lax = settings.replace(**firm.model.settings())
    with ThreadedApi(lax.replace(access_rules=firm.rules)) as api, ForkedWorker(lax, "queries"):
        assert Client(api.url).ask(QUESTION).error.code == "bad_access_rules"


def test_an_upload_is_its_owners_unless_a_rule_opens_it(firm):
    firm.outsider.upload(b"My own diary.", "diary.txt")
    firm.outsider.upload(b"A claim for expenses.", "for-finance/claim.txt")
    firm.boss.index(rebuild=True)

    def uploads(client):
        return [document.path for document in client.documents("uploads").items]

    assert uploads(firm.outsider) == ["uploads/diary.txt", "uploads/for-finance/claim.txt"]
    assert (uploads(firm.insider), uploads(firm.boss)) == (["uploads/for-finance/claim.txt"], [])
    with pytest.raises(ConflictError, match="another's upload"):
        firm.insider.upload(b"Mine now.", "diary.txt")
    with pytest.raises(ConflictError, match="another's upload"):
        firm.insider.delete_document("uploads/for-finance/claim.txt")
    with pytest.raises(NotFoundError):
        firm.insider.delete_document("uploads/diary.txt")
    with pytest.raises(ForbiddenError, match="admin"):
        firm.insider.delete_document("uploads/diary.txt", force=True)
    assert firm.outsider.read("uploads/diary.txt").text == "My own diary."
    firm.boss.delete_document("uploads/diary.txt", force=True)
    firm.outsider.delete_document("uploads/for-finance/claim.txt")
    assert uploads(firm.outsider) == []


def test_a_rule_for_a_folder_shares_no_upload_and_an_admin_takes_none_over(firm):
    firm.outsider.upload(b"A complaint.", "hr/complaint.txt")
    firm.boss.upload(b"Removed on request.", "hr/complaint.txt", force=True)

    assert firm.outsider.read("uploads/hr/complaint.txt").text == "Removed on request."
    assert firm.insider.documents("uploads").items == firm.boss.documents("uploads").items == []
    firm.outsider.delete_document("uploads/hr/complaint.txt")


def test_a_pattern_that_protects_nothing_is_warned_of(firm):
    def warnings():
        return [text for text in firm.boss.readiness().warnings if "access rule" in text]

    assert warnings() == []
    firm.rules.write_text(RULES.replace('"hr/"', '"HR/"'))
    assert "at line 5" in warnings()[0]


def test_a_job_outlasts_a_slip_in_the_rules_file(firm):
    go_on = threading.Event()
    firm.model.play([call("file_read", path="handbook.md"), cite(OPEN, hold=go_on)])
    query = firm.outsider.submit("When is the salary paid?")
    wait_until(lambda: len(firm.model.prompts) == 2)
    log = firm.settings.home / "worker-queries.log"

    firm.rules.write_text("[[rule")
    go_on.set()
    wait_until(
        lambda: any(
            query.id in line and "interrupted" in line for line in log.read_text().splitlines()
        )
    )
    firm.rules.write_text(RULES)

    assert firm.outsider.job(query, wait=60).result.outcome == "answered"


def test_a_live_trace_stops_showing_a_reply_when_access_goes(firm, monkeypatch):
    monkeypatch.setattr("api.own_jobs._SECONDS_BETWEEN_CHECKS", 0)
    go_on = threading.Event()
    firm.model.play([call("file_read", path=SECRET_PATH), cite(SECRET, hold=go_on)])
    trace = firm.insider.trace(firm.insider.submit("What does the harbour master earn?"))
    next(event for event in trace if event.type == "observation")
    wait_until(lambda: len(firm.model.prompts) == 2)

    firm.rules.write_text(RULES.replace('"insider", ', ""))
    go_on.set()

    assert TEXT_MARKER not in repr(list(trace))
