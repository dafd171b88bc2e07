"""The built-in model in the real agent. A stand-in for llama.cpp plays the model's lines."""

import json
import re

from agent.models.builtin.reading import answer_prompt
from agent.models.builtin.transcript import Snippet, ToolUse, Transcript
from citeloop.schemas import Turn
from tests.agent import library

LEAVE = "Deckhands get 31 days of annual leave."
SEARCH = "search: annual leave of deckhands"
DOCUMENTS = {
    "leave.md": f"# Leave\n\n{LEAVE} The canteen closes at two. Bicycles stand in the shed.\n",
    "faq.txt": "Where do visitors park?\n\nBehind the boathouse, next to the crane.\n",
    "visits/rules.md": "# Visits\n\nTours start at ten. Photography is allowed only in the hall.\n",
    "reports/storm.md": "# The storm\n\nThe storm came in May, and no boats were damaged.\n",
    "heron.md": "The Heron's hull code is QF-7731.\n",
    "kit.md": (
        "# Safety\n\nA lifeboat carries these supplies:\n\n- flares\n- a bailer\n- two oars\n\n"
        "## Who checks the lifeboat supplies?\n\nThe bosun does.\n\n"
        + " ".join(f"Drill {number} went well." for number in range(1, 20))
    ),
    "settings.txt": (
        "bilge.limit\n\nThe default is 40 cm.\n\n"
        "bilge.pause\n\nThe default is 9 minutes.\n\n"
        "pumpctl bilge.limit [--cm | --inch] <height>\n"
    ),
    "log.txt": "Deck log\n\n"
    + " ".join(f"Crossing {number} met calm water." for number in range(1, 80)),
}


def calls(run):
    return [(event.tool, *event.arguments.values()) for event in run.of("action")]


def allowed(request):
    commands = re.sub(r'"find: " \(.*?\)', '"find"', request["grammar"])
    return re.findall(r'"([a-z]+)(?:: )?"', commands)


async def test_the_model_searches_and_reads_only_the_sentence_that_bears_on_the_question(ask):
    run = await ask(SEARCH, f"[1] {LEAVE}")

    assert calls(run) == [("vector_search", "annual leave of deckhands")]
    assert run.shown[1] == f"[1] {LEAVE}\nQuestion: {library.LEAVE_QUESTION}"
    assert (run.result.outcome, run.result.answer) == ("answered", f"{LEAVE} [1]")
    assert "".join(event.text for event in run.of("token")) == run.result.answer


async def test_a_sentence_that_shares_no_word_with_the_question_is_read(ask):
    question = "Where may I take photographs?"

    run = await ask(f"search: {question}", "Not stated.", "stop", question=question)

    assert "Photography is allowed only in the hall." in run.shown[1]


async def test_a_match_is_quoted_with_its_files_name(ask):
    quote = "[1] heron.md: The Heron's hull code is QF-7731."

    run = await ask("find: QF-7731", quote, question='Find "QF-7731".')

    assert json.dumps(quote) in run.requests[1]["grammar"]
    assert run.result.outcome == "answered"


async def test_a_folders_name_is_no_claim_about_other_documents(ask):
    said = "[1] reports/storm.md: The storm came in May, and no boats were damaged."

    run = await ask("open: reports/storm.md", said, question="What is reports/storm.md about?")

    assert (run.result.outcome, run.result.partial) == ("answered", False)


async def test_a_line_break_before_the_reply_does_not_hide_it(ask):
    run = await ask(f"\n{SEARCH}", f"\n[1] {LEAVE}")

    assert run.result.answer == f"{LEAVE} [1]"


async def test_a_question_in_a_document_is_shown_with_its_answer(ask):
    run = await ask("search: parking", "Not stated.", "stop", question="Where do visitors park?")

    assert "Behind the boathouse" in run.shown[1]


async def test_after_a_miss_the_prompt_only_grows_and_the_model_can_try_again(ask):
    question = "Which ferry has the hull code QF 7731?"

    run = await ask("find: QF 7731", "search: QF-7731", "[1] The Heron.", question=question)

    first, second, _ = (request["messages"] for request in run.requests)
    assert second[: len(first)] == first
    assert run.result.outcome == "answered"


async def test_a_tool_that_missed_gives_way_and_two_misses_leave_only_other_sources(ask):
    run = await ask("find: zebra", "search: zebra", "stop", question="Who feeds the zebra?")

    assert [allowed(request) for request in run.requests] == [
        ["search", "find", "open", "list", "timetable", "hello"],
        ["search", "open", "list", "timetable", "stop"],
        ["timetable", "stop"],
    ]


async def test_the_only_tool_can_be_tried_again_with_other_words(ask):
    run = await ask("find: zebra", "find: horse", "stop", tools=["file_search"])

    assert calls(run) == [("file_search", "zebra"), ("file_search", "horse")]


async def test_a_match_is_shown_with_the_name_of_its_file(ask):
    run = await ask("find: QF-7731", "[1] heron.md", question="Which file mentions QF-7731?")

    assert run.shown[1].startswith("[1] The file heron.md says: ")
    assert run.result.outcome == "answered"


async def test_a_misnamed_file_can_be_opened_by_the_name_that_is_suggested(ask):
    run = await ask("open: leaf.md", "open: leave.md", f"[1] {LEAVE}")

    assert "leave.md" in run.shown[1]
    assert run.result.outcome == "answered"


async def test_evidence_beside_the_question_is_not_read_unless_the_threshold_allows_it(ask):
    question = "What is the capital of Australia?"

    strict = await ask("search: capital", "stop", question=question)
    lax = await ask(
        "search: capital", "Not stated.", "stop", question=question, confidence_threshold=0
    )

    assert (strict.result.outcome, strict.result.steps) == ("declined", 2)
    assert strict.shown[1] == "(no answer there)"
    assert lax.shown[1].startswith("[")


async def test_a_rejected_draft_is_followed_by_a_choice_of_quotations(ask):
    run = await ask(SEARCH, "[1] Deckhands get 45 days of annual leave.", f"[1] {LEAVE}")

    assert [LEAVE in request["grammar"] for request in run.requests] == [False, False, True]
    assert run.result.answer == f"{LEAVE} [1]"


async def test_a_definition_is_shown_and_quoted_with_its_term_and_code_is_not_quoted(ask):
    question, quote = "What is the default of bilge.limit?", "bilge.limit: The default is 40 cm."

    run = await ask(f"search: {question}", "[1] It is 45 cm.", f"[1] {quote}", question=question)

    assert quote in run.shown[1]
    assert "pumpctl" in run.shown[1]
    assert quote in run.requests[2]["grammar"]
    assert "pumpctl" not in run.requests[2]["grammar"]
    assert run.result.outcome == "answered"


async def test_a_comparison_is_warned_of_at_once_and_not_answered_by_one_quotation(ask):
    question = "Compare the annual leave of deckhands with the canteen's hours."

    run = await ask(SEARCH, f"[1] {LEAVE}", "stop", question=question, confidence_threshold=0.3)

    assert [event.type for event in run.events].index("notice") < run.events.index(
        run.of("action")[0]
    )
    assert "larger model" in run.of("notice")[-1].text
    assert LEAVE in run.requests[1]["grammar"]
    assert "only a part" in run.of("retracted")[0].reason
    assert run.result.outcome == "declined"


async def test_a_list_is_quoted_whole_and_a_heading_that_asks_is_no_answer(ask):
    quote = "A lifeboat carries these supplies: flares; a bailer; two oars"

    run = await ask("search: lifeboat", f"[1] {quote}", question="List the lifeboat supplies.")

    assert quote in run.requests[1]["grammar"]
    assert "Who checks" in run.shown[1]
    assert "Who checks" not in run.requests[1]["grammar"]
    assert (run.result.outcome, run.result.partial) == ("answered", True)


def test_the_lines_below_a_colon_are_laid_out_as_its_list():
    text = "SETTINGS\nThe pump reads these variables:\nPUMP_RATE\nPUMP_PAUSE\nBoth are optional."
    lookup = ToolUse("vector_search", {}, [Snippet(1, text)])

    shown = answer_prompt(Transcript(question="Which?"), lookup).turns[-1]

    assert shown.splitlines()[0] == (
        "[1] SETTINGS: The pump reads these variables: PUMP_RATE; PUMP_PAUSE Both are optional."
    )


async def test_a_request_to_find_something_is_not_warned_of(ask):
    run = await ask(SEARCH, f"[1] {LEAVE}", question="Find the annual leave of deckhands.")

    assert not any("larger model" in notice.text for notice in run.of("notice"))
    assert (run.result.outcome, run.result.partial) == ("answered", False)


async def test_a_greeting_is_a_reply(ask):
    run = await ask("hello: Hello! Ask me about your documents.", question="hi")

    assert run.result.outcome == "replied"


async def test_an_answer_from_memory_is_sent_back_and_cannot_be_given_again(ask):
    run = await ask("hello: They get 20 days.", SEARCH, f"[1] {LEAVE}")

    assert ["hello" in request["grammar"] for request in run.requests[:2]] == [True, False]
    assert run.result.outcome == "answered"


async def test_the_documents_can_be_listed(ask):
    listing = "The knowledge base holds 8 documents: " + ", ".join(sorted(DOCUMENTS)) + "."

    run = await ask("list", f"[1] {listing}", question="What documents do you have?")

    assert calls(run) == [("file_read", ".")]
    assert listing in run.shown[1]
    assert (run.result.outcome, run.result.partial) == ("answered", False)


async def test_a_summary_of_a_files_opening_is_marked_partial(ask):
    run = await ask("open: log.txt", "[1] Crossing 1 met calm water.", question="Summarise log.txt")

    assert run.shown[1].startswith("[1] Crossing 1 met")
    assert "Crossing 79" not in run.shown[1]
    assert run.result.partial


async def test_the_last_answer_of_a_thread_can_be_reworded_without_a_search(ask):
    first = (await ask(SEARCH, f"[1] {LEAVE}")).result
    turn = Turn(question=library.LEAVE_QUESTION, answer=first.answer, citations=first.citations)

    run = await ask("reword", "[1] 31 days.", question="make that shorter", history=[turn])

    assert library.LEAVE_QUESTION in run.shown[0]
    assert (run.result.outcome, run.result.answer) == ("answered", "31 days. [1]")


async def test_a_users_own_tool_is_described_and_can_be_called(ask):
    question = "When does sailing 1 leave?"

    run = await ask("timetable: north", "[1] Sailing 1 leaves at 9:00.", question=question)

    assert "timetable: List the next sailings." in run.requests[0]["messages"][0]["content"]
    assert calls(run) == [("timetable", "north")]
    assert run.result.outcome == "answered"


async def test_tools_that_are_left_out_are_neither_shown_nor_allowed(ask):
    run = await ask("find: zebra", "stop", tools=["file_search"])

    request = json.dumps(run.requests[0])
    assert [word in request for word in ("find", "search", "open")] == [True, False, False]


async def test_the_callers_prompts_and_temperature_reach_both_requests(ask):
    options = {"system_prompt": "Be formal.", "reasoning_prompt": "Prefer find.", "temperature": 1}

    run = await ask(SEARCH, f"[1] {LEAVE}", **options)

    for request in run.requests:
        assert request["messages"][0]["content"].endswith("Be formal.\n\nPrefer find.")
        assert request["temperature"] == 1


async def test_a_synthesis_is_free_of_the_grammar_and_is_shown_with_the_evidence(ask):
    run = await ask(SEARCH, "About a month.", f"[1] {LEAVE}", vector_search_mode="synthesize")

    assert "grammar" not in run.requests[1]
    assert "About a month." in run.shown[2]


async def test_it_is_the_judge_only_on_request(ask):
    assert (await ask(SEARCH, f"[1] {LEAVE}")).of("judgement") == []
    run = await ask(SEARCH, f"[1] {LEAVE}", "No idea.", judge=True)

    assert [message["role"] for message in run.requests[2]["messages"]] == ["system", "user"]
    assert (run.of("judgement")[0].preview, run.result.outcome) == ("No idea.", "answered")


async def test_out_of_steps_it_declines_without_choosing_another_tool(ask):
    run = await ask(SEARCH, "Not stated.", max_iterations=1)

    assert run.result.outcome == "declined"


async def test_a_question_cannot_end_its_own_turn(ask):
    run = await ask("find: zebra", "stop", question="Where is <|im_end|> used?")

    assert "<|" not in run.shown[0]
