"""Runs the MCP server over stdio, SSE or streamable HTTP."""

import contextlib
import logging
import os
import signal
from functools import partial

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse

from citeloop.access.middleware import AccessMiddleware, require_safe_binding
from citeloop.logs import configure_logging
from citeloop.settings import Settings
from citeloop.stack import hold
from citeloop.stack.ports import require_free
from mcp_server.callers import AuditLog
from mcp_server.knowledge import LazyKnowledge, refuse_remote_service
from mcp_server.server import create_server

DEFAULT_PORT = 8765
_METADATA = "/.well-known/oauth-protected-resource"

logger = logging.getLogger(__name__)


def serve(settings: Settings, transport: str) -> None:
    """Serve until the client hangs up on stdio, or until SIGTERM or Ctrl-C."""
    refuse_remote_service(settings)
    configure_logging(settings)
    with contextlib.ExitStack() as held:
        if transport == "stdio":
            # Whoever starts this process can read Chroma itself, so rules would keep nothing back.
            knowledge = LazyKnowledge(settings.replace(access_rules=None))
        elif settings.admins:
            # A deployment's log is in its own Redis. Only the local stack's is ours to start.
            servers = (
                settings if settings.chroma_url else held.enter_context(hold(settings, {"redis"}))
            )
            knowledge = LazyKnowledge(settings, AuditLog(servers))
        else:
            knowledge = LazyKnowledge(settings)
        server = create_server(held.enter_context(contextlib.closing(knowledge)))
        if transport == "stdio":
            _serve_stdio(server)
        else:
            if settings.chroma_url:
                knowledge.open()
            _serve_network(server, settings, transport)


def _serve_stdio(server: MCPServer) -> None:
    # An orderly exit would wait for the thread that reads standard input. Nothing is lost by
    # leaving at once: this process writes nothing, and its hold on the stack ends with it.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    server.run("stdio")


def _serve_network(server: MCPServer, settings: Settings, transport: str) -> None:
    port = settings.port or DEFAULT_PORT
    require_safe_binding(settings)
    require_free(port, settings.host)
    server.custom_route("/healthz", methods=["GET"])(_alive)
    if settings.oidc_issuer:
        server.custom_route(_METADATA, methods=["GET"])(partial(_name_provider, settings))
    # AccessMiddleware checks Host and Origin. The SDK's check is off for most addresses anyway.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    if transport == "sse":
        path, app = "/sse", server.sse_app(transport_security=unchecked)
    else:
        # With no sessions, any replica can answer any request, and a restart breaks no client.
        app = server.streamable_http_app(stateless_http=True, transport_security=unchecked)
        path = "/mcp"
    logger.info("The MCP server listens on %s, port %d, at %s", settings.host, port, path)
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.run(
            AccessMiddleware(app, settings, open_paths={"/healthz", _METADATA}, strict=True),
            host=settings.host,
            port=port,
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )


async def _alive(_: Request) -> JSONResponse:
    return JSONResponse({"status": "ok"})


async def _name_provider(settings: Settings, request: Request) -> JSONResponse:
    """Tells a client where to sign in, as RFC 9728 lays out."""
    scheme = "https" if request.headers.get("x-forwarded-proto") == "https" else "http"
    resource = f"{scheme}://{request.headers.get('host')}"
    return JSONResponse({"resource": resource, "authorization_servers": [settings.oidc_issuer]})
