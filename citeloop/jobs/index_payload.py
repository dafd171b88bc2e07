"""What an index job stores of its request."""

from citeloop.schemas import IndexRequest


class IndexPayload(IndexRequest):
    removed: int | None = None
    """Uploads that were deleted just before, and so are gone by the time that the job looks."""
