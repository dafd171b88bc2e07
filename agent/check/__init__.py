"""The answer check: code, and not the model, decides whether an answer may leave.

`review` puts the steps in order:

1. `draft` parts the text into statements, and `claims` and `talk` say which need evidence.
2. The `judge` rules on each claim, if there is one.
3. `verification` holds markers, `values` and `names` to the evidence, whatever the ruling.
4. `wording` or the `entailment` model settles a claim with no ruling, and finds `conflicts`.
5. `verdict` weighs `relevance`, and `answer` writes what may leave.

For the built-in model, `choice` and `measures` work out the answer to a question on two subjects.
"""

from agent.check.judge import Judge
from agent.check.review import AnswerCheck
from agent.check.verdict import Review
from agent.evidence.shortlist import Excerpt

__all__ = ["AnswerCheck", "Excerpt", "Judge", "Review"]
