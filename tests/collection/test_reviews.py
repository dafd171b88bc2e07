"""Reviews, through the client, on a real worker."""

import csv
import io
import signal
import threading
from dataclasses import replace
from datetime import datetime

import docx
import openpyxl
import pytest
import redis

from citeloop import Client
from citeloop.errors import InvalidInputError, NotFoundError, TooLargeError
from tests.agent.library import KEY
from tests.api.servers import ThreadedApi
from tests.collection.conftest import TAKEOVER, reads_its_document
from tests.command import Citeloop, finish
from tests.processes import wait_until
from tests.standins import fail
from tests.workers.forked import ForkedWorker

LAW = {"name": "Law", "question": "Which law governs this contract?"}
COLUMNS = [
    LAW,
    {"name": "Notice", "question": "How long is the notice period?", "type": "number"},
    {"name": "Start", "question": "When does this contract start?", "type": "date"},
    {"name": "Takeover", "question": TAKEOVER, "type": "yes_no"},
]


def outcomes(client, review):
    return [cell.outcome for row in client.review_rows(review).items for cell in row.cells]


@pytest.fixture
def go_on(office):
    """The cells of every contract but the first stall in their answer until this is set."""
    event = threading.Event()

    def stalls(prompt):
        if "Hello" in prompt.question:
            return "Hello!"
        reply = reads_its_document(prompt)
        return reply if prompt.step == 1 or "keel.md" in prompt.text else replace(reply, hold=event)

    wait_until(lambda: not office.model.open_streams)
    office.model.play(stalls)
    yield event
    event.set()


def test_each_cell_is_a_cited_answer_with_a_typed_value_or_not_found(office):
    review = office.client.review(COLUMNS, paths=["contracts", "scans"])
    first = office.client.review_rows(review, limit=3)
    rows = first.items + office.client.review_rows(review, first.next).items

    assert {row.path: [cell.value for cell in row.cells[1:]] for row in rows} == {
        "contracts/keel.md": [30, "2024-05-03", True],
        "contracts/oakum.md": [60, "2024-05-03", True],
        "contracts/sprit.md": [90, "2024-05-03", False],
        "contracts/thole.md": [14, "2024-05-03", None],
        "scans/blank.txt": [None, None, None],
    }
    law = [row.cells[0] for row in rows]
    assert [cell.outcome for cell in law] == [*["answered"] * 3, "declined", "failed"]
    assert law[1].value == "This contract is governed by the law of Varn."
    assert "has no text" in law[4].answer
    for row in rows:
        text = (office.settings.data / row.path).read_text()
        for citation in (citation for cell in row.cells for citation in cell.citations):
            assert (citation.source, citation.quote) == (
                row.path,
                text[citation.start : citation.end],
            )
    result = review.result
    assert (result.answered, result.declined, result.failed) == (14, 2, 4)
    assert [file.path for file in result.skipped] == ["scans/blank.txt"]
    assert (
        result.usage.input_tokens
        == review.usage.input_tokens
        == 100 * office.model.counts["finished"]
    )
    *_, last = trace = list(office.client.trace(review.id))
    assert [event.done for event in trace if event.type == "progress"] == list(range(1, 21))
    assert (last.type, last.result) == ("reviewed", result)


def test_one_failed_cell_fails_nothing_else(office):
    office.model.play(lambda p: fail(403) if "oakum.md" in p.text else reads_its_document)
    review = office.client.review([LAW], paths=["contracts"])

    assert review.status == "succeeded"
    assert outcomes(office.client, review) == ["answered", "failed", "answered", "declined"]


def test_a_question_does_not_wait_behind_it_and_cancelling_keeps_its_cells(office, go_on):
    review = office.client.review([LAW], paths=["contracts"], wait=False)
    wait_until(lambda: office.client.job(review).done == 1 and office.model.open_streams == 2)

    assert office.client.ask("Hello").result.outcome == "replied"
    cancelled = office.client.cancel(review.id)

    assert (cancelled.status, cancelled.done, cancelled.total) == ("cancelled", 1, 4)
    assert outcomes(office.client, review) == ["answered", *["pending"] * 3]
    wait_until(lambda: not office.model.open_streams)


def test_a_kill_loses_no_cell_and_repeats_no_finished_step(office, go_on):
    review = office.client.review([LAW], paths=["contracts"], wait=False)
    wait_until(lambda: office.client.job(review).done == 1 and office.model.open_streams == 2)

    office.worker.kill()
    go_on.set()
    office.worker.start()

    assert office.client.job(review, wait=120).status == "succeeded"
    assert outcomes(office.client, review) == [*["answered"] * 3, "declined"]
    assert [e.done for e in office.client.trace(review) if e.type == "progress"] == [1, 2, 3, 4]
    assert sum(prompt.step == 1 for prompt in office.model.prompts) == 4


def test_each_worker_adds_to_the_cells_at_once(office, settings, go_on):
    """A knowledge base's queue is its own, so this one has no other worker."""

    def counted(workers):
        metrics = office.api.http.get("/metrics").text
        return f'citeloop_workers{{queue="queries"}} {workers}' in metrics

    office.worker.kill()
    # A killed worker counts, and so adds a cell, until its heartbeat has expired.
    wait_until(lambda: counted(0))
    one_each = office.settings.replace(review_concurrency=1, query_concurrency=8)
    try:
        with (
            ForkedWorker(one_each.replace(home=settings.home / "a"), "queries"),
            ForkedWorker(one_each.replace(home=settings.home / "b"), "queries"),
        ):
            wait_until(lambda: counted(2))
            review = office.client.review(COLUMNS, paths=["contracts"], wait=False)
            wait_until(
                lambda: office.client.job(review).done == 4 and office.model.open_streams == 2
            )
            go_on.set()
            assert office.client.job(review, wait=120).done == 16
            assert office.model.counts["peak"] == 2
    finally:
        office.worker.start()


def test_a_review_that_is_too_large_or_empty_is_refused_at_once(office):
    with (
        ThreadedApi(office.settings.replace(max_review_cells=15)) as api,
        Client(api.url) as client,
    ):
        with pytest.raises(TooLargeError, match=r"4 documents by 4 questions are 16 cells.* 15"):
            client.review(COLUMNS, paths=["contracts"])
        with pytest.raises(InvalidInputError, match="no document to review"):
            client.review(COLUMNS, paths=["contracts/keel.md", "contract"])
        with pytest.raises(InvalidInputError, match="same name"):
            client.review([LAW, LAW])


def test_it_outlives_other_jobs_and_can_be_deleted(office):
    week = 7 * 24 * 3600
    with (
        ThreadedApi(office.settings.replace(review_retention=week)) as api,
        Client(api.url) as client,
    ):
        review = client.review(
            [LAW | {"question": f"Which law governs {KEY}?"}], paths=["contracts/keel.md"]
        )
    server = redis.Redis.from_url(office.settings.redis_url)
    keys = server.keys(f"*{review.id}*")

    assert len(keys) == 3
    assert all(week - 60 < server.ttl(key) <= week for key in keys)
    assert KEY not in repr([server.hgetall(key) for key in keys if server.type(key) == b"hash"])

    office.client.delete_review(review)
    assert server.keys(f"*{review.id}*") == []
    with pytest.raises(NotFoundError):
        office.client.review_rows(review)


def test_exports_have_each_quote_and_place_and_no_formula(office):
    order = {"name": "=HYPERLINK(1)\x07", "question": "What may the buyer write on an order?"}
    review = office.client.review([order, *COLUMNS[1:]], paths=["contracts/thole.md"])
    files = {
        kind: io.BytesIO(office.client.export_review(review, kind))
        for kind in ("csv", "xlsx", "docx")
    }
    quote, place = "=1+1 is what the buyer may write on an order.", "contracts/thole.md, Contract"

    head, row = csv.reader(io.TextIOWrapper(files["csv"], "utf-8-sig"))
    assert (head[1], row[:6]) == (
        "'=HYPERLINK(1)\x07",
        ["contracts/thole.md", *[f"'{quote}"] * 3, place, "14"],
    )
    sheet = openpyxl.load_workbook(files["xlsx"]).active
    assert not [cell for line in sheet for cell in line if cell.data_type == "f"]
    values = [cell.value for cell in sheet[2]]
    assert (values[3:6], values[9], values[14]) == (
        [quote, place, 14],
        datetime.fromisoformat("2024-05-03"),
        "Not found.",
    )
    [table] = docx.Document(files["docx"]).tables
    assert [box.text for box in table.rows[1].cells][2:] == [quote, f"“{quote}” ({place})"]


def test_ctrl_c_still_writes_the_cells_that_are_finished(office, go_on, tmp_path):
    with Citeloop(tmp_path) as user:
        ask = f"Law={LAW['question']}"
        command = user.start(
            "review",
            "--url",
            office.api.url,
            "--path",
            "contracts",
            "--ask",
            ask,
            "--out",
            "laws.csv",
        )
        wait_until(
            lambda: office.model.open_streams == 2 and office.client.reviews().items[0].done == 1
        )
        command.send_signal(signal.SIGINT)
        finish(command, status=130)

    rows = list(csv.reader((tmp_path / "laws.csv").read_text().splitlines()))
    assert [row[2] for row in rows[1:3]] == [
        "This contract is governed by the law of Ombrey.",
        "(pending)",
    ]
