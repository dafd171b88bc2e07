"""How the command line and the page word a result's checks and its tool calls."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from citeloop.schemas import CheckedBy, Claim
from citeloop.wording import TOOL_WORDS, listed, plural

CHECKS: dict[CheckedBy, str] = {
    "wording": "by matching the wording",
    "entailment": "by the local model",
    "judge": "by the judge model",
}


def checks_summary(claims: Sequence[Claim]) -> str:
    counts = Counter(CHECKS[claim.checked_by] for claim in claims)
    opening = f"{plural(len(claims), 'claim')} checked"
    if len(counts) == 1:
        return f"{opening} {next(iter(counts))}"
    return f"{opening}: {listed([f'{count:,} {how}' for how, count in counts.most_common()])}"


def call_in_words(tried: str) -> str:
    """One of a result's `tried`, which is a tool's name and then its arguments as JSON."""
    tool, _, written = tried.partition(" ")
    try:
        arguments = dict(json.loads(written))
    except (ValueError, TypeError):
        return tried
    if (words := TOOL_WORDS.get(tool)) is None:
        return f"Used {tool}" + (f" with {', '.join(argument_lines(arguments))}" * bool(arguments))
    subject = arguments.get(words.argument)
    return words.call.format(subject) if subject else words.done.capitalize()


def argument_lines(arguments: Mapping[str, Any]) -> list[str]:
    return [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items()]
