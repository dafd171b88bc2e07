"""The built-in model as a LlamaIndex `FunctionCallingLLM`."""

import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ChatResponseAsyncGen,
    TextBlock,
    ToolCallBlock,
)
from llama_index.core.tools import BaseTool, ToolMetadata
from pydantic import PrivateAttr

from agent.evidence.question import Question
from agent.models.builtin import choosing, reading
from agent.models.builtin.prompt import Prompt
from agent.models.builtin.server import LlamaServer, StepRequests
from agent.models.builtin.transcript import Snippet, ToolUse, Transcript
from agent.models.profile import builtin_profile
from agent.models.streaming_only import StreamingOnlyModel
from citeloop.settings import Settings

DECLINE = "I could not find that in the documents."

# From weaker evidence, the check would send back a quotation too.
_WORTH_QUOTING = 0.5

Pieces = AsyncGenerator[str | ToolCallBlock, None]


class BuiltinModel(StreamingOnlyModel):
    """Keeps to the protocol that `agent.models` describes."""

    _server: LlamaServer = PrivateAttr()

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.model, builtin_profile(settings))
        self._server = LlamaServer(settings)

    async def astream_chat(
        self,
        messages: Sequence[ChatMessage],
        *,
        tools: Sequence[BaseTool] = (),
        transcript: Transcript | None = None,
        temperature: float = 0,
        seconds_left: float | None = None,
        **_: Any,
    ) -> ChatResponseAsyncGen:
        """A step reads the `transcript` alone. Without one, the messages are a plain prompt."""
        deadline = None if seconds_left is None else time.monotonic() + seconds_left
        requests = StepRequests(temperature, deadline)
        if transcript is None:
            *system, question = (message.content or "" for message in messages)
            prompt = Prompt("\n\n".join(system), [question], self._metadata.num_output)
            return _responses(self._server.stream(prompt, requests), requests)
        step = _StepWriter(self._server, requests, transcript)
        return _responses(step.take([tool.metadata for tool in tools]), requests)

    async def warm_up(self, tools: Sequence[ToolMetadata]) -> None:
        """Have the server read both fixed prefixes, the one that is needed first last."""
        blank = Transcript(question="?")
        for prompt in (
            reading.answer_prompt(blank, ToolUse("", {}, [Snippet(1, "")])),
            choosing.CommandSet(tools).prompt(blank),
        ):
            await self._server.reply(replace(prompt, max_tokens=1), StepRequests())

    async def aclose(self) -> None:
        await self._server.aclose()


class _StepWriter:
    """Reads the newest result, if there is one. Failing an answer, chooses what to do next."""

    def __init__(self, server: LlamaServer, requests: StepRequests, transcript: Transcript) -> None:
        self._server, self._requests, self._transcript = server, requests, transcript
        self._answered = False

    async def take(self, tools: Sequence[ToolMetadata]) -> Pieces:
        transcript, choice = self._transcript, None
        unread = self._unread()
        if unread and unread.lead and not transcript.is_last_step:
            yield ToolCallBlock(tool_name=unread.tool, tool_kwargs={"query": unread.lead})
            return
        if unread and unread.is_comparison:
            yield reading.side_by_side(unread.snippets, unread.verdict)
            return
        if unread:
            async with aclosing(self._answer(reading.answer_prompt(transcript, unread))) as pieces:
                async for piece in pieces:
                    yield piece
        if not (self._answered or transcript.is_last_step):
            commands = choosing.CommandSet(tools)
            reply = await self._server.reply(commands.prompt(transcript), self._requests)
            choice = commands.read(reply, transcript)
        if choice and choice.command.word == choosing.REWORD:
            async with aclosing(self._answer(reading.rewording_prompt(transcript))) as pieces:
                async for piece in pieces:
                    yield piece
        if not self._answered:
            yield await self._execute(choice)

    def _unread(self) -> ToolUse | None:
        """The newest result, until a draft from it was sent back. Then it may still be quoted."""
        for use in self._transcript.tool_uses[-1:]:
            if use.is_comparison:
                is_open = Question.read(self._transcript.question).wants_verdict and not use.verdict
                return None if use.rejections or is_open else use
            if use.snippets and use.rejections < 1 + self._is_worth_quoting(use):
                return use
        return None

    def _is_worth_quoting(self, use: ToolUse) -> bool:
        """One sentence can sum up a file. Other surveys get a single try."""
        is_survey = Question.read(self._transcript.question).is_survey
        can_answer = not is_survey or reading.is_summary(self._transcript, use)
        return can_answer and use.strength >= _WORTH_QUOTING

    async def _answer(self, prompt: Prompt) -> Pieces:
        """Yields nothing if the model finds no answer. The marker moves to the end."""
        reply = given = marker = ""
        async with aclosing(self._server.stream(prompt, self._requests)) as pieces:
            async for piece in pieces:
                reply += piece
                text, marker = reading.split_reply(reply)
                yield text.removeprefix(given)
                given = text
        if given:
            self._answered = True
            yield f" {marker}"

    async def _execute(self, choice: choosing.ChosenCommand | None) -> str | ToolCallBlock:
        if choice and choice.command.word == choosing.GREET:
            return choice.text
        if not (choice and (tool := choice.command.tool)):
            return DECLINE
        arguments: dict[str, Any] | str = {}
        if name := choosing.text_argument(tool):
            # A search for the first part of a long question is still a search.
            arguments, self._requests.cut_off = {name: choice.text}, False
        elif tool.get_parameters_dict()["properties"]:
            prompt = choosing.arguments_prompt(tool, self._transcript)
            arguments = await self._server.reply(prompt, self._requests)
        return ToolCallBlock(tool_name=tool.get_name(), tool_kwargs=arguments)


async def _responses(pieces: Pieces, requests: StepRequests) -> ChatResponseAsyncGen:
    text, calls = "", []
    async with aclosing(pieces):
        async for piece in pieces:
            if isinstance(piece, ToolCallBlock):
                calls.append(piece)
            elif piece:
                text += piece
                yield ChatResponse(message=ChatMessage(role="assistant", content=text), delta=piece)
    yield ChatResponse(
        message=ChatMessage(role="assistant", blocks=[TextBlock(text=text), *calls]),
        additional_kwargs={
            "prompt_tokens": requests.prompt_tokens,
            "completion_tokens": requests.completion_tokens,
            "cut_off": requests.cut_off,
        },
    )
