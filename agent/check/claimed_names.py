"""The ways in which a name in a claim can be in order."""

import re
from collections.abc import Sequence

from agent.check.claim import Claim
from agent.check.names import Mentions, Name, find_names
from agent.check.negation import is_negated_at
from agent.check.source import Source
from agent.check.terms import analyse, outside
from agent.evidence.language import WORD, Language, is_function_word, stem


def name_stands(claim: Claim, run: Sequence[Name], sources: Sequence[Source]) -> bool:
    in_one = any(source.mentions.has_whole(run) for source in sources)
    in_several = all(any(source.mentions.has(name) for source in sources) for name in run)
    return (in_one or in_several) and not _is_spliced(claim, run, sources)


def are_nouns(claim: Claim, run: Sequence[Name], sources: Sequence[Source]) -> bool:
    """A German paraphrase brings nouns of its own. A swapped name takes another word's place."""
    lacking = [name for name in run if not any(source.mentions.has(name) for source in sources)]
    if not lacking or not all(name.may_be_noun for name in lacking):
        return False
    evidence = "\n".join(source.evidence.text for source in sources)
    for name in lacking:
        lead = re.search(r"(?:\w{5,}|\S+ \w{1,4}) $", claim.text[: name.start])
        for rival in re.findall(rf"{re.escape(lead[0])}([A-ZÄÖÜ]\w+)", evidence) if lead else ():
            if outside(analyse(rival, "de").terms, claim.wording.keys):
                return False
    return True


def is_translated(claim: Claim, run: Sequence[Name], sources: Sequence[Source]) -> bool:
    """A name in another script than its evidence's, or a German noun, cannot be looked up."""
    if any(name.is_code for name in run) or claim.language in {s.language for s in sources}:
        return False
    scripts = {claim.language, *(source.language for source in sources)}
    return claim.language == "de" or bool(scripts & {"ru", "zh"})


def _is_spliced(claim: Claim, run: Sequence[Name], sources: Sequence[Source]) -> bool:
    """Such as "Anna Weber", from a text about Anna Berg and Jonas Weber."""
    if len(run) != 2 or claim.language != "en" or claim.question.mentions.has_whole(run):
        return False
    first, last = (re.escape(name.text) for name in run)
    text = "\n".join(f"{source.title}\n{source.evidence.text}" for source in sources)
    together = re.search(rf"{first}.{{0,30}}{last}|{last}, {first}", text, re.IGNORECASE)
    if together and not re.search(r",| and | or |\. ", together.group()[len(first) + 4 :]):
        return False
    taken = re.search(rf"{first} (?!{last})[A-Z][a-z]", text)
    return bool(taken and re.search(rf"\b(?!{first}|The)[A-Z][a-z]+ {last}", text))


def may_repeat_name(
    claim: Claim, run: Sequence[Name], sources: Sequence[Source], nearby: Sequence[Source]
) -> bool:
    """An answer repeats the question's names, which a passage often takes for granted."""
    question = claim.question
    lacking = [name for name in run if not any(source.mentions.has(name) for source in sources)]
    if not lacking or not all(map(question.mentions.has, lacking)):
        return False
    if is_negated_at(claim.text, run[0].start):
        return True
    subjects = [Mentions(source.subject.text, claim.language) for source in sources]
    if any(about.has_whole(lacking) for about in (*subjects, *(s.mentions for s in nearby))):
        return True
    if any(name.is_code for name in lacking):
        return False
    # In German it may be any noun. Elsewhere the evidence must have another of the asker's names.
    anchored = any(source.mentions.has(name) for source in sources for name in question.names)
    if claim.language != "de" and (question.is_yes_or_no or not anchored):
        return False
    return not _has_rival_name(claim, lacking, sources)


def _has_rival_name(claim: Claim, lacking: Sequence[Name], sources: Sequence[Source]) -> bool:
    """Whether the evidence has another name in its place: "the Berlin office" for Lisbon's."""
    around = _neighbours(claim.text, lacking[0].start, lacking[-1].end, claim.language)
    said = claim.wording.keys | claim.question.keys
    for source in sources:
        for text in (source.title, *(sentence.text for sentence in source.sentences)):
            for other in find_names(text, source.language):
                if not outside(analyse(other.text, claim.language).terms, said):
                    continue
                if around & _neighbours(text, other.start, other.end, claim.language):
                    return True
    return False


def _neighbours(text: str, start: int, end: int, language: Language) -> set[str]:
    """The word after a name, and the word before it with its preposition."""
    found: set[str] = set()
    after = re.match(rf"(?:['’]s)? ({WORD.pattern})", text[end : end + 40])
    if after and not is_function_word(after[1], language):
        found.add(f"_ {stem(after[1], language)}")
    before = re.search(r"(\w+)( of| in| at| for)? $", text[max(0, start - 40) : start])
    if before and not is_function_word(before[1], language) and (before[2] or before[1].istitle()):
        found.add(f"{stem(before[1], language)}{before[2] or ''} _")
    return found
