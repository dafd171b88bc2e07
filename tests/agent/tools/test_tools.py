"""The four tools, as the model sees them."""

import pytest

from citeloop.errors import InvalidInputError
from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.sync import sync_folder
from tests.agent import library
from tests.agent.library import DOCUMENTS, LEAVE
from tests.standins import Call, Reply, Tavily, call, cite, fail, say

GIVE_UP = "I could not find the answer."
PAGES = [
    {"title": f"Tides {n}", "url": f"https://example.org/{n}", "content": f"Buoy {n} is green."}
    for n in range(1, 8)
]


@pytest.fixture
def use(agent, model):
    """Make one call, and return the result that the model was shown."""

    async def use(reply, settings=None, **options):
        model.play([reply, GIVE_UP], completion=model.completion)
        await agent(**settings or {})(**options)
        return model.prompts[-1].results[0]

    return use


@pytest.fixture
def web():
    with Tavily(PAGES) as server:
        yield server


async def test_a_tools_first_argument_is_its_only_required_one(agent, model, web):
    model.play(GIVE_UP)
    await agent(**web.settings())()

    schemas = {
        t["function"]["name"]: t["function"]["parameters"] for t in model.prompts[0].body["tools"]
    }
    assert {name: [*schema["properties"]] for name, schema in schemas.items()} == {
        "vector_search": ["query", "paths", "after", "before"],
        "file_search": ["pattern", "paths", "offset"],
        "file_read": ["path", "offset", "page"],
        "ask_each": ["question", "paths"],
        "web_search": ["query"],
    }
    assert all(schema["required"] == [*schema["properties"]][:1] for schema in schemas.values())


async def test_vector_search_gives_a_synthesis_and_then_five_passages(use, model):
    model.completion = "They get a month [1]."
    result = await use(call("vector_search", query="annual leave for deckhands"))

    assert LEAVE in model.completions[0].text
    assert result.index("They get a month") < result.index("[1] ")
    assert result.count("[1]") == 1
    assert [*model.prompts[-1].evidence] == [1, 2, 3, 4, 5]
    assert "staff/leave.md, Leave" in model.prompts[-1].evidence[1]


async def test_the_synthesis_is_not_evidence(ask, model):
    invented = "Deckhands get 45 days of annual leave"
    model.play(
        [call("vector_search", query="leave"), f"{invented} [1]."], completion=f"[1] {invented}."
    )

    assert (await ask(max_iterations=2)).result.outcome == "declined"


@pytest.mark.parametrize("completion", [fail(400), "", call("file_read", path=".")])
async def test_the_passages_come_whatever_the_synthesis_does(use, model, completion):
    model.completion = completion

    assert (await use(call("vector_search", query="annual leave"))).startswith("[1] ")


@pytest.mark.parametrize("tool", ["vector_search", "file_search"])
@pytest.mark.parametrize(
    ("query_paths", "call_paths", "sources"),
    [
        (None, "fleet/heron.md", {"fleet/heron.md"}),
        (["fleet/plover.md"], None, {"fleet/plover.md"}),
        (["fleet/plover.md"], ["fleet"], {"fleet/plover.md"}),
        (["fleet"], ["fleet/heron.md", "staff"], {"fleet/heron.md"}),
        (["staff"], ["fleet"], set()),
        ([], None, set()),
    ],
)
async def test_a_search_can_narrow_the_querys_paths_and_never_widen_them(
    use, tool, query_paths, call_paths, sources
):
    first = "query" if tool == "vector_search" else "pattern"
    result = await use(call(tool, **{first: "ferry"}, paths=call_paths), paths=query_paths)

    assert {path for path in DOCUMENTS if path in result} == sources


async def test_file_search_takes_a_broken_pattern_as_plain_text(use):
    result = await use(call("file_search", pattern="$4.50 (NET)"))

    assert "night allowance" in result
    assert "1 match in 1 document" in result


async def test_file_search_gives_twenty_matches_a_page_with_the_totals(use, model):
    first = await use(call("file_search", pattern=r"crossing \d+"))
    assert len(model.prompts[-1].evidence) == 21
    assert "60 matches in 1 document" in first
    assert "offset=20" in first

    last = await use(call("file_search", pattern=r"crossing \d+", offset=40))
    assert "Crossing 60" in last
    assert "offset=" not in last


async def test_file_read_says_where_to_read_on(use):
    text = DOCUMENTS["fleet/log.txt"]

    assert "offset=8000" in await use(call("file_read", path="fleet/log.txt"))
    assert text[8000:].strip() in await use(call("file_read", path="fleet/log.txt", offset=8000))


@pytest.mark.parametrize("paths", [None, ["fleet"]])
async def test_file_read_suggests_a_name_for_a_near_miss(use, paths):
    assert "fleet/heron.md" in await use(call("file_read", path="heron.txt"), paths=paths)


async def test_file_read_takes_a_bare_name_that_only_one_document_has(use):
    result = await use(call("file_read", path="heron.md"))

    assert "240 passengers" in result
    assert "(source: fleet/heron.md" in result


async def test_file_read_does_not_guess_between_namesakes(agent, model, settings):
    library.write(settings.data, {"new/fares.md": "It costs 9.", "old/fares.md": "It costs 7."})
    sync_folder(settings)
    model.play([call("file_read", path="fares.md"), say("I could not find it.")])
    ask = agent(knowledge=KnowledgeBase(settings))

    assert "Did you mean 'new/fares.md' or 'old/fares.md'?" in (await ask()).results[0]
    assert "It costs 7." in (await ask(paths=["old"])).results[0]


async def test_file_read_says_why_a_file_has_no_text(use):
    assert "has no text" in await use(call("file_read", path="office/blank.txt"))


async def test_file_read_lists_a_folder_as_evidence(use):
    result = await use(call("file_read", path="staff/"))

    assert result.startswith(
        "[1] The folder staff holds 2 documents.\nstaff/leave.md\nstaff/pay.md"
    )


async def test_a_file_that_could_not_be_read_is_not_counted_as_a_document(use):
    result = await use(call("file_read", path="office"))

    listed = result.count("\noffice/")
    assert f"holds {listed - 1} documents and 1 unread file." in result


@pytest.mark.parametrize("path", ["fleet/heron.md", "heron.md", "fleet", ".", "../data/fleet"])
async def test_file_read_shows_nothing_outside_the_querys_paths(use, path):
    result = await use(call("file_read", path=path), paths=["staff"])

    assert "240" not in result
    assert "heron" not in result.replace(path, "")


async def test_file_read_shows_nothing_outside_the_knowledge_base(use, indexed, tmp_path):
    for folder in (tmp_path, indexed.settings.data.parent):
        (folder / "outside.txt").write_text("Kept outside.")

    for path in (str(tmp_path / "outside.txt"), "../outside.txt"):
        assert "Kept outside" not in await use(call("file_read", path=path))


async def test_web_search_gives_five_pages_that_are_cited_as_web(agent, model, web):
    model.play([call("web_search", query="buoy colours"), cite("Buoy 2 is green.")])
    result = (await agent(**web.settings())("What colour is buoy 2?")).result

    assert len(model.prompts[-1].evidence) == 5
    assert "https://example.org/2, Tides 2" in model.prompts[-1].evidence[2]
    assert [(c.kind, c.source) for c in result.citations] == [("web", "https://example.org/2")]


async def test_a_long_web_query_is_cut_to_what_tavily_takes(use, web):
    assert "Buoy 1" in await use(call("web_search", query="tides " * 100), web.settings())


async def test_a_passing_failure_of_tavily_is_retried(use, web):
    web.failures = [502]

    assert "Buoy 1" in await use(call("web_search", query="tides"), web.settings())


async def test_a_wrong_tavily_key_is_told_with_its_remedy(use, web):
    settings = web.settings() | {"tavily_api_key": "tvly-wrong"}

    assert "TAVILY_API_KEY" in await use(call("web_search", query="tides"), settings)
    assert len(web.queries) == 1


async def test_without_a_key_nothing_goes_to_the_web_and_the_trace_says_so_once(agent, model, web):
    model.play([call("web_search", query="tides"), call("web_search", query="buoys"), GIVE_UP])
    run = await agent(tavily_url=web.url)()

    assert "web_search" not in model.prompts[0].tools
    assert "web_search" not in model.prompts[0].system
    assert ["TAVILY_API_KEY" in notice.text for notice in run.of("notice")] == [True]
    assert web.queries == []


async def test_a_tool_that_the_query_left_out_does_not_run(ask, model):
    model.play([Reply(calls=[Call("file_read", {"path": "staff/leave.md"})]), GIVE_UP])
    run = await ask(tools=["file_search"])

    assert run.results == ["There is no tool file_read. The tools are: file_search."]


async def test_a_query_cannot_add_a_tool_that_the_settings_left_out(agent):
    with pytest.raises(InvalidInputError, match="no tool 'file_read'"):
        await agent(tools="vector_search")(tools=["file_read"])
