"""Collects a job's trace in the background, so that drawing never waits for the next event."""

import threading

import streamlit as st

from citeloop.client import Client
from citeloop.errors import CiteloopError
from citeloop.events import Event
from citeloop.schemas import AnyJob

REFRESH_SECONDS = 0.3


class Follower:
    def __init__(self, client: Client, job: AnyJob) -> None:
        self.job_id = job.id
        self.events: list[Event] = []
        self.error: CiteloopError | None = None
        self._thread = threading.Thread(target=self._collect, args=(client, job), daemon=True)
        self._thread.start()

    @property
    def ended(self) -> bool:
        return not self._thread.is_alive()

    def wait(self) -> None:
        self._thread.join()

    def _collect(self, client: Client, job: AnyJob) -> None:
        try:
            for event in client.trace(job):
                self.events.append(event)
        except CiteloopError as error:
            self.error = error


def follow(client: Client, job: AnyJob) -> Follower:
    """This session's follower of `job`. A finished job's trace is whole on return."""
    followers: dict[str, Follower] = st.session_state.setdefault("followers", {})
    for job_id, other in list(followers.items()):
        if other.ended and (job_id != job.id or other.error):
            del followers[job_id]
    if job.id not in followers:
        followers[job.id] = Follower(client, job)
    if job.finished:
        followers[job.id].wait()
    return followers[job.id]


def redraw_when_ended(follower: Follower) -> None:
    """Call from a fragment that refreshes itself, and that is drawn only for an unfinished job."""
    if follower.error:
        raise follower.error
    if follower.ended:
        st.rerun()
