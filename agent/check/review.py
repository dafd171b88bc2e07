"""Decides whether a draft may leave as an answer, by putting the check's steps in order."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache, partial

from agent.check import talk
from agent.check.choice import decide_pair
from agent.check.claims import Submission
from agent.check.conflicts import find_conflicts
from agent.check.draft import parse_draft
from agent.check.entailment import Infer, confirm, entail
from agent.check.findings import Finding
from agent.check.judge import INSTRUCTIONS, Judge, read_rulings, write_material
from agent.check.relevance import Relevance
from agent.check.verdict import Decision, Review, reject
from agent.check.verification import verify
from agent.evidence.ledger import Ledger, LedgerEntry
from agent.evidence.pairs import Pair, PairSearch
from agent.evidence.question import Question
from agent.evidence.shortlist import Excerpt, rank_excerpts
from agent.evidence.source import Sentence, Source, cite, halves_of
from citeloop.errors import CiteloopError
from citeloop.inference.encoders import AnswerFinder, CrossEncoder, EntailmentModel, Inference
from citeloop.schemas import Citation
from citeloop.surrogates import valid_unicode

_MOST_CLAIMS = 400
_SECONDS_BETWEEN_LOADS = 60
_NO_RULING = "The judge's reply is no ruling on {} of {} claims, so the local check decides those."
_NO_MODEL = "Without the entailment model, only copied sentences can pass. {}"
_UNCITED = reject("The answer cites no evidence.")


class _NeedsModelError(Exception):
    """The check begins again in the entailment model's own threads."""


class AnswerCheck:
    """One serves every run of a process. Its work is done in threads."""

    def __init__(
        self,
        relevance: CrossEncoder,
        load_entailment: Callable[[], EntailmentModel],
        finder: AnswerFinder | None = None,
    ) -> None:
        """`finder` gives a second opinion on each answer, for a model that cannot judge."""
        self._relevance, self._finder = relevance, finder
        self._load_entailment = load_entailment
        self._load_failure: tuple[float, CiteloopError] | None = None
        # Of its own, so that a run which does not need the model never queues behind it.
        self._entailment_threads = ThreadPoolExecutor(2, "entailment")
        # Reflection, a second draft and the nearest passages all ask about the same pairs.
        self._score = lru_cache(maxsize=4096)(lambda *pair: relevance.score([pair])[0])
        self._infer = lru_cache(maxsize=1024)(self._run_entailment)

    async def review(
        self,
        question: str,
        draft: str,
        ledger: Ledger,
        *,
        threshold: float,
        judge: Judge | None = None,
        earlier: Sequence[str] = (),
    ) -> Review:
        """`earlier` are the thread's questions so far, oldest first."""
        submission, review, material = await asyncio.to_thread(
            _receive, question, earlier, draft, ledger, judge is not None
        )
        if review:
            return review
        reply = await judge(INSTRUCTIONS, material) if judge else ""
        decide = partial(self._decide, submission, reply, threshold)
        try:
            return await asyncio.to_thread(decide, _without_loading)
        except _NeedsModelError:
            loop = asyncio.get_running_loop()
        try:
            return await loop.run_in_executor(self._entailment_threads, decide, self._infer)
        except CiteloopError as error:
            review = await asyncio.to_thread(decide, None)
            return replace(review, notices=[*review.notices, _NO_MODEL.format(error)])

    def warm_up(self) -> None:
        """Start to load the entailment model, where every draft will need it."""
        self._entailment_threads.submit(self._load_entailment)

    async def strength(self, question: str, evidence: Sequence[LedgerEntry]) -> float:
        """The relevance that an answer from the best of this evidence could reach."""
        ranked = await asyncio.to_thread(self._rank, question, evidence, 2)
        return ranked[0][0] if ranked else 0.0

    async def nearest(
        self, question: str, ledger: Ledger, k: int = 3, at_least: float = 0
    ) -> list[Citation]:
        """The sentences that came closest to an answer, best first. A heading is none."""
        evidence = [item for item in ledger if item.form not in ("listing", "totals")]
        ranked = await asyncio.to_thread(self._rank, question, evidence, k + 1)
        near = [one for score, one in ranked if score >= at_least and not one.text.startswith("#")]
        # The two sides of a comparison that got no verdict let the asker judge.
        paired = [Source(item, "en") for item in evidence if item.pair]
        near[:0] = [half for source in paired for half in halves_of(source, paired)]
        # Two searches may have found one sentence.
        cited = (cite([sentence]) for sentence in near)
        return list({(one.source, one.start): one for one in cited}.values())[:k]

    async def best_sentences(self, question: str, texts: Sequence[str], k: int) -> list[Excerpt]:
        """For a model that can read only a few. Best first."""
        models = self._relevance, self._finder
        return await asyncio.to_thread(rank_excerpts, question, texts, k, *models)

    async def find_pair(self, question: str, evidence: Sequence[LedgerEntry]) -> Pair | str | None:
        """For the same model: two sentences that answer together, or what to search for."""
        if not self._finder:
            return None
        asked = Question.read(question)
        search = PairSearch(asked, evidence, self._relevance, self._finder)
        found = await asyncio.to_thread(search.find)
        if isinstance(found, Pair) and asked.wants_verdict:
            deciding = partial(decide_pair, asked, found, self._finder, self._infer)
            with contextlib.suppress(CiteloopError):  # The entailment model cannot be had.
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(self._entailment_threads, deciding)
        return found

    def _rank(
        self, question: str, evidence: Sequence[LedgerEntry], most: int
    ) -> list[tuple[float, Sentence]]:
        asked = Question.read(question)
        useful = [item for item in evidence if item.form != "totals" or asked.wants_quantity]
        sources = [Source(item, asked.language) for item in useful]
        return Relevance(self._score).rank_sources(asked, sources, most)

    def _decide(
        self, submission: Submission, reply: str, threshold: float, infer: Infer | None
    ) -> Review:
        rulings = read_rulings(reply, submission)
        attempts = verify(submission, rulings)
        if not submission.draft.cited:
            return _UNCITED if attempts else Review("replied", submission.draft.text)
        findings = [_settle(tried, submission, infer) for tried in attempts]
        for finding in findings:
            if infer and finding.holds and finding.claim not in rulings:
                finding.conflicts = find_conflicts(finding, findings, submission, infer)
        relevance = Relevance(self._score, infer)
        review = Decision(submission, rulings, threshold, relevance, self._finder).verdict(findings)
        if reply.strip() and (unruled := len(set(submission.claims) - set(rulings))):
            return replace(review, notices=[_NO_RULING.format(unruled, len(submission.claims))])
        return review

    def _run_entailment(self, premise: str, hypothesis: str) -> Inference:
        """A download that failed is not tried again for every draft."""
        failure = self._load_failure
        if failure and time.monotonic() - failure[0] < _SECONDS_BETWEEN_LOADS:
            raise failure[1].with_traceback(None)
        try:
            model = self._load_entailment()
        except CiteloopError as error:
            self._load_failure = time.monotonic(), error
            raise
        return model.infer([(premise, hypothesis)])[0]


def _without_loading(premise: str, hypothesis: str) -> Inference:
    raise _NeedsModelError


def _receive(
    message: str, earlier: Sequence[str], text: str, ledger: Ledger, has_judge: bool
) -> tuple[Submission, Review | None, str]:
    """The verdict, where the draft's form settles it. Otherwise the material for the judge."""
    draft = parse_draft(valid_unicode(text))
    submission = Submission(Question.read(message, earlier, reply=text), draft, ledger)
    review = None
    if len(draft.statements) > _MOST_CLAIMS:
        review = reject(f"The answer has over {_MOST_CLAIMS} sentences or cells. Shorten it.")
    elif submission.declines:
        review = Review("declined", submission.decline)
    elif not draft.statements:
        review = reject("The answer is empty.")
    elif not draft.cited:
        review = _review_uncited(submission, Question.read(message), has_judge)
    elif not submission.cited:
        review = reject(f"There is no evidence [{draft.cited[0]}] in this run's tool results.")
    return submission, review, write_material(submission) if has_judge and not review else ""


def _review_uncited(submission: Submission, message: Question, has_judge: bool) -> Review | None:
    """None is for what may be small talk, in words that only a judge would know as such."""
    texts = [statement.text for statement in submission.draft.statements]
    assents = message.is_yes_or_no and talk.is_assent(texts[0])
    evades = message.is_request and (assents or not any(map(talk.asks_back, texts)))
    if not submission.claims and not evades:
        return Review("replied", submission.draft.text)
    return None if has_judge and not (message.is_request or submission.sources) else _UNCITED


def _settle(attempts: Sequence[Finding], submission: Submission, infer: Infer | None) -> Finding:
    """The first that holds, or else the one on the evidence that the claim cites."""
    for finding in attempts:
        if finding.is_open and infer:
            entail(finding, submission, infer)
        elif finding.is_open:
            finding.fault = "could not be verified. Copy a whole sentence of the evidence"
        elif finding.holds and finding.checked_by == "judge" and infer:
            confirm(finding, submission, infer)
        if finding.holds:
            return finding
    return attempts[0]
