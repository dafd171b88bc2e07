"""A container's health check: succeeds if Redis has heard from a worker on this host."""

import argparse
import asyncio
import contextlib
import socket
import sys

from citeloop.errors import CiteloopError
from citeloop.jobs.connection import RedisConnection
from citeloop.jobs.kinds import QUEUES, Queue
from citeloop.settings import load_settings


async def works_here(queue: Queue) -> bool:
    async with contextlib.aclosing(RedisConnection(load_settings())) as connection:
        workers: list[str] = await connection.run("workers", queue=queue)
    return any(worker.partition("/")[0] == socket.gethostname() for worker in workers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m workers.health", description=__doc__)
    parser.add_argument("queue", choices=QUEUES)
    try:
        if not asyncio.run(works_here(parser.parse_args().queue)):
            sys.exit("No worker on this host has a recent heartbeat. See the worker's log.")
    except CiteloopError as error:
        sys.exit(str(error))
