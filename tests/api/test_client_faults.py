"""The client against servers that do what today's API does not."""

import contextlib
import json
import threading
from datetime import UTC, datetime

import pytest
from websockets.sync.server import serve

from citeloop import CiteloopError, Client, InvalidInputError, Query, UnavailableError

QUERY = Query(id="q", status="running", created_at=datetime.now(UTC), question="Who?")
END = {"type": "cancelled", "error": {"code": "cancelled", "message": "Stopped."}}


@pytest.fixture
def client_of():
    with contextlib.ExitStack() as stack:

        def start(handler=None, **options):
            server = stack.enter_context(serve(handler, "127.0.0.1", 0, **options))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            return Client(f"http://127.0.0.1:{server.socket.getsockname()[1]}", retry_for=0.5)

        yield start


def test_what_a_later_version_adds_is_passed_over(client_of):
    def later_version(socket):
        socket.send(json.dumps({"seq": 1, "type": "rumour"}))
        socket.send(json.dumps({"seq": 2, "mood": "calm", **END}))

    assert [event.seq for event in client_of(later_version).trace(QUERY)] == [2]


def test_a_trace_ends_at_its_terminal_event_however_the_socket_ends(client_of):
    def ends_badly(socket):
        socket.send(json.dumps({"seq": 1, **END}))
        socket.close(1011)

    assert len(list(client_of(ends_badly).trace(QUERY))) == 1


def test_a_trace_goes_on_after_a_proxy_says_that_it_is_going_away(client_of):
    def draining(socket):
        if socket.request.path.endswith("after=0"):
            socket.send(json.dumps({"seq": 1, "type": "queued"}))
            socket.close(1001)
        else:
            socket.send(json.dumps({"seq": 2, **END}))

    assert [event.seq for event in client_of(draining).trace(QUERY)] == [1, 2]


def test_a_socket_that_always_drops_is_not_retried_for_ever(client_of):
    with pytest.raises(UnavailableError):
        list(client_of(lambda socket: socket.close(1011)).trace(QUERY))


@pytest.mark.parametrize(
    ("status", "code"),
    [
        (200, "unexpected_response"),
        (404, "unexpected_response"),
        (413, "too_large"),
        (429, "overloaded"),
        (502, "unavailable"),
    ],
)
def test_another_servers_page_is_a_clear_error(client_of, status, code):
    client = client_of(process_request=lambda socket, _: socket.respond(status, "<html>"))
    with pytest.raises(CiteloopError) as failure:
        client.queries()
    assert failure.value.code == code


@pytest.mark.parametrize(
    "request_",
    [
        lambda client: client.submit("Who?", idempotency_key="two\nlines"),
        lambda client: client.submit("Who?", idempotency_key="padded "),
        lambda client: client.submit("Who?", idempotency_key="\ud800"),
        lambda client: client.threads(user="\ud800"),
        lambda client: client.read("x" * 70_000),
        lambda client: client.upload("no\0file"),
    ],
)
def test_what_cannot_be_sent_is_the_callers_error_and_no_outage(client_of, request_):
    with pytest.raises(InvalidInputError):
        request_(client_of())
