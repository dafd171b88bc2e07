"""The tools that the settings put on offer."""

from concurrent.futures import ThreadPoolExecutor

from agent.tools.custom import custom_tool
from agent.tools.file_read import FILE_READ
from agent.tools.file_search import FILE_SEARCH
from agent.tools.vector_search import VECTOR_SEARCH
from agent.tools.web_search import WebSearch
from citeloop.extensions import load_function
from citeloop.settings import Settings

# Users' tools have a pool of their own, so that a slow one cannot hold up searches.
_CUSTOM_TOOL_THREADS = 64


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
        self.tools = {
            tool.metadata.get_name(): tool
            for tool in (VECTOR_SEARCH, FILE_SEARCH, FILE_READ, *web, *custom)
            if tool.metadata.name in settings.tool_names
        }

    async def aclose(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._web:
            await self._web.aclose()
