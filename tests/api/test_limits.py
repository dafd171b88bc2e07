import asyncio
import json
import socket

import pytest
from websockets.exceptions import InvalidStatus

from citeloop.events import ThoughtEvent
from citeloop.jobs.connection import RedisConnection
from citeloop.jobs.task import Task
from tests.api.servers import bearer, problem
from tests.processes import wait_until


def test_the_rate_is_limited_for_each_key_over_all_processes(start_api, settings):
    limited = settings.replace(requests_per_minute=3, api_keys="ada:ada-key,bob:bob-key")
    first, second = start_api(limited), start_api(limited)
    replies = [
        api.http.get("/v1/queries", headers=bearer("ada-key")) for api in [first, second] * 2
    ]

    assert [reply.status_code for reply in replies[:3]] == [200, 200, 200]
    assert problem(replies[3]) == (429, "rate_limited")
    assert 1 <= int(replies[3].headers["Retry-After"]) <= 60
    assert first.http.get("/v1/queries", headers=bearer("bob-key")).is_success
    assert all(first.http.get("/healthz").is_success for _ in range(4))


def test_a_full_queue_says_when_to_come_back(start_api, settings):
    api = start_api(settings, max_queued_jobs=1)
    api.submit()
    refusal = api.http.post("/v1/queries", json={"question": "Who?"})

    assert problem(refusal) == (429, "queue_full")
    assert int(refusal.headers["Retry-After"]) >= 1


def test_an_upload_that_meets_a_full_queue_says_that_it_was_kept(start_api, settings):
    api = start_api(settings, max_queued_jobs=1)
    assert api.http.post("/v1/index-jobs", json={}).status_code == 202
    refusal = api.http.put("/v1/documents/notes.md", content=b"Some notes.")

    assert problem(refusal) == (429, "queue_full")
    assert "is stored" in refusal.json()["detail"]
    assert [entry["state"] for entry in api.http.get("/v1/documents").json()["items"]] == [
        "pending"
    ]


@pytest.mark.parametrize("send", [bytes, lambda body: iter([body])], ids=["sized", "chunked"])
def test_bodies_and_uploads_have_limits_of_their_own(start_api, settings, send):
    api = start_api(settings, max_request_bytes=100, max_file_mb=1)
    question = json.dumps({"question": "x" * 100}).encode()
    too_long = api.http.post("/v1/queries", content=send(question))
    too_big = api.http.put("/v1/documents/a.txt", content=send(b"x" * 2_000_000))

    assert problem(too_long) == problem(too_big) == (413, "too_large")
    assert "CITELOOP_MAX_REQUEST_BYTES" in too_long.text
    assert "CITELOOP_MAX_FILE_MB" in too_big.text
    assert api.http.put("/v1/documents/a.txt", content=send(question)).status_code == 202


def test_past_the_limit_on_streams_each_kind_is_refused_at_once(start_api, settings):
    api = start_api(settings, max_streams=1)
    location = api.submit()
    chat = {"messages": [{"role": "user", "content": "Who?"}]}
    with api.socket(f"{location}/trace"):
        with pytest.raises(InvalidStatus) as refusal:
            api.trace(location)
        refusals = [
            api.http.get(f"{location}/events"),
            api.http.get(location, params={"wait": 100}),
            api.http.post("/v1/chat/completions", json=chat),
        ]
        assert len(api.http.get("/v1/queries").json()["items"]) == 1

    assert refusal.value.response.status_code == 429
    assert refusal.value.response.headers["Retry-After"] == "1"
    assert {problem(response) for response in refusals} == {(429, "too_many_streams")}


@pytest.mark.parametrize("suffix", ["/trace", "/events", "?wait=3000"])
def test_a_caller_that_leaves_frees_its_stream_and_not_its_job(idle_api, suffix):
    location = idle_api.submit()
    path = location + suffix
    with idle_api.socket(path) if suffix == "/trace" else idle_api.hang_up_after("GET", path):
        wait_until(lambda: idle_api.open_streams == 1, "the stream to open")

    wait_until(lambda: idle_api.open_streams == 0, "the stream to be freed")
    assert idle_api.http.get(location).json()["status"] == "queued"


def test_a_stalled_reader_delays_nobody_and_nothing_is_queued_for_it(idle_api, settings):
    location = idle_api.submit()
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
    narrow.connect(("127.0.0.1", idle_api.port))

    with idle_api.socket(f"{location}/trace", sock=narrow, max_queue=1) as stalled:
        asyncio.run(write_thoughts(settings, location.rpartition("/")[2], 400, 50_000))
        idle_api.http.post(f"{location}/cancel")
        whole = idle_api.trace(location)

        assert len(whole) > 400
        assert 0 < wait_until(idle_api.unsent_bytes, "the socket to fill") < 200_000
        assert [json.loads(message) for message in stalled] == whole


async def write_thoughts(settings, job_id, count, size):
    connection = RedisConnection(settings)
    task = Task(settings, connection, "queries", job_id)
    await task.acquire()
    await task.start()
    for _ in range(count // 50):
        await task.record([ThoughtEvent(step=1, text="x" * size)] * 50)
    await connection.aclose()
