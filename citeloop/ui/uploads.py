"""A batch of uploads: the form, the question before replacing, and what became of each file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import streamlit as st

from citeloop.client import Client
from citeloop.errors import CiteloopError
from citeloop.schemas import IndexJob
from citeloop.ui.file_row import file_row
from citeloop.ui.markup import explained, show, tag
from citeloop.wording import plural

_REFRESH_SECONDS = 1
_ASKED_AT_ONCE = 20


@dataclass
class _Upload:
    name: str
    state: str = "pending"
    notes: list[str] = field(default_factory=list)
    job: IndexJob | None = None
    """Until it has ended."""
    held: bytes | None = None
    """The file, while its name is taken and the visitor has not said what to do."""

    def send(self, client: Client, data: bytes, *, replace: bool) -> None:
        self.state, self.notes, self.held = "pending", [], None
        try:
            self.job = client.upload(data, self.name, False, replace=replace, keep_readable=True)
        except CiteloopError as error:
            if error.code == "exists":
                self.state, self.held = "waiting", data
            else:
                self.state, self.notes = "failed", [str(error)]

    def follow(self, job: IndexJob) -> None:
        if not job.finished:
            return
        self.job = None
        if not (result := job.result):
            self.state, self.notes = "failed", [job.error.message] if job.error else []
            return
        self.notes = [p.reason for p in (*result.failed, *result.skipped, *result.warnings)]
        outcomes = {
            "failed": result.failed,
            "skipped": result.skipped,
            "replaced": result.updated,
            "unchanged": result.unchanged,
        }
        self.state = next((state for state, happened in outcomes.items() if happened), "added")


def draw_upload_form(client: Client) -> None:
    with st.form("upload", clear_on_submit=True, border=False):
        files = st.file_uploader("Add documents", accept_multiple_files=True)
        if st.form_submit_button("Add to the index", key="new-uploads", width="stretch") and files:
            earlier: list[_Upload] = st.session_state.get("uploads", [])
            uploads = st.session_state.uploads = [
                one for one in earlier if one.job or one.held is not None
            ]
            for file in files:
                uploads.append(upload := _Upload(file.name))
                upload.send(client, file.getvalue(), replace=False)


@st.fragment(run_every=_REFRESH_SECONDS)
def draw_upload_report(client: Client) -> None:
    uploads: list[_Upload] = st.session_state.get("uploads", [])
    if not uploads:
        return
    with st.container(border=True, key="uploads-report"), explained():
        with st.container(key="question-on-replacing"):  # Always there, so the rest never moves.
            if taken := [upload for upload in uploads if upload.held is not None]:
                _ask_before_replacing(client, taken)
        for upload in [upload for upload in uploads if upload.job][:_ASKED_AT_ONCE]:
            job = upload.job and client.job(upload.job)
            assert isinstance(job, IndexJob)
            upload.follow(job)
        states = Counter(upload.state for upload in uploads)
        counts = ", ".join(f"{count:,} {state}" for state, count in sorted(states.items()))
        with st.container(horizontal=True, vertical_alignment="center"):
            show("div.summary", f"{plural(len(uploads), 'file')}: {counts}.", role="status")
            st.button("Close", type="tertiary", on_click=st.session_state.pop, args=("uploads",))
        # What went wrong comes first.
        ordered = sorted(uploads, key=lambda upload: not upload.notes)
        show("div.report", *(file_row(one.state, one.name, one.notes) for one in ordered))


def _ask_before_replacing(client: Client, taken: Sequence[_Upload]) -> None:
    def replace() -> None:
        for upload in taken:
            if upload.held is not None:
                upload.send(client, upload.held, replace=True)

    def keep() -> None:
        for upload in taken:
            upload.state, upload.held = "kept", None
            upload.notes = ["The earlier upload of this name stays."]

    show(
        "div.note.warn",
        tag("div", "There are uploads of these names already. Replace them?"),
        *(tag("div.path", upload.name) for upload in taken),
        role="alert",
    )
    with st.container(horizontal=True):
        st.button("Replace", type="primary", on_click=replace)
        st.button("Keep the earlier", on_click=keep)
