"""Tavily's search."""

from aiohttp import web

from tests.standins.server import LoopbackServer

KEY = "tvly-standin-key"


class Tavily(LoopbackServer):
    """`pages` are dicts of title, url and content. Each of `failures` fails one request."""

    def __init__(self, pages=(), port=0):
        super().__init__(port)
        self.pages = list(pages)
        self.failures = []
        self.queries = []

    def settings(self):
        return {"tavily_api_key": KEY, "tavily_url": self.url}

    def routes(self):
        return [web.post("/search", self._search)]

    async def _search(self, request):
        body = await request.json()
        self.queries.append(body["query"])
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            return _refusal(401, "Unauthorized: missing or invalid API key.")
        if len(body["query"]) > 400:
            return _refusal(400, "Query is too long. Max query length is 400 characters.")
        if self.failures:
            return _refusal(self.failures.pop(0), "Scripted failure.")
        pages = self.pages[: body.get("max_results") or 5]
        results = [{"score": 0.9, "raw_content": None, **page} for page in pages]
        return web.json_response({"query": body["query"], "results": results, "response_time": 0})


def _refusal(status, message):
    return web.json_response({"detail": {"error": message}}, status=status)
