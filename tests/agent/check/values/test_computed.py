"""A computed value needs operands that nobody chose, or a formula that hides nothing."""

import pytest

FEES = "The Tern costs £420, the Skua costs £350 and the Auk costs £180. Tax is 20%."
HIRES = [
    f"Hire: H-{n} | Date: {date} | Client: {client} | Boat: {boat} | Charge: £{charge}"
    for n, (date, client, boat, charge) in enumerate(
        [
            ("2031-01-09", "Marram Films", "Tern", 410),
            ("2031-02-11", "Marram Films", "Tern", 275),
            ("2031-08-02", "Marram Films", "Skua", 530),
            ("2030-05-20", "Marram Films", "Auk", 95),
            ("2031-03-14", "Sedge School", "Tern", 60),
        ]
    )
]
# The evidence, the question, and a claim with its right and its wrong value.
READINGS = {
    "clock times": ("It runs from 8:45 to 10:15.", "", "It lasts {}.", "1.5 hours", "2 hours"),
    "overnight": ("It runs from 10 pm to 6 am.", "", "It lasts {}.", "8 hours", "16 hours"),
    "dates": ("From 2031-03-06 to 2031-04-20.", "", "It lasted {}.", "45 days", "52 days"),
    "years": ("Born in 1961, she left in 1990.", "", "She was {} old.", "29 years", "31 years"),
    "a deadline": ("Pay within 30 days.", "Billed on 5 May?", "Pay by {}.", "4 June", "9 June"),
    "a term": ("From 1 May 2031, for 18 months.", "", "Until {}.", "1 Nov 2032", "1 May 2032"),
    "a percentage": ("The price is £900. Pay 10% now.", "", "Pay {} now.", "£90", "£100"),
    "all of a kind": (FEES, "", "Together they cost {}.", "£950", "£770"),
    "a mean": (FEES, "", "On average they cost {}.", "£316.67", "£385"),
    "shown": (FEES, "", "£420 and £350 make a total of {}.", "£770", "£600"),
    "a share": (FEES, "", "£180 is {} of £420.", "43%", "51%"),
    "a surcharge": (FEES, "", "£350 plus 20% is {}.", "£420.00", "£370"),
    "the only two": ("It was £80, and is now £92.", "", "It rose by {}.", "15%", "12%"),
    "a rate": ("Meals are £35 a day. Rooms are £90 a week.", "For 4 days?", "{}.", "£140", "£360"),
    "a longer time": ("The monthly rent is £250.", "", "That is {} a year.", "£3,000", "£2,500"),
}


@pytest.mark.parametrize("kind", READINGS)
def test_a_fixed_reading_gives_the_right_value_alone(check, kind):
    evidence, question, claim, right, wrong = READINGS[kind]

    assert check(claim.format(right), evidence, question=question).fault is None
    assert wrong in check(claim.format(wrong), evidence, question=question).fault


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("It costs a total of £360.", "It costs a total of £30."),
        ("For 12 months it is £360.", "It costs a total of £30, for 12 months."),
        ("In summary, it cuts costs by 50%.", "It cuts costs by 30% and fuel by 20%."),
        ("It cuts delays by 70%.", "It adds 35% to output and cuts delays by 50%."),
        ("It was built in 1240.", "It was built in 1237, and stood for three years."),
        ("A room costs £150.", "A room costs £120, or £180 in summer."),
        ("Give 30 days' notice.", "We give 90 days' notice, and they give 120 days."),
    ],
)
def test_no_operation_is_tried_that_the_wording_does_not_name(check, claim, evidence):
    assert check(claim, evidence).fault


def test_a_working_names_its_operands(check):
    result = check("It lasts 90 minutes.", "It runs from 8:45 to 10:15.")

    assert result.workings == ["From 8:45 to 10:15 is 90 minutes."]
    assert result.operands == [(1, 13, 17), (1, 21, 26)]


def test_the_other_claims_may_show_the_operands(check):
    shown = ["The Tern costs £420.", "The Auk costs £180."]

    assert check("That is £240 more.", FEES, established=shown).fault is None
    assert check("That is £240 more.", FEES).fault


def test_one_value_of_each_passage_adds_up(check):
    passages = [f"The rent is £{rent}. The deposit is £50." for rent in (120, 85, 120, 310)]

    assert check("The rents total £635.", *passages).fault is None


@pytest.mark.parametrize(
    ("claim", "formula", "evidence"),
    [
        ("It is £600.", "420 + 180", FEES),
        ("It is £600.", "total = £420+£180 = £600", FEES),
        ("It is £600.", "SUM(420,180)", FEES),
        ("It is £300.", "(420 + 180) / 2", FEES),
        ("It is 133%.", "(420 − 180) ÷ 180 × 100", FEES),
        ("It is 133%.", "100 * (420/180 - 1)", FEES),
        ("It is £216.", "180 * 1.2", FEES),
        ("It is £216.", "180 + 180 x 20%", FEES),
        ("It is £150.", "75 + 75", "One is £75, one is £75 and one is £20."),
        ("It is 1.75 hours.", "(11:00 - 9:15) / 60", "At 8:00, 9:15 and 11:00."),
        ("It is 45 days.", "2031-04-20 - 2031-03-06", "On 6 March 2031, 20 April 2031, 1 May."),
        ("It is 7 years.", "1997-1990", "In 1990, 1997 and 2004."),
        ("It is $1.6m.", "1.4 + 0.2", "It has $1.4m, $200k and $90k."),
        ("It is $645 million.", "4,820 - 4,175", "$ in millions\nFuel 4,820 4,175 3,900"),
        ("The annual cost is £600.", "12 * 50", "Pay £50 a month, or £15 a month for a canoe."),
    ],
)
def test_a_formula_gives_a_value_that_nothing_else_would(check, claim, formula, evidence):
    assert check(claim, evidence).fault
    assert check(claim, evidence, formulas=[formula]).fault is None


@pytest.mark.parametrize(
    "formula",
    [
        "1200",
        "100 * 12",
        "100 * 12 / 1",
        "5 - 5 + 1200",
        "1200 * 100 / 100",
        " + ".join(["100"] * 12),
        "sum(100, 1100)",
        "100 * (5 + 5 + 5 / 5 + 5 / 5)",
        "100 ** 100 ** 100",
        "100 / (5 - 5)",
        "len('twelve') * 100",
        "(" * 500 + "100 + 5",
        "",
    ],
    ids=lambda formula: formula[:24],
)
def test_a_formula_smuggles_no_figure(check, formula):
    assert check("It is $1,200.", "It is a total of $100, for 5 people.", formulas=[formula]).fault


def test_a_formula_cannot_add_days_to_pounds(check):
    assert check("It is £450.", "It is £420, due in 30 days.", formulas=["420 + 30"]).fault


@pytest.mark.parametrize(
    ("claim", "formulas"),
    [
        ("Marram Films paid £685.", []),
        ("Marram Films paid £685.", ["410 + 275"]),
        ("Marram Films paid a total of £685: £410 for H-0 and £275 for H-1.", []),
    ],
)
def test_a_total_of_some_rows_is_a_fault(check, claim, formulas):
    question = "How much did Marram Films pay in 2031?"

    result = check(claim, *HIRES[:2], others=HIRES[2:], question=question, formulas=formulas)

    assert result.fault.endswith("[3]")


@pytest.mark.parametrize(
    ("question", "claim", "rows"),
    [
        ("How much did Marram Films pay in 2031?", "It paid £1,215.", 3),
        ("How much did Marram Films pay in Q1 2031?", "It paid £685.", 2),
        ("How much did Marram Films pay for the Tern?", "It paid £685.", 2),
        ("How much did Marram Films pay for its first two hires?", "It paid £685.", 2),
        ("How much did Marram Films pay in 2031?", "It paid £1,215.", 5),
    ],
)
def test_rows_that_do_not_fit_the_question_may_be_left_out(check, question, claim, rows):
    assert check(claim, *HIRES[:rows], others=HIRES[rows:], question=question).fault is None
