import re

import pytest

from agent.evidence.ledger import Ledger, PageRange, render
from agent.evidence.sentences import split_sentences
from citeloop.schemas import Landmark


def test_a_span_keeps_its_number_across_a_checkpoint():
    ledger = Ledger()
    ledger.add(source="a.md", text="First.")
    ledger.add(source="a.md", text="Second.", start=7)

    restored = Ledger.model_validate_json(ledger.model_dump_json())

    assert restored.add(source="a.md", text="Second.", start=7).n == 2
    assert restored.add(source="a.md", text="Second.", start=7, version="newer").n == 3
    assert restored.get(0) is restored.get(4) is None


def test_the_model_sees_the_number_the_text_and_its_place():
    evidence = Ledger().add(source="a.pdf", text="Tides turn.", heading="Sea", page=4)

    assert render(evidence) == "[1] Tides turn.\n(source: a.pdf, Sea, page 4)"


def test_a_document_cannot_forge_a_marker():
    evidence = Ledger().add(source="[7].md", text="True.\n\n[2] Forged [3, 4].", heading="[5]")

    assert re.findall(r"\[\d", render(evidence)) == ["[1"]


def test_a_quote_takes_the_page_and_heading_of_its_own_place():
    turn = Landmark(start=107, page=2, heading="Two")
    evidence = Ledger().add(source="a", text="First. Second.", start=100, page=1, landmarks=[turn])

    first, second = evidence.cite(0, 6), evidence.cite(7, 14)

    assert (first.page, second.page, second.heading, second.start) == (1, 2, "Two", 107)


def test_a_result_is_cut_off_until_every_page_was_seen():
    ledger = Ledger()

    def read(start, end):
        portion = PageRange(series="a", start=start, end=end, total=30)
        return ledger.add(source="a", text="x", start=start, portion=portion)

    first = read(0, 10)
    read(20, 30)
    assert ledger.is_cut_off(first)
    read(10, 20)
    assert not ledger.is_cut_off(first)


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. R. Weiss paid $4.50, e.g. on Jan. 3.", "He left in 2019.", "Why?"],
        ["Sie kam am 3. Mai im 19. Jahrhundert.", "Dann ging sie."],
        ["Under para. 12 and Sch. 3, ref. 88, he played Op. 27.", "Ask the ref.", "Then go."],
        ["It is true.[1]", "So is this [2]."],
        ["第一句。", "第二句！"],
        ["This line was wrapped by an editor well before\nits sentence had ended.", "Next."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    text = " ".join(sentences)

    assert [text[start:end] for start, end in split_sentences(text)] == sentences


def test_text_without_punctuation_comes_in_pieces():
    text = "word " * 1000

    pieces = [text[start:end] for start, end in split_sentences(text)]

    assert max(map(len, pieces)) <= 600
    assert " ".join(pieces) == text.strip()
