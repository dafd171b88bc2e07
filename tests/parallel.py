"""Shares a run of the whole suite among pytest-xdist's workers, a folder at a time.

The tests of a folder share their stack and their index. Split up, they would make both again.
"""

import gc
import os

import pytest

# These start first, so that no worker is left alone with a long one at the end.
SLOWEST = (
    "workers",
    "agent",
    "acceptance",
    "collection",
    "manual",
    "knowledge",
    "api",
    "mcp_server",
    "evaluation",
)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """No workers for a part of the suite, since each would import and collect it again."""
    option = config.option
    own_markers = option.markexpr not in config.getini("addopts")
    own_paths = config.args_source is config.ArgsSource.ARGS
    if own_paths or own_markers or option.keyword or option.quick or config.getoption("lf", False):
        return 0
    # One more than the cores, to use the time in which a test waits.
    return min((os.cpu_count() or 1) + 1, len(SLOWEST))


def pytest_itemcollected(item):
    if _is_worker(item.config):
        item.add_marker(pytest.mark.xdist_group(_folder(item)))


def pytest_collection_modifyitems(config, items):
    if _is_worker(config):
        ranks = {folder: rank for rank, folder in enumerate(SLOWEST)}
        items.sort(key=lambda item: ranks.get(_folder(item), len(SLOWEST)))


def pytest_collection_finish():
    gc.freeze()  # The imports stay for good. Every full collection would scan them again.


def _is_worker(config):
    return hasattr(config, "workerinput")


def _folder(item):
    return item.path.relative_to(item.config.rootpath).parts[1]
