"""Guardrails as a user would write them."""

import re

from citeloop.extensions import Stage, Verdict


def hide_badges(stage: Stage, text: str) -> Verdict:
    return Verdict.redact(*(match.span() for match in re.finditer(r"badge \d+", text)))


async def no_shouting(stage: Stage, text: str) -> Verdict:
    return Verdict.block() if stage == "question" and text.isupper() else Verdict.allow()


def overreach(stage: Stage, text: str) -> Verdict:
    return Verdict.redact((-5, 2), (1, 3), (4, 999))


def crash(stage: Stage, text: str) -> Verdict:
    raise ValueError(text)


def forget_the_verdict(stage: Stage, text: str):
    return True


def take_one_argument(text: str) -> Verdict:
    return Verdict.allow()
