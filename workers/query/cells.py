"""Cells as tasks: each is a batch of its job, which any query worker may take."""

from collections.abc import Mapping, Sequence

from agent.loop.runner import Runner
from agent.tools.cells import CellPlace, CellTerms, FilledCells
from citeloop.errors import ConfigurationError
from citeloop.events import Event
from citeloop.jobs.reviews import cell_of
from citeloop.jobs.task import Lease, Task
from citeloop.schemas import Usage
from citeloop.settings import Settings

# A budget is looked at when a cell starts, so it can be overrun by the cells in flight.
_AT_ONCE_ON_A_BUDGET = 16


class WaitsForCells(Exception):  # noqa: N818 - a signal, like StopIteration
    """Ends a run's attempt. It goes on from its checkpoint when the cells have ended."""

    def __init__(self, terms: CellTerms, places: Sequence[CellPlace]) -> None:
        self.terms, self.places = terms, places


async def start_cells(
    task: Task,
    terms: CellTerms,
    places: Sequence[CellPlace],
    settings: Settings,
    checkpoint: str | None = None,
) -> None:
    """Only so many run at once, which leaves slots, the processor and the model to questions."""
    slots = settings.query_concurrency
    at_once = min(settings.review_concurrency, max(slots - max(slots // 8, 1), 1))
    if terms.token_budget is not None:
        at_once = min(at_once, _AT_ONCE_ON_A_BUDGET)
    if settings.model_provider == "local":  # It serves one request at a time.
        at_once = 1
    await task.fan_out(
        [place.model_dump_json(exclude_defaults=True) for place in places],
        checkpoint,
        shared=terms.model_dump_json(exclude_none=True),
        per_worker=at_once,
        token_budget=terms.token_budget,
    )


async def ended_cells(task: Task, terms: CellTerms, places: Sequence[CellPlace]) -> FilledCells:
    """A worker's `CellRunner`."""
    shared = await task.shared()
    if shared is None or CellTerms.model_validate_json(shared).call != terms.call:
        raise WaitsForCells(terms, places)
    cells = []
    for outcome in await task.batch_outcomes():
        place = CellPlace.model_validate_json(outcome.payload)
        cells.append((place, cell_of(terms.columns[place.column].name, outcome)))
    return FilledCells(cells, await task.batch_usage())


async def run_cell(task: Task, lease: Lease, runner: Runner, settings: Settings) -> None:
    await runner.admission(is_background=True)
    await task.start()
    if (shared := await task.shared()) is None:
        raise ConfigurationError("Redis has lost this cell's question. Set noeviction there.")
    terms, place = (
        CellTerms.model_validate_json(shared),
        CellPlace.model_validate_json(lease.payload),
    )
    owner = lease.submitter.owner(settings)
    cell, usage = await runner.run_cell(terms, place, owner, _Checkpoints(task), lease.checkpoint)
    await task.finish_batch(cell.model_dump_json(exclude_none=True), usage)


class _Checkpoints:
    """A journal that keeps no events, since thousands of cells share their job's trace."""

    def __init__(self, task: Task) -> None:
        self._task = task

    async def record(
        self,
        events: Sequence[Event],
        *,
        checkpoint: str | None = None,
        observations: Mapping[str, str] | None = None,
        question: str | None = None,
        usage: Usage | None = None,
    ) -> None:
        if checkpoint:
            await self._task.record([], checkpoint=checkpoint, usage=usage)
