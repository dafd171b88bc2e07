"""Makes a run of a cell, and a cell of the run's result."""

import re
from datetime import UTC, datetime

from agent.check import talk
from agent.check.values import Value, find_values
from agent.evidence.language import detect_language
from agent.loop.request import RunRequest
from agent.tools.cells import CellPlace, CellTerms
from citeloop.errors import DeadlineExceededError
from citeloop.schemas import CellValue, Owner, QueryResult, ReviewCell, ReviewColumn

NOT_FOUND = "Not found."
OVER_BUDGET = "The run's tokens were used up. Raise CITELOOP_TOKEN_BUDGET, or run a review."

_DOCUMENT_TOOLS = ("vector_search", "file_search", "file_read", "table_query")
_MARKER = re.compile(r" ?\[\d+\]")
_OPENING = re.compile(r"(?!No\. ?\d)[^,.:;!—，。]*")
_DENIES = re.compile(r"\b(?:not|no|never)\b(?! (?:\w+ ){0,2}(?:than|exceed))|n['’]t", re.I)
_NUMBERED = re.compile(
    r"(?:§|\b(?:clause|section|article|schedule|annex|appendix|exhibit|page)) ?$", re.I
)
_THREE_PLACES = re.compile(r"(?<![\d,])[1-9]\d{0,2}\.\d{3}\b")
_HOW_TO_ANSWER = {
    "text": "Answer in as few words as are clear.",
    "number": "Answer with the one figure that was asked for, and its unit.",
    "date": "Answer with the one date that was asked for.",
    "yes_no": 'Begin with "Yes," or "No,", and give the reason. If the document does not say, '
    "neither is right: say that you could not find the answer.",
}


def cell_request(terms: CellTerms, place: CellPlace, owner: Owner, tools: list[str]) -> RunRequest:
    """`tools` are the service's. A cell has only those that read its document."""
    column, options = terms.columns[place.column], terms.options
    allowed = [name for name in options.tools or tools if name in _DOCUMENT_TOOLS]
    changes: dict[str, object] = {"tools": [] if place.section else allowed}
    if terms.deadline:
        if (seconds := (terms.deadline - datetime.now(UTC)).total_seconds()) <= 0:
            raise DeadlineExceededError(
                "The run's time was up. Raise its timeout, or run a review."
            )
        changes["timeout"] = seconds
    what = "one section of a document, which is given below" if place.section else "one document"
    how = "" if place.section else _HOW_TO_ANSWER[column.type]
    return RunRequest(
        question=column.question,
        paths=[place.path],
        options=options.model_copy(update=changes),
        owner=owner,
        cell=place,
        instructions=f"The question is about {what}, and you can read no other. {how}".strip(),
    )


def as_cell(column: ReviewColumn, result: QueryResult) -> ReviewCell:
    if result.outcome == "blocked":
        return ReviewCell(column=column.name, outcome="blocked", answer=result.answer)
    if result.outcome != "answered":
        return ReviewCell(column=column.name, outcome="declined", answer=NOT_FOUND)
    return ReviewCell(
        column=column.name,
        outcome="answered",
        answer=result.answer,
        value=_value(column, result),
        citations=result.citations,
    )


def _value(column: ReviewColumn, result: QueryResult) -> CellValue:
    """From the checked words alone. None where they give no value, or more than one."""
    text = _MARKER.sub("", result.answer).strip()
    if column.type == "text":
        return text
    if column.type == "yes_no":
        opening = match[0] if (match := _OPENING.match(text)) else ""
        return not talk.is_denial(opening) if opening and talk.is_verdict(opening) else None
    language = detect_language(text)
    asked = {value.text for value in find_values(column.question, language)}
    stated = [value for value in find_values(text, language) if value.text not in asked]
    # "30 days after 3 May" has a date, and is another.
    if _DENIES.search(text) or (
        column.type == "date" and any(v.dimension == "duration" for v in stated)
    ):
        return None
    values = [value for value in stated if value.kind == column.type]
    found = _dates(values) if column.type == "date" else _numbers(values, text)
    return found.pop() if len(found) == 1 else None


def _dates(values: list[Value]) -> set[CellValue]:
    periods = (reading.period for value in values for reading in value.readings)
    return {f"{p.year:04}-{p.month:02}-{p.day:02}" for p in periods if p.year and p.month and p.day}


def _numbers(values: list[Value], text: str) -> set[CellValue]:
    """In "Clause 9 gives 30 days", the figure with a unit is the one."""
    values = [value for value in values if value.unit or not _NUMBERED.search(text, 0, value.start)]
    sure = [value for value in values if not value.doubtful] or values
    return {_number(value, text) for value in [v for v in sure if v.unit] or sure}


def _number(value: Value, text: str) -> CellValue:
    """Brackets round an amount may or may not be its sign, and €1.250 may be over a thousand."""
    is_bracketed = text[: value.start].endswith("(") or "(" in value.text
    if value.is_money and value.scale == 1 and (is_bracketed or _THREE_PLACES.search(value.text)):
        return None
    return int(value.number) if value.number == int(value.number) else float(value.number)
