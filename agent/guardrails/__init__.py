"""Rules on what enters and leaves a query. Each can block, redact or flag."""

from agent.guardrails.screening import Guardrails, Screening
from citeloop.extensions import MASK

__all__ = ["MASK", "Guardrails", "Screening"]
