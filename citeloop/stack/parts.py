"""The parts of the local stack: what each needs, and how it is started.

A part's settings are the environment of the command that first asked for it.
"""

import secrets
import socket
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from citeloop.service_packages import require_unhidden
from citeloop.stack.chroma_server import chroma_command
from citeloop.stack.ports import LOOPBACK, free_port, require_free, reserve
from citeloop.stack.redis_server import find_redis, redis_command
from citeloop.stack.state_folder import StateFolder

Environment = Mapping[str, str]

# A server whose address is already in the environment is somebody else's to run.
SERVERS = {
    "redis": "CITELOOP_REDIS_URL",
    "chroma": "CITELOOP_CHROMA_URL",
    "model": "CITELOOP_MODEL_URL",
}
# The workers need the API only because its /readyz says when they are up.
_NEEDS = {
    "api": ("redis", "chroma"),
    "worker-queries": ("redis", "chroma", "model", "api"),
    "worker-ingest": ("redis", "chroma", "api"),
    "ui": ("api",),
    "watcher": ("api", "worker-ingest"),
}
_MODULES = {
    "model": ["citeloop.stack.model_server"],
    "api": ["api"],
    "worker-queries": ["workers", "queries"],
    "worker-ingest": ["workers", "ingest"],
    "ui": ["citeloop.ui"],
    "watcher": ["citeloop.stack.watcher"],
}
_LISTENERS = {*SERVERS, "api", "ui"}
_USUAL_PORTS = {"api": 8000, "ui": 8501}
_PORT_SETTINGS = {"api": ("CITELOOP_PORT", "--port"), "ui": ("CITELOOP_UI_PORT", "--ui-port")}


@dataclass
class Launch:
    name: str
    command: list[str]
    environment: dict[str, str]
    needs: list[str]
    port: int | None = None
    reservation: socket.socket | None = None
    # The folder in which Redis or Chroma keeps its data.
    store: Path | None = None
    # The variables through which other parts and commands reach this one.
    exports: dict[str, str] = field(default_factory=dict)

    @property
    def url(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"


def needs_of(part: str, environment: Environment) -> list[str]:
    return [need for need in _NEEDS.get(part, ()) if _is_ours(need, environment)]


def with_needs(
    parts: Iterable[str], environment: Environment, running: Mapping[str, Sequence[str]]
) -> list[str]:
    """`parts` and all that they need, needs first. A running part keeps the needs that it had."""
    ordered: dict[str, None] = {}

    def visit(part: str) -> None:
        for need in running[part] if part in running else needs_of(part, environment):
            visit(need)
        ordered[part] = None

    for part in sorted(parts):
        if _is_ours(part, environment):
            visit(part)
    return list(ordered)


def plan_launch(
    part: str,
    environment: Environment,
    state_folder: StateFolder,
    running: Mapping[str, Launch],
    *,
    usual_ports: bool,
) -> Launch:
    """Addresses are fixed before anything starts, so that all parts can start side by side."""
    if part == "api":  # No worker starts without it.
        require_unhidden("api", "workers", "agent")
    needs = needs_of(part, environment)
    variables = {**environment, "CITELOOP_HOST": LOOPBACK}
    for need in needs:
        variables |= running[need].exports
    if part.startswith("worker-"):
        # Nobody takes over on a laptop: what is unfinished resumes at the next start.
        variables.setdefault("CITELOOP_DRAIN_TIMEOUT", "2")
    command = [sys.executable, "-P", "-m", *_MODULES.get(part, [])]
    launch = Launch(part, command, variables, needs)
    if part in _LISTENERS:
        launch.port = _choose_port(launch, environment, usual_ports)
        variables["CITELOOP_PORT"] = str(launch.port)
        _wire_up(launch, launch.port, state_folder)
    return launch


def _wire_up(launch: Launch, port: int, state_folder: StateFolder) -> None:
    variables, secret = launch.environment, secrets.token_hex(24)
    match launch.name:
        case "redis":
            program = find_redis(Path(variables["CITELOOP_CACHE"]), path=variables.get("PATH"))
            launch.store = state_folder.store("redis")
            launch.command = redis_command(program, launch.store, port, secret)
            launch.exports = {"CITELOOP_REDIS_URL": f"redis://:{secret}@{LOOPBACK}:{port}/0"}
        case "chroma":
            launch.store = state_folder.store("chroma")
            launch.command = chroma_command(launch.store, port)
            launch.exports = {"CITELOOP_CHROMA_URL": launch.url}
        case "model":
            variables["CITELOOP_MODEL_API_KEY"] = secret
            launch.exports = {
                "CITELOOP_MODEL_URL": f"{launch.url}/v1",
                "CITELOOP_MODEL_API_KEY": secret,
            }
        case "api":
            launch.exports = {"CITELOOP_URL": launch.url}
            # Whoever can reach the supervisor owns the stack's files, so needs no key of theirs.
            keys = variables.get("CITELOOP_API_KEYS", "").strip(",")
            if keys or variables.get("CITELOOP_OIDC_ISSUER"):
                variables["CITELOOP_API_KEYS"] = f"{keys},local-stack:{secret}"
                launch.exports["CITELOOP_API_KEY"] = secret
                if admins := variables.get("CITELOOP_ADMINS", "").strip(","):
                    variables["CITELOOP_ADMINS"] = f"{admins},local-stack"
        case "ui":
            variables["CITELOOP_UI_PORT"] = str(port)
            # Any local user can open the page, so it must ask each visitor for a key.
            variables.pop("CITELOOP_API_KEY", None)


def _is_ours(part: str, environment: Environment) -> bool:
    if part == "model" and not (environment.get("CITELOOP_MODEL") or "local").startswith("local"):
        return False
    return not (part in SERVERS and environment.get(SERVERS[part]))


def _choose_port(launch: Launch, environment: Environment, usual_ports: bool) -> int:
    named = {part: environment.get(variable) for part, (variable, _) in _PORT_SETTINGS.items()}
    if port := named.get(launch.name):
        require_free(int(port), flag=_PORT_SETTINGS[launch.name][1])
        return int(port)
    usual = _USUAL_PORTS.get(launch.name)
    if usual_ports and usual and str(usual) not in named.values():
        launch.reservation = reserve(usual)
        if launch.reservation:
            return usual
    return free_port()
