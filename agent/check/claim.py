"""A statement that needs evidence, beside the question that it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.check.figures import Figure
from agent.check.names import Name, find_names
from agent.check.question import Question
from agent.check.terms import Wording
from agent.evidence.language import Language


@dataclass(frozen=True)
class Claim:
    wording: Wording
    language: Language
    question: Question
    is_title: bool = False
    items_below: int = 0
    stated: Sequence[Figure] = ()
    """The figures of the whole answer that are known to hold, from which others may follow."""

    @property
    def text(self) -> str:
        return self.wording.text

    @cached_property
    def names(self) -> list[Name]:
        return find_names(self.text, self.language, title_case=self.is_title)

    @cached_property
    def figures(self) -> list[Figure]:
        """Without the digits of its codes, which are checked whole."""
        codes = [name for name in self.names if name.is_code]
        return [
            figure
            for figure in self.wording.figures
            if not any(code.start <= figure.start < code.end for code in codes)
        ]
