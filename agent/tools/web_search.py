"""Search the web through Tavily."""

import asyncio
from typing import Any

import httpx
from pydantic import BaseModel, Field
from tavily import AsyncTavilyClient, errors

from agent.evidence.observation import Observation, Shown
from agent.models.throttle import back_off
from agent.tools.context import ToolContext, withheld
from agent.tools.tool import Text, Tool
from citeloop.surrogates import valid_unicode

_RESULTS = 5
_LONGEST_QUERY = 400
_LONGEST_RESULT = 4000
_ATTEMPTS = 3
_TIMEOUT_SECONDS = 20

_TRANSIENT = (errors.UsageLimitExceededError, errors.TimeoutError, httpx.HTTPError, ValueError)
# Their own messages are left out, since a server can echo the key.
_PERMANENT: dict[type[Exception], str] = {
    errors.InvalidAPIKeyError: "Tavily refused the key. Check TAVILY_API_KEY.",
    errors.ForbiddenError: "Tavily refused the search. Check the plan's limits.",
    errors.BadRequestError: "Tavily refused the query.",
}


class WebSearchArguments(BaseModel):
    query: Text = Field(description="What to find. It is sent to a search engine.")


class WebSearch:
    """Never built without a key: Tavily's client would then search in a keyless mode."""

    def __init__(self, key: str, url: str | None) -> None:
        self._client = AsyncTavilyClient(api_key=key, api_base_url=url)
        self.tool = Tool(
            "web_search",
            "Search the web, for what the documents do not hold. Gives up to five pages.",
            WebSearchArguments,
            self._search,
            is_outbound=True,
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def _search(self, context: ToolContext, query: str) -> Observation:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                found = await self._client.search(
                    query[:_LONGEST_QUERY], max_results=_RESULTS, timeout=_TIMEOUT_SECONDS
                )
            except tuple(_PERMANENT) as error:
                return Observation(preface=_PERMANENT[type(error)], failed=True)
            except _TRANSIENT:
                await asyncio.sleep(back_off(attempt) if attempt < _ATTEMPTS else 0)
            else:
                return await _observe(context, query, found["results"][:_RESULTS])
        return Observation(preface="Tavily is down or over its rate limit.", failed=True)


async def _observe(context: ToolContext, query: str, results: list[dict[str, Any]]) -> Observation:
    pages = [page for page in results if page.get("url") and page.get("content")]
    shown: list[Shown] = []
    for page in pages:
        shown += await context.add_evidence(
            kind="web",
            source=await context.screener.masked("tool_result", valid_unicode(page["url"])),
            text=valid_unicode(page["content"][:_LONGEST_RESULT]),
            heading=valid_unicode(page.get("title") or "") or None,
            query=query,
        )
    preface = "" if pages else "No pages were found."
    return Observation(preface=preface, shown=shown, footer=withheld(len(pages), shown))
