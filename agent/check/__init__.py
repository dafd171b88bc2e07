"""The answer check: code, and not the model, decides whether an answer may leave.

`review` gives the verdict. It rests on these, from the top down:

- the draft: `draft` parts it into statements, and `reading` and `talk` say which need evidence;
- each statement: `examination` finds its `support`, `facts` holds its names and numbers to the
  evidence, and `doubts` collects what is left for the `judge` or the `second_opinion`;
- the whole: `bearing` measures how far the quotes bear on the `question`;
- plain text: `terms`, `figures`, `names`, `dates`, `negation` and `language`.
"""

from agent.check.judge import Judge
from agent.check.review import AnswerCheck, Review
from agent.check.shortlist import Excerpt

__all__ = ["AnswerCheck", "Excerpt", "Judge", "Review"]
