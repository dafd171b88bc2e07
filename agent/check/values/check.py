"""Holds each value of a claim to the evidence that it cites."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from agent.check.values.arithmetic import Working
from agent.check.values.computed import fixed_workings
from agent.check.values.evidence import (
    Place,
    Stated,
    best_matches,
    context_of,
    read_caption,
    read_entry,
    read_words,
    with_scales,
)
from agent.check.values.formulas import work_out
from agent.check.values.leeway import describe_fault, has_code, is_left_to_meaning
from agent.check.values.periods import wrong_period
from agent.check.values.respelling import respell
from agent.check.values.totals import rows_left_out
from agent.check.values.value import Match, Value, compare
from agent.evidence.language import Language
from agent.evidence.ledger import LedgerEntry


@dataclass(frozen=True)
class ValueCheck:
    fault: str | None
    """To follow the quoted claim: "has 5 mg, where the evidence has 5 ml". Only if code is sure."""
    places: list[list[Place]]
    """For each value that the evidence states, everywhere that it does."""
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
    others = [entry for entry in others if entry not in cited]
    return _ClaimValues(
        claim, language, cited, question, others, established, counts, formulas
    ).check()


@dataclass
class _ClaimValues:
    claim: str
    language: Language
    entries: Sequence[LedgerEntry]
    question: str
    other_entries: Sequence[LedgerEntry]
    established: Sequence[str]
    counts: Collection[int]
    formulas: Sequence[str]
    matches: dict[Stated, list[Stated]] = field(default_factory=dict)
    workings: dict[Stated, Working] = field(default_factory=dict)
    unsure: list[Stated] = field(default_factory=list)

    def check(self) -> ValueCheck:
        missing = [claimed for claimed in self.claimed if not self._is_stated(claimed)]
        # One computed value may be an operand of the next.
        while solved := [claimed for claimed in missing if self._is_computed(claimed)]:
            missing = [claimed for claimed in missing if claimed not in solved]
        faulty = [claimed for claimed in missing if not self._is_excused(claimed)]
        faults = (describe_fault(claimed, self.cited) for claimed in faulty)
        operands = (each.place for working in self.workings.values() for each in working.operands)
        unsure = sorted(self.unsure, key=lambda claimed: claimed.written.start)
        return ValueCheck(
            fault=next(faults, None) or next(self._misreadings(), None),
            places=[
                [each.place for each in found if each.place] for found in self.matches.values()
            ],
            operands=list(dict.fromkeys(filter(None, operands))),
            respelled=respell(self.claim, self.matches),
            workings=[
                f"{w.sentence} {claimed.written.text}." for claimed, w in self.workings.items()
            ],
            unsure=[claimed.written for claimed in unsure],
        )

    @cached_property
    def claimed(self) -> list[Stated]:
        """A scale that the answer or the question declares holds for all of the answer."""
        declared = read_caption(" ".join([self.question, *self.established])).scales
        claimed = []
        for each in read_words(self.claim, self.language):
            is_split = each.value.parts and not best_matches(each.value, self.cited)[0]
            is_split = is_split and all(best_matches(p, self.cited)[0] for p in each.value.parts)
            for value in each.value.parts if is_split else (each.value,):
                written = value if is_split else each.written
                claimed.append(replace(each, value=with_scales(value, declared), written=written))
        return [each for each in claimed if each.value.kind != "label"]

    @cached_property
    def cited(self) -> list[Stated]:
        every = [*self.entries, *self.other_entries]
        return [each for entry in self.entries for each in read_entry(entry, every, self.question)]

    @cached_property
    def uncited(self) -> list[Stated]:
        return [each for entry in self.other_entries for each in read_entry(entry)]

    @cached_property
    def asked(self) -> list[Stated]:
        return read_words(self.question, self.language)

    @cached_property
    def context(self) -> str:
        return "\n".join(
            dict.fromkeys(text for entry in self.entries for text in context_of(entry))
        )

    @cached_property
    def earlier(self) -> list[list[Stated]]:
        """The values of the other claims, each where the evidence states it, if it does."""
        runs = [read_words(text, self.language) for text in self.established]
        evidence = [*self.cited, *self.uncited] if any(runs) else []
        return [
            [_located(each, best_matches(each.value, evidence)[1]) for each in run] for run in runs
        ]

    def _is_stated(self, claimed: Stated) -> bool:
        value = claimed.value
        if value.kind == "code":
            spans = {entry.n: has_code(value.text, entry.text) for entry in self.entries}
            found = [replace(claimed, place=Place(n, *span)) for n, span in spans.items() if span]
            match = Match.EXACT if found else Match.NONE
        else:
            match, found = best_matches(value, self.cited)
        if found:
            self.matches[claimed] = found
        if match == Match.UNSURE:
            self.unsure.append(claimed)
        return bool(found) or self._is_in_context(value)

    def _is_in_context(self, value: Value) -> bool:
        if value.kind == "code":
            return bool(has_code(value.text, self.context))
        # A bare number in a file's name or a heading is a version or a page, and no quantity.
        around = read_words(self.context.replace("_", " "), "other")
        is_quantity = value.kind == "number" and (value.unit or value.noun.endswith("s"))
        return any(
            compare(value, each.value) >= (Match.EXACT if is_quantity else Match.UNSURE)
            and (not is_quantity or each.value.unit or each.value.noun == value.noun)
            for each in around
        )

    def _is_computed(self, claimed: Stated) -> bool:
        if claimed.value.doubtful or claimed.value.kind == "code":
            return False
        working = next((w for w in self._workings(claimed) if w.gives(claimed.value)), None)
        if working:
            self.workings[claimed] = working
        return working is not None

    def _workings(self, claimed: Stated) -> Iterator[Working]:
        # As the claim rounds them, and as the evidence states them.
        rounded, exact = [], []
        for each in self.claimed:
            found = self.matches.get(each, [])
            if found or each in self.workings or best_matches(each.value, self.asked)[0]:
                rounded.append(_located(each, found))
                exact.append(found[0] if found else each)
        earlier = [each for run in self.earlier for each in run]
        operands = [*self.cited, *self.asked, *earlier, *rounded]
        for formula in self.formulas:
            yield from work_out(formula, claimed, operands, self.language)
        firsts = [run[0] for run in self.earlier if run]
        shown = [rounded, exact, *self.earlier, firsts, [*earlier, *rounded]]
        wording = f"{self.question} {self.claim}"
        yield from fixed_workings(claimed, shown, self.cited, self.asked, wording)

    def _is_excused(self, claimed: Stated) -> bool:
        value = claimed.value
        sources = {entry.source for entry in self.entries}
        # Another passage of the document may give its year, and the asker may repeat anything.
        dated = (
            [each for each in self.uncited if each.source in sources] if value.period.year else []
        )
        around = [*self.cited, *read_words(self.context, "other"), *self.asked, *dated]
        computed = [each for run in self.earlier for each in run if not each.place]
        if value.kind == "code":
            is_excused = bool(has_code(value.text, self.question))
        else:
            known = [*self.asked, *computed, *(dated if value.kind == "year" else ())]
            is_excused = bool(best_matches(value, known)[0]) or is_left_to_meaning(
                claimed, around if value.period.year else self.cited, self.entries, self.counts
            )
        if is_excused:
            self.unsure.append(claimed)
        return is_excused

    def _misreadings(self) -> Iterator[str]:
        """Faults in values that do stand in the evidence, or do add up."""
        shown = [each for found in self.matches.values() for each in found]
        shown += [
            each
            for each in self.cited
            if any(each.place == e.place for r in self.earlier for e in r)
        ]
        context = "\n".join([self.context, *(entry.text for entry in self.entries)])
        for claimed, found in self.matches.items():
            if fault := wrong_period(claimed, found, self.cited, shown, self.question, context):
                yield fault
        for claimed, working in self.workings.items():
            evidence = [*self.cited, *self.uncited] if working.is_total else []
            if left := rows_left_out(working.operands, evidence, self.claim, self.question):
                markers = "".join(dict.fromkeys(f"[{e.place.n}]" for e in left if e.place))
                yield (
                    f"has {claimed.written.text}, which covers {len(working.operands)} rows and"
                    f" leaves out {len(left)} more that fit the question as well, in {markers}"
                )


def _located(claimed: Stated, found: Sequence[Stated]) -> Stated:
    """The value as the answer has it, in the scale and at the place that the evidence gives."""
    if not found:
        return claimed
    readings = (replace(reading, also=()) for reading in claimed.value.readings)
    value = max(readings, key=lambda reading: compare(reading, replace(found[0].value, also=())))
    return replace(found[0], value=value)
