"""Turns the sentences that support an answer into its citations."""

from collections.abc import Sequence

from agent.check.source import Sentence
from citeloop.schemas import Citation

# Quotes this close are given as one, with the text between them.
_JOINED_GAP = 200


def cite(quotes: Sequence[Sentence]) -> list[Citation]:
    """A long reading that is quoted in several places gives several citations with its number."""
    runs: list[list[Sentence]] = []
    for quote in sorted(quotes, key=lambda quote: (quote.source.n, quote.start)):
        if runs and _continues(runs[-1][-1], quote):
            runs[-1].append(quote)
        else:
            runs.append([quote])
    return [run[0].source.evidence.cite(run[0].start, run[-1].end) for run in runs]


def _continues(last: Sentence, quote: Sentence) -> bool:
    evidence = quote.source.evidence
    return (
        last.source is quote.source
        and quote.start - last.end <= _JOINED_GAP
        and evidence.place(last.start) == evidence.place(quote.start)
    )
