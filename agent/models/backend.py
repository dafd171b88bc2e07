"""Loads the model that the settings name."""

from typing import TYPE_CHECKING

from agent.models.profile import profile_for
from citeloop.settings import Settings

if TYPE_CHECKING:
    from agent.models.bedrock import BedrockModel
    from agent.models.builtin import BuiltinModel
    from agent.models.openai_compatible import OpenAICompatibleModel

    Backend = BuiltinModel | BedrockModel | OpenAICompatibleModel


def load_backend(settings: Settings) -> "Backend":
    """Blocks. Each client library takes up to a second to import, so only one is."""
    if settings.model_provider == "bedrock":
        from agent.models.bedrock import BedrockModel

        return BedrockModel(settings, profile_for(settings))
    if settings.model_provider == "openai":
        from agent.models.openai_compatible import OpenAICompatibleModel

        return OpenAICompatibleModel(settings, profile_for(settings))
    from agent.models.builtin import BuiltinModel

    return BuiltinModel(settings)
