"""Measures how far evidence bears on a question: a true claim can still be beside the point.

The model's search takes no part, and its words only once they are verified. It could write its
own guess into either. docs/benchmarks/answer-check.md says where the weights come from.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import mul

from agent.check.entailment import Infer
from agent.check.names import find_names
from agent.evidence.question import Question
from agent.evidence.source import Sentence, Source, around, keys_of, rank, titled_keys_of, window
from agent.evidence.terms import analyse, coverage, outside, overlap
from citeloop.inference.encoders import Inference

Scorer = Callable[[str, str], float]

ANSWERS = 'The text answers the question "{}"'
# From `python -m benchmarks.relevance DATA_FOLDER`.
WEIGHTS = (1.98, 0.12, 0.61, -0.17)

# How many sentences on either side of a quote are searched for the question's terms.
_AROUND = 5
_LIKELY = 0.7
# Past this, no other reading of the question is worth a score.
_CONVINCED = 0.9
# The cross-encoder knows web prose. It gives table rows low scores.
_EVERY_TERM_FOUND = 0.8
_ADRIFT = 0.5
_HOPELESS_LOGIT = -5.0
_SAME_SUBJECT = 0.6


@dataclass(frozen=True)
class Relevance:
    """With no `infer` it is a quick estimate, which tells subjects apart but not questions."""

    score: Scorer
    infer: Infer | None = None
    is_strict: bool = False
    """Whether a quote fails if its neighbours answer the question without it."""

    def measure(self, question: Question, quotes: Sequence[Sentence], said: str = "") -> float:
        """From 0 to 1. `said` is what the quotes were verified to say, in the answer's words."""
        # A file's name is no summary of it.
        if question.wants_content:
            quotes = [quote for quote in quotes if quote.source.evidence.form != "listing"]
        if not quotes:
            return 0.0
        keys = _keys(quotes) | analyse(said, question.language).keys
        # Alone, "and the older ones?" would be answered by anything that is older.
        is_adrift = question.antecedents and not overlap(question.antecedents, keys)
        # The earlier question alone must not carry a follow-up that the evidence is silent on.
        is_followed = coverage(question.subject, keys) >= 0.5
        forms = [(question, _ADRIFT if is_adrift else 1.0)]
        forms += [(part, 1.0) for part in question.parts]
        forms += [(form, 1.0 if is_followed else _ADRIFT) for form in question.standalone_forms]
        best = 0.0
        for form, most in forms:
            if best < min(most, _CONVINCED):
                best = max(best, min(most, self._measure(form, quotes, said, keys)))
        return best

    def is_evident(self, question: Question, quotes: Sequence[Sentence]) -> bool:
        """Whether the quotes have the question's every term, and the cross-encoder agrees."""
        keys = titled_keys_of(quotes)
        estimate = Relevance(self.score).measure(question, quotes)
        return not outside(question.terms, keys) and estimate >= _CONVINCED

    def rank_sources(
        self, question: Question, sources: Sequence[Source], most: int
    ) -> list[tuple[float, Sentence]]:
        """The best sentence of the likeliest evidence, with its relevance. Best first."""
        best = [one for source in sources for one in rank(source.sentences, question.terms)[:1]]
        best.sort(key=lambda sentence: -overlap(question.terms, sentence.titled_keys))
        scored = [(self.measure(question, [sentence]), sentence) for sentence in best[:most]]
        return sorted(scored, key=lambda pair: -pair[0])

    def _measure(
        self, question: Question, quotes: Sequence[Sentence], said: str, keys: frozenset[str]
    ) -> float:
        sources = {quote.source for quote in quotes}
        everywhere = keys | keys_of(sources)
        is_about = question.is_survey or any(source.evidence.kind == "tool" for source in sources)
        # Nothing in a document answers "summarise it": it is enough that it is the one meant.
        if is_about and (found := coverage(question.subject, everywhere)) >= _SAME_SUBJECT:
            return 0.5 + 0.45 * found
        if not (question.terms or self.infer):
            return 0.0
        found = coverage(question.terms, keys)
        unnamed = 1 - coverage(find_names(question.text, question.language), everywhere)
        # No model here reads SQL. It must at least select what the question names.
        is_computed = any(s.evidence.statement or s.evidence.tally for s in sources)
        if is_computed and not unnamed and overlap(question.subject, everywhere):
            return _EVERY_TERM_FOUND
        if not (is_english(question, quotes) or (said and question.language == "en")):
            return _sigmoid(-3.15 + 8.02 * found - 1.13 * unnamed)
        if self.infer and not said:
            return self._read(question, quotes, self.infer)
        passage = f"{said} {window(quotes)}".lstrip() if is_english(question, quotes) else said
        logit = self.score(question.text, passage)
        shortfall = self._shortfall(question, passage, keys) if logit > _HOPELESS_LOGIT else 0
        length = math.log(1 + len(question.terms))
        odds = (
            2.11 + 0.38 * logit - 0.36 * shortfall + 2.83 * found - 2.34 * unnamed - 0.82 * length
        )
        is_quoted = any(overlap(question.terms, quote.titled_keys) for quote in quotes)
        return max(_sigmoid(odds), _EVERY_TERM_FOUND if found == 1 and is_quoted else 0)

    def _read(self, question: Question, quotes: Sequence[Sentence], infer: Infer) -> float:
        """A quote may need its neighbours to make sense."""

        def answers(passage: str) -> float:
            found = infer(passage, ANSWERS.format(question.text))
            if question.is_yes_or_no:  # Evidence that says no answers it too.
                found = Inference(found.entailment + found.contradiction, found.neutral, 0.01)
            odds = sum(map(mul, WEIGHTS, signals(self.score(question.text, passage), found)))
            is_on_subject = not outside(question.terms, analyse(passage, "en").keys)
            least = _EVERY_TERM_FOUND if is_on_subject and found.contradiction < _ADRIFT else 0
            return max(_sigmoid(odds), least)

        alone = answers(window(quotes, 0))
        if alone < _LIKELY and len(sources := dict.fromkeys(q.source for q in quotes)) > 1:
            # Each of two versions answers, though together they seem not to.
            apart = ([q for q in quotes if q.source is source] for source in [*sources][:2])
            alone = max(alone, *(answers(window(some, 0)) for some in apart))
        neighbours = [sentence for sentence in around(quotes, 1) if sentence not in quotes]
        if alone >= _LIKELY or not neighbours:
            return alone
        together = answers(window(quotes))
        if self.is_strict and (together < _LIKELY or answers(window(neighbours, 0)) >= _CONVINCED):
            return alone
        return max(alone, together)

    def _shortfall(self, question: Question, passage: str, keys: frozenset[str]) -> float:
        """How much higher the passage scores once the terms that it lacks leave the question."""
        remainder = question.text
        for term in reversed(outside(question.terms, keys)):
            remainder = remainder[: term.start] + remainder[term.end :]
        return max(0.0, self.score(remainder, passage) - self.score(question.text, passage))


def signals(logit: float, answers: Inference) -> tuple[float, ...]:
    """What `WEIGHTS` weigh: a constant, the cross-encoder's score, and the entailment model's."""
    entailed, contradicted = answers.entailment + 1e-6, answers.contradiction + 1e-6
    return 1, logit, math.log(entailed / max(1 - entailed, 1e-6)), math.log(contradicted)


def is_english(question: Question, quotes: Sequence[Sentence]) -> bool:
    """The models know no other language. On Chinese the cross-encoder approves of anything."""
    return {question.language, *(quote.source.language for quote in quotes)} == {"en"}


def _keys(quotes: Sequence[Sentence]) -> frozenset[str]:
    # A text's first line names its subject, or the columns of its table.
    openings = [quote.source.sentences[0] for quote in quotes]
    titles = (quote.source.title_keys for quote in quotes)
    return keys_of([*around(quotes, _AROUND), *openings]).union(*titles)


def _sigmoid(odds: float) -> float:
    return 1 / (1 + math.exp(-odds))
