"""Loads `api`, `workers`, `agent` and `mcp_server`, whose names a user's own modules may take."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from citeloop.errors import ConfigurationError

_INSTALLED_IN = Path(__file__).resolve().parents[1]


def import_service(module: str) -> ModuleType:
    require_unhidden(module.partition(".")[0])
    return import_module(module)


def require_unhidden(*packages: str) -> None:
    """Look without importing, which would run the user's module."""
    for package in packages:
        spec = find_spec(package)
        if spec and spec.origin and Path(spec.origin).resolve().parent != _INSTALLED_IN / package:
            raise ConfigurationError(
                f"{spec.origin} hides Citeloop's own package `{package}`. Rename it, or keep its "
                "folder off the import path: leave it out of PYTHONPATH, and run `python -P`."
            )
