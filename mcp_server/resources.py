"""Each indexed document as a resource, which holds its extracted text."""

import asyncio
from typing import Any
from urllib.parse import quote

from mcp import MCPError
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ResourceNotFoundError
from mcp.server.mcpserver.resources.templates import ResourceSecurity
from mcp.types import INTERNAL_ERROR, INVALID_PARAMS

from citeloop.errors import CiteloopError, InvalidInputError, NotFoundError
from mcp_server.knowledge import LazyKnowledge

_PREFIX = "citeloop://documents/"
_PAGE_SIZE = 500
_LONGEST_RESOURCE = 5_000_000


class DocumentResources:
    def __init__(self, knowledge: LazyKnowledge) -> None:
        self._knowledge = knowledge

    def register(self, server: MCPServer) -> None:
        server.resource(
            f"{_PREFIX}{{+path}}",
            name="document",
            mime_type="text/plain",
            # The path is a key of the catalogue, and never reaches a file system.
            security=ResourceSecurity(exempt_params={"path"}),
        )(self.read)

    def read(self, path: str) -> str:
        """The text of a document, by its path in the data folder."""
        try:
            found = self._knowledge.call_if_indexed(
                lambda view: view.read(path, 0, _LONGEST_RESOURCE)
            )
            self._knowledge.audit("read", [found.path])
        except NotFoundError as error:
            raise ResourceNotFoundError(str(error)) from error
        except CiteloopError as error:
            raise ResourceError(str(error)) from error
        if found.end < found.characters:
            raise ResourceError("The document is too long to send whole. Use read_document.")
        return found.text

    async def fill_listing(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        """Middleware, because the SDK's own hooks for listing resources cannot page."""
        result = await call_next(ctx)
        if ctx.method != "resources/list" or not isinstance(result, dict):
            return result
        return result | await asyncio.to_thread(self._page, (ctx.params or {}).get("cursor"))

    def _page(self, cursor: str | None) -> dict[str, Any]:
        try:
            page = self._knowledge.call(lambda view: view.documents(None, cursor, _PAGE_SIZE))
        except CiteloopError as error:
            code = INVALID_PARAMS if isinstance(error, InvalidInputError) else INTERNAL_ERROR
            raise MCPError(code, str(error)) from error
        resources = [
            {"uri": _PREFIX + quote(document.path), "name": document.path, "mimeType": "text/plain"}
            for document in page.items
            if document.version
        ]
        return {"resources": resources} | ({"nextCursor": page.next} if page.next else {})
