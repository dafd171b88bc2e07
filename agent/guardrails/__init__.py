"""Rules on what enters and leaves a query. Each can block, redact or flag."""

from agent.guardrails.screening import Guardrails, Screener, Screening
from citeloop.extensions import MASK

__all__ = ["MASK", "Guardrails", "Screener", "Screening"]
