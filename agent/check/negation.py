"""Catches a sentence that repeats its evidence with a "not" put in or taken out."""

import re
from collections.abc import Sequence

from agent.check.terms import Term, Wording, coverage

_NEGATION = re.compile(
    r"\b(?:not(?! only| just)|never|cannot|no(?![,.!]| [—–-])|neither|nor|nicht(?! nur)|nie|niemals"
    r"|kein\w{0,2}|не(?! только)|никогда)\b|n['’]t\b|不(?![仅但过同断久少])|没有?|并非|未(?!来)",
    re.IGNORECASE,
)
# Other ways to deny or restrict, which a faithful paraphrase may turn into a plain "not".
_RESTRICTION = re.compile(
    r"\b(?:only|except|unless|without|until|none|nothing|nobody|rather|instead|prohibit\w*|forb[ia]d\w*"
    r"|ban(?:ned|s)?|exclu\w+|exempt\w*|refus\w+|reject\w*|den[iy]\w*|fail\w*|lack\w*|avoid\w*|free"
    r"|optional|closed|limit\w*|maximum|at most|up to|non-?\w+|un\w+(?:able|ed|id)|in\w+ible"
    r"|nur|ohne|außer|verboten|untersagt|только|без|нельзя|нет|запре\w+)\b|禁止|无|只|仅|除",
    re.IGNORECASE,
)
# The same words in another order would say the reverse.
_ORDERS = re.compile(r"\b(?:than|before|after|both|same|all|every|always)\b")
_CLAUSE_END = re.compile(r"[,;:，；。]|\b(?:but|sondern|aber|но)\b")
_SAME_SENTENCE = 0.85


def affirms(sentence: Wording, question: Wording) -> bool:
    """Whether the sentence says in the question's own words that the answer is yes."""
    hedged = any(p.search(w.text) for p in (_NEGATION, _RESTRICTION) for w in (sentence, question))
    is_plain = not hedged and not _ORDERS.search(question.text)
    return is_plain and len(question.terms) > 1 and coverage(question.terms, sentence.keys) == 1


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def is_negated_at(text: str, offset: int) -> bool:
    """Whether a negation precedes `offset` in its clause."""
    clause = _CLAUSE_END.split(text[:offset])[-1]
    return bool(_NEGATION.search(clause) or re.search(r"rather than|instead of", clause))


def contradicts(claim: Wording, sentences: Sequence[Wording]) -> bool:
    """Whether every sentence that the claim repeats says the opposite."""
    repeated = [s for s in sentences if coverage(claim.terms, s.keys) >= _SAME_SENTENCE]
    if len(claim.terms) < 2 or not repeated:
        return False
    return all(_denies(claim, sentence) or _denies(sentence, claim) for sentence in repeated)


def _denies(negative: Wording, plain: Wording) -> bool:
    if _NEGATION.search(plain.text) or _RESTRICTION.search(plain.text):
        return False
    for negation in _NEGATION.finditer(negative.text):
        term = _term_after(negative, negation.end())
        once = term and sum(other.within(term.keys) for other in negative.terms) <= 1 / term.weight
        if term and once and term.within(plain.keys):
            return True
    return False


def _term_after(wording: Wording, offset: int) -> Term | None:
    term = next((term for term in wording.terms if term.start >= offset), None)
    return None if term is None or _CLAUSE_END.search(wording.text, offset, term.start) else term
