"""How an answer looks: as a draft, checked, declined or blocked."""

from collections.abc import Sequence

from citeloop import events
from citeloop.client.numbering import renumbered
from citeloop.client.result_words import CHECKS, call_in_words, checks_summary
from citeloop.schemas import Claim, Query, QueryResult
from citeloop.ui.answer_markup import answer_markup
from citeloop.ui.citations import Citations, marker
from citeloop.ui.markup import Html, show, tag
from citeloop.wording import TOOL_WORDS, plural, without_markers

_VERDICTS = {"declined": "Declined", "blocked": "Blocked by a guardrail"}


def draw_result(result: QueryResult, citations: Citations, key: str) -> None:
    result = renumbered(result)
    markers = [marker(citation, key, place) for place, citation in enumerate(result.citations)]
    if verdict := _VERDICTS.get(result.outcome):
        _draw_refusal(result, verdict)
    else:
        written = {f"[{n}]": markup for n, markup in enumerate(markers, 1)}
        show(f"div.answer.{result.outcome}", *answer_markup(result.answer, written), dir="auto")
    citations.draw(result.citations, key)
    if result.claims:
        claims = (_claim(claim, markers) for claim in result.claims)
        show("details.checks", tag("summary", checks_summary(result.claims)), tag("ul", *claims))
    if result.nearest:
        show("div.label", "The nearest passages")
        citations.draw(result.nearest, f"{key}-nearest", numbered=False)
    if result.partial:
        show("div.note.warn", "This answer may be incomplete.")
    if unread := result.index.pending - result.index.embedding:
        show("div.note.warn", f"{plural(unread, 'document')} had not been indexed yet.")
    if embedding := result.index.embedding:
        show("div.note", f"{plural(embedding, 'document')} could be searched by keyword only.")


def _draw_refusal(result: QueryResult, verdict: str) -> None:
    calls = dict.fromkeys(map(call_in_words, result.tried))
    tried = tag("ul.tried", *(tag("li", call) for call in calls))
    show(
        f"div.answer.{result.outcome}",
        tag("div.label", verdict),
        tag("div.text", result.answer, dir="auto"),
        *([tag("div.label", "What was tried"), tried] if calls else []),
    )


def _claim(claim: Claim, markers: Sequence[Html]) -> Html:
    text = without_markers(claim.text)
    return tag(
        "li",
        tag("div", text, " ", *(markers[place] for place in claim.citations), dir="auto"),
        tag("div.how", f"Checked {CHECKS[claim.checked_by]}"),
    )


def draw_draft(trace: Sequence[events.Event]) -> None:
    draft, status = "", "Waiting for a worker"
    for event in trace:
        match event:
            case events.TokenEvent():
                draft, status = draft + event.text, "Draft, not checked yet"
            case events.ActionEvent():
                words = TOOL_WORDS.get(event.tool)
                draft, status = "", words.doing if words else f"Using {event.tool}"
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
    if (result := query.result) and result.steps:
        usage = result.usage
        facts.append(plural(result.steps, "step"))
        facts.append(f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out")
    if query.started_at and query.finished_at:
        facts.append(f"{(query.finished_at - query.started_at).total_seconds():.1f} s")
    return facts
