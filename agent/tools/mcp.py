"""The tools of another MCP server, as tools of the agent."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from agent.evidence.observation import Observation
from agent.tools.context import ToolContext
from agent.tools.custom import observe
from agent.tools.tool import Tool
from citeloop.extensions import Evidence
from citeloop.settings.mcp_servers import McpServerEntry, mcp_tool_name
from citeloop.surrogates import valid_unicode

logger = logging.getLogger(__name__)

CONNECT_SECONDS = 20.0
CALL_SECONDS = 60.0
# So that runs spend at most a tenth of the time waiting for a server that hangs.
_REST_PER_SECOND_LOST = 10
_LONGEST_TEXT = 2000


class _ServerDownError(Exception):
    """Its message names no more than a kind of fault, since an address can hold a secret."""


class McpConnection:
    """One connection, which all runs of a process share. It opens again when it is needed."""

    def __init__(self, name: str, entry: McpServerEntry) -> None:
        self.name = name
        self.tool_names = {mcp_tool_name(name, tool): tool for tool in entry.tools}
        self._entry = entry
        self._tools: dict[str, Tool] = {}
        self._holder: asyncio.Task[None] | None = None
        self._opened: asyncio.Future[Client | str] | None = None
        self._rests_until = 0.0

    async def offer(self) -> tuple[dict[str, Tool], str | None]:
        """The allowed tools that it has, and a notice of any that it lacks."""
        try:
            await self._client()
        except _ServerDownError as error:
            return {}, f"{error} Its tools are not offered."
        lacking = ", ".join(own for name, own in self.tool_names.items() if name not in self._tools)
        notice = f"The MCP server {self.name} has no tool {lacking}. Check CITELOOP_MCP_SERVERS."
        return self._tools, notice if lacking else None

    async def aclose(self) -> None:
        if self._holder:
            self._holder.cancel()
            await asyncio.wait([self._holder])

    async def _client(self) -> Client:
        is_closed = not self._holder or self._holder.done()
        if not self._opened or (is_closed and time.monotonic() >= self._rests_until):
            self._opened = asyncio.get_running_loop().create_future()
            self._holder = asyncio.create_task(self._hold(self._opened))
        if isinstance(opened := await asyncio.shield(self._opened), str):
            raise _ServerDownError(
                f"The MCP server {self.name} cannot be reached ({opened}). "
                "Check CITELOOP_MCP_SERVERS."
            )
        return opened

    async def _hold(self, opened: "asyncio.Future[Client | str]") -> None:
        """The SDK's connection must be entered and left by one task."""
        began, fault = time.monotonic(), "it was closed"
        refusals: list[int] = []
        try:
            async with (
                asyncio.timeout(CONNECT_SECONDS) as deadline,
                _connect(self._entry, refusals) as client,
            ):
                self._tools = await self._list_tools(client)
                deadline.reschedule(None)
                opened.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            fault = f"it answered HTTP {refusals[-1]}" if refusals else _kind_of(error)
            if fault == FileNotFoundError.__name__:
                fault = "its command or its folder was not found"
            logger.warning("The MCP server %s failed: %s", self.name, fault)
        finally:
            if not opened.done():
                now = time.monotonic()
                self._rests_until = now + (now - began) * _REST_PER_SECOND_LOST
                opened.set_result(fault)

    async def _list_tools(self, client: Client) -> dict[str, Tool]:
        tools, cursor = {}, None
        while True:
            page = await client.list_tools(cursor=cursor)
            for listed in page.tools:
                if listed.name in self._entry.tools:
                    name = mcp_tool_name(self.name, listed.name)
                    description = (listed.description or listed.name)[:_LONGEST_TEXT]
                    function = partial(self._run, name)
                    tools[name] = Tool.outside(name, description, listed.input_schema, function)
            if not (cursor := page.next_cursor):
                return tools

    async def _run(self, name: str, context: ToolContext, given: dict[str, Any]) -> Observation:
        try:
            async with asyncio.timeout(CALL_SECONDS):
                result = await self._call(self.tool_names[name], given)
        except TimeoutError:
            return _failure(f"The MCP server {self.name} did not answer in {CALL_SECONDS:g} s.")
        except (_ServerDownError, MCPError) as error:
            return _failure(str(error))
        except Exception as error:  # A server can send anything.
            return _failure(f"The MCP server {self.name} failed ({_kind_of(error)}).")
        pieces = [piece for piece in _evidence_in(result, name) if piece.text.strip()]
        if result.is_error:
            return _failure(" ".join(piece.text for piece in pieces) or "The tool failed.")
        return await observe(context, name, " ".join(map(str, given.values())), pieces)

    async def _call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        client, holder = await self._client(), self._holder
        try:
            return await client.call_tool(tool, arguments)
        except MCPError as error:
            # A server that was restarted has forgotten the session, or closed its pipe.
            if error.code not in (types.CONNECTION_CLOSED, types.INVALID_REQUEST):
                raise
        if holder is self._holder:
            await self.aclose()
        return await (await self._client()).call_tool(tool, arguments)


@asynccontextmanager
async def _connect(entry: McpServerEntry, refusals: list[int]) -> AsyncIterator[Client]:
    """The SDK's errors hide an HTTP status, so those that are errors are added to `refusals`."""

    async def note_status(response: httpx2.Response) -> None:
        if response.is_error:
            refusals.append(response.status_code)

    if entry.command:
        # The SDK passes on only a few variables, so the server gets none of our secrets.
        program = StdioServerParameters(
            **entry.model_dump(include={"command", "args", "env", "cwd"})
        )
        async with Client(program) as client:
            yield client
    elif entry.type == "sse":
        async with Client(sse_client(entry.url or "", entry.headers)) as client:
            yield client
    else:
        timeout = httpx2.Timeout(CONNECT_SECONDS, read=None)
        # Building it reads the trusted certificates from disk.
        http = await asyncio.to_thread(
            httpx2.AsyncClient,
            headers=entry.headers,
            timeout=timeout,
            event_hooks={"response": [note_status]},
        )
        async with (
            http,
            Client(streamable_http_client(entry.url or "", http_client=http)) as client,
        ):
            yield client


def _evidence_in(result: types.CallToolResult, tool: str) -> Iterator[Evidence]:
    for block in result.content:
        if isinstance(block, types.TextContent):
            yield Evidence(block.text, source=tool)
        elif isinstance(block, types.EmbeddedResource):
            yield Evidence(getattr(block.resource, "text", ""), source=str(block.resource.uri))
    if not result.content and result.structured_content:
        yield Evidence(json.dumps(result.structured_content, ensure_ascii=False), source=tool)


def _failure(text: str) -> Observation:
    return Observation(preface=valid_unicode(text[:_LONGEST_TEXT]), failed=True)


def _kind_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return type(error).__name__
