"""The built-in model compares two documents, and follows one step to the next. All is fiction."""

import re

import pytest

LEADS = "The dredging of the harbour is led by Edda Voss."
BORN = "Edda Voss was born in Tessaly."
NAMES = [
    f"{first} {last}" for first in ("Ivo", "Runa", "Joss") for last in ("Marl", "Pike", "Reed")
]
DOCUMENTS = {
    "projects.md": f"{LEADS} It costs 40 crowns a day.",
    "staff/voss.md": f"{BORN} She likes rowing.",
    **{f"staff/{n}.md": f"{name} was born in Varn." for n, name in enumerate(NAMES)},
    **{f"quays/{n}.md": f"The harbour has a quay of {n} metres." for n in range(70, 75)},
    "laundry.md": "# Laundry contract\n\nWe wash. It can be ended with 14 days of notice.",
    "mooring.md": "# Mooring contract\n\nA mast is kept. It can be ended with 180 days of notice.",
    "heron.md": "# Heron\n\nThe Heron is a passenger ferry.",
    "tern.md": "# Tern\n\nThe Tern is a small passenger ferry.",
}


def cited(run):
    return sorted(citation.source for citation in run.result.citations)


async def test_a_comparison_is_a_quote_from_each_document_under_its_name(ask):
    question = "Compare the notice of the laundry and mooring contracts."

    run = await ask(f"search: {question}", question=question)

    assert re.sub(r" \[\d\]", "", run.result.answer).splitlines() == [
        "- Laundry contract: It can be ended with 14 days of notice.",
        "- Mooring contract: It can be ended with 180 days of notice.",
    ]
    assert cited(run) == ["laundry.md", "mooring.md"]


@pytest.mark.parametrize(("verdict", "opening"), [("Yes.", "Yes."), ("No.", "- The Heron")])
async def test_a_yes_or_no_on_both_stands_only_if_the_check_agrees(ask, verdict, opening):
    question = "Are the Heron and the Tern both passenger ferries?"

    run = await ask(f"search: {question}", verdict, question=question)

    assert run.result.answer.startswith(opening)
    assert cited(run) == ["heron.md", "tern.md"]


async def test_a_second_search_follows_a_name_and_both_steps_are_cited(ask):
    question = "In which town was the leader of the harbour's dredging born?"

    run = await ask("search: harbour dredging", "[6] " + BORN, question=question)

    first, second = (event.arguments["query"] for event in run.of("action"))
    assert ("Voss" in first, "Voss" in second) == (False, True)
    assert (BORN in run.shown[1], LEADS in run.shown[1]) == (True, True)
    assert cited(run) == ["projects.md", "staff/voss.md"]


async def test_half_an_answer_is_not_delivered(ask):
    question = "Which passenger ferry serves the dredging of the harbour led by Edda Voss?"

    run = await ask(f"search: {question}", *[f"[1] {LEADS}"] * 2, "stop", question=question)

    assert run.result.outcome == "declined"
