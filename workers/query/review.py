"""A review's own task: it lays the grid out, and sums it up when the last cell has ended."""

from collections import Counter

from agent.loop.runner import Runner
from agent.tools.cells import CellPlace, CellTerms
from citeloop.events import ReviewedEvent
from citeloop.jobs.reviews import cell_of, check_review_size
from citeloop.jobs.task import Lease, Task
from citeloop.schemas import FileProblem, QueryOptions, ReviewRequest, ReviewResult
from citeloop.settings import Settings
from workers.query.cells import start_cells


async def run_review(task: Task, lease: Lease, runner: Runner, settings: Settings) -> None:
    """The checkpoint is the result as far as the plan gives it."""
    await task.start()
    if lease.checkpoint is None:
        await _plan(task, lease, runner, settings)
        return
    result = ReviewResult.model_validate_json(lease.checkpoint)
    cells = [cell_of("", outcome) for outcome in await task.batch_outcomes()]
    result = result.model_copy(update=Counter(cell.outcome for cell in cells))
    result.usage = await task.batch_usage()
    task.metrics.count("tokens", "input", amount=result.usage.input_tokens)
    task.metrics.count("tokens", "output", amount=result.usage.output_tokens)
    cited = dict.fromkeys(citation.source for cell in cells for citation in cell.citations)
    await task.succeed(result, ReviewedEvent(result=result), "reviewed", cited=list(cited))


async def _plan(task: Task, lease: Lease, runner: Runner, settings: Settings) -> None:
    request = ReviewRequest.model_validate_json(lease.payload)
    documents = await runner.documents(lease.submitter.owner(settings), request.paths)
    check_review_size(len(documents), request, settings)
    unread = [document for document in documents if document.version is None]
    result = ReviewResult(
        documents=len(documents),
        skipped=[
            FileProblem(path=d.path, reason=d.reason or "") for d in unread if d.state != "pending"
        ],
        pending=[document.path for document in unread if document.state == "pending"],
    )
    columns = range(len(request.columns))
    places = [CellPlace(path=d.path, column=column) for d in documents for column in columns]
    terms = CellTerms(columns=request.columns, options=request.options or QueryOptions())
    await start_cells(task, terms, places, settings, result.model_dump_json())
