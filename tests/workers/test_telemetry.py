"""One connected trace, from the request to each model call, also across a crash."""

import contextlib
import os
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from citeloop import Client, telemetry
from tests.api.servers import ThreadedApi
from tests.processes import wait_until
from tests.standins.receivers import SpanCollector
from tests.standins.relay import LateReplyRelay
from tests.workers.conftest import QUESTION, WORKER_SETTINGS, QueryService, log_of

TRACE_ID = "0af7651916cd43dd8448eb211c80319c"


@pytest.fixture
def collector(monkeypatch):
    with SpanCollector() as collector:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.url)
        monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
        telemetry._provider.cache_clear()
        yield collector
        telemetry._provider().shutdown()
        telemetry._provider.cache_clear()


@pytest.fixture
def service(settings, model, collector):
    own = settings.replace(**WORKER_SETTINGS | model.settings())
    with contextlib.closing(QueryService(own)) as service:
        yield service


def attributes(span):
    return {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in span.attributes}


def test_a_run_that_is_killed_goes_on_in_the_same_trace(service, model, collector, go_on):
    service.ready_workers(2)
    with ThreadedApi(service.settings) as api, Client(api.url) as client:
        location = api.submit(QUESTION, {"traceparent": f"00-{TRACE_ID}-b7ad6b7169203331-01"})
        job = client.job(location.rpartition("/")[2])
        wait_until(lambda: collector.named("execute_tool"))
        wait_until(lambda: len(model.prompts) == 2, "the step after the tool's checkpoint")
        service.worker_of(job).kill()
        go_on.set()
        [agent] = wait_until(lambda: collector.named("invoke_agent"))

    spans = {span.span_id: span for span in collector.spans if span.trace_id.hex() == TRACE_ID}
    parents = [(s.name, getattr(spans.get(s.parent_span_id), "name", None)) for s in spans.values()]
    assert sorted(parents, key=str) == [
        ("POST /v1/queries", None),
        ("chat scripted", "check_draft"),
        ("chat scripted", "invoke_agent Citeloop"),
        ("chat scripted", "invoke_agent Citeloop"),
        ("check_draft", "invoke_agent Citeloop"),
        ("execute_tool vector_search", "invoke_agent Citeloop"),
        ("invoke_agent Citeloop", "send queries"),
        ("send queries", "POST /v1/queries"),
    ]
    assert agent.start_time_unix_nano < collector.named("execute_tool")[0].start_time_unix_nano
    assert attributes(collector.named("chat")[0])["gen_ai.usage.input_tokens"] == 100
    assert b"leave" not in collector.everything


@pytest.mark.parametrize("is_drained", [False, True])
def test_a_late_reply_to_the_last_write_loses_no_span(service, collector, go_on, is_drained):
    """A heartbeat hears first that the lease has ended, or the worker is told to stop."""
    go_on.set()
    url = service.settings.redis_url
    port = urlsplit(url).port
    with LateReplyRelay(port, b"\r\nsucceed\r\n", seconds=service.settings.lease / 2) as relay:
        relayed = url.replace(f":{port}/", f":{relay.port}/")
        worker = service.add_worker(redis_url=relayed, drain_timeout=0)
        assert service.outcome(service.ask()) == "answered"
        if is_drained:
            worker.child.terminate()
        wait_until(lambda: collector.named("invoke_agent"), "the job's span")

    assert relay.delayed == 1
    assert "succeeded" in [entry["message"] for entry in log_of(worker)]


def test_text_is_recorded_when_the_operator_asks(service, collector, go_on, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    go_on.set()
    service.ready_workers(1)
    service.ask()
    wait_until(lambda: collector.named("invoke_agent"))

    assert QUESTION in attributes(collector.named("chat")[0])["gen_ai.input.messages"]
    assert "31 days" in attributes(collector.named("execute_tool")[0])["gen_ai.tool.call.result"]


def test_switched_off_it_imports_nothing():
    program = (
        "import sys; from citeloop import telemetry\n"
        "with telemetry.span('a', {}): telemetry.traceparent()\n"
        "print([name for name in sys.modules if name.startswith('opentelemetry')])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], env=os.environ) == b"[]\n"
