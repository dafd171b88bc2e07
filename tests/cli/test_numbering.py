"""The numbers that the terminal and the page show."""

from citeloop.client.numbering import renumbered
from citeloop.client.result_words import call_in_words, checks_summary
from citeloop.schemas import Citation, Claim, QueryResult


def result(answer, quotes, claims=()):
    """`quotes` gives each quote its evidence's number, and `claims` each claim its quotes."""
    citations = [
        Citation(n=n, kind="document", source="a.md", version="1", quote=quote, start=0, end=1)
        for quote, n in quotes.items()
    ]
    made = [
        Claim(
            text=text,
            start=answer.index(text),
            end=answer.index(text) + len(text),
            citations=[[*quotes].index(quote) for quote in own],
            checked_by="wording",
        )
        for text, own in dict(claims).items()
    ]
    return QueryResult(outcome="answered", answer=answer, citations=citations, claims=made)


def shown(*arguments):
    numbered = renumbered(result(*arguments))
    assert [cited.n for cited in numbered.citations] == [*range(1, len(numbered.citations) + 1)]
    return numbered.answer, "".join(cited.quote for cited in numbered.citations)


def test_numbers_run_from_one_in_reading_order():
    assert shown("A [12]. B [6]. C [12].", {"x": 6, "y": 12}) == ("A [1]. B [2]. C [1].", "yx")


def test_quotes_from_one_reading_each_get_their_own_number():
    claims = {"A [2].": "z", "B.": "x", "C [2].": "y"}

    assert shown("A [2]. B. C [2].", dict.fromkeys("xyz", 2), claims) == (
        "A [1]. B. C [2][3].",
        "zxy",
    )


def test_a_marker_outside_the_claims_leads_to_the_quote_that_none_rests_on():
    answer = "A [2].\n\nAnother says otherwise [2]."

    assert shown(answer, {"x": 2, "y": 2}, {"A [2].": "y"}) == (
        "A [1].\n\nAnother says otherwise [2].",
        "yx",
    )


def test_code_is_left_alone_and_a_quote_with_no_marker_comes_last():
    assert shown("Use `rows[6]` [6].", {"x": 2, "y": 6}) == ("Use `rows[6]` [1].", "yx")


def test_claims_still_fit_the_answer_and_the_result_is_untouched():
    original = result("A [12]. B [3].", {"x": 3, "y": 12}, {"A [12].": "y", "B [3].": "x"})
    numbered = renumbered(original)

    assert [(numbered.answer[c.start : c.end], c.citations) for c in numbered.claims] == [
        ("A [1].", [0]),
        ("B [2].", [1]),
    ]
    assert (original.answer, original.citations[0].n) == ("A [12]. B [3].", 3)


def test_checks_are_counted_by_their_kind():
    claims = result("A. B. C.", {}, dict.fromkeys(["A.", "B.", "C."], "")).claims
    assert checks_summary(claims) == "3 claims checked by matching the wording"

    claims[0].checked_by = "judge"
    assert checks_summary(claims).endswith(": 2 by matching the wording and 1 by the judge model")


def test_a_call_is_put_in_words():
    assert call_in_words('vector_search {"k": 3, "query": "{fares}"}') == "Searched for “{fares}”"
    assert call_in_words("file_read {}") == "Read in the documents"
    assert call_in_words('tides {"port": "Hoy"}') == 'Used tides with port: "Hoy"'
