"""What `status` reports: the supervisor's view of the processes, and the API's of itself."""

from contextlib import suppress

from pydantic import BaseModel

from citeloop.cli.terminal import out, plain
from citeloop.errors import CiteloopError
from citeloop.settings import Settings
from citeloop.stack import control
from citeloop.stack.clients import client_of
from citeloop.stack.holding import state_folder_of
from citeloop.stack.ports import LOOPBACK
from citeloop.wording import plural


class ProcessStatus(BaseModel):
    name: str
    pid: int
    ready: bool
    restarts: int
    port: int | None


class Status(BaseModel):
    ready: bool
    problems: dict[str, str] = {}
    warnings: list[str] = []
    indexing: list[str] = []
    """The ids of the index jobs that have not ended. Only the caller's own key's are seen."""
    api_url: str | None = None
    ui_url: str | None = None
    processes: list[ProcessStatus] = []
    data: str | None = None
    knowledge_base: str | None = None
    logs: str | None = None


def read_status(settings: Settings) -> Status:
    if settings.url:
        return _ask_api(settings)
    state_folder = state_folder_of(settings)
    found = Status(
        ready=False,
        data=str(settings.data),
        knowledge_base=state_folder.root.name,
        logs=str(state_folder.logs),
    )
    state = control.send_request(state_folder, "status")
    processes = state.processes if state else []
    urls = {process.name: f"http://{LOOPBACK}:{process.port}" for process in processes}
    found.api_url, found.ui_url = urls.get("api"), urls.get("ui")
    found.processes = [ProcessStatus(**p.model_dump()) for p in processes if p.pid]
    found.problems = {
        process.name: process.paused_because
        or f"It is not up yet. If that lasts, read {state_folder.log(process.name)}."
        for process in processes
        if not process.ready
    }
    found.warnings = [repair for process in processes for repair in process.repairs]
    if found.api_url and "api" not in found.problems:
        try:
            told = _ask_api(settings.replace(url=found.api_url))
        except CiteloopError as error:
            told = Status(ready=False, problems={"api": str(error)})
        absent = [part for part in told.problems.keys() - urls if part.startswith("worker-")]
        remedies = dict.fromkeys(absent, "It is not running. `citeloop up` starts it.")
        found.problems = told.problems | remedies | found.problems
        found.warnings, found.indexing = found.warnings + told.warnings, told.indexing
        found.ready = not found.problems
    return found


def show_status(found: Status) -> None:
    if not found.api_url and not found.processes:
        out.print(plain(f"Nothing is running for {found.data}. Start it with `citeloop up`."))
        return
    places = {"Documents": found.data, "Web page": found.ui_url, "API": found.api_url}
    for label, place in (places | {"Logs": found.logs}).items():
        if place:
            out.print(plain(f"{label:<10} {place}"))
    out.print()
    for process in found.processes:
        restarts = f", {plural(process.restarts, 'restart')}" if process.restarts else ""
        state = "up" if process.ready else "starting"
        out.print(plain(f"  {process.name:<15} {state} (pid {process.pid}{restarts})", "dim"))
    for part, problem in found.problems.items():
        out.print(plain(f"{part}: {problem}", "red"))
    for warning in found.warnings:
        out.print(plain(warning, "yellow"))
    for job_id in found.indexing[:1]:
        advice = f"`citeloop jobs follow {job_id}` shows how far it is."
        out.print(plain(f"Still indexing, so answers may miss documents. {advice}", "yellow"))
    if found.ready:
        out.print(plain("Ready.", "green"))


def _ask_api(settings: Settings) -> Status:
    with client_of(settings, timeout=15, retry_for=0) as client:
        told = Status(api_url=settings.url, **client.readiness().model_dump())
        with suppress(CiteloopError):  # The jobs need Redis and a key, and readiness neither.
            told.indexing = [job.id for job in client.index_jobs().items if not job.finished]
        return told
