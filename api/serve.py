"""Runs the API under uvicorn."""

import contextlib
import logging
import socket

import uvicorn

from api.app import create_app
from api.service import Service
from citeloop.access.middleware import require_safe_binding
from citeloop.errors import ConfigurationError
from citeloop.logs import configure_logging
from citeloop.open_files import allow_sockets
from citeloop.settings import Settings

DEFAULT_PORT = 8000

logger = logging.getLogger(__name__)


class Server(uvicorn.Server):
    def __init__(self, settings: Settings) -> None:
        self._service = Service(settings)
        config = uvicorn.Config(
            create_app(self._service),
            log_config=None,
            log_level=logging.WARNING,
            access_log=False,
            server_header=False,
            # Longer than a load balancer's, so that it never reuses a connection as we close it.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=10,
            # Clients send nothing, and a compressor would cost each socket more than its trace.
            ws_max_size=4096,
            ws_per_message_deflate=False,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.streams.release_resumable()
        await super().shutdown(sockets)


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    require_safe_binding(settings)
    configure_logging(settings)
    allow_sockets(settings.max_streams)
    server, port = Server(settings), settings.port or DEFAULT_PORT
    with _listen(settings.host, port) as listener, contextlib.suppress(KeyboardInterrupt):
        logger.info("The API listens on %s, port %d", settings.host, port)
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise ConfigurationError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Choose another with --port "
            "or --host.",
            code="port_taken",
        ) from None
