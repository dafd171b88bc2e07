"""Everything that a run has done so far. Saved as JSON, it is the checkpoint."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

from pydantic import BaseModel

from agent.evidence.ledger import Ledger, LedgerEntry, render
from agent.evidence.observation import Observation
from agent.tools.calls import Call
from citeloop.errors import ConfigurationError
from citeloop.schemas import Citation, Claim, Usage

CHECKPOINT_VERSION = 1
SEARCH_TOOLS = frozenset({"vector_search", "file_search"})

NoteKind = Literal["rejection", "reflection", "last_step"]


def estimate_tokens(text: str) -> int:
    """High for English and near the mark for other scripts, with no tokenizer to run."""
    return len(text.encode(errors="replace")) // 3


class LoopNote(BaseModel):
    """What the loop itself tells the model."""

    kind: NoteKind
    text: str


class Step(BaseModel):
    """One reply of the model: tool calls, or else a draft of the answer."""

    text: str
    calls: list[Call] = []
    cut_off: bool = False
    blocked: bool = False
    blocked_because: str | None = None
    """Older checkpoints name no rule."""
    rejected: bool = False
    notes: list[LoopNote] = []
    provider_state: dict[str, Any] | None = None
    """What the provider wants back with this reply, such as signed reasoning."""

    @property
    def awaits_review(self) -> bool:
        return not self.calls and not self.rejected

    @property
    def reflected(self) -> bool:
        return any(note.kind == "reflection" for note in self.notes)

    @property
    def unanswered_calls(self) -> list[Call]:
        return [call for call in self.calls if call.observation is None]


class EarlierTurn(BaseModel):
    """An earlier turn of the thread, with its markers in this run's numbering."""

    question: str
    answer: str


class Remainder(BaseModel):
    """The verified claims of a rejected draft, as a partial answer."""

    draft: str
    evidence_seen: int
    """The length of the ledger when it was checked."""
    answer: str
    citations: list[Citation]
    claims: list[Claim]
    confidence: float


class RunState(BaseModel):
    version: int = CHECKPOINT_VERSION
    question: str = ""
    """As the guardrails left it."""
    clearance: str | None = None
    """The caller's access, under which all the evidence was read."""
    earlier: list[EarlierTurn] = []
    recalled: list[int] = []
    """The evidence that the thread's earlier answers cited, from documents that are unchanged."""
    remembered: list[int] = []
    """The same, of answers in other threads."""
    given: list[int] = []
    """The section that a cell is about."""
    steps: list[Step] = []
    ledger: Ledger = Ledger()
    usage: Usage = Usage()
    cell_usage: dict[str, Usage] = {}
    """Of each call of `ask_each`."""
    judgements: dict[str, str] = {}
    """The judge's replies, by step and request. Empty where it gave none."""
    remainder: Remainder | None = None
    last_attempt: int | None = None
    """The number of the step after which there is no other."""
    window_share: float = 1.0
    """Falls when the model says that a prompt which should have fitted did not."""

    @classmethod
    def resume(cls, checkpoint: str) -> Self:
        fields = json.loads(checkpoint)
        if fields["version"] > CHECKPOINT_VERSION:
            raise ConfigurationError(
                "A newer Citeloop began this run. Upgrade this worker, and ask again.",
                code="checkpoint_too_new",
            )
        return cls.model_validate(fields)

    @property
    def total_usage(self) -> Usage:
        return sum(self.cell_usage.values(), self.usage)

    def checkpoint(self) -> str:
        return self.model_dump_json(exclude_none=True)

    def calls(self) -> Iterator[Call]:
        return (call for step in self.steps for call in step.calls)

    def tried(self) -> list[str]:
        return [str(call) for call in self.calls() if not (call.problem or call.repeats)]

    def lacks_search(self, citations: Sequence[Citation]) -> bool:
        """Whether these rest on a memory, and nothing was done that could find a newer document."""
        results = [(call.tool, call.observation) for call in self.calls() if call.observation]
        if any(tool in SEARCH_TOOLS and not result.failed for tool, result in results):
            return False
        found = {shown.n for _, result in results for shown in result.shown}
        return any(cited.n in self.remembered and cited.n not in found for cited in citations)

    def scoring_query(self, evidence: LedgerEntry) -> str:
        """What to score evidence against. A follow-up says too little, so its search stands in."""
        return evidence.query if self.earlier and evidence.query else self.question

    def evidence(self, n: int) -> LedgerEntry:
        return self.ledger.root[n - 1]

    def text_of(self, observation: Observation) -> str:
        evidence = [render(self.evidence(shown.n), shown.text) for shown in observation.shown]
        return "\n\n".join(filter(None, [observation.preface, *evidence, observation.footer]))
