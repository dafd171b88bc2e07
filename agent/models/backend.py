"""Loads the model that the settings name."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from agent.models.profile import Profile, profile_for
from agent.models.throttle import Throttle
from citeloop.errors import UnavailableError
from citeloop.settings import Settings

if TYPE_CHECKING:
    from agent.models.anthropic import AnthropicModel
    from agent.models.bedrock import BedrockModel
    from agent.models.builtin import BuiltinModel
    from agent.models.openai import OpenAICompatibleModel

    Backend = AnthropicModel | BuiltinModel | BedrockModel | OpenAICompatibleModel


def load_backend(settings: Settings) -> "Backend":
    """Blocks. Each client library takes up to a second to import, so only one is."""
    if settings.model_provider == "anthropic":
        from agent.models.anthropic import AnthropicModel

        return AnthropicModel(settings, profile_for(settings))
    if settings.model_provider == "bedrock":
        from agent.models.bedrock import BedrockModel

        return BedrockModel(settings, profile_for(settings))
    if settings.model_provider == "openai":
        from agent.models.openai import OpenAICompatibleModel

        return OpenAICompatibleModel(settings, profile_for(settings))
    from agent.models.builtin import BuiltinModel

    return BuiltinModel(settings)


class ChatModel:
    """One model with its profile and its quota, shared by a process's runs. Building it blocks."""

    def __init__(self, settings: Settings, throttle: Throttle) -> None:
        self.name = settings.model
        self.llm = load_backend(settings)
        profile_id = getattr(self.llm, "application_inference_profile_arn", None)
        self.model_id: str = profile_id or self.llm.metadata.model_name
        self.profile: Profile = profile_for(settings)
        self.throttle = throttle
        self._settings = settings
        self._ask_window = getattr(self.llm, "ask_window", None)
        if "context_window" in settings.model_fields_set:
            self._ask_window = None
        self._asking: asyncio.Task[None] | None = None

    async def learn_window(self) -> None:
        """Ask the server once. If it is down, the next call asks again."""
        if self._ask_window:
            if not self._asking or self._asking.done():
                self._asking = asyncio.create_task(self._learn_window())
            await asyncio.shield(self._asking)

    async def aclose(self) -> None:
        if self._asking:
            self._asking.cancel()
        self.throttle.close()
        await self.llm.aclose()

    async def _learn_window(self) -> None:
        assert self._ask_window
        with suppress(UnavailableError):
            self.profile = profile_for(self._settings, await self._ask_window())
            self._ask_window = None
