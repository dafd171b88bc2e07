"""How an answer looks: as a draft, checked, declined or blocked."""

import re
from collections.abc import Collection, Iterator, Sequence

from citeloop import events
from citeloop.client.answer_tables import AnswerTable, split_tables
from citeloop.schemas import Query, QueryResult
from citeloop.ui.markup import Html, show, tag
from citeloop.ui.sources import Sources
from citeloop.wording import plural

# A full Markdown parser would also take the signs out of `2*3*4`, `__init__` and a link, and
# renumber a list, after the check.
_STYLED = re.compile(
    r"(?P<marker>\[\d{1,9}\])"
    r"|^```\w*\n(?P<pre>(?s:.+?))\n```$\n?"
    r"|(?<!`)`(?P<code>[^`\n]+)`(?!`)"
    r"|(?<![^\s(])\*\*(?P<strong>[^\s*/](?:[^*\n]*[^\s*])?)\*\*(?![\w*])",
    re.MULTILINE,
)
_VERDICTS = {"declined": "Declined", "blocked": "Blocked by a guardrail"}


def draw_result(result: QueryResult, sources: Sources, key: str) -> None:
    markers = {f"[{citation.n}]" for citation in result.citations}
    verdict = _VERDICTS.get(result.outcome)
    tried = tag("ul.tried", *(tag("li", call) for call in result.tried))
    show(
        f"div.answer.{result.outcome}",
        verdict and tag("div.label", verdict),
        tag("div.text", *styled(result.answer, markers), dir="auto"),
        *([tag("div.label", "What was tried"), tried] if result.tried else []),
    )
    sources.draw(result.citations, key)
    if result.nearest:
        show("div.label", "The nearest passages")
        sources.draw(result.nearest, f"{key}-nearest", numbered=False)
    if result.partial:
        show("div.note.warn", "This answer may be incomplete.")
    if pending := result.index.pending:
        show("div.note.warn", f"{plural(pending, 'document')} had not been indexed yet.")


def styled(answer: str, markers: Collection[str]) -> Iterator[str]:
    """The answer as text, but for its tables, its citations' markers, bold words and code."""
    for part in split_tables(answer):
        yield from _spans(part, markers) if isinstance(part, str) else [_table(part, markers)]


def _table(table: AnswerTable, markers: Collection[str]) -> Html:
    def row(element: str, cells: Sequence[str]) -> Html:
        aligned = zip(table.alignments, cells, strict=True)
        return tag("tr", *(tag(f"{element}.{to}", *_spans(text, markers)) for to, text in aligned))

    rows = [row("th", table.header), *(row("td", cells) for cells in table.rows)]
    return tag("div.table", tag("table", *rows))


def _spans(text: str, markers: Collection[str]) -> Iterator[str]:
    reached = 0
    for match in _STYLED.finditer(text):
        yield text[reached : match.start()]
        reached = match.end()
        if marker := match["marker"]:
            yield tag("span.marker", marker) if marker in markers else marker
        elif bold := match["strong"]:
            yield tag("strong", *_spans(bold, markers))
        else:
            yield tag("pre" if match["pre"] else "code", match["pre"] or match["code"])
    yield text[reached:]


def draw_draft(trace: Sequence[events.Event]) -> None:
    draft, status = "", "Waiting for a worker"
    for event in trace:
        match event:
            case events.TokenEvent():
                draft, status = draft + event.text, "Draft, not checked yet"
            case events.ActionEvent():
                draft, status = "", f"Running {event.tool}"
            case events.ProgressEvent():
                draft, status = "", f"Read {event.done:,} of {event.total:,}"
            case events.WaitingEvent():
                draft, status = "", "Waiting"
            case events.QueuedEvent() | events.GuardrailEvent() | events.NoticeEvent():
                pass
            case events.JudgementEvent():
                status = "Draft, being checked"
            case _:
                draft, status = "", "Thinking"
    show("div.draft", tag("div.label.busy", status), tag("div.text", draft, dir="auto"))


def facts_of(query: Query) -> list[str]:
    facts = []
    if result := query.result:
        if result.outcome == "answered":
            facts.append(f"Confidence {result.confidence:.0%}")
        usage = result.usage
        facts.append(plural(result.steps, "step"))
        facts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    if query.started_at and query.finished_at:
        facts.append(f"{(query.finished_at - query.started_at).total_seconds():.1f} s")
    return facts
