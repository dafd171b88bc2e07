"""What a model is told of a claim's values: how the evidence writes them, or what it has."""

from collections.abc import Mapping, Sequence

from agent.check.values.evidence import Stated
from agent.check.values.totals import stems
from agent.check.values.value import Agreement, Value, compare, differ


def describe_missing(claimed: Stated, cited: Sequence[Stated]) -> str:
    value, words = claimed.value, stems(claimed.row.text)
    written = (value.number / value.scale, value.kind)
    rivals = [
        e
        for e in cited
        if value.number and (abs(e.value.number) / e.value.scale, e.value.kind) == written
    ]
    rivals = rivals or [each for each in cited if differ(value, each.value)]
    if not rivals or len(rivals) > 6:
        return f"has {value.text}, which is not in the evidence that it cites"
    rivals.sort(key=lambda each: -len(words & stems(each.row.text)))
    names = dict.fromkeys(_name(each) for each in rivals if each.row is rivals[0].row)
    return f"has {value.text}, where the evidence has {' and '.join(names)}"


def respell(claim: str, matches: Mapping[Stated, Sequence[Stated]]) -> str:
    for claimed, found in reversed(list(matches.items())):
        value = claimed.value
        if not value.doubtful and all(
            each.value.text.lower() != value.text.lower() for each in found
        ):
            claim = claim[: value.start] + _spelling(value, found[0].value) + claim[value.end :]
    return claim


def _name(stated: Stated) -> str:
    scale = {10**3: "thousands", 10**6: "millions", 10**9: "billions"}.get(stated.table_scale)
    return f"{stated.value.text} {f'in {scale}' if scale else stated.value.noun}".rstrip()


def _spelling(value: Value, stated: Value) -> str:
    """Only the value may change. The words in it, as "sick" in "26 sick days", are claimed too."""
    if value.kind != stated.kind or value.kind == "year" or stated.text.endswith("ly"):
        return value.text
    if compare(value, stated) == Agreement.UNSURE and abs(value.number) != abs(stated.number):
        return value.text
    has_words = value.noun or stated.noun
    is_converted = (
        value.unit
        and stated.unit
        and (
            value.unit.factor != stated.unit.factor or value.is_money or value.dimension == "ratio"
        )
    )
    if is_converted or not (value.figure and stated.figure):
        return value.text if has_words or (value.unit and not stated.unit) else stated.text
    return stated.figure + value.text.removeprefix(value.figure)
