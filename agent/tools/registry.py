"""The tools that the settings put on offer."""

import asyncio
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

from agent.tools.ask_each import ASK_EACH
from agent.tools.custom import custom_tool
from agent.tools.file_read import FILE_READ
from agent.tools.file_search import FILE_SEARCH
from agent.tools.table_query import TABLE_QUERY
from agent.tools.tool import Tool
from agent.tools.vector_search import VECTOR_SEARCH
from agent.tools.web_search import WebSearch
from citeloop.extensions import load_function
from citeloop.settings import Settings
from citeloop.settings.mcp_servers import read_mcp_servers

if TYPE_CHECKING:
    from agent.tools.mcp import McpConnection

# Users' tools have a pool of their own, so that a slow one cannot hold up searches.
_CUSTOM_TOOL_THREADS = 64
_NO_WEB = "web_search is not offered, because TAVILY_API_KEY is not set. Nothing goes to the web."


class Offer(NamedTuple):
    tools: dict[str, Tool]
    notices: list[str]
    """Why a tool that was asked for is missing."""


class ToolRegistry:
    """Building one blocks: it imports users' modules."""

    def __init__(self, settings: Settings) -> None:
        self._threads = ThreadPoolExecutor(_CUSTOM_TOOL_THREADS, thread_name_prefix="tool")
        custom = [
            custom_tool(reference.partition(":")[2], load_function(reference), self._threads)
            for reference in settings.custom_tools
        ]
        key = settings.tavily_api_key.get_secret_value().strip() if settings.tavily_api_key else ""
        self._web = WebSearch(key, settings.tavily_url) if key else None
        web = [self._web.tool] if self._web else []
        collection = [] if settings.model_provider == "local" else [TABLE_QUERY, ASK_EACH]
        self.tools = {
            tool.metadata.get_name(): tool
            for tool in (VECTOR_SEARCH, FILE_SEARCH, FILE_READ, *collection, *web, *custom)
            if tool.metadata.name in settings.tool_names
        }
        self._servers = _connections(settings)

    async def offer(self, names: Collection[str]) -> Offer:
        """Those of the named tools that can be had now."""
        servers = [s for s in self._servers if not s.tool_names.keys().isdisjoint(names)]
        tools = dict(self.tools)
        notices = [_NO_WEB] if "web_search" in names and not self._web else []
        for theirs, notice in await asyncio.gather(*(server.offer() for server in servers)):
            tools |= theirs
            notices += filter(None, [notice])
        return Offer({name: tool for name, tool in tools.items() if name in names}, notices)

    async def aclose(self) -> None:
        await asyncio.gather(*(server.aclose() for server in self._servers))
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._web:
            await self._web.aclose()


def _connections(settings: Settings) -> "list[McpConnection]":
    if not settings.mcp_servers:
        return []
    from agent.tools.mcp import McpConnection  # Its library takes half a second to import.

    return [McpConnection(*named) for named in read_mcp_servers(settings.mcp_servers).items()]
