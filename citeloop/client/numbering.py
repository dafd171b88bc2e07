"""Numbers an answer's citations as a reader expects: from 1, in reading order, one for each quote.

In a result, `[n]` is the number of the evidence, as the trace, threads and memories know it. So
the only citation can be [6], and three quotes from one reading are all [2]. Programs rely on that,
which is why only what is shown to people is renumbered.
"""

import re
from collections.abc import Iterator

from citeloop.schemas import Claim, QueryResult

_CODE_OR_MARKER = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`|\[(?P<n>\d{1,9})\]", re.DOTALL)


def renumbered(result: QueryResult) -> QueryResult:
    """A copy in which `citations[0]` is [1], and whose claims still fit its answer."""
    numbers: dict[int, int] = {}  # By index into the citations.
    answer, reached = "", 0
    growth: list[tuple[int, int]] = []
    for marker, cited in _markers(result):
        own = sorted(numbers.setdefault(index, len(numbers) + 1) for index in cited)
        written = "".join(f"[{n}]" for n in own)
        answer += result.answer[reached : marker.start()] + written
        reached = marker.end()
        growth.append((reached, len(written) - len(marker[0])))
    for index in range(len(result.citations)):
        numbers.setdefault(index, len(numbers) + 1)

    def moved(offset: int) -> int:
        return offset + sum(more for end, more in growth if end <= offset)

    claims = [
        claim.model_copy(
            update={
                "start": moved(claim.start),
                "end": moved(claim.end),
                "citations": sorted(numbers[index] - 1 for index in claim.citations),
            }
        )
        for claim in result.claims
    ]
    citations = [result.citations[i].model_copy(update={"n": n}) for i, n in numbers.items()]
    answer += result.answer[reached:]
    return result.model_copy(update={"answer": answer, "citations": citations, "claims": claims})


def _markers(result: QueryResult) -> Iterator[tuple[re.Match[str], list[int]]]:
    """Each marker, with the citations that it stands for."""
    markers = [match for match in _CODE_OR_MARKER.finditer(result.answer) if match["n"]]
    claimed = {index for claim in result.claims for index in claim.citations}
    for marker in markers:
        same = [i for i, cited in enumerate(result.citations) if cited.n == int(marker["n"])]
        meant = {i for claim in _covered(marker, markers, result) for i in claim.citations}
        # A marker outside every claim points to a source that says otherwise.
        if same:
            own = [i for i in same if i in meant] or [i for i in same if i not in claimed]
            yield marker, own or same


def _covered(
    marker: re.Match[str], markers: list[re.Match[str]], result: QueryResult
) -> Iterator[Claim]:
    """The claim that holds the marker, and those before it on its line that have none."""
    line_start = result.answer.rfind("\n", 0, marker.start()) + 1
    for claim in reversed(result.claims):
        if claim.start <= marker.start() and claim.end > line_start:
            is_marked = any(claim.start <= other.start() < claim.end for other in markers)
            if is_marked and claim.end <= marker.start():
                return
            yield claim
