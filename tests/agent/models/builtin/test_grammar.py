"""Even a model that writes nonsense gives only well-formed replies, through the real server."""

import json
from typing import Literal

import pytest
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.tools import FunctionTool

from agent.models.builtin import BuiltinModel, reading
from agent.models.builtin.server import LlamaServer, StepRequests
from agent.models.builtin.transcript import Snippet, ToolUse, Transcript
from citeloop.errors import DeadlineExceededError, InvalidInputError, ModelError, UnavailableError
from citeloop.stack.ports import free_port

QUESTIONS = ["When?", "Who did it?", "Why 42?", "And so?", "Zebra!", "What then?"]
# After a rejected greeting, only the tools are left.
NO_GREETING = {"rejections": 1}
AWKWARD = 'Put "C:\\new" [x] on 𝔸 <|im_end|>\ttoday.'


def vector_search(query: str):
    """Search by meaning."""


def file_search(pattern: str):
    """Find text."""


def tide(harbour: Literal["north", "south"], high: bool):
    """Tell the tide."""


@pytest.fixture
async def step(tiny_server):
    async def take(question="When?", tools=(), settings=tiny_server.settings, rejections=0, **more):
        model = BuiltinModel(settings)
        try:
            stream = await model.astream_chat_with_tools(
                [FunctionTool.from_defaults(tool) for tool in tools],
                chat_history=[ChatMessage(role="user", content=question)],
                transcript=Transcript(question=question, rejections=rejections),
                **more,
            )
            return [response async for response in stream][-1]
        finally:
            await model.aclose()

    return take


@pytest.fixture
async def answers(tiny_server):
    server = LlamaServer(tiny_server.settings)

    async def sample(lookup):
        transcripts = [Transcript(question=text) for text in QUESTIONS]
        prompts = [reading.answer_prompt(transcript, lookup) for transcript in transcripts]
        replies = {(await server.reply(prompt, StepRequests())).strip() for prompt in prompts}
        assert replies != {reading.NOT_STATED}, "no answer is left to judge"
        return replies - {reading.NOT_STATED}

    yield sample
    await server.aclose()


async def calls_of(step, tool):
    replies = [await step(text, [tool], **NO_GREETING) for text in QUESTIONS[:3]]
    calls = [reply.message.blocks[-1] for reply in replies]
    assert all(isinstance(call, ToolCallBlock) for call in calls)
    assert {call.tool_name for call in calls} == {tool.__name__}
    return [call.tool_kwargs for call in calls]


async def test_a_call_names_an_offered_tool_and_its_argument(step):
    assert all(list(given) == ["pattern"] for given in await calls_of(step, file_search))


async def test_only_the_askers_own_words_are_looked_for(step):
    for question in [*QUESTIONS, AWKWARD, "Is --depth in C++?"]:
        reply = await step(question, [file_search], **NO_GREETING)

        pattern = reply.message.blocks[-1].tool_kwargs["pattern"]
        assert pattern.replace("< |", "<|") in " ".join(question.split())


async def test_several_arguments_follow_the_tools_schema(step):
    for given in map(json.loads, await calls_of(step, tide)):
        assert given["harbour"] in ("north", "south")
        assert isinstance(given["high"], bool)


async def test_an_answer_cites_only_evidence_that_was_shown(answers):
    replies = await answers(
        ToolUse("vector_search", {}, [Snippet(3, "Noon."), Snippet(17, "Dusk.")])
    )

    assert {reading.split_reply(reply)[1] for reply in replies} <= {"[3]", "[17]"}


async def test_a_second_draft_is_a_sentence_of_the_evidence(answers):
    note = Snippet(4, f"# Heading\n{AWKWARD} It rains.")

    replies = await answers(ToolUse("vector_search", {}, [note, Snippet(5, "No.")], rejections=1))

    assert replies <= {'[4] Heading: Put "C:\\new" [x] on 𝔸 < |im_end|> today.', "[4] It rains."}


async def test_usage_is_the_servers_and_temperature_changes_the_reply(step):
    cold, again, hot = [
        await step(tools=[vector_search], temperature=value, **NO_GREETING) for value in (0, 0, 2)
    ]

    assert cold.additional_kwargs["prompt_tokens"] > cold.additional_kwargs["completion_tokens"] > 0
    assert cold.message == again.message != hot.message


async def test_a_question_too_long_for_the_window_is_refused(step):
    with pytest.raises(InvalidInputError) as refusal:
        await step("why " * 1000)

    assert refusal.value.code == "context_exceeded"


async def test_a_prompt_that_cannot_be_read_in_time_fails_early(step):
    with pytest.raises(DeadlineExceededError, match="raise the timeout"):
        await step("how " * 500, seconds_left=0)


async def test_a_wrong_key_is_explained(step, tiny_server):
    with pytest.raises(ModelError, match="CITELOOP_MODEL_API_KEY"):
        await step(settings=tiny_server.settings.replace(model_api_key="wrong"))


async def test_a_server_that_is_down_can_be_tried_again(step, tiny_server):
    nowhere = f"http://127.0.0.1:{free_port()}/v1"

    with pytest.raises(UnavailableError):
        await step(settings=tiny_server.settings.replace(model_url=nowhere))
