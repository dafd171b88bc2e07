"""Describes the websocket routes, which FastAPI leaves out of its OpenAPI document."""

import contextlib
import json
import re

from fastapi import FastAPI
from fastapi.routing import APIWebSocketRoute, iter_route_contexts
from websockets.exceptions import ConnectionClosedError

from api.app import create_app
from api.service import Service
from citeloop.client import Client


def describe_websockets(api):
    """An OpenAPI document in which each route is the GET of its handshake.

    `x-sessions` holds what a client sees on each route, for cancelled jobs and an unknown one.
    `api` must have no workers.
    """
    handshakes = FastAPI()
    for route in iter_route_contexts(create_app(Service(api.settings)).routes):
        if isinstance(route.original_route, APIWebSocketRoute):
            handshakes.get(route.path, response_model=None)(route.endpoint)
    paths = {
        path: {"get": {"parameters": item["get"].get("parameters", []), "responses": {}}}
        for path, item in handshakes.openapi()["paths"].items()
    }
    with Client(api.url) as client:
        jobs = {
            "query": client.cancel(client.submit("Is anyone there?")).id,
            "index_job": client.cancel(client.index(wait=False)).id,
            "unknown_job": "none",
        }
    sessions = {
        path: {name: _session(api, re.sub(r"{\w+}", job_id, path)) for name, job_id in jobs.items()}
        for path in paths
    }
    return {"paths": paths, "x-sessions": sessions}


def _session(api, path):
    events = []
    with (
        api.socket(path, subprotocols=["citeloop"]) as socket,
        contextlib.suppress(ConnectionClosedError),
    ):
        events.extend(map(json.loads, socket))
    return {
        "subprotocol": socket.subprotocol,
        "last_event": events[-1]["type"] if events else None,
        "close_code": socket.close_code,
        "error_code": socket.close_reason.partition(": ")[0],
    }
