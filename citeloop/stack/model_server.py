"""Serves the built-in chat model: one process, for all workers."""

import os
import signal
import sys
import threading

from citeloop.access.middleware import is_loopback
from citeloop.errors import CiteloopError, ConfigurationError
from citeloop.inference import llama_server
from citeloop.inference.chat import prepare_chat_model
from citeloop.settings import Settings, load_settings
from citeloop.stack.ports import require_free

DEFAULT_PORT = 8080


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT, then end the process."""
    host, port = settings.host, settings.port or DEFAULT_PORT
    key = settings.model_api_key.get_secret_value() if settings.model_api_key else None
    if not key and not is_loopback(host):
        raise ConfigurationError(
            f"On {host} anyone could use the model. Set CITELOOP_MODEL_API_KEY, here and for "
            "the workers."
        )
    require_free(port, host)
    _server = llama_server.start(
        prepare_chat_model(settings),
        cache=settings.cache,
        host=host,
        port=port,
        key=key,
        window=settings.local_context_window,
        threads=settings.local_threads,
    )
    for ending in (signal.SIGTERM, signal.SIGINT):
        # Nothing here needs saving, and the server's own shutdown waits for a long prompt.
        signal.signal(ending, lambda *_: os._exit(0))
    threading.Event().wait()


if __name__ == "__main__":
    try:
        serve(load_settings())
    except CiteloopError as error:
        sys.exit(str(error))
