"""Has the local entailment model read the claims that nothing else could settle.

The model reads statements. A yes, a fragment or a table's cell is first made into one.
"""

import re
from collections.abc import Callable, Sequence

from agent.check import talk
from agent.check.claims import Submission
from agent.check.findings import Finding
from agent.check.names import unknown_names
from agent.check.parties import tell_parties_apart
from agent.check.premise import about_question, premise, widened, with_rival
from agent.check.values import differ, find_values
from agent.check.wording import plain
from agent.evidence.source import Sentence, captioned, keys_of, titled_keys_of
from agent.evidence.terms import analyse, outside, overlap, spanned, weigh
from citeloop.inference.encoders import Inference

Infer = Callable[[str, str], Inference]
"""Takes the premise and the hypothesis."""

_LIKELY = 0.5
_SURE = 0.9
# The support of a claim that only just passes, which the default threshold still lets through.
_LEAST_SUPPORT = 0.72
_FRAGMENT_TERMS = 6
_LABEL_TERMS = 4
_ATTRIBUTION = re.compile(r"(?:according to|based on|per|under|as stated in)\b[^,]*, ", re.I)
_SUBJECT = re.compile(r"[A-Z][a-z]+(?=['’]s | (?:is|was|were|are|did|does|do|has|had)\b)")
_VERSION_WORDS = """
    original originally earlier previous previously former formerly old older new newer later latest
    version amended amendment updated revised changed replaced superseded agreement contract policy
    allowed set period
"""
_NO_ONE = "Quillfeather"
_INVERTED = re.compile(
    r"\b(?P<verb>is|are|was|were|do|does|did|can|could|may|must|should|will|would|has|have|am) "
    r"(?P<subject>(?:(?:the|an?|our|my|this|that) )?\S+) (?P<rest>[^?]*)",
    re.IGNORECASE,
)


def entail(finding: Finding, submission: Submission, infer: Infer) -> None:
    """Closes the finding."""
    reader = _ClaimReader(finding, submission, infer)
    if talk.is_verdict(finding.claim.text):
        reader.read_verdict()
    else:
        reader.read_statement()


def confirm(finding: Finding, submission: Submission, infer: Infer) -> None:
    """The judge's word is not enough for a name or a figure that no evidence has.

    It may be "Italian" for "Italy", or the asker's "not 35 days". It may also be invented.
    """
    claim, question = finding.claim, submission.question
    if claim.introduces or {submission.language, *(s.language for s in finding.sources)} != {"en"}:
        return
    names = unknown_names(claim.text, "en", question.keys | keys_of(submission.sources.values()))
    if len(finding.terms) == 1 and not (finding.values.places or finding.values.operands):
        # A capital does not tell a name where it opens the sentence, as a one-word answer does.
        known = question.keys | keys_of(finding.sources)
        names += [term.text for term in outside(finding.terms, known) if term.text.istitle()]
    stated = [value for quote in finding.quotes for value in find_values(quote.text, "en")]
    asked = [value for value in finding.values.unsure if value.text in question.with_earlier]
    figures = [value for value in asked if any(differ(value, other) for other in stated)]
    if names or figures:
        evidence = captioned(widened(finding, submission))
        found = infer(evidence, talk.without_verdict(finding.values.respelled))
        # The asker's amount may be compared with the evidence's. Another year is just another year.
        must_follow = names or any(figure.kind in ("year", "date") for figure in figures)
        if found.contradiction >= _LIKELY or (must_follow and found.entailment < _LIKELY):
            lacking = ", ".join(names or [figure.text for figure in figures])
            finding.fault = f"has {lacking}, which the evidence does not"


class _ClaimReader:
    def __init__(self, finding: Finding, submission: Submission, infer: Infer) -> None:
        self._finding, self._claim, self._submission = finding, finding.claim, submission
        self._question = submission.question
        self._model = infer
        self._sentences = premise(finding)

    def _infer(self, hypothesis: str, sentences: Sequence[Sentence] = ()) -> Inference:
        text = " ".join([captioned(sentences or self._sentences), *self._finding.values.workings])
        return self._model(*tell_parties_apart(text, hypothesis))

    def read_verdict(self) -> None:
        """A yes asserts what was asked, and a no denies it. With reasons, it must not clash."""
        reasons = [c for c in self._submission.claims if c is not self._claim and not c.introduces]
        agrees, clashes = self._weigh_verdict()
        if clashes >= _LIKELY:
            self._finding.fault = "says the opposite of the evidence"
        elif reasons or agrees >= _LIKELY:
            self._accept(max(agrees, _LIKELY))
        else:
            self._finding.fault = "does not follow from the evidence. Give the reason"

    def read_statement(self) -> None:
        finding, text = self._finding, talk.without_verdict(self._finding.values.respelled)
        agrees, clashes = self._weigh_verdict() if text != finding.values.respelled else (0, 0)
        if clashes >= _LIKELY:
            finding.fault = "begins with the opposite of what the evidence says"
            return
        text = self._as_statement(text)
        context = self._context(text)
        finding.is_fragment = bool(context)
        hypothesis, names = f"{context} {text}".strip(), self._doubtful_names()
        found = self._infer(hypothesis)
        if found.entailment < _LIKELY and found.contradiction < _SURE:
            self._sentences = widened(finding, self._submission)
            found = self._infer(hypothesis)
            missing = outside(finding.terms, keys_of(finding.quotes))
            added = [one for one in self._sentences if overlap(missing, one.keys)]
            finding.quotes += added if found.entailment >= _LIKELY else []
        if found.entailment >= _LIKELY and (rival := with_rival(finding, self._submission)):
            beside = self._infer(hypothesis, rival)
            found = beside if beside.contradiction >= _LIKELY else found
        if subject := self._unread_subject(hypothesis, found):
            finding.fault = f"has {subject}, which the evidence it cites does not"
        elif found.entailment >= (_SURE if names else _LIKELY):
            self._accept(found.entailment)
        elif found.contradiction >= (_SURE if self._claim.introduces else _LIKELY):
            finding.fault = f'differs from the evidence, which says "{finding.quotes[0].text}"'
        elif self._stands_uncontradicted(text, context) or (
            agrees >= _SURE and self._is_copied(text)
        ):
            self._accept(_LIKELY)
        elif self._is_translation():
            finding.accept("wording", _LEAST_SUPPORT)
        elif names and found.entailment >= _LIKELY:
            finding.fault = f"has {', '.join(names)}, which the evidence it cites does not"
        else:
            cited = self._claim.cited
            finding.fault = "says more than the evidence it cites" if cited else "cites no evidence"

    def _unread_subject(self, hypothesis: str, found: Inference) -> str | None:
        """A new first word may be a name. It is, if the model passes any other in its place."""
        subject = _SUBJECT.match(hypothesis)
        known = self._question.keys | keys_of(self._finding.sources)
        if not subject or found.entailment < _LIKELY or analyse(subject[0], "en").keys <= known:
            return None
        control = self._infer(_NO_ONE + hypothesis[subject.end() :])
        return subject[0] if found.entailment < _SURE or control.entailment >= _LIKELY else None

    def _as_statement(self, text: str) -> str:
        if self._claim.row and self._claim.column:
            cell = text.partition(": ")[2] if ": " not in self._claim.names else self._claim.text
            return f"The {self._claim.column} of {self._claim.row} is {cell}."
        # The model takes "according to the handbook" for a claim about a handbook.
        titles = frozenset().union(*(source.title_keys for source in self._finding.sources))
        source = _ATTRIBUTION.match(text)
        is_title = source and not outside(analyse(source[0], "en").terms, titles)
        return text[source.end() :] if source and is_title else text

    def _context(self, text: str) -> str:
        """What a fragment, such as "The line manager", takes its sense from."""
        claim, wording = self._claim, analyse(text, "en")
        is_copy = self._is_copied(text)
        if (
            claim.row
            or claim.introduces
            or (weigh(wording.terms) > _FRAGMENT_TERMS and not is_copy)
        ):
            return ""
        if claim.lead_in:
            lead_in = self._as_statement(claim.lead_in.text)
            return (
                lead_in if claim.lead_in.shape == "prose" and analyse(lead_in, "en").terms else ""
            )
        is_first = claim is self._submission.claims[0] and self._question.wants_one_fact
        repeats = overlap(self._question.terms, wording.keys)
        return self._question.asked if is_first and (is_copy or not repeats) else ""

    def _is_copied(self, text: str) -> bool:
        """Whether it stands in the evidence, from its first term to its last."""
        core = plain(spanned(text, analyse(text, "en").terms) or text)
        return any(core in plain(sentence.text) for sentence in self._sentences)

    def _stands_uncontradicted(self, text: str, context: str) -> bool:
        """The model is often unsure of what is no full sentence. Its words must then be there."""
        finding = self._finding
        if self._claim.introduces:
            unknown = outside(finding.terms, self._question.keys | keys_of(finding.sources))
            return weigh(unknown) <= (1 if talk.has_verb(text) else _LABEL_TERMS)
        if self._compares_versions():
            return True
        if finding.quotes[0].source.evidence.form == "totals":
            return len(text.split()) > 2 and self._infer(text).entailment >= _LIKELY
        if self._claim.row:
            is_value = finding.values.places and weigh(analyse(self._claim.text, "en").terms) <= 2
            return not self._doubtful_names() and bool(
                is_value or self._is_copied(self._claim.text)
            )
        quoted = titled_keys_of(finding.quotes)
        is_there = self._is_copied(text) or (": " in text and not outside(finding.terms, quoted))
        enough = _LIKELY if finding.values.places else _SURE
        return bool(context) and (is_there or self._infer(text).entailment >= enough)

    def _compares_versions(self) -> bool:
        """No document says of itself that it is "the original", and an answer on two must."""
        finding, cited = self._finding, self._submission.cited
        news = outside(finding.terms, self._question.keys | keys_of(cited))
        documents = {source.evidence.source for source in cited}
        is_dating = bool(news) and not outside(news, analyse(_VERSION_WORDS, "en").keys)
        return is_dating and len(documents) > 1 and bool(finding.values.places)

    def _doubtful_names(self) -> list[str]:
        """Those that nobody gave, and those of other documents than the ones that it cites."""
        own, claim = keys_of(self._finding.sources), self._claim
        elsewhere = (source.title_keys for source in self._submission.sources.values())
        misplaced = frozenset().union(*elsewhere) - own
        names = unknown_names(claim.text, "en", own | (self._question.keys - misplaced))
        return names + [t.text for t in analyse(claim.names, "en").terms if t.within(misplaced)]

    def _is_translation(self) -> bool:
        """The model reads other languages too poorly to be sure. The values must carry it."""
        is_foreign = any(quote.source.language != "en" for quote in self._finding.quotes)
        return is_foreign and bool(self._finding.values.places)

    def _weigh_verdict(self) -> tuple[float, float]:
        """How far the evidence agrees with the claim's yes or no, and how far it clashes."""
        asked = _INVERTED.search(self._question.asked) if self._question.is_yes_or_no else None
        if not asked:
            return 0.0, 0.0
        evidence = captioned(about_question(self._finding, self._submission))
        found = self._model(
            evidence, f"{asked['subject']} {asked['verb'].lower()} {asked['rest']}."
        )
        yes, no = found.entailment, found.contradiction
        return (no, yes) if talk.is_denial(self._claim.text) else (yes, no)

    def _accept(self, probability: float) -> None:
        margin = (probability - _LIKELY) / (1 - _LIKELY)
        self._finding.accept("entailment", _LEAST_SUPPORT + (1 - _LEAST_SUPPORT) * margin)
