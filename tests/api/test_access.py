import base64
import json
import re

import pytest
from websockets.exceptions import ConnectionClosedError, InvalidStatus

from api.serve import serve
from citeloop.errors import ConfigurationError
from tests.api.servers import ThreadedApi, bearer, problem
from tests.api.station import QUESTION

KEYS = "ada:ada/secret+1=,bob:bob-secret,kiosk:kiosk-secret"
ADA, BOB, KIOSK = bearer("ada/secret+1="), bearer("bob-secret"), bearer("kiosk-secret")


@pytest.fixture(scope="module")
def _keyed(_deployment):
    with ThreadedApi(_deployment.settings.replace(api_keys=KEYS, read_only_keys="kiosk")) as api:
        yield api


@pytest.fixture
def keyed(_keyed, model):
    return _keyed


def test_every_route_but_the_probes_needs_a_key(keyed):
    paths = keyed.http.get("/openapi.json", headers=ADA).json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    routes += [("get", "/docs"), ("get", "/openapi.json")]

    unguarded = {
        path
        for method, path in routes
        if keyed.http.request(method, re.sub(r"\{\w+\}", "x", path)).status_code != 401
    }
    assert unguarded == {"/healthz", "/readyz"}


@pytest.mark.parametrize("key", ["wrong-secret", "bob:bob-secret", "bob", "bob-secre"])
def test_a_wrong_key_is_refused_and_not_echoed(keyed, key):
    response = keyed.http.get("/v1/queries", headers=bearer(key))

    assert problem(response) == (401, "unauthorized")
    assert response.headers["WWW-Authenticate"] == "Bearer"
    assert key not in response.text


def test_a_key_may_come_in_x_api_key_but_not_in_the_url(keyed):
    assert keyed.http.get("/v1/queries", headers={"X-API-Key": "bob-secret"}).is_success
    assert keyed.http.get("/v1/queries?api_key=bob-secret").status_code == 401


def test_a_browser_gives_the_key_as_a_password_for_the_docs_alone(keyed):
    assert keyed.http.get("/docs").headers["WWW-Authenticate"].startswith("Basic")
    assert keyed.http.get("/docs", auth=("", "bob-secret")).is_success
    assert keyed.http.get("/v1/queries", auth=("", "bob-secret")).status_code == 401


def test_a_browser_gives_a_websocket_its_key_as_a_subprotocol(keyed):
    location = keyed.submit(QUESTION, ADA)
    encoded = base64.urlsafe_b64encode(b"ada/secret+1=").decode().rstrip("=")

    with pytest.raises(InvalidStatus, match="401"):
        keyed.trace(location)
    with keyed.socket(f"{location}/trace", subprotocols=["citeloop", f"bearer.{encoded}"]) as ws:
        assert ws.subprotocol == "citeloop"
        assert [json.loads(message)["type"] for message in ws][-1] == "answer"


def test_a_key_sees_only_its_own_jobs_threads_and_memories(keyed):
    location = keyed.submit(QUESTION, ADA, thread_id="private")
    keyed.finish(location, ADA)
    memory = keyed.http.get("/v1/memories", headers=ADA).json()["items"][0]
    owned = [location, f"{location}/events", "/v1/threads/private", f"/v1/memories/{memory['id']}"]

    for path in ("/v1/queries", "/v1/threads", "/v1/memories"):
        assert keyed.http.get(path, headers=BOB).json()["items"] == []
    for path in owned:
        assert keyed.http.get(path, headers=BOB).status_code == 404
        keyed.http.delete(path, headers=BOB)
        assert keyed.http.get(path, headers=ADA).status_code == 200
    assert keyed.http.post(f"{location}/cancel", headers=BOB).status_code == 404
    with (
        keyed.socket(f"{location}/trace", additional_headers=BOB) as socket,
        pytest.raises(ConnectionClosedError, match="not_found"),
    ):
        socket.recv()


def test_a_read_only_key_asks_and_reads_but_changes_no_document(keyed):
    assert keyed.finish(keyed.submit(QUESTION, KIOSK), KIOSK)["status"] == "succeeded"
    assert keyed.http.get("/v1/documents/handbook.md", headers=KIOSK).is_success
    for method, path in [
        ("PUT", "/v1/documents/a.md"),
        ("DELETE", "/v1/documents/uploads/a.md"),
        ("POST", "/v1/index-jobs"),
    ]:
        assert problem(keyed.http.request(method, path, headers=KIOSK)) == (403, "read_only_key")


def test_without_keys_the_service_will_not_listen_beyond_loopback(settings):
    with pytest.raises(ConfigurationError, match="CITELOOP_API_KEYS"):
        serve(settings.replace(host="0.0.0.0"))


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:8000", 200),
        ("Host", "[::1]:8000", 200),
        ("Host", "rebound.example", 403),
        ("Host", "127.0.0.1.example", 403),
        ("Host", "rebound.example@127.0.0.1", 403),
        ("Host", "[", 403),
        ("Origin", "http://localhost:8501", 200),
        ("Origin", "https://other.example", 403),
        ("Origin", "http://localhost.example", 403),
        ("Origin", "null", 403),
    ],
)
def test_without_keys_foreign_hosts_and_origins_are_refused(api, header, value, status):
    assert api.http.get("/v1/queries", headers={header: value}).status_code == status


def test_a_foreign_page_cannot_open_a_websocket(api):
    with pytest.raises(InvalidStatus, match="403"):
        api.socket("/v1/queries/any/trace", origin="https://other.example")


def test_allowed_hosts_admit_a_name_and_with_keys_shut_the_rest_out(keyed, start_api, settings):
    listed = start_api(settings, api_keys=KEYS, allowed_hosts="Ask.Example")

    def status(api, host):
        return api.http.get("/v1/queries", headers=ADA | {"Host": host}).status_code

    assert status(keyed, "other.example") == 200
    assert status(listed, "other.example") == 403
    assert status(listed, "ask.example:443") == status(listed, "192.0.2.7:8000") == 200


def test_an_allowed_origin_passes_the_browsers_preflight(start_api, settings):
    api = start_api(settings, api_keys=KEYS, allowed_origins="https://wiki.example")
    origin = {"Origin": "https://wiki.example"}
    preflight = api.http.options(
        "/v1/queries", headers=origin | {"Access-Control-Request-Method": "POST"}
    )
    foreign = api.http.get("/v1/queries", headers=ADA | {"Origin": "https://other.example"})

    assert preflight.headers["Access-Control-Allow-Origin"] == "https://wiki.example"
    assert api.http.get("/v1/queries", headers=ADA | origin).is_success
    assert problem(foreign) == (403, "foreign_origin")


@pytest.mark.parametrize(
    "wrong",
    [
        {"api_keys": "hunter2"},
        {"api_keys": "ada:"},
        {"api_keys": "ada:hunter2,bob:hunter2"},
        {"api_keys": "ada:hunter2", "read_only_keys": "hunter2"},
        {"allowed_hosts": "https://ask.example"},
        {"allowed_origins": "*"},
    ],
)
def test_a_wrong_setting_is_refused_without_showing_a_key(make_settings, wrong):
    with pytest.raises(ConfigurationError) as refusal:
        make_settings(**wrong)
    assert "hunter2" not in str(refusal.value)
