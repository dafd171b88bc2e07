import json

import pytest
from websockets.exceptions import ConnectionClosedError

from tests.api.servers import problem
from tests.api.station import ANSWER, QUESTION
from tests.processes import wait_until

JOB_KINDS = pytest.mark.parametrize(
    ("route", "body"), [("/v1/queries", {"question": "Who?"}), ("/v1/index-jobs", {})]
)


def sse_messages(text):
    blocks = [block for block in text.split("\n\n") if block and not block.startswith(":")]
    return [dict(line.split(": ", 1) for line in block.split("\n")) for block in blocks]


def test_a_question_is_accepted_and_then_answered_with_a_citation(api):
    response = api.http.post("/v1/queries", json={"question": QUESTION})
    assert response.status_code == 202
    assert response.headers["Location"] == f"/v1/queries/{response.json()['id']}"

    result = api.finish(response.headers["Location"])["result"]
    assert result["outcome"] == "answered"
    assert result["citations"][0]["source"] == "handbook.md"


def test_a_trace_replays_the_past_without_a_gap_and_closes_normally(api):
    location = api.submit(QUESTION)
    live = api.trace(location)

    assert [event["seq"] for event in live] == list(range(1, len(live) + 1))
    assert (live[0]["type"], live[-1]["type"]) == ("queued", "answer")
    assert api.trace(location) == live
    assert api.trace(location, after=3) == live[3:]
    assert api.trace(location, after=len(live)) == []


def test_server_sent_events_are_the_same_trace_and_resume_from_the_last_id(api):
    location = api.submit(QUESTION)
    response = api.http.get(f"{location}/events")
    resumed = api.http.get(f"{location}/events?after=1", headers={"Last-Event-ID": "3"})

    assert response.headers["Content-Type"].startswith("text/event-stream")
    assert [json.loads(m["data"]) for m in sse_messages(response.text)] == api.trace(location)
    assert sse_messages(resumed.text) == sse_messages(response.text)[3:]
    assert sse_messages(resumed.text)[0]["id"] == "4"


def test_a_tools_whole_result_can_be_read(api):
    location = api.submit(QUESTION)
    event = next(event for event in api.trace(location) if event["type"] == "observation")

    assert ANSWER in api.http.get(f"{location}/observations/{event['call_id']}").json()["text"]
    assert problem(api.http.get(f"{location}/observations/other"))[0] == 404


def test_an_index_job_needs_no_body_and_has_a_trace(api):
    location = api.http.post("/v1/index-jobs").headers["Location"]

    assert api.trace(location)[-1]["type"] == "indexed"
    assert api.finish(location)["result"]["added"] == 0


@JOB_KINDS
def test_a_wait_that_runs_out_returns_the_unfinished_job(idle_api, route, body):
    location = idle_api.http.post(route, json=body).headers["Location"]

    assert idle_api.http.get(location, params={"wait": 0.05}).json()["status"] == "queued"


@JOB_KINDS
def test_cancelling_ends_a_live_trace(idle_api, route, body):
    location = idle_api.http.post(route, json=body).headers["Location"]
    with idle_api.socket(f"{location}/trace") as socket:
        assert json.loads(socket.recv())["type"] == "queued"
        assert idle_api.http.post(f"{location}/cancel").json()["status"] == "cancelled"
        assert [json.loads(message)["type"] for message in socket] == ["cancelled"]


@JOB_KINDS
def test_jobs_are_listed_newest_first_in_pages(idle_api, route, body):
    ids = [idle_api.http.post(route, json=body | {"paths": [p]}).json()["id"] for p in "abc"]
    first = idle_api.http.get(route, params={"limit": 2}).json()
    second = idle_api.http.get(route, params={"limit": 2, "cursor": first["next"]}).json()

    assert [job["id"] for job in first["items"] + second["items"]] == ids[::-1]
    assert second["next"] is None


def test_an_idempotency_key_returns_the_first_job_and_refuses_another_body(idle_api):
    key = {"Idempotency-Key": "order-17"}
    assert idle_api.submit("Who?", key) == idle_api.submit("Who?", key)

    other = idle_api.http.post("/v1/queries", json={"question": "Why?"}, headers=key)
    assert problem(other) == (409, "idempotency_key_reused")


def test_a_subscriber_to_an_unknown_job_is_told_so(idle_api):
    assert problem(idle_api.http.get("/v1/queries/none/events")) == (404, "not_found")
    with pytest.raises(ConnectionClosedError) as closing:
        idle_api.trace("/v1/queries/none")
    assert closing.value.rcvd.code == 4404
    assert closing.value.rcvd.reason.startswith("not_found: ")


def test_a_subscriber_to_an_expired_job_is_told_so(start_api, settings):
    api = start_api(settings, job_retention=1)
    location = api.submit()
    api.http.post(f"{location}/cancel")
    wait_until(lambda: api.http.get(location).status_code == 404, "the job to expire")

    assert problem(api.http.get(f"{location}/events")) == (404, "job_expired")
    with pytest.raises(ConnectionClosedError, match="job_expired"):
        api.trace(location)


def test_a_quiet_event_stream_is_kept_alive(idle_api, monkeypatch):
    monkeypatch.setattr("api.streams.KEEP_ALIVE_SECONDS", 0.01)
    with idle_api.http.stream("GET", f"{idle_api.submit()}/events?after=1") as response:
        assert next(response.iter_lines()) == ": keep-alive"
