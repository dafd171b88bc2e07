"""Puts the check's request to the model that judges. The check reads the reply.

A judge is never a reason to fail a run: with no reply from it, the local model decides.
"""

import asyncio
import hashlib
import json
import time
from dataclasses import dataclass

from llama_index.core.llms import ChatMessage

from agent.loop.chat import Chat
from agent.loop.conversation import size
from agent.loop.state import RunState
from citeloop.errors import ConfigurationError, DeadlineExceededError, InvalidInputError, ModelError
from citeloop.events import PREVIEW_CHARACTERS, JudgementEvent
from citeloop.schemas import Usage

# Of the time that the run has left. The rest is for the local model, and for another draft.
_TIME_SHARE = 0.5
# The journal's errors are none of these, and must end the run.
_MODEL_FAILURES = (ModelError, InvalidInputError, ConfigurationError, DeadlineExceededError)


class _NoReplyError(Exception):
    """Its message is for the trace."""


@dataclass(frozen=True)
class JudgeCaller:
    chat: Chat
    state: RunState

    async def __call__(self, instructions: str, material: str) -> str:
        """The reply, or "" for none. A resumed run gets the reply that it had before."""
        # A reply points into its request, so it is of no use for any other.
        request = hashlib.sha256(json.dumps([instructions, material]).encode()).hexdigest()[:32]
        key = f"{self.chat.trace.step}:{request}"
        if key not in self.state.judgements:
            await self._judge(key, instructions, material)
        return self.state.judgements[key]

    async def _judge(self, key: str, instructions: str, material: str) -> None:
        trace, usage = self.chat.trace, self.state.usage
        began, before = time.monotonic(), usage.model_copy()
        messages = [
            ChatMessage(role="system", content=instructions),
            ChatMessage(role="user", content=material),
        ]
        try:
            reply, error = await self._ask(messages), ""
        except _NoReplyError as no_reply:
            reply, error = "", str(no_reply)
        event = JudgementEvent(
            step=trace.step,
            model=self.chat.model.name,
            preview=(await trace.masked("answer", reply))[:PREVIEW_CHARACTERS],
            truncated=len(reply) > PREVIEW_CHARACTERS,
            error=await trace.masked("answer", error) or None,
            usage=Usage(
                input_tokens=usage.input_tokens - before.input_tokens,
                output_tokens=usage.output_tokens - before.output_tokens,
            ),
            duration_ms=round((time.monotonic() - began) * 1000),
        )
        async with trace.commit(event):
            self.state.judgements[key] = reply

    async def _ask(self, messages: list[ChatMessage]) -> str:
        chat, tokens = self.chat, size(messages)
        if tokens > chat.tokens_left:
            raise _NoReplyError("The run has too few tokens left. Raise CITELOOP_TOKEN_BUDGET.")
        # Some servers cut a long prompt silently, and the judge would rule on half the evidence.
        profile = chat.model.profile
        if tokens > profile.context_window - profile.max_output_tokens:
            raise _NoReplyError(
                "The draft and its evidence do not fit the model's context window. "
                "If it reads more, raise the setting that gives its window."
            )
        try:
            async with asyncio.timeout(chat.options.seconds_left * _TIME_SHARE) as deadline:
                reply = await chat.ask_once(messages, temperature=0)
        except TimeoutError:
            if not deadline.expired():
                raise
            raise _NoReplyError("The judge took too long. Raise the timeout.") from None
        except _MODEL_FAILURES as error:
            raise _NoReplyError(str(error)) from error
        if reply.cut_off:
            raise _NoReplyError("The judge's reply was cut off. Raise CITELOOP_MAX_OUTPUT_TOKENS.")
        if not reply.text.strip():
            raise _NoReplyError("The judge's reply was empty.")
        return reply.text
