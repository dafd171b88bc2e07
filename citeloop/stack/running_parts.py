"""The running parts of one stack, kept equal to what its holders need."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from citeloop.errors import ConflictError
from citeloop.stack.messages import HoldRequest, Process
from citeloop.stack.parts import SERVERS, plan_launch, with_needs
from citeloop.stack.state_folder import StateFolder
from citeloop.stack.supervised_process import SupervisedProcess

# Going on with another value of these would give the command something it did not ask for.
_BINDING = {
    "CITELOOP_MODEL": ("model", "worker-queries"),
    "CITELOOP_EMBEDDING_MODEL": ("api",),
    "CITELOOP_DATA": ("worker-ingest",),
    "CITELOOP_PORT": ("api",),
    "CITELOOP_UI_PORT": ("ui",),
}
_STORES = ("redis", "chroma")
_DEFAULTS = {"CITELOOP_MODEL": "local"}
_PER_COMMAND = {
    "CITELOOP_API_KEY",
    "CITELOOP_HOST",
    "CITELOOP_PORT",
    "CITELOOP_UI_PORT",
    "CITELOOP_CACHE",
}


class RunningParts:
    def __init__(self, state_folder: StateFolder) -> None:
        self.children: dict[str, SupervisedProcess] = {}
        self._state_folder = state_folder
        self._changing = asyncio.Lock()

    async def start(self, request: HoldRequest) -> list[SupervisedProcess]:
        """Start what is missing, and return every part that the request rests on."""
        async with self._changing:
            self._share_servers(request)
            parts = self._parts_of(request)
            self._refuse_conflicts(request, parts)
            for part in parts:
                if part not in self.children:
                    launch = await asyncio.to_thread(
                        plan_launch,
                        part,
                        request.environment,
                        self._state_folder,
                        {name: child.launch for name, child in self.children.items()},
                        usual_ports=request.holder.lasting,
                    )
                    directory, log = Path(request.directory), self._state_folder.log(part)
                    self.children[part] = SupervisedProcess(launch, directory, log)
            return [self.children[part] for part in parts]

    async def keep_only(self, requests: Iterable[HoldRequest]) -> None:
        async with self._changing:
            wanted = {part for request in requests for part in self._parts_of(request)}
            spare = self.children.keys() - wanted
            # Workers hand their jobs back through Redis, so the servers go last.
            for group in (spare - SERVERS.keys(), spare & SERVERS.keys()):
                await asyncio.gather(*(self.children[part].stop() for part in group))
            for part in spare:
                if reservation := self.children.pop(part).launch.reservation:
                    reservation.close()

    def outside_servers(self) -> dict[str, str]:
        """The addresses of the user's own Redis and Chroma, where the running API uses them."""
        if not (api := self.children.get("api")):
            return {}
        outside = [SERVERS[part] for part in _STORES if part not in api.launch.needs]
        return {name: api.launch.environment[name] for name in outside}

    def ignored_settings(self, request: HoldRequest) -> list[str]:
        workers = [part for part in self._parts_of(request) if part.startswith("worker-")]
        return sorted(
            name
            for name, value in request.environment.items()
            if name.startswith(("CITELOOP_", "TAVILY_", "AWS_"))
            and value
            and name not in _PER_COMMAND
            if any(self.children[part].launch.environment.get(name) != value for part in workers)
        )

    def processes(self) -> list[Process]:
        return [
            Process(
                name=name,
                pid=child.pid,
                ready=child.ready,
                restarts=child.restarts,
                port=child.launch.port,
                needs=child.launch.needs,
                paused_because=child.paused_because,
                repairs=child.repairs,
            )
            for name, child in self.children.items()
        ]

    def _parts_of(self, request: HoldRequest) -> list[str]:
        running = {name: child.launch.needs for name, child in self.children.items()}
        return with_needs(request.holder.parts, request.environment, running)

    def _share_servers(self, request: HoldRequest) -> None:
        """A worker on another Redis than the API's would never see a job."""
        if not (api := self.children.get("api")):
            return
        for name in (SERVERS[part] for part in _STORES):
            # The addresses can hold passwords, so the message leaves them out.
            if request.environment.get(name) not in (None, "", api.launch.environment[name]):
                raise _conflict(f"another {name}")
        request.environment |= self.outside_servers()

    def _refuse_conflicts(self, request: HoldRequest, parts: list[str]) -> None:
        for name, users in _BINDING.items():
            wanted = request.environment.get(name)
            for part in self.children.keys() & parts & set(users):
                actual = self.children[part].launch.environment.get(name) or _DEFAULTS.get(name)
                if wanted and wanted != actual:
                    raise _conflict(f"{name} = {actual or 'its default'}, not {wanted}")


def _conflict(difference: str) -> ConflictError:
    return ConflictError(
        f"This folder's stack is running with {difference}. Leave that setting out, or stop the "
        "stack first with `citeloop down`.",
        code="stack_conflict",
    )
