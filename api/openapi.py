"""What the OpenAPI document needs beyond the routes' own types: errors, events and the key."""

from typing import Any

from fastapi import FastAPI

from citeloop.events import EVENT_ADAPTER
from citeloop.problems import MEDIA_TYPE, Problem

_REFERENCE = "#/components/schemas/{model}"


def _content(media_type: str, model: str) -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": _REFERENCE.format(model=model)}}}


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    400: {
        "description": "Unreadable. The HTTP parser refuses an overlong URL in plain text.",
        "content": _content(MEDIA_TYPE, "Problem") | {"text/plain": {}},
    },
    "4XX": {"description": "The request was refused.", "content": _content(MEDIA_TYPE, "Problem")},
    "5XX": {"description": "The service failed.", "content": _content(MEDIA_TYPE, "Problem")},
}
TRACE_RESPONSE: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "Each message's `data` is an `Event`, and its `id` is that event's `seq`.",
        "content": {"text/event-stream": {}},
    }
}


class DocumentedApi(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        components = document["components"]
        if "securitySchemes" not in components:
            event = EVENT_ADAPTER.json_schema(mode="serialization", ref_template=_REFERENCE)
            problem = Problem.model_json_schema(mode="serialization")
            added = event.pop("$defs") | {"Event": event, "Problem": problem}
            components["schemas"] = added | components["schemas"]
            components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            # The empty alternative stands for a service that has no keys.
            document["security"] = [{"key": []}, {}]
        return document
