"""What all the runs of one process share."""

from concurrent.futures import Executor
from contextlib import suppress
from functools import partial

from agent.check import AnswerCheck
from agent.guardrails import Guardrails
from agent.loop.options import default_options
from agent.models.backend import load_backend
from agent.models.profile import profile_for
from agent.models.throttle import Throttle
from agent.tools.registry import ToolRegistry
from citeloop.errors import CiteloopError
from citeloop.inference.encoders import load_answer_finder, load_entailment, load_relevance
from citeloop.knowledge.base import KnowledgeBase
from citeloop.settings import Settings


class RunnerResources:
    """Building them blocks for seconds."""

    def __init__(
        self, settings: Settings, knowledge: KnowledgeBase, threads: Executor, throttle: Throttle
    ) -> None:
        self.knowledge = knowledge
        self.threads = threads
        self.throttle = throttle
        self.profile = profile_for(settings)
        self.guardrails = Guardrails(settings)
        self.registry = ToolRegistry(settings)
        self.llm = load_backend(settings)
        self.judge_model = settings.judging_model
        self.judge_llm, self.judge_throttle = self.llm, throttle
        if self.judge_model != settings.model:
            self.judge_llm = load_backend(settings.replace(model=self.judge_model))
            self.judge_throttle = Throttle()  # Each model has a quota of its own.
        finder = None if self.profile.can_judge else load_answer_finder(settings)
        self.check = AnswerCheck(
            load_relevance(settings), partial(load_entailment, settings), finder
        )
        self.remembers = settings.memory
        self._has_judge = default_options(settings, self.profile)["judge"]

    async def warm_up_models(self) -> None:
        """Let a slow model read its fixed prompt, and the local check load, ahead of a question."""
        if not self._has_judge:
            self.check.warm_up()
        if warm_up := getattr(self.llm, "warm_up", None):
            with suppress(CiteloopError):
                await warm_up([tool.metadata for tool in self.registry.tools.values()])

    async def aclose(self) -> None:
        await self.registry.aclose()
        await self.llm.aclose()
        if self.judge_llm is not self.llm:
            self.judge_throttle.close()
            await self.judge_llm.aclose()
