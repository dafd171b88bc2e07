"""What may enter and leave a query."""

from collections.abc import Sequence
from typing import cast, get_args

from pydantic import Field, field_validator

from citeloop.events import GuardrailAction, GuardrailStage
from citeloop.settings.group import CommaList, SettingsGroup

STAGES: tuple[GuardrailStage, ...] = get_args(GuardrailStage)


def parse_actions(entries: Sequence[str]) -> dict[GuardrailStage, GuardrailAction]:
    """Read entries such as `redact` and `web_query=block`. A later one overrides an earlier."""
    actions: dict[GuardrailStage, str] = {}
    for entry in entries:
        stages, action = _split_entry(entry)
        if action not in ("off", *get_args(GuardrailAction)):
            raise ValueError(f"{action!r} is no action; write block, redact, flag or off")
        actions |= dict.fromkeys(stages, action)
    return {stage: cast(GuardrailAction, act) for stage, act in actions.items() if act != "off"}


def parse_limits(entries: Sequence[str]) -> dict[GuardrailStage, int]:
    """Read entries such as `question=8000`."""
    limits: dict[GuardrailStage, int] = {}
    for entry in entries:
        stages, limit = _split_entry(entry)
        if not limit.isdecimal() or int(limit) < 1:
            raise ValueError(f"{limit!r} is no length; write a whole number above 0")
        limits |= dict.fromkeys(stages, int(limit))
    return limits


def _split_entry(entry: str) -> tuple[Sequence[GuardrailStage], str]:
    stage, _, value = (part.strip() for part in entry.rpartition("="))
    if stage and stage not in STAGES:
        raise ValueError(f"{stage!r} is no stage; write one of {', '.join(STAGES)}")
    return [known for known in STAGES if stage in ("", known)], value


class GuardrailSettings(SettingsGroup):
    """Guardrails"""

    guard_secrets: CommaList = Field(["redact"])
    """What to do with access keys, tokens and private keys: `block`, `redact`, `flag` or `off`,
    at every stage or at one (`question`, `tool_result`, `web_query`, `answer`), as in
    `redact,web_query=block`."""
    guard_personal_data: CommaList = Field(["web_query=block"])
    """The same for email addresses and phone, card, IBAN and US social security numbers."""
    guard_injection: CommaList = Field(["tool_result=redact"])
    """The same for instructions to the model that are planted in a text."""
    guard_denied: CommaList = Field(["block"])
    """The same for the denied patterns."""
    guard_length: CommaList = Field(["block"])
    """The same for a text that is over its limit. `redact` masks the excess."""
    denied_patterns: list[str] = Field([])
    """A JSON list of regular expressions (RE2 syntax, case ignored)."""
    length_limits: CommaList = Field(["question=8000"])
    """The most characters at each stage, as in `question=2000,answer=4000`."""
    custom_guardrails: CommaList = Field([])
    """Your own guardrails, each as `module:function`."""

    @field_validator(
        "guard_secrets", "guard_personal_data", "guard_injection", "guard_denied", "guard_length"
    )
    @classmethod
    def _known_actions(cls, entries: list[str]) -> list[str]:
        parse_actions(entries)
        return entries

    @field_validator("length_limits")
    @classmethod
    def _known_limits(cls, entries: list[str]) -> list[str]:
        parse_limits(entries)
        return entries

    @field_validator("denied_patterns")
    @classmethod
    def _patterns_compile(cls, patterns: list[str]) -> list[str]:
        # A pattern may spell out the very thing that it hides, so errors give its position.
        for position, pattern in enumerate(patterns, 1):
            import re2

            options = re2.Options()
            options.log_errors = False
            try:
                re2.compile(pattern, options)
            except re2.error:
                raise ValueError(
                    f"pattern {position} is not in RE2 syntax, which has no lookaround or "
                    "backreferences; escape any ( [ * + ? that you mean literally"
                ) from None
        return patterns
