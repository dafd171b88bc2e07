"""The tools and resources, through the SDK's client and a server in this process."""

import pytest
from mcp import Client, MCPError

from citeloop.inference.encoders import load_embedder
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.sync import sync_folder
from citeloop.schemas import Owner
from citeloop.stack.ports import free_port
from mcp_server import resources
from mcp_server.knowledge import LazyKnowledge
from mcp_server.server import create_server
from tests.mcp_server.conftest import DOCUMENTS, call, refusal, write_documents

CALLS = {
    "search_documents": {"query": "holiday"},
    "grep_documents": {"pattern": "holiday"},
    "read_document": {"path": "leave.md"},
    "list_documents": {},
}


def connect(settings, **options):
    return Client(create_server(LazyKnowledge(settings)), **options)


async def test_every_tool_is_read_only_and_has_structured_output(indexed):
    async with connect(indexed) as client:
        tools = (await client.list_tools()).tools
    assert [tool.name for tool in tools] == [*CALLS, "list_tables", "query_tables"]
    assert all(tool.annotations.read_only_hint and tool.output_schema for tool in tools)


async def test_search_gives_raw_chunks_with_their_true_cosine(indexed):
    async with connect(indexed) as client:
        found = await call(client, "search_documents", query="bronze pins", k=1, mode="keyword")
    [best], embedder = found["results"], load_embedder(indexed)
    assert best["text"] == DOCUMENTS[best["path"]]
    cosine = embedder.embed_query("bronze pins") @ embedder.embed_documents([best["text"]])[0]
    assert best["similarity"] == pytest.approx(cosine, abs=0.03)


async def test_paths_narrow_both_searches(indexed):
    async with connect(indexed) as client:
        found = await call(client, "search_documents", query="holiday", paths=["finance"])
        matched = await call(client, "grep_documents", pattern="holiday", paths=["finance"])
    assert [passage["path"].split("/")[0] for passage in found["results"]] == ["finance"]
    assert matched["total_matches"] == 0


async def test_grep_pages_through_its_matches(indexed):
    async with connect(indexed) as client:
        first = await call(client, "grep_documents", pattern=r"line \d+")
        second = await call(
            client, "grep_documents", pattern=r"line \d+", offset=first["next_offset"]
        )
    assert first["total_matches"] == 400
    assert second["matches"][0]["line"] == 21


async def test_a_long_document_is_read_on_by_offset(indexed):
    async with connect(indexed) as client:
        first = await call(client, "read_document", path="long.txt")
        rest = await call(client, "read_document", path="long.txt", offset=first["next_offset"])
    assert first["text"] + rest["text"] == DOCUMENTS["long.txt"]
    assert rest["next_offset"] is None


async def test_the_listing_says_why_a_file_was_not_read(indexed):
    async with connect(indexed) as client:
        listing = await call(client, "list_documents")
    reasons = {document["path"]: document["reason"] for document in listing["items"]}
    assert reasons == dict.fromkeys(DOCUMENTS) | {
        "blank.txt": "It is empty. Copy it again, or delete it."
    }


@pytest.mark.parametrize("tool", CALLS)
async def test_every_result_says_when_the_index_was_synced(indexed, tool):
    async with connect(indexed) as client:
        result = await call(client, tool, **CALLS[tool])
    assert result["index"] == KnowledgeBase(indexed).view(Owner()).state().model_dump(mode="json")
    assert result["index"]["synced_at"]


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("read_document", {"path": "leav.md"}, "Did you mean 'leave.md'"),
        ("read_document", {"path": "../secret.txt"}, "not a path in the data folder"),
        ("read_document", {"path": "leave.md", "offset": 9999}, "lower offset"),
        ("search_documents", {"query": " "}, "empty"),
        ("search_documents", {"query": "x", "k": 0}, "greater than or equal to 1"),
        ("search_documents", {"query": "x", "paths": ["/elsewhere"]}, "relative path"),
        ("list_documents", {"cursor": "!"}, "cursor"),
    ],
)
async def test_bad_arguments_are_explained(indexed, tool, arguments, advice):
    async with connect(indexed) as client:
        assert advice in await refusal(client, tool, **arguments)


@pytest.mark.parametrize("tool", CALLS)
async def test_an_empty_index_says_what_to_run(make_settings, chroma_url, tool):
    settings = make_settings(chroma_url=chroma_url)
    async with connect(settings) as client:
        assert f"citeloop index --data {settings.data}" in await refusal(
            client, tool, **CALLS[tool]
        )


async def test_another_embedder_says_what_to_run(indexed, monkeypatch):
    monkeypatch.setattr(load_embedder(indexed), "name", "another/embedder")
    async with connect(indexed) as client:
        assert "index --rebuild" in await refusal(client, "search_documents", query="holiday")


async def test_a_chroma_that_is_down_is_named(make_settings):
    async with connect(make_settings(chroma_url=f"http://127.0.0.1:{free_port()}")) as client:
        assert "Chroma" in await refusal(client, "list_documents")


async def test_new_documents_are_seen_without_a_restart(make_settings, chroma_url):
    settings = make_settings(chroma_url=chroma_url)
    async with connect(settings) as client:
        for count, name in enumerate(["first.txt", "second.txt"], start=1):
            write_documents(settings.data, {name: f"The {name} walrus."})
            sync_folder(settings)
            assert len((await call(client, "search_documents", query="walrus"))["results"]) == count


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_documents_are_resources_listed_in_pages(indexed, monkeypatch, mode):
    monkeypatch.setattr(resources, "_PAGE_SIZE", 2)
    async with connect(indexed, mode=mode) as client:
        first = await client.list_resources()
        second = await client.list_resources(cursor=first.next_cursor)
        texts = {
            resource.name: (await client.read_resource(resource.uri)).contents[0].text
            for resource in first.resources + second.resources
        }
    assert texts == DOCUMENTS
    assert second.next_cursor is None


async def test_a_resource_outside_the_catalogue_is_not_found(indexed):
    async with connect(indexed) as client:
        with pytest.raises(MCPError, match="not among the documents"):
            await client.read_resource("citeloop://documents/..%2Fsecret.txt")


async def test_a_huge_resource_is_refused_rather_than_cut(indexed, monkeypatch):
    monkeypatch.setattr(resources, "_LONGEST_RESOURCE", 100)
    async with connect(indexed) as client:
        with pytest.raises(MCPError, match="read_document"):
            await client.read_resource("citeloop://documents/long.txt")


async def test_tables_can_be_listed_and_queried(settings):
    (settings.data / "boats.csv").write_text("Boat,Seats\nTern,12\nSkua,30\n")
    sync_folder(settings)
    async with connect(settings) as client:
        [table] = (await call(client, "list_tables"))["items"]
        result = await call(client, "query_tables", sql=f'SELECT sum(seats) FROM "{table["name"]}"')
    assert (result["rows"], result["documents"]) == ([[42]], ["boats.csv"])
