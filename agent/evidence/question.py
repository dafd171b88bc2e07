"""What a question asks for, as far as its wording shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.evidence.language import Language, detect_language
from agent.evidence.sentences import split_sentences
from agent.evidence.stop_words import STYLE_WORDS
from agent.evidence.terms import Term, analyse, beyond_small_talk, outside

_OPEN = re.compile(
    r"\b(?:what|which|who|whom|whose|when|where|why|how|welche\w*|wer|wie|wann|wo|warum"
    r"|что|кто|как\w*|когда|где|сколько|почему)\b|什么|多少|哪|谁|几",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(
    r"(?:^|[.,:;?] )(?:(?:and|so|but) )?(?:is|are|was|were|do|does|did|can|could|may|must"
    r"|should|will|would|has|have"
    r"|am|ist|sind|war|hat|haben|kann|darf|dürfen|muss|gibt|wird|wurde)(?:n['’]?t)?\b"
    r"(?! you (?:please )?(?:tell|give|find|show|list|summari|compar|explain|know))"
    r"|\bли\b|吗|是否|, (?:right|correct)\?",
    re.IGNORECASE,
)
# In "Our supplier, Acme, is based where?" the verb after the comma opens no question.
_VERB_AFTER_ASIDE = re.compile(
    r", (?:and )?(?:is|are|was|were|has|have) "
    r"(?!(?:i|we|you|he|she|it|they|there|the|this|that|these|my|our|any)\b)",
    re.IGNORECASE,
)
_OPEN_IN_PLACE = re.compile(
    r"\b(?:(?:of|to|in|by|for|on|at|with|from|as) (?:what|which|whom)|how (?:many|much|long)"
    r"|(?:what|who|where|when)(?=\W*$))\b",
    re.IGNORECASE,
)
# "Two years or more" is a bound, and no choice.
_CHOICE = re.compile(
    r"\b(?:or(?! (?:more|less|fewer)\b)|oder|или|between|out of|of the two)\b|还是", re.IGNORECASE
)
_BOTH = re.compile(r"\b(?:both|in common|same|share[ds]?)\b", re.IGNORECASE)
# "The share price" asks for nothing that is shared.
_SHARED = re.compile(
    r"\b(?:in common|common (?:to|for)|(?:both|share) wh(?:at|ich)|d(?:o|id) .{1,120} share\W*$)",
    re.IGNORECASE,
)
_EACH = re.compile(
    r"\W*(?:what|when|where|who|how)\b(?>.*? (?:are|were|do) ).* and ", re.IGNORECASE
)
_COMPARISON = re.compile(
    r"\b(?:compar(?:e|ison)|differ(?:s|ences?|ent (?:from|between|in))?|vergleich\w*|сравни\w*)\b"
    r"|比较",
    re.IGNORECASE,
)
# "The list price" and "the waiting list" ask for no list.
_LIST = re.compile(
    r"(?:^|[.,:?] |\b(?:please|you|and|just|now) )list\b|\b(?:list of|(?:as|in) a (?:\w+ )?list"
    r"|what are all|liste|перечисли\w*)\b|列出",
    re.IGNORECASE,
)
_OVERVIEW = re.compile(
    r"\b(?:summaries|overview|outline|(?:main|key) topics?|tell me about|about(?=\W*$)"
    r"|what(?:['’]s| is) in|what does .{1,80} (?:cover|contain)|^describe)\b",
    re.IGNORECASE,
)
_LOOK_UP = re.compile(
    r"\b(?:(?:which|what|how many) (?:\w+ )?(?:documents|files|docs)|^(?:find|show|read|search)"
    r"|welche (?:dokumente|dateien)|какие документы)\b|哪些文",
    re.IGNORECASE,
)
_INVENTORY = re.compile(r"\b(?:which|what|how many) (?:documents|files|docs)\b", re.IGNORECASE)
_CONTENT = re.compile(
    r"\b(?:summar(?:y|i[sz]e)|gist|tl;?dr|(?:main|key) (?:points?|ideas?|findings?)"
    r"|what does .{1,80} say|zusammen(?:fass\w+)?|кратко)\b|总结|概括",
    re.IGNORECASE,
)
_QUANTITY = re.compile(
    r"\bhow (?:many|old|tall)\b|\b(?:what|which) (?:year|date|percent(?:age)?)\b"
    r"|\bwie ?viele\b|\bwelche[ms] Jahr\b|\bсколько\b|\bкаком году\b|多少|哪一?年",
    re.IGNORECASE,
)
# "In 1987" answers "what year" without the word.
_KIND_OF_ANSWER = re.compile(
    r"\b(?:how|what|which|wie|welche[mnrs]?|каком)(?: is the| was the)? "
    r"(?P<kind>long|old|often|far|big|large|high|soon|year|date|day|month|time|century|decade"
    r"|capacity|size|length|height|weight|age|population|value|duration"
    r"|percentage|person|place|city|country|lange?|alt|oft|hoch|groß|weit|jahr|году)\b",
    re.IGNORECASE,
)
# A company's documents seldom say "the company", or call themselves a policy.
_GOES_WITHOUT_SAYING = re.compile(
    r"\b(?:the|our|my) (?=company|organi[sz]ation|firm)|(?<=\w )(?=polic(?:y|ies)\W*$|rules?\W*$)"
)
_PAGE = re.compile(r"\b(?:pages?|slides?|seite|folie|страниц|слайд)|\bp\. ?\d|页", re.IGNORECASE)
_SECOND_QUESTION = re.compile(
    r",? and (?=what|which|who|when|where|why|how|is there|are there|does|do|can)"
)
_LEANS_ON_THREAD = re.compile(
    r"^\W*(?:and|but|also|so|then|what about|how about|und|а|и)\b"
    r"|\b(?:it|its|that|this|those|these|they|them|their|he|she|him|his|her|there|one|same"
    r"|es|das|dies\w*|er|sie|ihn|это\w*|он[аи]?|его|е[её]|их)\b|[那这它他她呢]",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"\b(?:it|they|them|ones?|those|these|he|she)\b", re.IGNORECASE)
_MOST_PARTS = 3
_MOST_EARLIER = 6


@dataclass(frozen=True)
class Question:
    text: str
    language: Language
    earlier: Sequence[str] = ()
    """The thread's earlier questions, oldest first."""

    @classmethod
    def read(cls, text: str, earlier: Sequence[str] = (), reply: str = "") -> "Question":
        """A question of few words may not show its language, which the reply then does."""
        earlier = earlier[-_MOST_EARLIER:]
        question = cls(text, detect_language(text, detect_language(reply)), earlier)
        if earlier and not question.subject:
            return cls.read(earlier[-1], earlier[:-1], reply)
        return question

    @cached_property
    def terms(self) -> Sequence[Term]:
        """What evidence on this question should speak of."""
        terms = self.subject if self.is_survey else analyse(self.text, self.language).terms
        implied = {match.start("kind") for match in _KIND_OF_ANSWER.finditer(self.text)}
        implied |= {match.end() for match in _GOES_WITHOUT_SAYING.finditer(self.text)}
        return [term for term in terms if term.start not in implied] or terms

    @cached_property
    def subject(self) -> list[Term]:
        """Empty for "thanks" and for "make that shorter"."""
        style = analyse(STYLE_WORDS, self.language).keys
        return outside(beyond_small_talk(self.text, self.language), style)

    @cached_property
    def keys(self) -> frozenset[str]:
        """Whatever the asker has said: an answer may repeat it."""
        return analyse(self.with_earlier, self.language).keys

    @cached_property
    def is_yes_or_no(self) -> bool:
        closed = _YES_OR_NO.search(self.text)
        if not closed or _OPEN.search(self.text, 0, closed.start() + 2):
            return False
        is_aside = _VERB_AFTER_ASIDE.match(self.text, closed.start())
        return not (is_aside and _OPEN_IN_PLACE.search(self.text, closed.end()))

    @property
    def offers_answers(self) -> bool:
        """Whether a right answer may be made of the question's own words."""
        return self.is_yes_or_no or bool(_CHOICE.search(self.text))

    @property
    def wants_verdict(self) -> bool:
        """Of two things, it asks which, whether or what they share. Two quotes do not say."""
        return (self.offers_answers or self.asks_what_is_shared) and not self.is_comparison

    @property
    def wants_one_fact(self) -> bool:
        return not (self.is_yes_or_no or self.is_survey)

    @cached_property
    def is_survey(self) -> bool:
        """It wants whatever there is on a subject, and not one fact."""
        return self.is_broad or bool(_LOOK_UP.search(self.text))

    @property
    def is_broad(self) -> bool:
        """It wants a summary, a comparison or a list, which take much reading."""
        return any(kind.search(self.text) for kind in (_CONTENT, _OVERVIEW, _COMPARISON, _LIST))

    @property
    def is_comparison(self) -> bool:
        return bool(_COMPARISON.search(self.text))

    @property
    def asks_of_both(self) -> bool:
        return bool(_BOTH.search(self.text))

    @property
    def asks_what_is_shared(self) -> bool:
        return not self.offers_answers and bool(_SHARED.search(self.text))

    @property
    def asks_of_each(self) -> bool:
        """As in "What are the rents of the mill and the yard?"."""
        return bool(_EACH.match(self.text))

    @property
    def wants_link(self) -> bool:
        """If it takes two passages, then one leads to the other, and they are not compared."""
        return self.wants_one_fact and not (self.offers_answers or self.asks_of_both)

    @property
    def is_request(self) -> bool:
        """It wants something looked up, which small talk does not."""
        asks = self.text.rstrip().endswith(("?", "？")) or _OPEN.search(self.text)
        return self.is_survey or bool(self.subject and (asks or len(self.subject) > 2))

    @property
    def wants_inventory(self) -> bool:
        """It asks what documents there are, on whatever subject."""
        return not self.subject and bool(_INVENTORY.search(self.text))

    @property
    def wants_content(self) -> bool:
        """It asks what some document says."""
        return bool(_CONTENT.search(self.text))

    @property
    def names_page(self) -> bool:
        return bool(_PAGE.search(self.text))

    @property
    def wants_quantity(self) -> bool:
        return bool(_QUANTITY.search(self.text))

    @property
    def asked(self) -> str:
        """The first thing that it asks."""
        sentences = (self.text[start:end] for start, end in split_sentences(self.text))
        first = next((one for one in sentences if one.endswith(("?", "？"))), self.text)
        return _SECOND_QUESTION.split(first)[0].rstrip("?") + "?"

    @property
    def parts(self) -> list["Question"]:
        """Each thing that it asks, without the story or the instructions around it."""
        sentences = [self.text[start:end] for start, end in split_sentences(self.text)]
        parts = [
            Question(part, self.language)
            for sentence in sentences
            if sentence.endswith(("?", "？"))
            for part in _SECOND_QUESTION.split(sentence)
            if part != self.text.strip()
        ]
        return [part for part in parts if len(part.terms) > 1][:_MOST_PARTS]

    @property
    def antecedents(self) -> Sequence[Term]:
        """What "it" or "the ones" may stand for, in a follow-up that names little else."""
        if len(self.subject) > 2 or not _POINTS_BACK.search(self.text):
            return []
        return beyond_small_talk("\n".join(self.earlier), self.language)

    @property
    def standalone_forms(self) -> list["Question"]:
        """A follow-up joined to the question before it, and to the one before that."""
        if not self.earlier or not (_LEANS_ON_THREAD.search(self.text) or len(self.subject) <= 2):
            return []
        before = Question.read(self.earlier[-1], self.earlier[:-1])
        forms = (before, *before.standalone_forms[-1:])
        return [Question(f"{form.text} {self.text}", self.language) for form in forms]

    @property
    def with_earlier(self) -> str:
        return "\n".join([*self.earlier, self.text])
