"""The agent with a tool and a check that cost nothing, so that they cannot hide the queue's cost.

`python -m benchmarks.free_agent` is a query worker that runs it.
"""

import contextlib
from unittest.mock import patch

from agent.check import Review
from citeloop.schemas import IndexState
from citeloop.settings import load_settings
from workers.serve import serve

FREE_SETTINGS = {"custom_tools": ["benchmarks.lockers:look_up"]}


class _FreeCheck:
    def __init__(self, *_, **__):
        pass

    async def review(self, question, draft, ledger, **_):
        return Review(verdict="answered", answer=draft, confidence=1.0)

    async def strength(self, question, evidence):
        return 1.0


@contextlib.contextmanager
def free_agent():
    with (
        patch("agent.loop.resources.AnswerCheck", _FreeCheck),
        patch("citeloop.knowledge.view.KnowledgeView.state", lambda _: IndexState()),
    ):
        yield


if __name__ == "__main__":
    with free_agent():
        serve(load_settings(), "queries")
