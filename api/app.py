"""Puts the routes and the guards in front of them together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware import Middleware
from fastapi.middleware.cors import CORSMiddleware

from api.errors import ERROR_HANDLERS
from api.limits import BodyLimit, RateLimit
from api.openapi import PROBLEM_RESPONSES, DocumentedApi
from api.routes import (
    completions,
    documents,
    files,
    health,
    jobs,
    memories,
    oversight,
    reviews,
    tables,
    threads,
    traces,
)
from api.service import Service
from api.tracing import RequestSpans
from citeloop import telemetry
from citeloop.access.middleware import AccessMiddleware


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with service.knowledge.following():
            yield
        await service.jobs.aclose()
        await service.in_thread(telemetry.flush)

    app = DocumentedApi(
        title="Citeloop",
        summary="Answers questions about a folder of documents. It cites or it declines.",
        version=version("citeloop"),
        lifespan=lifespan,
        middleware=_guards(service),
        exception_handlers=ERROR_HANDLERS,
        responses=PROBLEM_RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        redoc_url=None,
        # A DELETE with an empty id must not be redirected to the whole collection.
        redirect_slashes=False,
    )
    app.state.service = service
    for routes in (
        jobs,
        reviews,
        traces,
        documents,
        files,
        tables,
        threads,
        memories,
        oversight,
        completions,
        health,
    ):
        app.include_router(routes.router)
    return app


def _guards(service: Service) -> list[Middleware]:
    """Outermost first. CORS leads, since a browser's preflight carries no key."""
    settings = service.settings
    guards = [
        Middleware(
            AccessMiddleware,
            settings,
            open_paths=health.PROBE_PATHS,
            page_paths={"/docs", "/openapi.json"},
        ),
        Middleware(RateLimit, service, exempt=health.PROBE_PATHS),
        Middleware(BodyLimit, settings),
    ]
    if telemetry.is_on():
        guards.insert(0, Middleware(RequestSpans, exempt={*health.PROBE_PATHS, "/metrics"}))
    if not settings.allowed_origins:
        return guards
    cors = Middleware(
        CORSMiddleware,
        allow_origins=settings.allowed_origins,
        allow_methods=["*"],
        allow_headers=["*"],
        expose_headers=["Location", "Retry-After"],
    )
    return [cors, *guards]
