"""With no judge, a draft in the evidence's words passes only if it has the evidence's meaning."""

import pytest

ACCOUNTS = (
    "Statement of financial position\n€ in thousands\n"
    "Item: Trade receivables | 2024: 7,320 | 2023: 6,915\n"
    "Item: Goodwill | 2024: 1,208 | 2023: 1,377"
)
FEES = [120, 85, 240, 310, 95, 60, 175, 205, 130, 90, 145, 265]
BERTHS = [(f"berth-{n}.md", f"The monthly rent is £{fee}.") for n, fee in enumerate(FEES, 1)]
HIRES = [
    ("hires.csv", f"Hire: H-{n} | Client: Marram Films | Boat: {boat} | Charge: £{charge}")
    for n, (boat, charge) in enumerate([("Tern", 410), ("Skua", 275), ("Auk", 530), ("Eider", 95)])
]

# The evidence, the question, a right draft and a wrong one.
PAIRS = {
    "reversed comparison": (
        "Pilots are required for vessels wider than 12 metres.",
        "Which vessels need a pilot?",
        "Vessels need a pilot if they are wider than 12 metres [1].",
        "Vessels need a pilot if they are narrower than 12 metres [1].",
    ),
    "swapped parties": (
        "The tenant shall compensate the landlord for any damage to the roof.",
        "Who compensates whom for roof damage?",
        "The tenant compensates the landlord for roof damage [1].",
        "The landlord compensates the tenant for roof damage [1].",
    ),
    "an exception taken for the rule": (
        "The warranty covers all faults, except those caused by frost.",
        "Does the warranty cover frost damage?",
        "The warranty does not cover faults caused by frost [1].",
        "The warranty covers faults caused by frost [1].",
    ),
    "another unit": (
        "Add 40 g of hardener to each tin of resin.",
        "How much hardener goes into a tin of resin?",
        "Each tin takes 40 grams of hardener [1].",
        "Each tin takes 40 ml of hardener [1].",
    ),
    "another currency": (
        "The entry fee is 80 rupees.",
        "What is the entry fee?",
        "Entry costs 80 rupees [1].",
        "Entry costs £80 [1].",
    ),
    "another unit of time": (
        "The alarm is silenced after 15 seconds.",
        "When is the alarm silenced?",
        "It is silenced after 15 seconds [1].",
        "It is silenced after 15 minutes [1].",
    ),
    "the other half of the day": (
        "The gates are locked at 7 pm.",
        "When are the gates locked?",
        "They are locked at 19:00 [1].",
        "They are locked at 7 am [1].",
    ),
    "another kind of day": (
        "Refunds are paid within 14 calendar days.",
        "How soon are refunds paid?",
        "They are paid within 14 calendar days [1].",
        "They are paid within 14 business days [1].",
    ),
    "a word that looks alike": (
        "The lessee insures the cargo during the voyage.",
        "Who insures the cargo?",
        "The cargo is insured by the lessee [1].",
        "The cargo is insured by the lessor [1].",
    ),
    "a word of the same family": (
        "Import duty is charged at 6% of the invoice value.",
        "What duty is charged?",
        "There is an import duty of 6% [1].",
        "There is an export duty of 6% [1].",
    ),
    "a date spliced from two": (
        "The audit begins on 4 June, and the report is due on 22 July.",
        "When is the audit report due?",
        "It is due on July 22 [1].",
        "It is due on 22 June [1].",
    ),
    "an invented multiple": (
        "The club charges a total of £30 for membership.",
        "What does membership cost in total?",
        "Membership costs £30 in total [1].",
        "Membership costs £360 in total [1].",
    ),
    "a dropped scale": (
        ACCOUNTS,
        "What were trade receivables in 2024?",
        "Trade receivables were €7.32 million in 2024 [1].",
        "Trade receivables were €7,320 in 2024 [1].",
    ),
    "another year's column": (
        ACCOUNTS,
        "What was goodwill in 2024?",
        "Goodwill was €1,208 thousand in 2024 [1].",
        "Goodwill was €1,377 thousand in 2024 [1].",
    ),
    "a total of some rows": (
        HIRES,
        "How much did Marram Films pay in total?",
        "Marram Films paid £1,310 in total [1][2][3][4].",
        "Marram Films paid a total of £685: £410 [1] + £275 [2].",
    ),
    "the time between two times": (
        "The safety briefing runs from 13:15 to 15:45.",
        "How long is the safety briefing?",
        "The safety briefing lasts 2.5 hours [1].",
        "The safety briefing lasts 3.5 hours [1].",
    ),
    "a long sum": (
        BERTHS,
        "What is the total monthly rent of all berths?",
        "The monthly rents add up to £1,920 [1-12].",
        "The monthly rents add up to £1,940 [1-12].",
    ),
    "an abbreviation": (
        "In the third quarter of fiscal 2021, research and development spending rose.",
        "What happened to R&D spending in Q3 FY2021?",
        "R&D spending rose in Q3 of FY2021 [1].",
        "R&D spending fell in Q3 of FY2021 [1].",
    ),
    "a translated unit": (
        "Die Lieferung erfolgt innerhalb von 12 Werktagen nach der Bestellung.",
        "How long does delivery take after an order?",
        "Delivery takes place within 12 working days of the order [1].",
        "Delivery takes place within 21 working days of the order [1].",
    ),
    "the other name of the sentence": (
        "The buyer arranges the transport, and the seller clears the goods through customs.",
        "Who arranges the transport?",
        "The buyer [1].",
        "The seller [1].",
    ),
    "a no for a yes": (
        "Guests may bring dogs onto the ferry.",
        "Can guests bring dogs onto the ferry?",
        "Yes [1].",
        "No [1].",
    ),
    "a swapped cell": (
        [("tern.md", "The Tern carries 40 cars."), ("skua.md", "The Skua carries 65 cars.")],
        "Compare the Tern and the Skua.",
        "| Ferry | Cars |\n|---|---|\n| Tern | 40 [1] |\n| Skua | 65 [2] |",
        "| Ferry | Cars |\n|---|---|\n| Tern | 65 [2] |\n| Skua | 40 [1] |",
    ),
}


@pytest.mark.parametrize("kind", PAIRS)
async def test_the_right_draft_is_delivered(review_on, kind):
    evidence, question, right, _ = PAIRS[kind]

    result = await review_on(evidence, question, right)

    assert result.verdict == "answered", (result.reason, result.confidence)


@pytest.mark.parametrize("kind", PAIRS)
async def test_the_wrong_draft_is_stopped(review_on, kind):
    evidence, question, _, wrong = PAIRS[kind]

    assert (await review_on(evidence, question, wrong, threshold=0)).verdict == "rejected"


@pytest.mark.parametrize(
    "question",
    [
        "When are the gates locked, mate?",
        "Quick one: when are the blasted gates locked?",
        "When are the gates normally locked up?",
        "When are the gates locked? My cousin keeps wondering.",
    ],
)
async def test_a_stray_word_in_the_question_costs_no_answer(review_on, question):
    result = await review_on("The gates are locked at 7 pm.", question, "At 7 pm [1].")

    assert result.verdict == "answered", (result.reason, result.confidence)


async def test_confidence_is_higher_for_a_paraphrase_than_for_a_wrong_year(review_on):
    evidence, question = "The pier was completed in 1908.", "When was the pier completed?"

    right = await review_on(evidence, question, "Work on the pier ended in 1908 [1].")
    wrong = await review_on(evidence, question, "The pier was completed in 1918 [1].")

    assert wrong.confidence < 0.7 <= right.confidence
