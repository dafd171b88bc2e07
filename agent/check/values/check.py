"""Holds each value of a claim to the evidence that it cites."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from agent.check.values.arithmetic import Working
from agent.check.values.computed import fixed_workings
from agent.check.values.evidence import (
    Place,
    Stated,
    best_matches,
    read_entry,
    read_scales,
    read_words,
)
from agent.check.values.find import find_code
from agent.check.values.formulas import work_out
from agent.check.values.leeway import is_left_to_meaning
from agent.check.values.messages import describe_missing, respell
from agent.check.values.periods import bound_period, find_meant_cell
from agent.check.values.totals import rows_left_out
from agent.check.values.value import Agreement, Value
from agent.evidence.language import Language
from agent.evidence.ledger import LedgerEntry


@dataclass(frozen=True)
class ValueCheck:
    fault: str | None
    """To follow the quoted claim: "has 5 mg, where the evidence has 5 ml". Only if code is sure."""
    places: list[list[Place]]
    """For each value that the evidence states, everywhere that it does."""
    starts: list[int]
    """Where each of those values stands in the claim."""
    operands: list[Place]
    """Of the values that were computed."""
    respelled: str
    """The claim with its values as the evidence writes them, since entailment cannot convert."""
    workings: list[str]
    """A sentence for each computed value, to join the premise."""
    unsure: list[Value]
    """Left to meaning: a translated or unknown unit, the asker's own number, "one"."""


def check_values(
    claim: str,
    language: Language,
    cited: Sequence[LedgerEntry],
    *,
    question: str = "",
    others: Sequence[LedgerEntry] = (),
    established: Sequence[str] = (),
    counts: Collection[int] = (),
    formulas: Sequence[str] = (),
) -> ValueCheck:
    """Whether each value is stated in `cited`, or computed from what is.

    `others` is the rest of the run's evidence, `established` the answer's other claims whose
    values hold, `counts` what code has counted, and `formulas` the judge's arithmetic.
    """
    claim_values = _ClaimValues(claim, language, cited, question, others, established, formulas)
    return claim_values.check(counts)


@dataclass
class _ClaimValues:
    claim: str
    language: Language
    entries: Sequence[LedgerEntry]
    question: str
    others: Sequence[LedgerEntry]
    established: Sequence[str]
    formulas: Sequence[str]
    matches: dict[Stated, list[Stated]] = field(default_factory=dict)
    workings: dict[Stated, Working] = field(default_factory=dict)

    def __post_init__(self) -> None:
        declared = read_scales("\n".join([self.question, self.claim, *self.established]))
        self.claimed = read_words(self.claim, self.language, declared)
        self.asked = read_words(self.question, self.language)
        sources = {entry.source for entry in self.entries}
        nearby = [entry.text for entry in (*self.entries, *self.others) if entry.source in sources]
        lent = sorted({scale for text in (self.question, *nearby) for scale in read_scales(text)})
        self.cited = [each for entry in self.entries for each in read_entry(entry, lent)]
        marks = (mark for entry in self.entries for mark in (entry.place(0), *entry.landmarks))
        names = [*sources, *(re.sub(r"[_/]|\.\w+$", " ", source) for source in sources)]
        self.headings = "\n".join([*names, *(f"{m.heading}\npage {m.page}" for m in marks)])

    def check(self, counts: Collection[int]) -> ValueCheck:
        grades = {each: self._match(each) for each in self.claimed if each.value.kind != "label"}
        missing = [each for each, grade in grades.items() if not grade]
        # One computed value may be an operand of the next.
        while solved := [each for each in missing if self._is_computed(each)]:
            missing = [each for each in missing if each not in solved]
        faulty = [each for each in missing if not self._is_excused(each, counts)]
        operands = (each.place for working in self.workings.values() for each in working.operands)
        unsure = [
            each for each, grade in grades.items() if grade == Agreement.UNSURE or each in missing
        ]
        return ValueCheck(
            describe_missing(faulty[0], self.cited) if faulty else self._misreading(),
            [[each.place for each in found if each.place] for found in self.matches.values()],
            [each.value.start for each in self.matches],
            list(dict.fromkeys(filter(None, operands))),
            respell(self.claim, self.matches),
            [f"{working.sentence} {each.value.text}." for each, working in self.workings.items()],
            [each.value for each in unsure if each not in faulty],
        )

    @cached_property
    def evidence(self) -> list[Stated]:
        return [*self.cited, *(each for entry in self.others for each in read_entry(entry))]

    @cached_property
    def earlier(self) -> list[list[Stated]]:
        """The values of each other claim, as the evidence states them, if it does."""
        runs = (read_words(text, self.language) for text in self.established)
        sure = ([each for each in run if not each.value.doubtful] for run in runs)
        return [[[*best_matches(e.value, self.evidence)[1], e][0] for e in run] for run in sure]

    def _match(self, claimed: Stated) -> Agreement:
        value = claimed.value
        if value.kind == "code":
            spans = {entry.n: find_code(value.text, entry.text) for entry in self.entries}
            found = [replace(claimed, place=Place(n, *m.span())) for n, m in spans.items() if m]
            grade = (
                Agreement.EXACT if found or find_code(value.text, self.headings) else Agreement.NONE
            )
        else:
            grade, found = best_matches(value, self.cited)
        if found:
            self.matches[claimed] = found
        # A bare number in a file's name or a heading is a version or a page, and no quantity.
        is_bare = not value.unit and not value.noun.endswith("s")
        around = [e for e in read_words(self.headings, "other") if is_bare or e.value.unit]
        return grade or best_matches(value, around)[0]

    def _is_computed(self, claimed: Stated) -> bool:
        if claimed.value.doubtful or claimed.value.kind == "code":
            return False
        held = {*self.matches, *self.workings}
        own = [e for e in self.claimed if e in held or best_matches(e.value, self.asked)[0]]
        exact = [self.matches.get(each, [each])[0] for each in own if not each.value.doubtful]
        rounded = [
            replace(self.matches.get(e, [e])[0], value=e.value) for e in own if e.value.scale > 1
        ]
        answer = [*chain(*self.earlier), *exact]
        shown = [exact, rounded, *self.earlier, [run[0] for run in self.earlier if run], answer]
        operands = [*self.cited, *self.asked, *answer, *rounded]
        workings = chain(
            *(work_out(formula, claimed, operands, self.language) for formula in self.formulas),
            fixed_workings(claimed, shown, self.cited, self.asked, f"{self.question} {self.claim}"),
        )
        if working := next((each for each in workings if each.gives(claimed.value)), None):
            self.workings[claimed] = working
        return working is not None

    def _is_excused(self, claimed: Stated, counts: Collection[int]) -> bool:
        """The asker's value may be denied or compared, and another claim's result repeated."""
        given = [*self.asked, *(each for each in chain(*self.earlier) if not each.place)]
        texts = [self.question, self.headings, *(e.text for e in (*self.entries, *self.others))]
        is_given = bool(best_matches(claimed.value, given)[0])
        return is_given or is_left_to_meaning(claimed, self.cited, counts, "\n".join(texts))

    def _misreading(self) -> str | None:
        """A fault in a value that does stand in the evidence, or does add up."""
        text = "\n".join([self.headings, *(entry.text for entry in self.entries)])
        for claimed in self.matches:
            found = [each for each in self.cited if best_matches(claimed.value, [each])[0]]
            meant = [find_meant_cell(claimed, e, self.cited, self.question, text) for e in found]
            if meant and all(meant) and (cell := meant[0]):
                # An answer that gives the meant figure too is comparing the two.
                shown = {each.place for each in chain(*self.matches.values(), *self.earlier)}
                if bound_period(claimed) or cell.place not in shown:
                    return (
                        f"has {claimed.value.text}, where the period's figure is {cell.value.text}"
                    )
        for claimed, working in self.workings.items():
            added = working.operands
            left = (
                rows_left_out(added, self.evidence, self.claim, self.question)
                if working.is_total
                else []
            )
            if markers := "".join(dict.fromkeys(f"[{e.place.n}]" for e in left if e.place)):
                return (
                    f"has {claimed.value.text}, which leaves out rows that fit as well: {markers}"
                )
        return None
