"""The one private method of LlamaIndex's workflows that the loop overrides."""

from typing import Any

from llama_index.core.agent.workflow import AgentWorkflow


class CachedStepsWorkflow(AgentWorkflow):
    """The library would inspect the whole object for its steps at every step of every run."""

    def _get_steps(self) -> dict[str, Any]:
        self._steps: dict[str, Any] = getattr(self, "_steps", None) or super()._get_steps()
        return self._steps
