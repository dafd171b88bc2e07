"""How a warning or an error names pages."""

from collections.abc import Iterable
from itertools import groupby

from citeloop.errors import NotFoundError


def check_page(number: int, total: int) -> None:
    if not 1 <= number <= total:
        raise NotFoundError(f"The file has no page {number}. Ask for one from 1 to {total}.")


def named_pages(pages: Iterable[int]) -> str:
    """Such as `pages 2, 3, 7-12`."""
    numbers = sorted(pages)
    return f"page{'s' * (len(numbers) > 1)} {page_ranges(numbers)}"


def page_ranges(numbers: list[int]) -> str:
    spans = []
    for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in group]
        spans += run if len(run) < 4 else [f"{run[0]}-{run[-1]}"]
    return ", ".join(spans)
