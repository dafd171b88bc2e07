import copy
import json
import os
import subprocess
import sys

import pytest

from citeloop import Client
from tests.api.compatibility import (
    SNAPSHOTS,
    breaks_in_api,
    breaks_in_events,
    breaks_in_websockets,
    current_documents,
)
from tests.api.servers import bearer
from tests.api.websocket_routes import describe_websockets

OPENAPI = json.loads((SNAPSHOTS / "openapi.json").read_text())
EVENTS = json.loads((SNAPSHOTS / "events.json").read_text())
WEBSOCKETS = json.loads((SNAPSHOTS / "websockets.json").read_text())
TRACE = "/v1/queries/{job_id}/trace"
GONE = object()


def changed(document, place, value):
    document = target = copy.deepcopy(document)
    *steps, last = place.replace("#", "components schemas ").split()
    for step in steps:
        target = target[int(step) if isinstance(target, list) else step]
    if value is GONE:
        del target[last]
    else:
        target[last] = value
    return document


def test_nothing_that_was_released_is_broken():
    now = current_documents()
    assert list(breaks_in_api(OPENAPI, now["openapi.json"])) == []
    assert list(breaks_in_events(EVENTS, now["events.json"])) == []


@pytest.mark.parametrize(
    ("place", "value", "breaks"),
    [
        ("paths /v1/search", GONE, True),
        ("paths /v1/new", {"get": {"responses": {}}}, False),
        ("paths /v1/queries post responses 202", GONE, True),
        ("paths /v1/queries get parameters", [], True),
        ("#Citation properties quote", GONE, True),
        ("#Citation properties colour", {"type": "string"}, False),
        ("#Citation properties start type", "string", True),
        ("#Citation properties source description", "Reworded.", False),
        ("#Citation required", ["n"], True),
        ("#Citation properties kind enum", ["document", "web", "tool", "rumour"], True),
        ("#SearchRequest properties mode enum", ["hybrid", "vector", "keyword", "fuzzy"], False),
        ("#SearchRequest properties mode enum", ["hybrid"], True),
        ("#SearchRequest properties k maximum", 10, True),
        ("#SearchRequest properties k maximum", 10_000, False),
        ("#SearchRequest properties k default", 6, True),
        ("#SearchRequest required", ["query", "k"], True),
        ("#ChatRequest additionalProperties", False, True),
    ],
)
def test_only_a_breaking_change_to_the_api_is_reported(place, value, breaks):
    assert any(breaks_in_api(OPENAPI, changed(OPENAPI, place, value))) == breaks


@pytest.mark.parametrize(
    ("place", "value", "breaks"),
    [
        ("discriminator mapping token", GONE, True),
        ("discriminator mapping rumour", "#/$defs/ThoughtEvent", False),
        ("$defs TokenEvent properties text", GONE, True),
        ("$defs TokenEvent properties colour", {"type": "string"}, False),
    ],
)
def test_only_a_breaking_change_to_the_events_is_reported(place, value, breaks):
    assert any(breaks_in_events(EVENTS, changed(EVENTS, place, value))) == breaks


def test_no_websocket_that_was_released_is_broken(idle_api):
    assert list(breaks_in_websockets(WEBSOCKETS, describe_websockets(idle_api))) == []


@pytest.mark.parametrize(
    ("place", "value", "breaks"),
    [
        (f"paths {TRACE}", GONE, True),
        ("paths /v1/new", {"get": {"responses": {}}}, False),
        (f"paths {TRACE} get parameters", [], True),
        (f"paths {TRACE} get parameters 1 name", "since", True),
        (f"paths {TRACE} get parameters 1 required", True, True),
        (f"paths {TRACE} get parameters 1 schema minimum", 1, True),
        (f"paths {TRACE} get parameters 1 description", "Reworded.", False),
        (f"x-sessions {TRACE} query close_code", 1001, True),
        (f"x-sessions {TRACE} query subprotocol", None, True),
        (f"x-sessions {TRACE} unknown_job close_code", 1008, True),
        (f"x-sessions {TRACE} unknown_job error_code", "missing", True),
    ],
)
def test_only_a_breaking_change_to_a_websocket_is_reported(place, value, breaks):
    assert any(breaks_in_websockets(WEBSOCKETS, changed(WEBSOCKETS, place, value))) == breaks


def test_generated_requests_get_no_5xx_and_only_documented_replies(api, start_api, model, tmp_path):
    """FUZZ_EXAMPLES and FUZZ_SEED make this a longer search."""
    model.play("Hello! What would you like to know?")
    fuzzed = start_api(api.settings, api_keys="fuzzer:fuzzer-key")
    (tmp_path / "openapi.json").write_text(json.dumps(current_documents()["openapi.json"]))
    options = {
        "--url": fuzzed.url,
        "--header": "Authorization: " + bearer("fuzzer-key")["Authorization"],
        "--checks": "not_a_server_error,content_type_conformance,response_schema_conformance",
        "--phases": "coverage,fuzzing",
        "--max-examples": os.environ.get("FUZZ_EXAMPLES", "5"),
        "--seed": os.environ.get("FUZZ_SEED", "1"),
        "--request-timeout": "120",
        "--suppress-health-check": "all",
        "--generation-database": "none",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json"]
    run = subprocess.run(
        command + [f"{name}={value}" for name, value in options.items()],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    print(run.stdout, run.stderr)
    with Client(fuzzed.url, "fuzzer-key") as client:
        for job in client.queries(limit=1000).items + client.index_jobs(limit=1000).items:
            client.cancel(job)
        for upload in client.documents("uploads", limit=1000).items:
            client.delete_document(upload.path, wait=False)
        client.index()
    assert run.returncode == 0
    assert "passed" in run.stdout
