"""How a warning names pages."""

from collections.abc import Iterable
from itertools import groupby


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
