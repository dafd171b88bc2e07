"""Runs the page under uvicorn. `streamlit run` would put this folder on the import path."""

import contextlib
import logging
import os

import streamlit as st
import uvicorn
from streamlit.web.bootstrap import load_config_options

from citeloop.errors import ConfigurationError
from citeloop.logs import configure_logging
from citeloop.settings import Settings
from citeloop.stack.ports import require_free
from citeloop.ui.middleware import guard
from citeloop.ui.page import draw_page

DEFAULT_PORT = 8501

logger = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C."""
    if not settings.url:
        raise ConfigurationError("The page needs a service. Set CITELOOP_URL to its address.")
    port = settings.port or DEFAULT_PORT
    require_free(port, settings.host)
    configure_logging(settings)
    # The client would send this key on behalf of every visitor.
    os.environ.pop("CITELOOP_API_KEY", None)

    def page() -> None:
        draw_page(settings)

    app = st.App(page)
    load_config_options(_streamlit_options(settings, port))
    logger.info("The page listens on %s, port %d", settings.host, port)
    with contextlib.suppress(KeyboardInterrupt):
        uvicorn.run(
            guard(app, settings),
            host=settings.host,
            port=port,
            log_config=None,
            log_level=logging.WARNING,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )


def _streamlit_options(settings: Settings, port: int) -> dict[str, object]:
    """These outrank any .streamlit folder that lies about."""
    return {
        "browser.gatherUsageStats": False,
        "client.showErrorDetails": "none",
        "client.showErrorLinks": False,
        "client.toolbarMode": "minimal",
        "global.developmentMode": False,
        "logger.level": "warning",
        "runner.postScriptGC": False,
        "server.address": settings.host,
        "server.baseUrlPath": "",
        "server.corsAllowedOrigins": settings.allowed_origins,
        "server.enableCORS": True,
        "server.fileWatcherType": "none",
        "server.headless": True,
        "server.maxUploadSize": settings.max_file_mb,
        "server.port": port,
        "theme.baseFontSize": 15,
        "theme.dark.primaryColor": "#2aa198",
        "theme.light.primaryColor": "#0f766e",
    }
