import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosedError

from api.serve import serve
from citeloop import Client
from citeloop.errors import ConfigurationError, UnavailableError
from citeloop.knowledge.base import KnowledgeBase
from citeloop.stack.ports import free_port
from tests.api.servers import problem
from tests.api.station import QUESTION
from tests.processes import Api, RedisServer, wait_until


def test_a_whole_deployment_is_ready(api):
    wait_until(lambda: api.http.get("/readyz").is_success, "both workers to report")
    assert api.http.get("/readyz").json() == {"ready": True, "problems": {}, "warnings": []}


def test_readiness_names_a_queue_with_no_worker(idle_api):
    response = idle_api.http.get("/readyz")

    assert response.status_code == 503
    assert response.json()["problems"].keys() == {"worker-queries", "worker-ingest"}


def test_the_api_starts_without_its_servers_and_names_them(start_api, settings):
    redis_url = f"redis://:hunter2@127.0.0.1:{free_port()}/0"
    chroma_url = f"http://me:hunter2@127.0.0.1:{free_port()}"
    api = start_api(settings, redis_url=redis_url, chroma_url=chroma_url)
    readiness = api.http.get("/readyz")
    refusals = [
        api.http.post("/v1/queries", json={"question": "Who?"}),
        api.http.get("/v1/documents"),
    ]

    assert api.http.get("/healthz").is_success
    assert api.http.head("/healthz").is_success
    assert readiness.json()["problems"].keys() == {"redis", "chroma"}
    for response in refusals:
        assert problem(response)[0] == 503
        assert "Retry-After" in response.headers
    assert not any("hunter2" in response.text for response in [readiness, *refusals])


def test_documents_outlive_redis_and_jobs_return_with_it(api, start_api, tmp_path):
    with RedisServer(tmp_path) as redis:
        own = start_api(api.settings, redis_url=redis.url)
        location = own.submit()
        redis.kill()
        assert own.http.post("/v1/search", json={"query": QUESTION}).json()["results"]
        assert problem(own.http.get(location)) == (503, "redis_unavailable")

        redis.start()
        assert own.http.get(location).json()["status"] == "queued"


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("view.KnowledgeView.documents", "/v1/documents"),
        ("memories.Memories.list", "/v1/memories"),
    ],
)
def test_a_hung_chroma_holds_up_nothing_else_and_is_named(idle_api, monkeypatch, method, path):
    entered, release = threading.Event(), threading.Event()

    def hang(*_):
        entered.set()
        release.wait()
        raise UnavailableError("Chroma is down.")

    monkeypatch.setattr(f"citeloop.knowledge.{method}", hang)
    monkeypatch.setattr(KnowledgeBase, "ping", hang)
    monkeypatch.setattr("api.routes.health.CHROMA_PATIENCE", 0.05)
    with ThreadPoolExecutor() as pool:
        try:
            pool.submit(idle_api.http.get, path)
            entered.wait()
            assert idle_api.submit()
            assert "did not answer" in idle_api.http.get("/readyz").json()["problems"]["chroma"]
        finally:
            release.set()


def test_metrics_follow_the_queue(idle_api):
    idle_api.submit()
    families = text_string_to_metric_families(idle_api.http.get("/metrics").text)
    depths = {
        sample.labels["queue"]: sample.value
        for family in families
        for sample in family.samples
        if family.name == "citeloop_queue_depth"
    }
    assert depths == {"queries": 1, "ingest": 0}


def test_stopping_lets_go_of_readers_so_that_they_can_resume(idle_api):
    location = idle_api.submit()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(idle_api.http.get, f"{location}?wait=3000")
        events = pool.submit(idle_api.http.get, f"{location}/events")
        trace = pool.submit(idle_api.trace, location)
        wait_until(lambda: idle_api.open_streams == 3, "the readers to connect")
        idle_api.stop()

    assert waiting.result().json()["status"] == "queued"
    assert "shutting_down" in events.result().text
    with pytest.raises(ConnectionClosedError, match="1012"):
        trace.result()


def test_the_process_logs_no_key_and_ends_on_sigterm(settings):
    with Api(settings.replace(api_keys="ada:hunter2", log_level="debug")) as api:
        client = Client(api.url, "hunter2")
        assert list(client.trace(client.cancel(client.submit("Who?"))))
        api.child.send_signal(signal.SIGTERM)
        api.child.wait()

    assert "listens on 127.0.0.1" in api.log.read_text()
    assert "hunter2" not in api.log.read_text()
    assert "Traceback" not in api.log.read_text()


def test_a_taken_port_is_named_with_the_remedy(idle_api, monkeypatch):
    monkeypatch.setattr("api.serve.configure_logging", lambda _: None)
    with pytest.raises(ConfigurationError, match=rf"{idle_api.port}.*--port"):
        serve(idle_api.settings.replace(port=idle_api.port))


def test_a_missing_redis_url_is_named_before_the_api_listens(make_settings, monkeypatch):
    monkeypatch.setattr("api.serve.configure_logging", lambda _: None)
    with pytest.raises(ConfigurationError, match="CITELOOP_REDIS_URL"):
        serve(make_settings(port=free_port()))


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("api.serve", "celery chromadb llama_index numpy onnxruntime"),
        ("citeloop.client", "chromadb fastapi llama_index numpy pydantic_settings redis"),
    ],
)
def test_nothing_heavy_is_on_the_start_up_path(module, heavy):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert not set(heavy.split()) & set(loaded.stdout.decode().split())
