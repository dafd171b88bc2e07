"""Any server that speaks OpenAI's API: `chat` completions or, if a model needs it, `responses`."""

from agent.models.openai.model import OpenAICompatibleModel

__all__ = ["OpenAICompatibleModel"]
