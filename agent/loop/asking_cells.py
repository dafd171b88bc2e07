"""How a run's `ask_each` gets its cells: on what terms, and at whose cost."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from agent.evidence.question import Question
from agent.loop.options import Options
from agent.loop.request import RunRequest
from agent.loop.state import RunState
from agent.tools.cells import CellPlace, CellRunner, CellTerms, FilledCells
from citeloop.schemas import ReviewColumn

# The rest is left for the answer, which then says that it is partial.
_SHARE_OF_TIME = 0.8


@dataclass(frozen=True)
class CellAsker:
    runner: CellRunner
    request: RunRequest
    options: Options
    state: RunState

    async def __call__(
        self, question: str, paths: Sequence[str], places: Sequence[CellPlace]
    ) -> FilledCells:
        state, options = self.state, self.options
        call = json.dumps([question, paths, state.clearance])
        state.cell_usage.pop(call, None)  # A crash can repeat the call, and not its cost.
        is_closed = Question.read(question).is_yes_or_no
        terms = CellTerms(
            columns=[
                ReviewColumn(
                    name="answer", question=question, type="yes_no" if is_closed else "text"
                )
            ],
            # The asker's prompts are about their answer, and not about its cells.
            options=self.request.options.model_copy(
                update={"system_prompt": None, "reasoning_prompt": None, "tools": None}
            ),
            call=call,
            deadline=options.started_at + timedelta(seconds=_SHARE_OF_TIME * options.timeout),
            token_budget=options.token_budget - state.total_usage.total,
        )
        filled = await self.runner(terms, places)
        state.cell_usage[call] = filled.usage
        return filled
