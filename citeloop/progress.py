"""How slow set-up work tells whoever is waiting: a terminal draws it, a service logs it."""

import logging
from typing import Protocol

logger = logging.getLogger(__name__)


class Reporter(Protocol):
    def say(self, message: str) -> None:
        """Tell the user something once, such as the size of a download."""

    def advance(self, task: str, done: int, total: int) -> None:
        """Report how far `task` has come. It ends when `done` reaches `total`."""


class LogReporter:
    def say(self, message: str) -> None:
        logger.warning("%s", message)

    def advance(self, task: str, done: int, total: int) -> None:
        if done >= total:
            logger.info("%s: done", task)


LOG_REPORTER: Reporter = LogReporter()
