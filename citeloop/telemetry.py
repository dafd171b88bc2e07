"""OpenTelemetry spans. With no OTLP endpoint set, nothing of its library is even imported.

The tracer is private to this module. As the global one it would also collect the spans of Chroma
and the MCP library, which can hold text.
"""

import json
import os
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal

from citeloop.errors import CiteloopError

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.trace import Span

Kind = Literal["internal", "server", "client", "producer", "consumer"]
Attributes = Mapping[str, Any]

_FLUSH_MILLISECONDS = 2000
_next_span_id: ContextVar[int | None] = ContextVar("next_span_id", default=None)


class Recorder:
    """Adds to a span. Without one, it does nothing."""

    def __init__(self, span: "Span | None" = None) -> None:
        self._span = span

    def set(self, attributes: Attributes, name: str | None = None) -> None:
        if self._span:
            self._span.set_attributes({k: v for k, v in attributes.items() if v is not None})
            if name:
                self._span.update_name(name)

    def set_text(self, attribute: str, make: Callable[[], object]) -> None:
        """For what holds questions or documents, which is recorded only if the operator asks."""
        asked = os.environ.get("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "")
        if self._span and asked.lower() in ("true", "span_only", "span_and_event"):
            self._span.set_attribute(attribute, json.dumps(make(), ensure_ascii=False))

    def fail(self, kind: str) -> None:
        """Only the kind of an error is told. Its message can quote a question."""
        if self._span:
            from opentelemetry.trace import StatusCode

            self._span.set_attribute("error.type", kind)
            self._span.set_status(StatusCode.ERROR)


_NOTHING = nullcontext(Recorder())
_current: ContextVar[Recorder] = ContextVar("recorder", default=_NOTHING.enter_result)


def is_on() -> bool:
    """The first call imports the exporter, so a service makes it as it starts."""
    return _provider() is not None


def span(
    name: str, attributes: Attributes, kind: Kind = "internal", parent: str | None = None
) -> AbstractContextManager[Recorder]:
    """A child of the current span, or else of the W3C `traceparent` given."""
    return _recording(_start(name, attributes, kind, parent), lambda: True) if is_on() else _NOTHING


def job_span(
    name: str,
    attributes: Attributes,
    job_id: str,
    parent: str | None,
    began: datetime | None,
    has_ended: Callable[[], bool],
) -> AbstractContextManager[Recorder]:
    """The one span of all attempts at a job, which only the attempt that ends the job exports.

    A killed worker exports no open span. So the id comes from the job's, and what an earlier
    attempt exported finds its parent all the same.
    """
    if not is_on():
        return _NOTHING
    token = _next_span_id.set(int(job_id[-16:], 16))
    try:
        return _recording(_start(name, attributes, "consumer", parent, began), has_ended)
    finally:
        _next_span_id.reset(token)


def current() -> Recorder:
    return _current.get()


def traceparent() -> str | None:
    """The current span, for another process to go on from."""
    carrier: dict[str, str] = {}
    if is_on():
        _propagator().inject(carrier)
    return carrier.get("traceparent")


def flush() -> None:
    """Call it before `os._exit`."""
    if provider := _provider():
        provider.force_flush(_FLUSH_MILLISECONDS)


def _start(
    name: str, attributes: Attributes, kind: Kind, parent: str | None, began: datetime | None = None
) -> "Span":
    from opentelemetry.trace import SpanKind

    provider = _provider()
    assert provider
    return provider.get_tracer("citeloop").start_span(
        name,
        _propagator().extract({"traceparent": parent}) if parent else None,
        SpanKind[kind.upper()],
        {key: value for key, value in attributes.items() if value is not None},
        start_time=int(began.timestamp() * 1e9) if began else None,
    )


@contextmanager
def _recording(started: "Span", has_ended: Callable[[], bool]) -> Iterator[Recorder]:
    from opentelemetry.trace import use_span

    token = _current.set(recorder := Recorder(started))
    try:
        with use_span(started, record_exception=False, set_status_on_exception=False):
            yield recorder
    except Exception as error:
        recorder.fail(error.code if isinstance(error, CiteloopError) else type(error).__name__)
        raise
    finally:
        _current.reset(token)
        if has_ended():
            started.end()


def _propagator() -> Any:
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

    return TraceContextTextMapPropagator()


def _option(name: str) -> str:
    names = (f"OTEL_EXPORTER_OTLP_TRACES_{name}", f"OTEL_EXPORTER_OTLP_{name}")
    return next(filter(None, map(os.environ.get, names)), "")


@cache
def _provider() -> "TracerProvider | None":
    is_disabled = os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true"
    if not _option("ENDPOINT") or is_disabled or os.environ.get("OTEL_TRACES_EXPORTER") == "none":
        return None
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

    class JobIdGenerator(RandomIdGenerator):
        def generate_span_id(self) -> int:
            return _next_span_id.get() or random.randrange(1, 2**64)

    protocol = "grpc" if _option("PROTOCOL") == "grpc" else "http"
    exporters = import_module(f"opentelemetry.exporter.otlp.proto.{protocol}.trace_exporter")
    resource = Resource.create({"service.name": "citeloop"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, id_generator=JobIdGenerator())
    provider.add_span_processor(BatchSpanProcessor(exporters.OTLPSpanExporter()))
    return provider
