"""A review's grid is its job's batches, row by row. They are kept as long as the job."""

import json
from collections.abc import Iterator, Sequence

from citeloop.errors import InvalidInputError, TooLargeError
from citeloop.jobs.task import BatchOutcome
from citeloop.schemas import ReviewCell, ReviewColumn, ReviewRequest, ReviewRow
from citeloop.settings import Settings
from citeloop.wording import plural


def check_review_size(documents: int, request: ReviewRequest, settings: Settings) -> None:
    if not documents:
        raise InvalidInputError(
            "There is no document to review. Check the paths, or index the folder.",
            code="no_documents",
        )
    if (cells := documents * len(request.columns)) > settings.max_review_cells:
        raise TooLargeError(
            f"{plural(documents, 'document')} by {plural(len(request.columns), 'question')} are "
            f"{cells:,} cells, and a review may have {settings.max_review_cells:,}. Choose fewer, "
            "or raise CITELOOP_MAX_REVIEW_CELLS.",
            code="too_many_cells",
        )


def cell_of(column: str, outcome: BatchOutcome) -> ReviewCell:
    if outcome.result:
        return ReviewCell.model_validate_json(outcome.result).model_copy(update={"column": column})
    if outcome.error:
        return ReviewCell(column=column, outcome="failed", answer=outcome.error.message)
    return ReviewCell(column=column, outcome="pending")


def rows_of(
    columns: Sequence[ReviewColumn], outcomes: Sequence[BatchOutcome]
) -> Iterator[ReviewRow]:
    for first in range(0, len(outcomes), len(columns)):
        row = zip(columns, outcomes[first : first + len(columns)], strict=True)
        cells = [cell_of(column.name, outcome) for column, outcome in row]
        yield ReviewRow(path=json.loads(outcomes[first].payload)["path"], cells=cells)
