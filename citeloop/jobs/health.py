"""Whether jobs can run, and whether Redis is set up to keep them."""

from typing import Any

from citeloop.errors import CiteloopError
from citeloop.jobs.connection import DISK_FULL, RedisConnection
from citeloop.jobs.kinds import QUEUES, Queue, kinds_on
from citeloop.jobs.metrics import QueueStats
from citeloop.schemas import Readiness


async def read_queue_stats(connection: RedisConnection) -> dict[Queue, QueueStats]:
    queues = {}
    for queue in QUEUES:
        kinds = [kind.name for kind in kinds_on(queue)]
        queued, running, oldest, workers = await connection.run(
            "queue_stats", queue=queue, kinds=kinds
        )
        queues[queue] = QueueStats(queued, running, oldest / 1000, workers)
    return queues


async def check_readiness(connection: RedisConnection) -> Readiness:
    try:
        queues = await read_queue_stats(connection)
    except CiteloopError as error:
        return Readiness(ready=False, problems={"redis": str(error)})
    problems = {
        f"worker-{queue}": f"The queue `{queue}` has no worker. "
        f"Start one with `citeloop worker --queue {queue}`."
        for queue, stats in queues.items()
        if not stats.workers
    }
    info = await connection.describe_server()
    if trouble := _cannot_write(info):
        problems["redis"] = trouble
    return Readiness(ready=not problems, problems=problems, warnings=_durability_warnings(info))


def _cannot_write(info: dict[str, Any]) -> str | None:
    if info.get("aof_last_write_status", "ok") != "ok":
        return DISK_FULL
    if 0 < info.get("maxmemory", 0) <= info.get("used_memory", 0):
        return "Redis is out of memory. Raise its maxmemory, or lower CITELOOP_JOB_RETENTION."
    return None


def _durability_warnings(info: dict[str, Any]) -> list[str]:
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
