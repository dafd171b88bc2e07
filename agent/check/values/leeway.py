"""Says when a value that no evidence states may still be no invention."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from agent.check.values.evidence import Stated
from agent.check.values.value import compare, same_noun

_NEXT_ITEM = re.compile(r"[,;、]| and ")


def is_left_to_meaning(
    claimed: Stated, cited: Sequence[Stated], counts: Collection[int], everything: str
) -> bool:
    """`everything` is all the text of the run, which may give a passage its year."""
    value, claim = claimed.value, claimed.row.text
    stated = [each.value for each in cited if not each.value.doubtful]
    has_rival = any(each.unit == value.unit and same_noun(each, value) for each in stated)
    if value.doubtful:  # But "one day" is no figure of speech where the evidence has 25 days.
        return not (has_rival and value.unit and value.text.lower().startswith("one "))
    if value.period.year:
        day = replace(value, period=value.period._replace(year=0), also=())
        is_undated = any(compare(day, each) for each in stated if not each.period.year)
        return (value.kind == "year" or is_undated) and str(value.period.year) in everything
    # "The two locks", or "three rules: a, b and c", count what the claim itself names.
    is_listed = (
        value.text.isalpha() and value.noun and value.number <= len(_NEXT_ITEM.split(claim)) + 1
    )
    return value.dimension == "number" and (
        value.number in counts or bool(is_listed and not has_rival)
    )
