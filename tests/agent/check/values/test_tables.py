"""A cell is read with its table's scale, currency and period, in each form that a table takes."""

import pytest

TABLES = {
    "named cells": "£ in thousands, except per share\n"
    "Item: Fuel stocks | 2031: 4,820 | 2030: 4,175\nItem: Grants | 2031: (310) | 2030: 95\n"
    "Item: Earnings per share | 2031: 1.4 | 2030: 1.1\nItem: Margin | 2031: 12.5% | 2030: 9%",
    "caption in each row": "\n".join(
        f"{label} | Year to June 30, 2031: {new} | Year to June 30, 2030: {old} | (£ in thousands)"
        for label, new, old in [
            ("Fuel stocks", "£4,820", "£4,175"),
            ("Grants", "(310)", "95"),
            ("Earnings per share", "£1.4", "£1.1"),
            ("Margin", "12.5%", "9%"),
        ]
    ),
    "markdown": "£ in thousands, except per share\n\n| | 2031 | 2030 |\n|---|---|---|\n"
    "| Fuel stocks | 4,820 | 4,175 |\n| Grants | (310) | 95 |\n"
    "| Earnings per share | 1.4 | 1.1 |\n| Margin | 12.5% | 9% |",
    "bars": "(£000)\nItem | FY2031 | FY2030\nFuel stocks | 4,820 | 4,175\nGrants | (310) | 95\n"
    "Earnings per share | 1.4 | 1.1\nMargin | 12.5% | 9%",
    "pdf": "£ in thousands, except per share\n\nDecember 31, 2031 December 31, 2030\n\n"
    "Fuel stocks £ 4,820 £ 4,175\nGrants (310) 95\nEarnings per share £ 1.4 £ 1.1\n"
    "Margin 12.5 % 9 %",
}
RIGHT = [
    "Fuel stocks were £4.82 million in 2031.",
    "Fuel stocks were £4,820 thousand.",
    "Fuel stocks were about £4.8m.",
    "Fuel stocks were £4,820 (£ in thousands).",
    "Fuel stocks were £4,820,000 in 2031, up from £4,175,000 a year earlier.",
    "In 2031 fuel stocks were £4,820,000, against £4,175,000.",
    "Fuel stocks were £4.82m and £4.175m in 2031 and 2030, respectively.",
    "Fuel stocks rose by £645,000, or 15.4%.",
    "Grants were -£310,000 in 2031.",
    "Earnings per share were £1.40, and the margin was 12.5%.",
]
WRONG = [
    "Fuel stocks were £4,820.",
    "Fuel stocks were £4,820 million.",
    "Fuel stocks were €4.82 million.",
    "Fuel stocks were £4,175,000 in 2031.",
    "In FY31, fuel stocks were £4,175,000.",
    "Fuel stocks were £4,175,000 in 2031 and £4,820,000 in 2030.",
    "Fuel stocks rose by £645.",
    "Grants were £95 in 2030.",
    "The margin was 9% in 2031.",
    "Earnings per share were £1,400.",
]


@pytest.mark.parametrize("form", TABLES)
def test_a_cell_holds_with_its_scale_and_period(check, form):
    assert {claim: check(claim, TABLES[form]).fault for claim in RIGHT} == dict.fromkeys(RIGHT)


@pytest.mark.parametrize("form", TABLES)
def test_a_cell_is_a_fault_in_another_scale_currency_or_period(check, form):
    assert [claim for claim in WRONG if not check(claim, TABLES[form]).fault] == []


def test_a_figure_holds_for_each_period_that_it_stands_under(check):
    table = "Item | 2031 | 2030\nOpening cash | 410 | 385\nClosing cash | $460 | $410"

    assert check("Opening cash was $410 in 2031.", table).fault is None


def test_a_dropped_scale_is_named(check):
    fault = check("Fuel stocks were £4,820.", TABLES["bars"]).fault

    assert fault == "has £4,820, where the evidence has 4,820 in thousands"


def test_the_question_names_the_period_if_the_claim_does_not(check):
    def fault(year):
        return check("£4,175,000.", TABLES["pdf"], question=f"Fuel stocks in {year}?").fault

    assert fault(2030) is None
    assert "4,820" in fault(2031)


@pytest.mark.parametrize(
    ("evidence", "right", "wrong"),
    [
        ("Year: 2030 | Trips: 61\nYear: 2031 | Trips: 74", "74 trips in 2031", "61 trips in 2031"),
        ("Boat | Q1 | Q2\nTern | 61 | 74", "It made 74 trips in Q2.", "It made 61 trips in Q2."),
        ("Boat: Tern | Cost ($m): 2.5", "It cost $2,500,000.", "It cost $2.50."),
        ("Boat: Tern | Weight (kg): 900", "It weighs 0.9 tonnes.", "It weighs 900 lbs."),
        ("Fuel | 820 | 775\n($ in millions)", "It was $820 million.", "It was $820."),
        ("Figures in $ millions. Fuel: 820.", "It was $820 million.", "It was $820."),
        ("单位：万元\n项目 | 金额\n收入 | 320", "收入为3,200,000元。", "收入为320元。"),
        ("$ in millions\nSales 900 850\nShops 44 41", "It has 44 shops.", "It has 45 shops."),
    ],
)
def test_the_names_of_a_cell_give_its_period_scale_or_unit(check, evidence, right, wrong):
    assert check(right, evidence).fault is None
    assert check(wrong, evidence).fault


def test_a_scale_comes_from_the_heading_or_the_rest_of_the_document(check):
    claim, row = "Fuel was $820 million.", "Fuel 820 775"

    assert check(claim, row, heading="Costs (in millions)").fault is None
    assert check(claim, row, others=["All figures are in millions."]).fault is None
    assert check(claim, row).fault


def test_a_year_that_ends_in_january_may_be_named_for_the_one_before(check):
    table = "January 31, 2031 January 31, 2030\nShops 44 41"
    claim = "It had 44 shops in fiscal 2030."

    assert check(claim, table).fault is None
    assert check(claim, table, heading="Fiscal 2031 report").fault
