"""Writes the answer: the draft with its markers mended, and without the claims that failed."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby

from agent.check.draft import TABLE_RULE, Draft, Statement
from agent.check.findings import Finding
from agent.evidence.source import cite, join_quotes
from citeloop.schemas import Citation, Claim

_CLOSING = " .!?。！？|:,;"
_EMPTY_CELL = "—"


def write_answer(
    draft: Draft, findings: Sequence[Finding], left_out: Collection[Statement] = ()
) -> tuple[str, list[Citation], list[Claim]]:
    by_claim = {finding.claim: finding for finding in findings}
    runs = join_quotes(q for finding in findings for q in [*finding.quotes, *finding.conflicts])
    used = {c: list(dict.fromkeys(q.source.n for q in f.quotes)) for c, f in by_claim.items()}
    text, claims = "", []
    reached = 0
    for (line_start, line_end), group in groupby(draft.statements, key=lambda s: s.line):
        line = list(group)
        if _loses_line(line, left_out):
            text += _between(draft, reached, line_start)
            following = draft.text[line_end + 1 :].partition("\n")[0]
            reached = line_end + 1 + (len(following) + 1 if TABLE_RULE.match(following) else 0)
            continue
        for statement in line:
            text += _between(draft, reached, statement.start)
            reached = statement.end
            if statement in left_out:
                text = text + _EMPTY_CELL if statement.shape == "cell" else text.rstrip(" ")
                continue
            written = _with_markers(draft, statement, used, left_out)
            if (finding := by_claim.get(statement)) and finding.checked_by:
                quoted = [i for i, run in enumerate(runs) if set(run) & set(finding.quotes)]
                span = {"start": len(text), "end": len(text) + len(written)}
                claims.append(
                    Claim(text=written, citations=quoted, checked_by=finding.checked_by, **span)
                )
            text += written
    text += _between(draft, reached, len(draft.text))
    return _trimmed(text, claims), [cite(run) for run in runs], claims


def _loses_line(line: Sequence[Statement], left_out: Collection[Statement]) -> bool:
    """A row goes when its name does, or all of its cells."""
    if line[0] in left_out and line[0].shape == "title":
        return True
    stating = [statement for statement in line if statement.shape != "title"]
    return bool(stating) and all(statement in left_out for statement in stating)


def _with_markers(
    draft: Draft,
    statement: Statement,
    used: dict[Statement, list[int]],
    left_out: Collection[Statement],
) -> str:
    """Markers that name the evidence which it does rest on, and which those that share them do."""
    group = [other for other in used if statement in (other, other.closer)]
    kept = {n for other in group or used for n in used[other]}
    own = [marker for marker in statement.markers if marker.end() <= statement.end]
    shown = [int(marker["n"]) for marker in own]
    if not own and statement.closer and statement.closer not in left_out:
        shown = [n for n in statement.closer.cited if statement.closer in used]
    added = "".join(f"[{n}]" for n in used.get(statement, ()) if n not in shown)
    text = draft.text[statement.start : statement.end]
    if added and not own:
        end = len(text.rstrip(_CLOSING))
        return f"{text[:end]} {added}{text[end:]}"
    for marker in reversed(own):
        start, end = (offset - statement.start for offset in marker.span())
        replacement = marker[0] * (int(marker["n"]) in kept) + added * (marker is own[-1])
        before = (
            text[:start] if replacement or text[end : end + 1] == "[" else text[:start].rstrip()
        )
        text = before + replacement + text[end:]
    return text


def _between(draft: Draft, start: int, end: int) -> str:
    """What stands between statements. A marker there has moved up to its claim."""
    return re.sub(r"\[\d+\]", "", draft.text[start:end])


def _trimmed(text: str, claims: Sequence[Claim]) -> str:
    lost = len(text) - len(text.lstrip())
    for claim in claims:
        claim.start, claim.end = claim.start - lost, claim.end - lost
    return text.strip()
