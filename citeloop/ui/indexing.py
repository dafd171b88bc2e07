"""One progress bar for all index jobs that are under way, and then how the last one ended."""

from collections.abc import Sequence
from statistics import fmean

import streamlit as st

from citeloop.client import Client
from citeloop.events import ProgressEvent
from citeloop.schemas import IndexJob
from citeloop.ui.follower import follow
from citeloop.ui.markup import explained, show, show_problem, tag
from citeloop.wording import plural

_REFRESH_SECONDS = 0.7
_MOST_FOLLOWED = 3
_READING = 0.25
"""About the share of a job's time that passes before embedding starts."""


@st.fragment(run_every=_REFRESH_SECONDS)
def draw_indexing(client: Client) -> None:
    with explained():
        jobs = client.index_jobs().items
        if unfinished := [job for job in reversed(jobs) if not job.finished]:
            _draw_progress(client, unfinished)
        else:
            st.session_state.pop("index_shares", None)
            # A batch of uploads is many jobs, and has a report of its own.
            if jobs and not st.session_state.get("uploads"):
                _draw_outcome(jobs[0])


def _draw_progress(client: Client, unfinished: Sequence[IndexJob]) -> None:
    """A job that has ended stays in the sum until all have, so that the bar never starts over."""
    shares: dict[str, float] = st.session_state.setdefault("index_shares", {})
    shares |= dict.fromkeys(shares.keys() - {job.id for job in unfinished}, 1.0)
    latest: list[ProgressEvent] = []
    for place, job in enumerate(unfinished):
        events = follow(client, job).events if place < _MOST_FOLLOWED else []
        reports = [event for event in events if isinstance(event, ProgressEvent)][-20:]
        shares[job.id] = max([shares.get(job.id, 0), *map(_share_done, reports)])
        latest += reports[-1:]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(min(fmean(shares.values()), 1.0))
        if st.button("Cancel"):
            for job in unfinished:
                client.cancel(job)
    show("div.facts", *(tag("span", fact) for fact in _facts(latest) if fact), role="status")


def _share_done(report: ProgressEvent) -> float:
    if report.chunks:
        return _READING + (1 - _READING) * (report.embedded or 0) / report.chunks
    files = report.done + (report.page or 0) / (report.pages or 1)
    return _READING * min(files / max(report.total, 1), 1)


def _facts(latest: Sequence[ProgressEvent]) -> list[str | None]:
    if not latest or not (now := latest[0]).total:
        return ["Starting"]
    if now.chunks:
        embedded = f"Embedded {now.embedded:,} of {plural(now.chunks, 'chunk')}"
        return [embedded, "Keywords find the files already"]
    return [f"Read {now.done:,} of {plural(now.total, 'file')}", now.path, now.detail]


def _draw_outcome(job: IndexJob) -> None:
    if result := job.result:
        counts = {
            "added": result.added,
            "updated": result.updated,
            "removed": result.removed,
            "unchanged": result.unchanged,
            "skipped": len(result.skipped),
            "failed": len(result.failed),
        }
        summary = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        show("div.facts", f"The last index job: {summary or 'nothing to do'}.")
    elif job.status == "cancelled":
        show("div.note", "The last index job was cancelled. The files that it finished are kept.")
    elif job.error:
        show_problem(job.error.message)
