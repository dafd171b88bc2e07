"""Recognises what a model may say without a citation: courtesies, questions back, and gaps.

Each is known by its form and must hold nothing else, or it would be a way round the check.
"""

import re
from collections.abc import Iterator, Set

from agent.evidence.language import Language
from agent.evidence.sentences import Span
from agent.evidence.terms import Term, beyond_small_talk, outside


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_NOT = r"(?:n['’]t| not|not| never)"
_SOURCES = (
    r"(?:documents?|documentation|docs|files?|sources?|passages?|excerpts?|results?|search(?:es)?"
    r"|evidence|context|knowledge base|handbook|manual|materials?|information|texts?)"
)
_GAP = _any_of(
    rf"\bI\b[\w'’ ]{{0,20}}?(?:{_NOT}(?: been)?(?: able to)?| unable to| failed to)(?: \w+ly)? "
    r"(?:find|found|locate|see|answer|determine|confirm|verify|know|say|tell|identify|provide|give"
    r"|have|help|(?:sure|certain)(?! wh\w+ (?:\w+ )?you))\b",
    rf"(?:^|but |and )(?:could{_NOT}|can{_NOT}|unable to|did{_NOT}) (?:find|answer|determine)",
    r"\b(?:found|find|see|returned|turned up) (?:no|nothing)\b(?= (?:\w+ )?(?:in|about|on"
    rf"|relevant|mention|answer|match|reference|{_SOURCES})|\W*$)",
    rf"\b(?:do|does|did){_NOT} (?:\w+ly |seem to |appear to )?"
    r"(?:say|mention|specify|state|answer|indicate|discuss|explain|describe|tell)\b",
    rf"\b{_SOURCES}\b[\w ]{{0,30}} (?:do|does|did){_NOT} (?:\w+ly |seem to |appear to )?"
    r"(?:cover|contain|include|provide|give|have|address|list|name|show|return|identify|turn up)",
    r"\b(?:no|not enough|n['’]t enough|insufficient|n['’]t any) (?:\w+ )?"
    r"(?:information|mention|evidence|answer|details|results|matches|reference)\b",
    rf"(?:{_NOT}|^not)(?: be)? (?:\w+ly )?(?:mentioned|specified|stated|determined|answered"
    r"|documented|found\W*$|(?:\w+ )?(?:in|by|from) (?:the|your|any|these"
    rf"|my) (?:\w+ ){{0,3}}{_SOURCES})",
    rf"\b(?:none of|nothing in|no) (?:the |your |these )?(?:\w+ )?{_SOURCES} (?:\w+ ){{0,2}}"
    r"(?:say|mention|specif|state|answer|cover|contain|address|discuss|match|found)",
    r"\b(?:says? nothing|(?:is|are) silent)\b|^(?:unknown|unanswerable|no idea|nothing found)\W*$",
    r"\bkeine\w* (?:\w+ )?(?:Informationen?|Angaben?|Hinweise?|Antwort|Treffer)",
    r"\bnichts?\b[\w ]{0,40}\b(?:finden|gefunden|beantworten|erwähnt|angegeben|hervor)\b",
    r"\bweiß (?:\w+ ){0,2}nicht|\b(?:Dokumente|Unterlagen)n? [\w ]{0,40}\bnichts\b",
    r"\bне (?:с?мог\w* |удалось )?(?:наш[её]л|нашла|найти|найден|ответить|знаю|указан"
    r"|упомина|сказано|говорится)",
    r"\bнет (?:\w+ )?(?:информации|сведений|данных|ответа)|\b(?:информации|сведений) нет",
    r"(?:没有?|未|未能|无法|不能)(?:在\w{1,12}中)?(?:找到|提到|提及|说明|回答|确定)|找不到"
    r"|不知道|没有\w{0,20}信息",
    r"\bn['’]ai (?:pas|rien) trouvé|\bne sais pas|\bno (?:he |pude |lo )?(?:encontr|sé\b)",
)
# The honest reason of a decline: "The prices are in an attachment that I cannot read."
_UNREADABLE = _any_of(
    rf"(?:{_NOT}(?: been| be)?(?: able to)?| unable to| no way to) "
    r"(?:read|open(?:ed)?|access(?:ed)?)\b"
    r"(?=\W*$| (?:it|them|the|this|that|these|those|an?|here|attach|imag|scan|encrypt))"
)
_SPEAKER = _any_of(r"\bI\b| be ")
# Where a second thought begins: "I could not find it, but it is Canberra."
_TURN = re.compile(
    r"(?:[,;，] ?| )(?=(?:but|though|although|however|yet|because|since|aber|doch|но|однако)\b)"
    r"|[,，] ?(?=(?:so|which|as|while|only|it|they|I|and (?:the|it|they|there|I))\b|但|不过|可是)"
    r"| (?=and (?:the|it|they|there) (?:\w+ ){0,2}(?:is|are|was|were|has|have|\w+[^s]s|\w+ed) \w)"
    r"|[;；:] |—| [–-] | (?=\()",
)
_SUBORDINATE = _any_of(
    r"\b(?:who|that|which) (?:do|does|did|is|are)\b|\b(?:if|unless|when) (?!you)"
)
_DIFFER = _any_of(
    r"^\W*(?:(?:note that|however|but),? )?(?:the|these|your) (?:two )?"
    r"(?:sources|documents|versions|policies) (?:differ|conflict|disagree)(?: on this| here)?\W*$"
)
_RELATIVE = _any_of(r"which|and I")
_CONCEDES = _any_of(r"\W*(?:although|though|while|since|as|because)\b")
_COMMA = re.compile("[,;] ")
_ASSERTS = _any_of(r"\b(?:that|dass|что)\b")
_VERDICT = _any_of(
    r"^\W*(?:yes|yeah|yep|no|nope|true|false|(?:that(?:['’]s| is) )?(?:not |in)?(?:correct|right)"
    r"|not quite|ja|nein|да|нет|是的?|不是?|对|否|可以|不可以|不行"
    r"|(?:you|it|they|he|she|there|we) (?:can|may|is|are|was|were|do|does|did|will"
    rf"|must){_NOT}?)\W*$"
)
_ASSENT = _any_of(r"^\W*(?:sure|of course|certainly|absolutely|ok|okay)\b")
_DENIAL = _any_of(r"^\W*(?:no|nope|false|incorrect|not|nein|нет)\b", "^不|^否")

_COURTESY = _any_of(
    r"\b(?:hello|hi|hey|greetings|good (?:morning|afternoon|evening|day|night|luck)|thanks?"
    r"|welcome|bye|goodbye|sorry|apolog\w+|pleasure|glad|happy|sure|certainly|of course|ok|okay"
    r"|great|nice|hope|help|assist\w*|free|please|let me|ask|try|anytime|any time|take care|got it"
    r"|understood|no problem|no worries|see you|good question"
    r"|I['’](?:m|ll|d)|I (?:am|can|need|will|now|found|\w+ed)"
    r"|you (?:may|might|could)|I (?:answer|search|cite|recommend|suggest)"
    r"|incomplete|partial|cut off|truncated|exhaustive|more (?:matches|results|documents|files)"
    r"|hallo|guten|danke|gerne?|bitte|tschüss|leider|helfe\w*"
    r"|привет|здравствуйте|добрый|спасибо|пожалуйста|извините|рада?|помо\w+"
    r"|bonjour|salut|merci|hola|gracias|ciao|olá)\b",
    "你好|您好|谢谢|不客气|再见|抱歉|帮|请",
)
_CLAUSE = _any_of(r"[,;:!—–，；：！(]| - |\b(?:that|because|since|but|so|dass|что)\b")
_OFFER = _any_of(
    r"^\W*(?:(?:just|please|and|or) )?(?:I can (?:also )?(?:help|search|look|find|answer"
    r"|summari|compar|read)"
    r"|I(?:['’]m| am|['’]d be| would be|['’]ll be) (?:here|happy|ready|glad) to (?:help"
    r"|assist|search|look|answer)"
    r"|I (?:searched|looked|tried|checked)"
    r"|I(?: would|['’]d)? (?:recommend|suggest) (?:check|ask|contact)|let me know"
    r"|feel free to (?:ask|let|reach|contact|share|send|upload)"
    r"|if you(?:['’]d| \w+| would)? (?:need|have|want|like)"
    r"|you (?:may|might|could) (?:want to |wish to )?(?:try|ask|check|contact|rephrase)"
    r"|try (?:ask|rephras|search|an?other|a diff|again|upload)\w*|ask|check with|consult)\b"
)
_FINITE_VERB = _any_of(r"\b(?:is|are|was|were|has|had|costs?|gets?)\b")
# Small talk is about the speakers or the answer: "the library is free" only borrows its words.
_ABOUT_A_THING = _any_of(
    r"\b(?!(?:there|here|it|that|this|what|how|you|name|list|results?|answer|matches)\b)"
    r"\w+ (?:is|are|was|were)\b"
)
_ASKS_BACK = _any_of(
    r"^\W*(?:(?:sorry|sure|and|or|so|just|to clarify|hello|hi|hey)\W+)*(?:which|what|who"
    r"|when|where|how"
    r"|(?:do|did|are|were|can|could|would|will) you|(?:shall|should|can|may) I|is (?:there|this|it)"
    r"|anything|welche\w*|was|wie|wo\w*|mein\w+|möchte\w*|k[aö]nn\w*|как\w*|что|чем|о|вы"
    r"|comment|cómo|en qué)\b",
    r"^.*[你您哪什]",
)
_RHETORICAL = _any_of(
    r"\b(?:know|knew|aware|reali[sz]e|believe|guess|agree|remember|heard?|notice)\b"
    r"(?! ?(?:\?|about|more|which|what))",
    r"\b(?:that|why|because|given|since|dass)\b(?! ?\?)|, (?:which|who|the|an?) |知道",
)
_WANTS_MORE = _any_of(r"\b(?:please|need|let me know)\b.*\b(?:clarify|specify|rephrase|which|more)")


def is_gap(text: str) -> bool:
    """Whether it says that something could not be found."""
    gap = _GAP.search(text)
    # "Guests who do not mention the code pay double" is a rule.
    return bool(gap and not _SUBORDINATE.search(text, 0, gap.end())) or is_unreadable(text)


def is_unreadable(text: str) -> bool:
    """Whether it says that something could not be read."""
    return bool(_UNREADABLE.search(text) and _SPEAKER.search(text))


def gap_topic(text: str, language: Language) -> list[Term]:
    """What a gap says was not found."""
    return beyond_small_talk(_UNREADABLE.sub(" ", _GAP.sub(" ", text)), language)


def gap_asserts(text: str) -> bool:
    """As in "I could not confirm that the moon is cheese"."""
    gap = _GAP.search(text)
    return bool(gap and _ASSERTS.search(text, gap.end()))


def split_at_gaps(sentence: str) -> Iterator[Span]:
    """Part a gap from the rest of its sentence, which must stand on its own."""
    start = 0
    if is_gap(sentence):
        for turn in (_COMMA if _CONCEDES.match(sentence) else _TURN).finditer(sentence):
            if not (
                _RELATIVE.match(sentence, turn.end()) and is_unreadable(sentence[turn.end() :])
            ):
                yield start, turn.start()
                start = turn.end()
    yield start, len(sentence)


def notes_conflict(text: str) -> bool:
    return bool(_DIFFER.match(text))


def is_verdict(text: str) -> bool:
    """A bare yes or no."""
    return all(_VERDICT.match(clause) for clause in re.split("[,，]", text))


def without_verdict(text: str) -> str:
    """The reason in "No, alcohol is not reimbursed"."""
    opening, comma, rest = text.partition(", ")
    return rest if comma and _VERDICT.match(opening) else text


def is_denial(text: str) -> bool:
    return bool(_DENIAL.match(text))


def is_assent(text: str) -> bool:
    """Polite before an answer, but a yes where a yes was asked for."""
    return bool(_ASSENT.match(text))


def is_courtesy(text: str, language: Language, names: Set[str]) -> bool:
    """A greeting, thanks, an apology or an offer. `names` are the keys of the asker's names."""
    clauses = [clause for clause in _CLAUSE.split(text) if clause.strip()]
    if not _COURTESY.search(text) or _ABOUT_A_THING.search(text):
        return False
    if any(_VERDICT.match(clause) for clause in clauses):
        return False
    return all(
        not outside(beyond_small_talk(clause, language), names)
        or (_OFFER.match(clause) and not _FINITE_VERB.search(clause))
        for clause in clauses
    )


def asks_back(text: str) -> bool:
    """A real question to the asker, and not "Did you know that ...?"."""
    if not text.rstrip("\"'”) ").endswith(("?", "？")):
        return bool(_WANTS_MORE.search(text)) and not _RHETORICAL.search(text)
    return bool(_ASKS_BACK.match(text)) and not _RHETORICAL.search(text)


def has_verb(text: str) -> bool:
    """Tells "Leave is unlimited" from the heading "Unlimited leave"."""
    return bool(
        _FINITE_VERB.search(text.removesuffix(":").removesuffix(" are").removesuffix(" is"))
    )
