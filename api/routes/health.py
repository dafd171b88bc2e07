"""Probes and metrics."""

import asyncio
import contextlib
from typing import Literal

import anyio
from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from api.parameters import TheService
from api.service import Service
from citeloop import schemas
from citeloop.access.rules_file import read_rules
from citeloop.errors import CiteloopError
from citeloop.schemas import Readiness

# These need no key and count against no limit.
PROBE_PATHS = frozenset({"/healthz", "/readyz"})
CHROMA_PATIENCE = 5

router = APIRouter(tags=["Operations"])


class Liveness(schemas.Response):
    status: Literal["ok"] = "ok"


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def check_alive() -> Liveness:
    """200 for as long as this process serves, whatever else is down."""
    return Liveness()


@router.get("/readyz", responses={503: {"model": Readiness, "description": "A part is down."}})
async def check_ready(service: TheService, response: Response) -> Readiness:
    """Whether Redis, Chroma and a worker on each queue are up, with remedies if not."""
    queue, chroma = await asyncio.gather(service.jobs.readiness(), _chroma_problems(service))
    problems = queue.problems | chroma | await _rules_problems(service)
    if problems:
        response.status_code = 503
    idle = [] if problems.keys() & {"chroma", "access-rules"} else await _idle_rules(service)
    return Readiness(ready=not problems, problems=problems, warnings=[*queue.warnings, *idle])


@router.get("/metrics", response_class=PlainTextResponse)
async def read_metrics(service: TheService) -> Response:
    """The whole deployment's metrics for Prometheus. Every API process gives the same."""
    return Response(await service.jobs.metrics(), media_type=CONTENT_TYPE_LATEST)


async def _chroma_problems(service: Service) -> dict[str, str]:
    try:
        with anyio.fail_after(CHROMA_PATIENCE):
            # Not `in_thread`: a probe must not queue behind searches.
            await anyio.to_thread.run_sync(service.knowledge.ping, abandon_on_cancel=True)
    except CiteloopError as error:
        return {"chroma": str(error)}
    except TimeoutError:
        return {
            "chroma": f"Chroma did not answer a write in {CHROMA_PATIENCE} s. Check its load. If "
            "its disk has been full, free some space and restart it."
        }
    return {}


async def _rules_problems(service: Service) -> dict[str, str]:
    try:
        await anyio.to_thread.run_sync(read_rules, service.settings)
    except CiteloopError as error:
        return {"access-rules": str(error)}
    return {}


async def _idle_rules(service: Service) -> list[str]:
    """By their lines alone, since anyone may read this."""
    lines = []
    with contextlib.suppress(CiteloopError):
        lines = await anyio.to_thread.run_sync(service.knowledge.idle_rules)
    return [
        f"The access rule at line {line} has a pattern that matches no document, and so protects "
        "none. Check its letter case, and that it is relative to the data folder."
        for line in lines
    ]
