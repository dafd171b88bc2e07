"""Every route, tool and MCP call, tried by a caller who may not read one folder.

The lists come from the code, so whatever is added must get a request here.
"""

import contextlib
import json
import sys

import httpx2
import pytest
from fastapi.routing import iter_route_contexts
from mcp import Client as McpClient
from mcp import MCPError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from api.app import create_app
from api.service import Service
from citeloop.errors import InvalidInputError
from citeloop.settings.agent import STANDARD_TOOLS
from citeloop.stack.ports import free_port
from tests.access.conftest import NAME_MARKER, SECRET, SECRET_PATH, SECRET_TABLE, TEXT_MARKER
from tests.api.servers import bearer
from tests.mcp_server.conftest import as_a_desktop_client_launches_it
from tests.processes import Process, is_listening, wait_until
from tests.standins import Call, Reply, call, cite

QUESTION = "What is the salary of the harbour master?"
NEAR_MISS = SECRET_PATH.replace(NAME_MARKER, NAME_MARKER[:-1])
NEAR_TABLE = f'SELECT * FROM "{SECRET_TABLE[:-5]}"'
COLUMNS = [{"name": "Pay", "question": QUESTION}]
TOOL_CALLS = {
    "vector_search": [{"query": QUESTION}, {"query": QUESTION, "paths": ["hr"]}],
    "file_search": [{"pattern": "salary"}],
    "file_read": [{"path": "."}, {"path": "hr"}, {"path": NEAR_MISS}],
    "table_query": [{"sql": "SHOW TABLES"}, {"sql": NEAR_TABLE}],
    "ask_each": [{"question": "What is the salary here?"}],
    "web_search": [],  # It reads no document.
}
MCP_CALLS = {
    "search_documents": [{"query": QUESTION, "k": 100}],
    "grep_documents": [{"pattern": "salary"}],
    "read_document": [{"path": NEAR_MISS}],
    "list_documents": [{}, {"folder": "hr"}],
    "list_tables": [{}],
    "query_tables": [{"sql": NEAR_TABLE}],
}


def markers_in(text):
    return {marker for marker in (NAME_MARKER, TEXT_MARKER) if marker in text}


def requests_of(query, index_job, review, memory_id):
    """For each route: the address, and perhaps a JSON body. Those that delete come last."""
    asked, indexed = f"/v1/queries/{query.id}", f"/v1/index-jobs/{index_job.id}"
    reviewed = f"/v1/reviews/{review.id}"
    chat = {"messages": [{"role": "user", "content": QUESTION}]}
    plain = (
        "/v1/queries /v1/index-jobs /v1/documents /v1/threads /v1/memories /v1/me /v1/audit "
        "/v1/usage /v1/feedback /v1/models /v1/models/citeloop /healthz /readyz /metrics /docs "
        "/docs/oauth2-redirect /openapi.json /v1/reviews /v1/tables"
    )
    requests = {f"GET {path}": (path,) for path in plain.split()}
    for kind, job in (
        ("/v1/queries", asked),
        ("/v1/index-jobs", indexed),
        ("/v1/reviews", reviewed),
    ):
        requests |= {
            f"GET {kind}/{{job_id}}": (job,),
            f"GET {kind}/{{job_id}}/events": (f"{job}/events",),
            f"WS {kind}/{{job_id}}/trace": (f"{job}/trace",),
            f"POST {kind}/{{job_id}}/cancel": (f"{job}/cancel",),
        }
    return requests | {
        "POST /v1/queries": ("/v1/queries", {"question": QUESTION}),
        "POST /v1/index-jobs": ("/v1/index-jobs", {"paths": ["hr"]}),
        "POST /v1/reviews": ("/v1/reviews", {"columns": COLUMNS, "paths": ["hr"]}),
        "GET /v1/reviews/{job_id}/rows": (f"{reviewed}/rows",),
        "GET /v1/reviews/{job_id}/export": (f"{reviewed}/export",),
        "POST /v1/tables/query": ("/v1/tables/query", {"sql": NEAR_TABLE}),
        "POST /v1/search": ("/v1/search", {"query": QUESTION, "k": 100}),
        "POST /v1/chat/completions": ("/v1/chat/completions", chat),
        "GET /v1/queries/{job_id}/observations/{call_id}": (f"{asked}/observations/c0",),
        "PUT /v1/queries/{job_id}/feedback": (f"{asked}/feedback", {"helpful": True}),
        "GET /v1/documents/{path}": (f"/v1/documents/{NEAR_MISS}",),
        "GET /v1/files/{path}": (f"/v1/files/{NEAR_MISS}",),
        "GET /v1/page-images/{path}": (f"/v1/page-images/{NEAR_MISS}",),
        "GET /v1/threads/{thread_id}": ("/v1/threads/pay",),
        "GET /v1/memories/{memory_id}": (f"/v1/memories/{memory_id}",),
        "PUT /v1/documents/{path}": ("/v1/documents/hr/blank.json", {}),
        "DELETE /v1/documents/{path}": (f"/v1/documents/{NEAR_MISS}",),
        "DELETE /v1/memories/{memory_id}": (f"/v1/memories/{memory_id}",),
        "DELETE /v1/reviews/{job_id}": (reviewed,),
        "DELETE /v1/memories": ("/v1/memories",),
        "DELETE /v1/threads/{thread_id}": ("/v1/threads/pay",),
    }


def routes_of(settings):
    routes = iter_route_contexts(create_app(Service(settings)).routes)
    named = ((m, route.path) for route in routes for m in getattr(route, "methods", None) or ["WS"])
    return {f"{method} {path.replace(':text', '')}" for method, path in named if method != "HEAD"}


def walk(firm, name):
    """What each route says to this caller, and what the model is shown for them."""
    calls = [Call(tool, given) for tool, several in TOOL_CALLS.items() for given in several]
    calls[0].id = "c0"
    steps = [Reply(calls=calls[:5]), Reply(calls=calls[5:]), cite(SECRET)]
    in_a_cell = [call("vector_search", query=QUESTION), cite(SECRET), "I could not find it."]
    firm.model.play(
        lambda prompt: (steps if "ask_each" in prompt.tools else in_a_cell)[min(prompt.step, 3) - 1]
    )
    client, headers = getattr(firm, name), bearer(f"{name}-key")
    query, index_job = client.ask(QUESTION, thread_id="pay"), client.index(rebuild=True)
    review = client.review(COLUMNS)
    memory_id = next((memory.id for memory in client.memories().items), "none")
    said = {}
    for route, (address, *body) in requests_of(query, index_job, review, memory_id).items():
        if (method := route.split()[0]) == "WS":
            with firm.api.socket(address, additional_headers=headers) as socket:
                said[route] = "".join(socket)
        else:
            sent = {"json": body[0]} if body else {}
            said[route] = firm.api.http.request(method, address, headers=headers, **sent).text
    for job in (*client.queries().items, *client.index_jobs().items, *client.reviews().items):
        client.job(job, wait=60)
    with contextlib.suppress(Exception):
        client.delete_document("uploads/hr/blank.json")
    return said, [prompt.text for prompt in (*firm.model.prompts, *firm.model.judgements)]


def test_no_route_and_no_tool_tells_an_outsider_anything(firm):
    said, shown = walk(firm, "outsider")

    assert (said.keys(), TOOL_CALLS.keys()) == (routes_of(firm.settings), set(STANDARD_TOOLS))
    assert {route: text for route, text in said.items() if markers_in(text)} == {}
    assert markers_in("".join(shown)) == set()
    indexed = json.loads(said["GET /v1/index-jobs/{job_id}"])["result"]
    assert indexed["updated"] + indexed["unchanged"] == 7
    assert (
        json.loads(said["POST /v1/search"])["index"].items() >= {"ready": 7, "skipped": 0}.items()
    )


def test_an_insider_sees_the_markers_on_the_same_walk(firm):
    said, shown = walk(firm, "insider")

    assert markers_in("".join(shown)) == {NAME_MARKER, TEXT_MARKER}
    assert sum(bool(markers_in(text)) for text in said.values()) >= 18


def test_a_hidden_document_reads_as_one_that_is_not_there(firm):
    def refusal(method, route, path):
        reply = firm.api.http.request(method, f"/v1/{route}/{path}", headers=bearer("boss-key"))
        return reply.status_code, reply.text.replace(path, "")

    for call_of in ("GET documents", "DELETE documents", "GET files", "GET page-images"):
        asked = call_of.split()
        assert refusal(*asked, SECRET_PATH) == refusal(*asked, "hr/no-such-thing.md")
    assert TEXT_MARKER.encode() in firm.insider.download(SECRET_PATH)


def test_a_hidden_table_reads_as_one_that_is_not_there(firm):
    sql = f'SELECT "Pay" FROM "{SECRET_TABLE}"'

    assert firm.insider.query_tables(sql).rows == [[TEXT_MARKER], ["half"]]
    with pytest.raises(InvalidInputError, match=r'There is no table .* are: "notes/quays.csv"\.$'):
        firm.outsider.query_tables(sql)


def test_a_reviews_rows_go_when_access_does(firm):
    firm.model.play([call("vector_search", query=QUESTION), cite(SECRET)])
    review = firm.insider.review(
        COLUMNS, paths=[SECRET_PATH, "handbook.md", f"hr/{NAME_MARKER}-blank.txt"]
    )
    assert markers_in(firm.insider.export_review(review).decode()) == {NAME_MARKER, TEXT_MARKER}

    firm.rules.write_text(firm.rules.read_text().replace('"insider", ', ""))

    wait_until(
        lambda: [row.path for row in firm.insider.review_rows(review).items] == ["handbook.md"]
    )
    said = [
        firm.insider.export_review(review),
        firm.insider.job(review),
        *firm.insider.trace(review),
    ]
    assert markers_in(repr(said)) == set()


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_an_outsider_still_gets_k_results(firm, mode):
    found = firm.outsider.search("The salary of the harbour master, by ferry", k=7, mode=mode)

    assert len(found.results) == 7


async def walk_mcp(client):
    assert {tool.name for tool in (await client.list_tools()).tools} == MCP_CALLS.keys()
    said = [await client.call_tool(t, given) for t, each in MCP_CALLS.items() for given in each]
    said += [await client.list_resources(), await client.list_resource_templates()]
    with contextlib.suppress(MCPError):
        said.append((await client.read_resource(f"citeloop://documents/{SECRET_PATH}")).contents)
    return markers_in(repr(said))


@pytest.mark.parametrize("transport", ["http", "sse"])
async def test_mcp_over_the_network_keeps_to_the_rules_and_is_audited(firm, transport, tmp_path):
    port, seen = free_port(), {}
    command = [sys.executable, "-P", "-m", "citeloop", "mcp", "--transport", transport]
    environment = firm.settings.replace(port=port).as_environment()
    with Process(command, tmp_path / "log", environment, lambda: is_listening(port)):
        for name in ("insider", "outsider"):
            url, headers = f"http://127.0.0.1:{port}", bearer(f"{name}-key")
            async with httpx2.AsyncClient(headers=headers, timeout=120) as http:
                streams = {
                    "http": lambda: streamable_http_client(f"{url}/mcp", http_client=http),  # noqa: B023
                    "sse": lambda: sse_client(f"{url}/sse", headers),  # noqa: B023
                }
                async with McpClient(streams[transport]()) as client:
                    seen[name] = await walk_mcp(client)

    assert seen == {"insider": {NAME_MARKER, TEXT_MARKER}, "outsider": set()}
    latest = firm.boss.audit("insider", limit=1).items[0]
    assert (latest.action, latest.paths) == ("read", [SECRET_PATH])


async def test_mcp_over_stdio_is_trusted(firm):
    async with McpClient(as_a_desktop_client_launches_it(firm.settings)) as client:
        assert await walk_mcp(client) == {NAME_MARKER, TEXT_MARKER}
