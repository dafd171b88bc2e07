"""Settles what needs no local model: markers, values, the judge's rulings and copied sentences."""

from collections.abc import Mapping, Sequence

from agent.check import wording
from agent.check.claims import Submission
from agent.check.computed_evidence import wrong_count
from agent.check.draft import Statement
from agent.check.findings import Finding, claim_terms, holders, pick_quotes
from agent.check.judge import Ruling
from agent.check.names import invented_names
from agent.check.rows import wrong_row
from agent.check.values import check_values
from agent.evidence.source import Source, halves_of, keys_of
from agent.evidence.terms import overlap

_JUDGED = 0.95
_DECIDED = 0.8
_NEARBY_CLAIMS = 12


def verify(submission: Submission, rulings: Mapping[Statement, Ruling]) -> list[list[Finding]]:
    """For each claim, its finding on the evidence that it cites, then on any that fits better."""
    claims = [c for c in submission.claims if not _is_remark(c, rulings.get(c), submission)]
    claims += [s for s in submission.remarks if s in rulings and not rulings[s].supported]
    claims.sort(key=lambda claim: claim.start)
    found: dict[Statement, Finding] = {}
    # Twice, since a figure may be computed from those of a later claim.
    for claim in claims * 2:
        if claim not in found or found[claim].values.fault:
            holding = [other for other, finding in found.items() if not finding.values.fault]
            holding.sort(key=lambda other: abs(other.start - claim.start))
            established = [other.in_full for other in holding[:_NEARBY_CLAIMS]]
            ruling = rulings.get(claim)
            pointed = [sentence.source for sentence in ruling.sentences] if ruling else []
            own = submission.look_up(claim.cited) or submission.cited
            sources = list(dict.fromkeys([*pointed, *own]))
            found[claim] = _examine(claim, sources, submission, ruling, established)
    return [
        [finding, *([] if claim in rulings else _elsewhere(finding, submission))]
        for claim, finding in found.items()
    ]


def _is_remark(claim: Statement, ruling: Ruling | None, submission: Submission) -> bool:
    """The judge may let a pleasantry by, but nothing with a marker, a name or a value."""
    is_waved_on = ruling is not None and not ruling.states_fact
    return is_waved_on and not (claim.markers or submission.has_specifics(claim))


def _examine(
    claim: Statement,
    sources: Sequence[Source],
    submission: Submission,
    ruling: Ruling | None = None,
    established: Sequence[str] = (),
) -> Finding:
    question = submission.question
    values = check_values(
        claim.in_full,
        submission.language,
        [source.evidence for source in sources],
        question=question.with_earlier,
        others=[s.evidence for s in submission.sources.values() if s not in sources],
        established=established,
        counts=_counts(claim, submission, ruling),
        formulas=[f for f in ruling.formulas if f.strip().lower() != "count"] if ruling else (),
    )
    finding = Finding(claim, claim_terms(claim, submission), sources, values)
    finding.quotes = pick_quotes(finding, question.terms, ruling.sentences if ruling else ())
    if invented := [n for n in claim.cited if n not in submission.sources]:
        finding.fault = f"cites [{invented[0]}], and this run has no such evidence"
    elif ruling and not ruling.supported:
        finding.fault = f"is not supported: {ruling.reason.rstrip('.') or 'the judge says so'}"
    elif values.fault or not finding.quotes:
        finding.fault = values.fault or "cites evidence that is empty"
    elif misreading := wrong_row(finding, submission.language) or wrong_count(finding):
        finding.fault = misreading
    elif names := _invented_names(claim, sources, submission):
        finding.fault = f"has {', '.join(names)}, which no evidence does. Write names as it does"
    elif quotation := wording.invented_quotation(finding, submission):
        finding.fault = f'quotes "{quotation}", which the evidence does not have word for word'
    elif ruling and _points_at_values(ruling, finding):
        finding.accept("judge", _JUDGED)
    elif not _settle_verdict(finding, submission):
        wording.settle(finding, submission)
    if ruling:
        finding.conflicts = [s for s in ruling.conflicts if s.source not in submission.cited]
    return finding


def _settle_verdict(finding: Finding, submission: Submission) -> bool:
    """The claim may be what code has made of a pair of sentences, and then rests on those."""
    for source in finding.sources:
        verdict = source.evidence.pair and source.evidence.pair.verdict
        if verdict and wording.plain(verdict.text) == wording.plain(finding.claim.text):
            finding.quotes = halves_of(source, submission.sources.values())
            finding.accept(verdict.checked_by, _DECIDED)
    return not finding.is_open


def _points_at_values(ruling: Ruling, finding: Finding) -> bool:
    """A judge that names other sentences than those with the claim's values has not read it."""
    held = {sentence for places in finding.values.places for sentence in holders(finding, places)}
    is_computed = bool(finding.values.operands)
    return bool(ruling.sentences) and (is_computed or not held or bool(held & {*ruling.sentences}))


def _invented_names(
    claim: Statement, sources: Sequence[Source], submission: Submission
) -> list[str]:
    """Capitals mark no name in a heading or in German, and a translation has names of its own."""
    language = submission.language
    if claim.shape == "title" or language == "de" or {s.language for s in sources} != {language}:
        return []
    known = submission.question.keys | keys_of(sources)
    if not invented_names(claim.text, language, known):
        return []
    return invented_names(claim.text, language, known | keys_of(submission.sources.values()))


def _counts(claim: Statement, submission: Submission, ruling: Ruling | None) -> set[int]:
    """What code can count for "three rules" or "five contracts"."""
    items = [s for s in submission.draft.statements if s.lead_in is claim]
    starts = {item.line[0] for item in items}
    outer = {start for start in starts if submission.draft.text[start] != " "}
    counts = {len(outer or starts), len({n for item in items for n in item.cited})}
    if len(claim.cited) > 1:
        counts.add(len(claim.cited))
    if ruling and "count" in (formula.strip().lower() for formula in ruling.formulas):
        counts.add(len(ruling.sentences))
    return counts - {0}


def _elsewhere(finding: Finding, submission: Submission) -> list[Finding]:
    """A marker may have slipped. Only evidence that shares more words gets a hearing."""
    claim = finding.claim
    if finding.holds or any(n not in submission.sources for n in claim.cited):
        return []
    words = [t for t in [*finding.terms, *submission.question.terms] if not t.text[0].isdigit()]
    others = [source for source in submission.sources.values() if source not in finding.sources]
    best = max(others, key=lambda source: overlap(words, source.keys), default=None)
    if best and overlap(words, best.keys) > overlap(words, keys_of(finding.sources)):
        return [_examine(claim, [best], submission)]
    # A conclusion draws on all that the answer cites.
    is_narrower = finding.values.fault and set(submission.cited) - set(finding.sources)
    wider = _examine(claim, submission.cited, submission) if is_narrower else None
    return [wider] if wider and wider.values.operands else []
