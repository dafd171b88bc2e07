"""What a question's wording shows of the answer that it wants."""

import pytest

from agent.evidence.question import Question


@pytest.mark.parametrize(
    ("question", "is_closed"),
    [
        ("Our supplier, Orlo Yards, is based where?", False),
        ("The Heron, built in 1931, was sold to which firm?", False),
        ("The lease began in May, and has run for how many months?", False),
        ("For contractors, is overtime paid?", True),
        ("For leases, is the date on which notice is served relevant?", True),
        ("If I leave early, do I have to say when?", True),
        ("Under the policy, are we told by whom?", True),
    ],
)
def test_a_verb_after_a_comma_need_not_ask_for_a_yes(question, is_closed):
    assert Question.read(question).is_yes_or_no == is_closed


@pytest.mark.parametrize(
    ("question", "is_shared"),
    [
        ("What do the Tern and the Skua have in common?", True),
        ("Which trade do Edda Voss and Ivo Marl share?", True),
        ("What is the share price of Orlo Yards and Wick Ferries?", False),
        ("What is the deposit in both the laundry and mooring contracts?", False),
        ("Do the Tern and the Skua have anything in common?", False),
    ],
)
def test_only_a_question_on_what_two_share_asks_for_that(question, is_shared):
    assert Question.read(question).asks_what_is_shared == is_shared
