"""Tells when a part that has been started can be used."""

import http.client
import json
from urllib.parse import urlsplit

import psutil

from citeloop.stack.parts import Launch

_HEALTH_PATHS = {
    "chroma": "/api/v2/heartbeat",
    "model": "/health",
    "api": "/healthz",
    "ui": "/_stcore/health",
}


def is_ready(launch: Launch, pid: int) -> bool:
    try:
        if launch.port and not _listens(pid, launch.port):
            return False
        if path := _HEALTH_PATHS.get(launch.name):
            return _get(launch.url, path)[0] == http.client.OK
        if launch.name.startswith("worker-"):
            _, readiness = _get(launch.environment["CITELOOP_URL"], "/readyz")
            return not json.loads(readiness)["problems"].keys() & {"redis", launch.name}
    except (OSError, ValueError, KeyError, http.client.HTTPException, psutil.Error):
        return False
    return True


def outside_redis_problem(launch: Launch) -> str | None:
    """Why a worker cannot use a Redis that the user runs. Waiting will not mend a password."""
    if not launch.name.startswith("worker-") or "redis" in launch.needs:
        return None
    try:
        _, readiness = _get(launch.environment["CITELOOP_URL"], "/readyz")
        problem: str | None = json.loads(readiness)["problems"].get("redis")
    except (OSError, ValueError, KeyError, http.client.HTTPException):
        return None
    return problem


def _listens(pid: int, port: int) -> bool:
    """Another folder's stack can win a race for the port, and must not be taken for ours."""
    process = psutil.Process(pid)
    return any(
        connection.status == psutil.CONN_LISTEN and connection.laddr.port == port
        for member in (process, *process.children(recursive=True))
        for connection in member.net_connections("tcp")
    )


def _get(url: str, path: str) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=10)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()
