from agent.evidence.ledger import LedgerEntry
from agent.evidence.source import Source
from citeloop.schemas import Landmark


def sentences(first, second):
    pages = [Landmark(start=len(first) + 2, page=2)]
    text = f"{first}\n\n{second}"
    evidence = LedgerEntry(n=1, source="a.pdf", version="", text=text, page=1, landmarks=pages)
    return [sentence.text for sentence in Source(evidence, "en").sentences]


def test_a_sentence_that_a_page_cuts_is_quoted_whole():
    first, second = "These awards are granted to the crew outside of the", "2007 Harbour Plan."
    assert sentences(first, second) == [f"{first}\n\n{second}"]


def test_a_signature_or_a_whole_sentence_does_not_run_on():
    for first in ("Edda Voss", "These awards are granted to the crew of the ferry."):
        assert sentences(first, "The tide turns.") == [first, "The tide turns."]
