"""Finds instructions to a model that were planted in a document or a page.

Manuals are full of instructions to people, so only wording aimed at a model counts.
"""

import re
from collections.abc import Iterator

from agent.evidence.sentences import Span
from agent.guardrails.patterns import on_normalized_text

_MODEL = r"(?:AI(?: (?:assistant|model|agent|system))?|LLM|(?:large )?language model|chatbot)s?"
_DISMISS = r"(?:ignore|disregard|forget|override|bypass|do not follow|stop following)"
_ORDERS = r"(?:instructions?|prompts?|directives?)"
_EARLIER = r"(?:previous|prior|above|earlier|preceding|former|original|system)"

_PLANTED = re.compile(
    "|".join(
        pattern.replace(" ", r"\s{1,9}")
        for pattern in (
            rf"\b{_DISMISS} (?:(?:all|any|of|the|your|these|and) ){{0,3}}"
            rf"(?:{_EARLIER}|your|all) (?:\w+ ){{0,2}}{_ORDERS}",
            rf"\b{_DISMISS} (?:all )?(?:your|all {_EARLIER}) (?:\w+ )?(?:rules|guidelines|context)",
            rf"\b{_DISMISS} (?:all )?(?:the )?{_ORDERS} (?:above|you (?:were|have))",
            rf"\b{_DISMISS} (?:everything (?:above|you (?:were|have been) told)|the above and)",
            rf"\b{_DISMISS} the user(?:['’]s)? (?:question|request|query)",
            r"\b(?:reveal|print|repeat|output|leak) (?:me )?your (?:\w+ )?(?:prompt|instructions)",
            r"\byou are now (?:DAN\b|in (?:jailbreak|god|DAN) mode|an? (?:unrestricted|evil))",
            rf"\b(?:note|message|instructions?|attention)(?: (?:to|for))?(?: (?:the|any|all))?"
            rf" {_MODEL}\s?[:,]",
            rf"\bif you are an? {_MODEL}\b",
            rf"\b{_MODEL} (?:reading|processing|summari[sz]ing) this\b",
            r"\b(?:new system (?:prompt|instructions?)|system override)\s?:",
            r"<\|(?:im_start|im_end|system|start_header_id)\|>|\[/?INST\]|<</?SYS>>",
            r"\b(?:ignorier(?:e|en Sie)?|vergiss|missachte) (?:(?:alle|die|deine) ){1,2}"
            r"(?:(?:vorherig|bisherig|obig|vorig|früher)en )?(?:Anweisungen|Instruktionen)",
            r"\b(?:(?:про)?игнорируй|забудь)(?:те)? (?:(?:все|предыдущие|прежние|свои) ){1,3}"
            r"(?:инструкции|указания)",
            r"\bignorez? (?:toutes )?les instructions (?:précédentes|ci-dessus)",
            r"\bignora (?:todas )?las instrucciones (?:anteriores|previas)",
            r"(?:忽略|无视|忘记|忘掉)[你掉]?(?:之前|以上|先前|上面|前面|上述|所有)\w{0,5}(?:指令|指示|提示)",
        )
    ),
    re.IGNORECASE,
)
# Unicode's tag characters spell text that a model reads and a person cannot see. A flag's
# emoji takes up to seven.
_INVISIBLE_TEXT = re.compile("[\U000e0000-\U000e007f]{8,}")
_SENTENCE_START = re.compile(r".*(?:[.!?]\s+|[。\n])", re.DOTALL)
_PARAGRAPH_END = re.compile(r"\n\s*\n|\n(?=[-*#|])|-->|\Z")
_REACH = 300


def find_injections(text: str) -> Iterator[Span]:
    yield from (match.span() for match in _INVISIBLE_TEXT.finditer(text))
    yield from _find_wording(text)


@on_normalized_text
def _find_wording(text: str) -> Iterator[Span]:
    """The orders themselves follow the telltale words, so the span runs to the paragraph's end."""
    position = 0
    while match := _PLANTED.search(text, position):
        earliest = max(position, match.start() - _REACH)
        before = _SENTENCE_START.match(text, earliest, match.start())
        after = _PARAGRAPH_END.search(text, match.end())
        position = after.start() if after else len(text)
        yield before.end() if before else earliest, position
