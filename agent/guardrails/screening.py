"""Runs the rules of a stage over a text."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Protocol

from agent.evidence.sentences import Span
from agent.guardrails.injection import find_injections
from agent.guardrails.patterns import Finder, denied_finder, find_personal_data, find_secrets
from agent.guardrails.token_buffer import TokenBuffer
from citeloop.errors import ConfigurationError
from citeloop.events import GuardrailAction
from citeloop.extensions import MASK, Stage, Verdict, load_function
from citeloop.settings import Settings
from citeloop.settings.guardrails import STAGES, parse_actions, parse_limits

# Searching a longer text would hold up every other run on the event loop.
_INLINE_CHARACTERS = 2000
# What a rule found, without the text itself or the pattern, which may both be confidential.
_FOUND = {
    "secrets": "it holds what looks like a key or a password",
    "personal_data": "it holds personal data, such as an email address or a card number",
    "injection": "it holds what looks like orders to the model",
    "denied": "it holds words that this service denies",
}

logger = logging.getLogger(__name__)


class RuleHit(NamedTuple):
    rule: str
    action: GuardrailAction


@dataclass(frozen=True)
class Screening:
    text: str
    """As long as the text that came in, so that offsets hold. All masks if it is blocked."""
    findings: list[RuleHit] = field(default_factory=list)

    @property
    def blocked(self) -> bool:
        return any(finding.action == "block" for finding in self.findings)


class Screener(Protocol):
    """Applies the guardrails for one run, and reports what they find in its trace."""

    async def screen(self, stage: Stage, text: str) -> Screening: ...

    async def masked(self, stage: Stage, text: str) -> str: ...


class _BuiltInRule(NamedTuple):
    name: str
    action: GuardrailAction
    find: Finder


class Guardrails:
    def __init__(self, settings: Settings) -> None:
        self._rules = {stage: _built_in_rules(settings, stage) for stage in STAGES}
        self._limits = parse_limits(settings.length_limits)
        self._custom = [_load_guardrail(reference) for reference in settings.custom_guardrails]

    def token_buffer(self) -> TokenBuffer:
        """For one reply of the model."""
        withholding = {rule.name for rule in self._rules["answer"] if rule.action != "flag"}
        if not (self._custom or withholding):
            return TokenBuffer(self._screen_answer, "token")
        secrets_alone = not self._custom and withholding == {"secrets"}
        return TokenBuffer(self._screen_answer, "word" if secrets_alone else "sentence")

    async def apply(self, stage: Stage, text: str) -> Screening:
        """Every rule reads the text as it came, so that one's masks hide nothing from another."""
        if len(text) > _INLINE_CHARACTERS:
            verdicts = await asyncio.to_thread(self._ask_built_in, stage, text)
        else:
            verdicts = self._ask_built_in(stage, text)
        for name, function in self._custom:
            verdicts.append((name, await _ask_custom(name, function, stage, text)))
        findings = [RuleHit(name, verdict.action) for name, verdict in verdicts if verdict.action]
        spans = [span for _, verdict in verdicts for span in _hidden_spans(verdict, text)]
        return Screening(_mask(text, spans), findings)

    def explain(self, stage: Stage, screening: Screening) -> str:
        """Tells the asker which rules blocked their question or its answer, and what to do."""
        what = "this question" if stage == "question" else "the answer to this question"
        rules = [finding.rule for finding in screening.findings if finding.action == "block"]
        sentences = []
        for rule in rules:
            found = _FOUND.get(rule)
            if rule == "length" and (limit := self._limits.get(stage)):
                found = f"it has {len(screening.text):,} characters, and the limit is {limit:,}"
            sentences.append(
                f"The guardrail “{rule}” blocked {what}{f': {found}' if found else ''}."
            )
        if rules != ["length"]:
            remedy = "Ask in another way, or ask whoever runs the service about the rule."
        else:
            remedy = "Shorten it" if stage == "question" else "Ask for a shorter answer"
            remedy += ", or raise CITELOOP_LENGTH_LIMITS."
        return " ".join([*sentences, remedy])

    def _ask_built_in(self, stage: Stage, text: str) -> list[tuple[str, Verdict]]:
        found = ((rule, list(rule.find(text))) for rule in self._rules[stage])
        return [(rule.name, Verdict(rule.action, spans)) for rule, spans in found if spans]

    async def _screen_answer(self, text: str) -> str | None:
        screening = await self.apply("answer", text)
        return None if screening.blocked else screening.text


def _built_in_rules(settings: Settings, stage: Stage) -> list[_BuiltInRule]:
    finders: list[tuple[str, list[str], Finder]] = [
        ("secrets", settings.guard_secrets, find_secrets),
        ("personal_data", settings.guard_personal_data, find_personal_data),
        ("injection", settings.guard_injection, find_injections),
    ]
    if settings.denied_patterns:
        finders.append(("denied", settings.guard_denied, denied_finder(settings.denied_patterns)))
    if limit := parse_limits(settings.length_limits).get(stage):
        finders.append(("length", settings.guard_length, partial(_find_excess, limit)))
    return [
        _BuiltInRule(name, action, find)
        for name, entries, find in finders
        if (action := parse_actions(entries).get(stage))
    ]


def _find_excess(limit: int, text: str) -> list[Span]:
    return [(limit, len(text))] if len(text) > limit else []


def _load_guardrail(reference: str) -> tuple[str, Callable[..., Any]]:
    function = load_function(reference)
    try:
        inspect.signature(function).bind("stage", "text")
    except (TypeError, ValueError):
        raise ConfigurationError(
            f"The guardrail {reference} must take two arguments: the stage and the text."
        ) from None
    return reference.partition(":")[2], function


async def _ask_custom(name: str, function: Callable[..., Any], stage: Stage, text: str) -> Verdict:
    """A guardrail that fails has approved nothing, so its text is blocked."""
    try:
        verdict = await asyncio.to_thread(function, stage, text)
        if inspect.isawaitable(verdict):
            verdict = await verdict
    except Exception as error:
        # The error's message and traceback may hold the text.
        logger.error("The guardrail %s raised %s, so it blocks.", name, type(error).__name__)
        return Verdict.block()
    if isinstance(verdict, Verdict):
        return verdict
    logger.error("The guardrail %s returned no Verdict, so it blocks.", name)
    return Verdict.block()


def _hidden_spans(verdict: Verdict, text: str) -> Iterable[Span]:
    if verdict.action == "block":
        return [(0, len(text))]
    return verdict.spans if verdict.action == "redact" else []


def _mask(text: str, spans: Iterable[Span]) -> str:
    parts: list[str] = []
    reached = 0
    for start, end in sorted(spans):
        start, end = max(start, reached), min(end, len(text))
        if start < end:
            parts += text[reached:start], MASK * (end - start)
            reached = end
    return "".join(parts) + text[reached:]
