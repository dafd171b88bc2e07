"""Finds the changes to the API, its websockets and its events that would break a client.

`python -m tests.api.compatibility` renews the snapshots, so that additions become promises too.
"""

import json
import math
import tempfile
from pathlib import Path

from api.app import create_app
from api.service import Service
from citeloop.events import EVENT_ADAPTER
from citeloop.settings import Settings
from tests.api.servers import ThreadedApi
from tests.api.websocket_routes import describe_websockets
from tests.processes import ChromaServer, RedisServer

SNAPSHOTS = Path(__file__).parent / "snapshots"
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems")
_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems")


def current_documents():
    unconnected = Service(Settings(redis_url="redis://127.0.0.1"))
    return {
        "openapi.json": create_app(unconnected).openapi(),
        "events.json": EVENT_ADAPTER.json_schema(mode="serialization"),
    }


def breaks_in_events(old, new):
    """Clients pass over types that they do not know, so only the old ones are compared."""
    shapes = _Shapes(old, new, client_writes=False)
    successors = new["discriminator"]["mapping"]
    for name, reference in old["discriminator"]["mapping"].items():
        if name in successors:
            yield from shapes.compare({"$ref": reference}, {"$ref": successors[name]}, name)
        else:
            yield f"{name} is gone"


def breaks_in_api(old, new):
    requests, responses = _Shapes(old, new, True), _Shapes(old, new, False)
    for path, operations in old["paths"].items():
        for method, before in operations.items():
            where = f"{method.upper()} {path}"
            if after := new["paths"].get(path, {}).get(method):
                yield from requests.compare(_request(before), _request(after), where)
                yield from responses.compare(_responses(before), _responses(after), where)
            else:
                yield f"{where} is gone"


def breaks_in_websockets(old, new):
    yield from breaks_in_api(old, new)
    for path, sessions in old["x-sessions"].items():
        for name, before in sessions.items():
            if (after := new["x-sessions"].get(path, {}).get(name)) != before:
                yield f"{path} gave {before} for {name}, and now gives {after}"


def _request(operation):
    """The parameters and the body, as the properties of one object."""
    parts = {f"{p['in']} {p['name']}": p for p in operation.get("parameters", ())}
    if body := operation.get("requestBody"):
        parts["body"] = {"schema": _contents(body), "required": body.get("required")}
    return {
        "properties": {name: part["schema"] for name, part in parts.items()},
        "required": [name for name, part in parts.items() if part.get("required")],
    }


def _responses(operation):
    return {"properties": {code: _contents(r) for code, r in operation["responses"].items()}}


def _contents(message):
    contents = message.get("content", {})
    return {"properties": {kind: content.get("schema", {}) for kind, content in contents.items()}}


class _Shapes:
    """Whoever reads a value must accept all that its writer may send."""

    def __init__(self, old_document, new_document, client_writes):
        self.old_document, self.new_document = old_document, new_document
        self.client_writes = client_writes

    def compare(self, old, new, where):
        if self.client_writes and old.get("default") != new.get("default"):
            yield f"{where} has another default"
        olds, news = _by_type(old, self.old_document), _by_type(new, self.new_document)
        written, read = (olds, news) if self.client_writes else (news, olds)
        for kind in written:
            if kind in read:
                yield from _breaks_in_values(written[kind], read[kind], where)
                yield from self._compare_members(olds[kind], news[kind], where)
            elif None not in read:
                yield f"{where} may be {kind} for one side alone"

    def _compare_members(self, old, new, where):
        closed = [shape.get("additionalProperties") is False for shape in (old, new)]
        if self.client_writes and closed == [False, True]:
            yield f"{where} now refuses fields that it passed over"
        for name, member in old.get("properties", {}).items():
            if name in new.get("properties", {}):
                yield from self.compare(member, new["properties"][name], f"{where} > {name}")
            else:
                yield f"{where} > {name} is gone"
        for key in ("items", "additionalProperties"):
            if isinstance(old.get(key), dict) and isinstance(new.get(key), dict):
                yield from self.compare(old[key], new[key], f"{where} > each")


def _by_type(schema, document):
    if "$ref" in schema:
        target = document
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return _by_type(target, document)
    if "anyOf" in schema:
        return {k: v for option in schema["anyOf"] for k, v in _by_type(option, document).items()}
    return {schema.get("type"): schema}


def _breaks_in_values(written, read, where):
    def choices(schema):
        return {schema["const"]} if "const" in schema else set(schema.get("enum", ()))

    if missing := set(read.get("required", ())) - set(written.get("required", ())):
        yield f"{where} needs {sorted(missing)}, which may be left out"
    if choices(read) and not (choices(written) and choices(written) <= choices(read)):
        yield f"{where} has choices that one side does not know"
    if (
        any(written.get(bound, math.inf) > read.get(bound, math.inf) for bound in _UPPER_BOUNDS)
        or any(written.get(b, -math.inf) < read.get(b, -math.inf) for b in _LOWER_BOUNDS)
        or any(read.get(rule) not in (None, written.get(rule)) for rule in ("pattern", "format"))
    ):
        yield f"{where} has values that one side refuses"


def _current_websockets(home):
    with RedisServer(home / "redis") as redis, ChromaServer(home / "chroma") as chroma:
        settings = Settings(home=home, data=home, redis_url=redis.url, chroma_url=chroma.url)
        with ThreadedApi(settings) as api:
            return describe_websockets(api)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        documents = current_documents() | {"websockets.json": _current_websockets(Path(folder))}
    for name, document in documents.items():
        (SNAPSHOTS / name).write_text(json.dumps(document, indent=1) + "\n")
