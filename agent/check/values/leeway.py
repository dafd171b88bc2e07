"""What to make of a value that no evidence states: leave it to meaning, or name the fault."""

import re
from collections.abc import Collection, Sequence

from agent.check.values.evidence import Stated
from agent.check.values.totals import stems
from agent.check.values.value import Value, differ
from agent.evidence.language import fold
from agent.evidence.ledger import LedgerEntry

_MOST_COUNTED = 12
_NEXT_ITEM = re.compile(r"[,;] (?:and |or )?| (?:and|or|und|oder|и|или) |[、和]")
_CENTURY = re.compile(r"\w{0,2}[. -]{0,2}(?:centur|jahrhundert|век|世纪)", re.I)
_QUARTER = re.compile(r"\w{0,2}[. -]{0,2}(?:quarter|quartal|квартал|季度)", re.I)


def has_code(code: str, text: str) -> tuple[int, int] | None:
    """Where the text has it, whatever stands between its parts: "FIN 22" is FIN-22."""
    parts = re.findall(
        r"[^\W\d_]+|\d+", re.sub(r"(?i)^(?:https?://)?(?:www\.)?(?:v(?=\d))?", "", code)
    )
    between = r"\." if all(map(str.isdigit, parts)) else r"[\W_]{0,3}"
    edge = r"(?<!\d)" if parts[0].isdigit() else "(?<![a-z0-9])"
    found = re.search(rf"{edge}{between.join(map(re.escape, parts))}(?![a-z0-9])", text, re.I)
    return found.span() if found else None


def is_left_to_meaning(
    claimed: Stated,
    cited: Sequence[Stated],
    entries: Sequence[LedgerEntry],
    counts: Collection[int],
) -> bool:
    value, claim = claimed.written, claimed.row.text
    rivals = [each for each in cited if _is_rival(value, each.value)]
    if value.doubtful:
        # "One day" is a value when it is all that the claim says, and the evidence has 25 days.
        is_alone = len(claimed.cell.values) == 1 and value.text[:3].lower() == "one"
        return not (rivals and (is_alone or (value.unit and len(claimed.cell.values) == 1)))
    if value.kind in ("date", "year"):
        return _is_implied_date(value, claim, [each.value for each in cited])
    if value.kind != "number" or value.unit:
        return False
    years = [each.value.period.year for each in cited if each.value.period.year]
    if _CENTURY.match(claim, value.end):
        return any((year - 1) // 100 + 1 == value.number for year in years)
    if value.number in counts or _QUARTER.match(claim, value.end):
        return True
    names_things = value.noun.endswith("s") or not fold(value.noun).isascii() or value.number == 2
    if rivals or not (names_things or claim.startswith(" of ", value.end) or ":" in claim):
        return False
    texts = [claim, *(entry.text for entry in entries)]
    listed = max(len(entries), *map(_most_listed, texts))
    return value.number % 1 == 0 and 1 < value.number <= min(listed, _MOST_COUNTED)


def describe_fault(claimed: Stated, cited: Sequence[Stated]) -> str:
    value = claimed.written
    digits = re.sub(r"\D", "", value.figure)
    lookalikes = [
        each
        for each in cited
        if each.value.kind != "label" and each.value.kind == value.kind
        if (digits and re.sub(r"\D", "", each.written.figure) == digits)
        or (value.kind == "number" and each.written.number == value.number)
    ]
    words = stems(claimed.row.text)
    rivals = lookalikes or [each for each in cited if differ(value, each.value)]
    if not rivals or (not lookalikes and len(rivals) > 6):
        return f"has {value.text}, which is not in the evidence that it cites"
    closest = max(rivals, key=lambda each: len(words & stems(each.row.text)))
    if not lookalikes:
        texts = dict.fromkeys(_name(each) for each in rivals if each.row is closest.row)
        return f"has {value.text}, where the evidence has {' and '.join(texts)}"
    return f"has {value.text}, where the evidence has {_name(closest)}"


def _name(stated: Stated) -> str:
    value = stated.written
    scales = {10**3: "thousands", 10**6: "millions", 10**9: "billions"}
    if stated.value.scale > value.scale:
        return f"{value.text} in {scales.get(stated.value.scale, f'{stated.value.scale:,}s')}"
    return f"{value.text} {value.noun}" if value.noun and not value.unit else value.text


def _is_rival(value: Value, other: Value) -> bool:
    if other.doubtful or other.kind != "number" or value.kind != "number":
        return False
    return (
        other.unit == value.unit
        if value.unit
        else other.noun.rstrip("s") == value.noun.rstrip("s") != ""
    )


def _is_implied_date(value: Value, claim: str, cited: Sequence[Value]) -> bool:
    """The evidence has "2 March" in a mail of the year before, or 1994 for "the 1990s"."""
    period = value.period
    years = {each.period.year for each in cited} - {0}
    if value.kind == "year":
        is_decade = claim.startswith(("s", "'s", "er", "-х", "-е", "年代"), value.end)
        return is_decade and any(0 <= year - period.year < 10 for year in years)
    undated = period._replace(year=0)
    is_stated = any(not each.period.year and undated.contains(each.period) for each in cited)
    return is_stated and any(abs(year - period.year) <= 1 for year in years)


def _most_listed(text: str) -> int:
    """No fewer than the items of the longest list in the text."""
    sentences = re.split(r"[.。\n]", text)
    lines = sum(bool(line.strip()) for line in text.splitlines())
    return max(lines, *(len(_NEXT_ITEM.findall(sentence)) + 1 for sentence in sentences))
