"""Writes a claim's values as its evidence does, for a model that cannot convert them."""

from collections.abc import Mapping, Sequence

from agent.check.values.evidence import Stated
from agent.check.values.numbers import HEDGE
from agent.check.values.value import Match, Value, compare


def respell(claim: str, matches: Mapping[Stated, Sequence[Stated]]) -> str:
    for claimed in sorted(matches, key=lambda each: -each.written.start):
        value, found = claimed.written, matches[claimed]
        if value.doubtful or any(each.written.text == value.text for each in found):
            continue
        stated = found[0]
        match = compare(claimed.value, stated.value)
        start, spelling = value.start, _spelling(value, stated.written, match)
        if match == Match.ROUNDED and spelling != value.text:
            # The evidence's exact figure is not "over" itself.
            hedge = HEDGE.search(claim, max(0, start - 16), start)
            start = hedge.start() if hedge and not hedge[0].startswith(("top", "exceed")) else start
        claim = claim[:start] + spelling + claim[value.end :]
    return claim


def _spelling(value: Value, stated: Value, match: Match) -> str:
    """Only the value may change. The words in it, as "sick" in "26 sick days", are claimed too."""
    if value.kind in ("date", "time"):
        return stated.text if value.kind == stated.kind else value.text
    if (
        value.kind != "number"
        or stated.kind != "number"
        or (value.number < 0) != (stated.number < 0)
    ):
        return value.text
    has_words = any(reading.noun for reading in (*value.also, *stated.also))
    if value.unit and stated.unit and match > Match.UNSURE and not has_words:
        is_same = value.unit == stated.unit and not (value.is_money or value.is_ratio)
        if not (is_same and value.figure and stated.figure):
            return stated.text
    if not (value.figure and stated.figure):
        return value.text
    if value.unit and stated.unit and value.unit.factor != stated.unit.factor:
        return value.text
    return stated.figure + value.text.removeprefix(value.figure)
