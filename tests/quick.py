"""`--quick` runs the tests that start no process and load no model. No test is marked by hand."""

import subprocess

from tests.command import Citeloop
from tests.processes import Process

# A server, a stack or a model reaches a test through one of these, or a fixture built on one.
SLOW_FIXTURES = {"make_settings", "redis_url", "chroma_url", "stack"}


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="start no process and load no model")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if not _is_quick(item)])
        items[:] = filter(_is_quick, items)


def _is_quick(item):
    imported = vars(item.module).values()
    return SLOW_FIXTURES.isdisjoint(item.fixturenames) and not any(map(_starts_processes, imported))


def _starts_processes(value):
    return value is subprocess or (type(value) is type and issubclass(value, Citeloop | Process))
