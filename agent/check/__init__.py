"""The answer check: code, and not the model, decides whether an answer may leave."""

from agent.check.judge import Judge
from agent.check.review import AnswerCheck, Review
from agent.check.shortlist import Excerpt

__all__ = ["AnswerCheck", "Excerpt", "Judge", "Review"]
