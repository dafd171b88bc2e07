"""The limits on cells, with small programs in place of `workers.runtime.isolated_worker`."""

import asyncio
import sys
from unittest.mock import AsyncMock

import pytest

from citeloop.errors import UnavailableError
from citeloop.jobs.task import Claim
from workers.runtime import quarantine


def suspect(splits):
    return AsyncMock(), Claim("", None, is_new=False, is_suspect=True, splits=splits, history=[])


@pytest.fixture
def cells_run(monkeypatch):
    """Set the cells' program. Returns, for each start of one, how many were then alive."""
    start, processes, alive = asyncio.create_subprocess_exec, [], []

    def use(program):
        async def start_program(*_, **options):
            processes.append(await start(sys.executable, "-c", program, **options))
            alive.append(sum(process.returncode is None for process in processes))
            return processes[-1]

        monkeypatch.setattr(asyncio, "create_subprocess_exec", start_program)
        return alive

    return use


async def test_no_more_than_three_cells_live_at_once(make_settings, cells_run):
    alive = cells_run("print('ready', flush=True); input()")
    cells = quarantine.Quarantine(make_settings(), "queries")

    await asyncio.gather(*(cells.run(*suspect(splits)) for splits in range(8)))

    assert len(alive) == 8
    assert max(alive) <= 3


async def test_a_cell_that_never_gets_ready_convicts_nobody(make_settings, cells_run, monkeypatch):
    cells_run("input()")
    monkeypatch.setattr(quarantine, "_START_SECONDS", 0.1)
    task, claim = suspect(0)

    with pytest.raises(UnavailableError):
        await quarantine.Quarantine(make_settings(), "queries").run(task, claim)
    task.crashed_apart.assert_not_called()
