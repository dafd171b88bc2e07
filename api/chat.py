"""OpenAI's chat format: its messages as a query, and a query's result as its reply."""

import re
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from api.errors import describe_faults
from citeloop.errors import InvalidInputError
from citeloop.schemas import Citation, Outcome, QueryRequest, QueryResult, Response, Turn

MODEL_NAME = "citeloop"
_SOURCES = "\n\nSources:\n"


class ContentPart(BaseModel):
    type: str
    text: str = ""


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[ContentPart] | None = None

    @property
    def text(self) -> str:
        parts = self.content or ""
        text = parts if isinstance(parts, str) else "\n".join(p.text for p in parts if p.text)
        # A front end that shortens its history can split an emoji into lone surrogates.
        return text.encode(errors="replace").decode()


class StreamOptions(BaseModel):
    include_usage: bool = False


class ChatRequest(BaseModel):
    """Front ends send many more fields, such as `max_tokens` and `tools`. They are ignored."""

    messages: list[Message]
    model: str = MODEL_NAME
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    temperature: float | None = None
    user: str | None = None
    n: Literal[1] | None = None


class AssistantMessage(Response):
    role: Literal["assistant"] = "assistant"
    content: str


class Choice(Response):
    index: int = 0
    message: AssistantMessage
    finish_reason: Literal["stop", "content_filter"]


class TokenCounts(Response):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class ChatCompletion(Response):
    id: str
    """The query's id."""
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str = MODEL_NAME
    choices: list[Choice]
    usage: TokenCounts
    outcome: Outcome
    citations: list[Citation]


def as_query(chat: ChatRequest) -> tuple[QueryRequest, list[Turn]]:
    """The last user message is the question, and the exchanges before it are its history."""
    if not chat.messages or chat.messages[-1].role != "user":
        raise InvalidInputError("The last of the messages is not the user's. End with a question.")
    content = chat.messages[-1].content
    if isinstance(content, list) and any(part.type != "text" for part in content):
        raise InvalidInputError("The question has a part that is not text. Send text alone.")
    question, history = _split_conversation(chat.messages)
    instructions = "\n\n".join(m.text for m in chat.messages if m.role in ("system", "developer"))
    fields: dict[str, Any] = {
        "question": question,
        "user": chat.user or None,
        "options": {"temperature": chat.temperature, "system_prompt": instructions.strip() or None},
    }
    try:
        return QueryRequest(**fields), history
    except ValidationError as error:
        raise InvalidInputError(describe_faults(error.errors())) from None


def _split_conversation(messages: list[Message]) -> tuple[str, list[Turn]]:
    """A question with no reply was stopped or refused, and must not spoil the next one."""
    *earlier, last = messages
    history: list[Turn] = []
    question = None
    for message in earlier:
        if message.role == "user":
            question = message.text
        elif message.role == "assistant" and question and message.text.strip():
            history.append(Turn(question=question, answer=message.text.partition(_SOURCES)[0]))
            question = None
    return last.text, history


def as_completion(query_id: str, created: int, result: QueryResult) -> ChatCompletion:
    choice = Choice(
        message=AssistantMessage(content=_as_markdown(result)),
        finish_reason="content_filter" if result.outcome == "blocked" else "stop",
    )
    usage = TokenCounts(
        prompt_tokens=result.usage.input_tokens,
        completion_tokens=result.usage.output_tokens,
        total_tokens=result.usage.input_tokens + result.usage.output_tokens,
    )
    return ChatCompletion(
        id=query_id,
        created=created,
        choices=[choice],
        usage=usage,
        outcome=result.outcome,
        citations=result.citations,
    )


def _as_markdown(result: QueryResult) -> str:
    # Front ends fetch a Markdown image unasked, and its address can carry text out.
    answer = result.answer.replace("![", "!\\[")
    if not result.citations:
        return answer
    return answer + _SOURCES + "\n".join(map(_source_line, result.citations))


def _source_line(citation: Citation) -> str:
    """The source stands in a code span, so that a file's name is never markup."""
    source = " ".join(citation.source.splitlines())
    fence = "`" * (max(map(len, re.findall("`+", source)), default=0) + 1)
    span = f"{fence} {source} {fence}" if "`" in source else f"`{source}`"
    return f"- [{citation.n}] {span}" + (f", page {citation.page}" if citation.page else "")
