"""Settles by its words a copy, a heading, a count, a sum, or a language with no model."""

import re

from agent.check import talk
from agent.check.claims import Submission
from agent.check.computed_evidence import counted_by, settle_table
from agent.check.findings import Finding
from agent.check.names import find_names, unknown_names
from agent.check.values import find_values
from agent.evidence.sentences import is_prose
from agent.evidence.source import Sentence, Source, keys_of, sentences_of
from agent.evidence.terms import analyse, coverage, outside, weigh

_COPIED = 1.0
# Shared words cannot tell a statement from its opposite.
_SAME_WORDS = 0.75
_CLOSE_WORDING = 0.6
_LABEL_TERMS = 4
# Fewer may be a name that the answer gives to something.
_QUOTED_WORDS = 3
_QUOTATION = re.compile(r'(?<!\w)["“„«]([^"“”«»]+)["”“»]')
_CUT = re.compile(r"…|\.\.\.|\[[^]]*\]")


def settle(finding: Finding, submission: Submission) -> None:
    """Leaves the finding open where the entailment model must read it."""
    if copied := _copied_sentence(finding):
        finding.quotes = [copied]
        finding.accept("wording", _COPIED)
    elif _only_names_files(finding) or _is_label(finding, submission):
        finding.accept("wording", _COPIED)
    elif totals := _counted_rows(finding, submission):
        finding.quotes = [*totals.sentences]
        finding.accept("wording", _SAME_WORDS)
    elif tally := counted_by(finding):
        finding.quotes = [*tally.sentences]
        finding.accept("wording", _SAME_WORDS)
    elif _is_plain_sum(finding, submission) or settle_table(finding, submission):
        finding.accept("wording", _SAME_WORDS)
    if finding.is_open and submission.language != "en":
        _settle_unreadable(finding, submission)


def plain(text: str) -> str:
    """Its words and signs, without what a copy may change: case, spacing and punctuation."""
    kept = re.findall(r"-?\d+(?:[.,]\d+)*|\w+|[%$€£¥<>=≤≥█?]", text.casefold())
    return " ".join(["", *kept, ""])


def invented_quotation(finding: Finding, submission: Submission) -> str | None:
    """Words in quotation marks that stand in no evidence. A translation must go without them."""
    parts = (
        part for quoted in _QUOTATION.findall(finding.claim.text) for part in _CUT.split(quoted)
    )
    quotations = [part.strip() for part in parts if len(part.split()) >= _QUOTED_WORDS]
    texts = (f"{s.title} {s.evidence.text}" for s in submission.sources.values() if quotations)
    known = plain(" ".join([submission.question.with_earlier, *texts]).replace("?", ""))
    return next((one for one in quotations if plain(one.replace("?", "")) not in known), None)


def _copied_sentence(finding: Finding) -> Sentence | None:
    """A heading or a bare word is no sentence: "Sydney" says nothing until it answers something."""
    if finding.claim.lead_in or finding.claim.names:
        return None
    words = plain(finding.claim.text)
    whole = (s for s in sentences_of(finding.sources) if is_prose(s.text) or s.is_row)
    return next((sentence for sentence in whole if plain(sentence.text) == words), None)


def _is_label(finding: Finding, submission: Submission) -> bool:
    """A heading that adds more to the question, such as "Alcohol reimbursed", may be a claim."""
    claim = finding.claim
    if not claim.introduces or talk.has_verb(claim.text) or _names(finding, submission):
        return False
    is_readable = submission.language == "en" and not claim.table
    return weigh(outside(finding.terms, submission.question.keys)) <= (
        1 if is_readable else _LABEL_TERMS
    )


def _only_names_files(finding: Finding) -> bool:
    """As in a list of sources, or an answer to "Which file mentions it?"."""
    paths = [source.evidence.source for source in finding.sources]
    is_named = any(path.rpartition("/")[2] in finding.claim.text for path in paths if "." in path)
    return is_named and not outside(finding.terms, analyse(" ".join(paths), "en").keys)


def _names(finding: Finding, submission: Submission) -> list[str]:
    """Those that neither the question nor the evidence has. A heading's capitals mark none."""
    known = submission.question.keys | keys_of(finding.sources)
    is_title = finding.claim.shape == "title" and not finding.claim.text.endswith(":")
    return [] if is_title else unknown_names(finding.claim.text, submission.language, known)


def _is_plain_sum(finding: Finding, submission: Submission) -> bool:
    """Code has done the sum, which is all that it says. So many figures would confuse the model."""
    evidence = keys_of(finding.sources)
    words = [term for term in finding.terms if not term.text[0].isdigit()]
    return (
        len(finding.values.operands) > 2
        and not outside(find_names(finding.claim.text, "en"), evidence)
        and not outside(find_names(submission.question.text, "en"), evidence)
        and weigh(outside(words, evidence | submission.question.keys)) <= 1
    )


def _counted_rows(finding: Finding, submission: Submission) -> Source | None:
    """109 matches are "109 desk orders" if each match shown is a table's row with those words.

    Seven sentences that match "employee" are not seven employees.
    """
    stated = {place.n for places in finding.values.places for place in places}
    words = [term for term in finding.terms if not term.text[0].isdigit()]
    for totals in finding.sources:
        pages = totals.evidence.portion
        if totals.evidence.form != "totals" or totals.n not in stated or not pages:
            continue
        matches = sentences_of(
            source
            for source in submission.sources.values()
            if source is not totals and source.evidence.portion
            if source.evidence.portion.series == pages.series
        )
        if matches and all(m.is_row and coverage(words, m.titled_keys) > 0.7 for m in matches):
            return totals
    return None


def _settle_unreadable(finding: Finding, submission: Submission) -> None:
    """The entailment model reads only English, so another language must keep to its evidence."""
    if any(source.language != submission.language for source in finding.sources):
        if finding.values.places:
            finding.accept("wording", _SAME_WORDS)
        else:
            finding.fault = "cannot be verified in another language than its evidence's"
        return
    evidence = keys_of(finding.sources)
    terms = analyse(finding.values.respelled, submission.language).terms or finding.terms
    news = outside(terms, submission.question.keys)
    has_figure = _has_own_figure(finding, submission)
    is_anchored = has_figure or find_names(finding.claim.text, submission.language)
    known = coverage(terms, evidence | submission.question.keys) if is_anchored else 0
    closeness = max(known, coverage(news or finding.terms, evidence))
    names = _names(finding, submission)
    if not has_figure:
        # With no figure to rest on, any new word with a capital may be the invented answer.
        names = [term.text for term in outside(news, evidence) if term.text[0].isupper()]
    if names:
        finding.fault = f"has {', '.join(names)}, which the evidence does not"
    elif finding.values.operands or closeness >= _CLOSE_WORDING:
        finding.accept("wording", _SAME_WORDS)
    else:
        finding.fault = "must keep to the words of its evidence"


def _has_own_figure(finding: Finding, submission: Submission) -> bool:
    """One that only repeats the question's, or an "ein", says nothing for the rest of the claim."""
    values = find_values(finding.claim.text, submission.language)
    asked = submission.question.text.casefold()
    return bool(finding.values.places) and any(v.text.casefold() not in asked for v in values)
