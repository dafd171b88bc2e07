"""The limits on isolated workers, with small programs in their place."""

import asyncio
import sys
from unittest.mock import AsyncMock

import pytest

from citeloop.errors import UnavailableError
from citeloop.jobs.kinds import KINDS
from citeloop.jobs.records import Submitter
from citeloop.jobs.task import Lease
from workers.runtime import quarantine


def suspect(splits):
    lease = Lease(
        KINDS["query"], "", None, is_suspect=True, splits=splits, history=[], submitter=Submitter()
    )
    return AsyncMock(), lease


@pytest.fixture
def use_program(monkeypatch):
    """Set their program. Returns, for each start of one, how many were then alive."""
    start, processes, alive = asyncio.create_subprocess_exec, [], []

    def use(program):
        async def start_program(*_, **options):
            processes.append(await start(sys.executable, "-c", program, **options))
            alive.append(sum(process.returncode is None for process in processes))
            return processes[-1]

        monkeypatch.setattr(asyncio, "create_subprocess_exec", start_program)
        return alive

    return use


async def test_no_more_than_three_isolated_workers_live_at_once(make_settings, use_program):
    alive = use_program("print('ready', flush=True); input()")
    workers = quarantine.Quarantine(make_settings(), "queries")

    await asyncio.gather(*(workers.run(*suspect(splits)) for splits in range(8)))

    assert len(alive) == 8
    assert max(alive) <= 3


async def test_no_task_is_blamed_if_the_child_never_gets_ready(
    make_settings, use_program, monkeypatch
):
    use_program("input()")
    monkeypatch.setattr(quarantine, "_START_SECONDS", 0.1)
    task, lease = suspect(0)

    with pytest.raises(UnavailableError):
        await quarantine.Quarantine(make_settings(), "queries").run(task, lease)
    task.crashed_in_isolation.assert_not_called()
