"""A cell's value is read from its answer, and is null where that leaves a doubt."""

import pytest

from agent.loop.cells import as_cell
from citeloop.schemas import QueryResult, ReviewColumn


@pytest.mark.parametrize(
    ("kind", "answer", "value"),
    [
        ("number", "Clause 9 gives sixty (60) days [1].", 60),
        ("number", "The cap is $2.5 million [1].", 2_500_000),
        ("number", "The cap is half a billion euros [1].", 500_000_000),
        ("number", "It is not less than 14 days [1].", 14),
        ("number", "There are 12 [1].", 12),
        ("number", "It is 10 days, or 20 days in winter [1].", None),
        ("number", "The rate is in Annex 3 [1].", None),
        ("number", "The term is not 6 months [1].", None),
        ("number", "The result is (£80) [1].", None),
        ("number", "The rent is €2.400 [1].", None),
        ("date", "It ends on the 2nd day of June, 2026 [1].", "2026-06-02"),
        ("date", "It ends two weeks before 9 June 2026 [1].", None),
        ("date", "It ends on 04/05/2026 [1].", None),
        ("yes_no", "No. The buyer may not [1].", False),
        ("yes_no", "No. 3 of the terms allows it [1].", None),
        ("yes_no", "The buyer may end it [1].", None),
    ],
)
def test_the_value_follows_the_columns_type(kind, answer, value):
    column = ReviewColumn(name="Column", question="What does it say?", type=kind)

    assert as_cell(column, QueryResult(outcome="answered", answer=answer)).value == value
