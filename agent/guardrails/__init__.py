"""Rules on what enters and leaves a query. Each can block, redact or flag."""

from agent.guardrails.gate import TokenGate
from agent.guardrails.screening import MASK, Finding, Guardrails, Screening

__all__ = ["MASK", "Finding", "Guardrails", "Screening", "TokenGate"]
