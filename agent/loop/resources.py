"""What all the runs of one process share."""

from concurrent.futures import Executor
from contextlib import suppress
from functools import partial

from agent.check import AnswerCheck
from agent.guardrails import Guardrails
from agent.loop.options import default_options
from agent.models.backend import ChatModel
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
        self.guardrails = Guardrails(settings)
        self.registry = ToolRegistry(settings)
        self.model = self.judge = ChatModel(settings, throttle)
        if settings.judging_model != settings.model:
            # Each model has a quota of its own.
            self.judge = ChatModel(settings.replace(model=settings.judging_model), Throttle())
        finder = None if self.model.profile.can_judge else load_answer_finder(settings)
        self.check = AnswerCheck(
            load_relevance(settings), partial(load_entailment, settings), finder
        )
        self.remembers = settings.memory
        self._has_judge = default_options(settings, self.model.profile)["judge"]

    async def warm_up_models(self) -> None:
        """Let a slow model read its fixed prompt, and the local check load, ahead of a question."""
        if not self._has_judge:
            self.check.warm_up()
        if warm_up := getattr(self.model.llm, "warm_up", None):
            with suppress(CiteloopError):
                await warm_up([tool.metadata for tool in self.registry.tools.values()])

    async def learn_windows(self) -> None:
        await self.model.learn_window()
        await self.judge.learn_window()

    async def aclose(self) -> None:
        await self.registry.aclose()
        for model in {self.model, self.judge}:
            await model.aclose()
