"""A span for each request. Its name has the route's pattern, since a path can name a document."""

from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from citeloop import telemetry


class RequestSpans:
    def __init__(self, app: ASGIApp, exempt: Collection[str]) -> None:
        self._app = app
        self._exempt = exempt

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] in self._exempt:
            await self._app(scope, receive, send)
            return
        method, parent = scope["method"], Headers(scope=scope).get("traceparent")

        async def noting_status(message: Message) -> None:
            if message["type"] == "http.response.start":
                route, status = getattr(scope.get("route"), "path_format", None), message["status"]
                name = f"{method} {route}" if route else method
                span.set({"http.route": route, "http.response.status_code": status}, name)
                if status >= 500:
                    span.fail(str(status))
            await send(message)

        with telemetry.span(method, {"http.request.method": method}, "server", parent) as span:
            await self._app(scope, receive, noting_status)
