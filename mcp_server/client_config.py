"""The block that tells an MCP client how to launch this server.

Clients launch it from any directory, with next to no environment and no `.env` at hand. So every
path is absolute, and whatever locates the index or the embedder is spelt out.
"""

import os
import sys
from pathlib import Path
from typing import Any

from citeloop.settings import Settings, variable_name
from mcp_server.knowledge import refuse_remote_service

_SETTINGS = (
    "home",
    "cache",
    "knowledge_base",
    "chroma_url",
    "embedding_model",
    "embedding_backend",
)
_MODEL_FOLDERS = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME")


def client_config(settings: Settings) -> dict[str, Any]:
    refuse_remote_service(settings)
    embedder = settings.embedding_model
    if embedder and (folder := Path(embedder).expanduser()).is_dir():
        settings = settings.replace(embedding_model=str(folder.resolve()))
    given = settings.as_environment()
    environment = {name: given[name] for name in map(variable_name, _SETTINGS) if name in given}
    for name in _MODEL_FOLDERS:
        if value := os.environ.get(name):
            environment[name] = str(Path(value).expanduser().absolute())
    arguments = ["-P", "-m", "citeloop", "mcp", "--data", str(settings.data)]
    launch = {"command": sys.executable, "args": arguments, "env": environment}
    return {"mcpServers": {"citeloop": launch}}
