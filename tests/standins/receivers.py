"""What an operator's other systems receive from us: callbacks, and OpenTelemetry's spans."""

import threading

from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.standins.server import LoopbackServer


class CallbackReceiver(LoopbackServer):
    """Answers with each of `statuses` in turn, and then with 204."""

    def __init__(self, *statuses):
        super().__init__()
        self.statuses, self.deliveries, self.paths = list(statuses), [], []
        self.received = threading.Event()

    def routes(self):
        return [web.route("*", "/{path:.*}", self._receive)]

    async def _receive(self, request):
        self.deliveries.append((await request.read(), dict(request.headers)))
        self.paths.append(request.path)
        self.received.set()
        status = self.statuses.pop(0) if self.statuses else 204
        return web.Response(status=status, headers={"Location": "/elsewhere"})


class SpanCollector(LoopbackServer):
    """OTLP over HTTP."""

    def __init__(self):
        super().__init__()
        self.spans, self.everything = [], b""

    def routes(self):
        return [web.post("/v1/traces", self._collect)]

    async def _collect(self, request):
        self.everything += (body := await request.read())
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans:
            self.spans += [span for scope in resource.scope_spans for span in scope.spans]
        return web.Response(content_type="application/x-protobuf")

    def named(self, start):
        return [span for span in self.spans if span.name.startswith(start)]
