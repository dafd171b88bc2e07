"""The base of the models that have no LlamaIndex integration beneath them."""

from collections.abc import Sequence
from typing import Any, NoReturn

from llama_index.core.base.llms.types import ChatMessage, LLMMetadata
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.tools import BaseTool
from pydantic import PrivateAttr

from agent.models.profile import Profile


class _OtherWaysIn:
    """LlamaIndex requires these of a model. The loop takes none of them."""

    def chat(self, *_: Any, **__: Any) -> NoReturn:
        raise NotImplementedError("This model only streams: use astream_chat_with_tools.")

    stream_chat = complete = stream_complete = achat = acomplete = astream_complete = chat


class StreamingOnlyModel(_OtherWaysIn, FunctionCallingLLM):
    """A subclass writes `astream_chat`, which gets the tools as they are."""

    _metadata: LLMMetadata = PrivateAttr()

    def __init__(self, name: str, profile: Profile) -> None:
        super().__init__()
        self._metadata = LLMMetadata(
            model_name=name,
            context_window=profile.context_window,
            num_output=profile.max_output_tokens,
            is_chat_model=True,
            is_function_calling_model=True,
        )

    @property
    def metadata(self) -> LLMMetadata:
        return self._metadata

    def _prepare_chat_with_tools(  # type: ignore[override]
        self, tools: Sequence[BaseTool], chat_history: list[ChatMessage], **kwargs: Any
    ) -> dict[str, Any]:
        return {"messages": chat_history, "tools": tools, **kwargs}
