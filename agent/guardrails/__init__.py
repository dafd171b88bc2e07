"""Rules on what enters and leaves a query. Each can block, redact or flag."""

from agent.guardrails.screening import MASK, Guardrails, Screening

__all__ = ["MASK", "Guardrails", "Screening"]
