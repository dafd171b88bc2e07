"""Whether jobs can run, and whether Redis is set up to keep them."""

from typing import Any

from citeloop.errors import CiteloopError
from citeloop.jobs.connection import Connection
from citeloop.jobs.messages import Queue
from citeloop.jobs.metrics import Census
from citeloop.jobs.records import QUEUE_OF
from citeloop.schemas import Readiness


async def take_census(connection: Connection) -> dict[Queue, Census]:
    censuses = {}
    for kind, queue in QUEUE_OF.items():
        queued, running, oldest, workers = await connection.run("census", kind=kind, queue=queue)
        censuses[queue] = Census(queued, running, oldest / 1000, workers)
    return censuses


async def check_readiness(connection: Connection) -> Readiness:
    try:
        censuses = await take_census(connection)
    except CiteloopError as error:
        return Readiness(ready=False, problems={"redis": str(error)})
    problems = {
        f"worker-{queue}": f"The queue `{queue}` has no worker. "
        f"Start one with `citeloop worker --queue {queue}`."
        for queue, census in censuses.items()
        if not census.workers
    }
    info = await connection.describe_server()
    if trouble := _cannot_write(info):
        problems["redis"] = trouble
    return Readiness(ready=not problems, problems=problems, warnings=_weaknesses(info))


def _cannot_write(info: dict[str, Any]) -> str | None:
    if info.get("aof_last_write_status", "ok") != "ok":
        return "Redis cannot write its append-only file. Free some space on its disk."
    if 0 < info.get("maxmemory", 0) <= info.get("used_memory", 0):
        return "Redis is out of memory. Raise its maxmemory, or lower CITELOOP_JOB_RETENTION."
    return None


def _weaknesses(info: dict[str, Any]) -> list[str]:
    warnings = []
    if not info.get("aof_enabled"):
        warnings.append(
            "Redis reports no persistence by an append-only file, so its restart can lose accepted "
            "jobs. Set `appendonly yes` and `appendfsync always`."
        )
    elif (syncing := info.get("appendfsync")) not in ("always", None):
        warnings.append(
            f"Redis confirms jobs before they are on its disk ({syncing}), so its crash can lose "
            "the latest. Set `appendfsync always`."
        )
    if (policy := info.get("maxmemory_policy", "noeviction")) != "noeviction":
        warnings.append(
            f"Redis may evict jobs and threads when its memory is full ({policy}). "
            "Set `maxmemory-policy noeviction`."
        )
    return warnings
