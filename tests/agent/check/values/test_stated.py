"""A value that the evidence states holds in any spelling, and in no other unit or amount."""

import pytest

# The evidence, a right claim and a wrong one.
KINDS = {
    "unit": ("Give 20 ml of syrup.", "Give 20 millilitres.", "Give 20 mg."),
    "prefix": ("The dose is 250 mcg.", "The dose is 0.25 mg.", "The dose is 250 mg."),
    "currency": ("The toll is 900 yen.", "The toll is ¥900.", "The toll is €900."),
    "dollars": ("The toll is CA$40.", "The toll is $40.", "The toll is AU$40."),
    "pounds": ("A crate costs 8 pounds.", "A crate costs £8.", "A crate costs $8."),
    "scale": ("It cost $3.4 million.", "It cost $3,400,000.", "It cost $3.4 billion."),
    "conversion": ("Reply within 3 weeks.", "Reply within 21 days.", "Reply within 3 days."),
    "no numeral": ("Reply within a week.", "Reply within 7 days.", "Reply within 9 days."),
    "half": ("It takes half an hour.", "It takes 30 minutes.", "It takes 30 seconds."),
    "compound": ("It takes 90 minutes.", "It takes 1 hour 30 minutes.", "It takes 1 hour."),
    "days": ("Allow 5 business days.", "Allow five working days.", "Allow 5 calendar days."),
    "legal": ("Give sixty (60) days' notice.", "A 60-day notice.", "Give 60 weeks' notice."),
    "adjective": ("Crew get 12 paid sick days.", "Crew get 12 days.", "Crew get 12 weeks."),
    "counted": ("It has nine cranes.", "It has 9 cranes.", "It lasted nine years."),
    "one": ("Crew get 25 days.", "One perk is 25 days.", "Crew get one day."),
    "clock": ("It shuts at 18:30.", "It shuts at 6.30 p.m.", "It shuts at 6:30 am."),
    "noon": ("It shuts at 12:00.", "It shuts at 12 pm.", "It shuts at 12 am."),
    "a word for a time": ("It shuts at noon.", "It shuts at 12:00.", "It shuts at 2 pm."),
    "a word for a share": ("Half of them sail.", "50% of them sail.", "25% of them sail."),
    "coarse conversion": ("Allow 7 weeks.", "Allow about 2 months.", "Allow 2 months."),
    "working weeks": ("Allow 14 working days.", "Allow 14 days.", "Allow 2 weeks."),
    "date": ("From 2 June to 17 July.", "It ends on July 17th.", "It ends on 17 June."),
    "iso date": ("Signed 2021-11-08.", "Signed in November 2021.", "Signed 11 August 2021."),
    "slashes": ("Signed 04/09/2021.", "Signed April 9, 2021.", "Signed 5 September 2021."),
    "days of a month": ("Shut 3 to 6 May.", "Shut May 3-6.", "Shut May 3-7."),
    "years": ("The 2018–19 season.", "It ended in 2019.", "It ended in 2020."),
    "year": ("It sank in 1904.", "It sank in 1904.", "It sank in about 1900."),
    "decade": ("It grew in the 1960s.", "In the 1960s it grew.", "It grew in the 1963s."),
    "no percent sign": ("Toys 9.0 7.5\nShops 13 11", "Toys rose 9.0%.", "Toys rose 13.0%."),
    "range": ("It costs $4 to 6 million.", "It costs $4m to $6m.", "It costs $4 to 7 million."),
    "range's unit": ("It takes between 3 and 5 days.", "At least 3 days.", "At least 3 weeks."),
    "rounding": ("Sales were €4,382,000.", "Sales were €4.4 million.", "Sales were €4.3 million."),
    "zeros": ("It has 1,234 berths.", "It has about 1,200 berths.", "It has 1,200 berths."),
    "bound": ("It has 128 berths.", "It has over 120 berths.", "It has over 150 berths."),
    "threshold": ("Bills over £550 need it.", "Bills above £550.", "Bills over £500 need it."),
    "percent": ("It rose by 7 per cent.", "It rose 7%.", "It rose by $7."),
    "points": ("It rose 50 basis points.", "It rose 0.5 percentage points.", "It rose 50%."),
    "sign": ("Store it at -18 °C.", "Store it at minus 18 degrees Celsius.", "Store it at 18 °C."),
    "ordinal": ("It is the nineteenth lock.", "It is the 19th lock.", "It is the 18th lock."),
    "list number": ("4. Notice\nGive 9 weeks.", "Clause 4 says 9 weeks.", "Give 4 weeks."),
    "code": ("Use form HB 12.", "Use form HB-12.", "Use form HB-120."),
    "address": ("See www.quay.example/a.", "See https://quay.example/a.", "See https://quay.io."),
    "version": ("It needs v2.10.1.", "It needs 2.10.1.", "It needs 2.1.1."),
    "german": ("Es kostet im Jahr 1.250,50 Euro.", "It is €1,250.50.", "It is €1.25."),
    "translated": ("Das dauert acht Werktage.", "It is 8 working days.", "It is 8 weeks."),
    "russian": ("Срок — тридцать дней.", "Срок — 30 дней.", "Срок — 30 месяцев."),
    "russian date": ("Это было 5 марта 1998 года.", "It was in March 1998.", "It was 5 May."),
    "chinese": ("收入为450万元。", "收入为四百五十万元。", "收入为450亿元。"),
    "chinese date": ("合同于2021年3月5日签署。", "It was on 5 March 2021.", "合同于4月签署。"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_value_holds_in_another_spelling(check, kind):
    evidence, right, _ = KINDS[kind]

    result = check(right, evidence)

    assert result.fault is None
    assert result.places


@pytest.mark.parametrize("kind", KINDS)
def test_another_value_is_a_fault(check, kind):
    evidence, _, wrong = KINDS[kind]

    assert check(wrong, evidence).fault


def test_a_fault_says_what_the_evidence_has(check):
    result = check("Give 20 mg.", "Shake it for 10 seconds. Give 20 ml of syrup.")

    assert result.fault == "has 20 mg, where the evidence has 20 ml"


def test_every_place_of_a_value_is_given(check):
    result = check("It is 14 days.", "Wait 14 days.", "Or wait 3 days, or 2 weeks.")

    assert result.places == [[(1, 5, 12), (2, 19, 26)]]


@pytest.mark.parametrize(
    ("claim", "evidence", "respelled"),
    [
        ("Wait 14 days, until 17:00.", "Wait 2 weeks, until 5 pm.", "Wait 2 weeks, until 5 pm."),
        ("It cost about $1.2M.", "It cost $1,210,000.", "It cost about $1,210,000."),
        ("It cost over $1.2M.", "It cost $1,210,000.", "It cost over $1.2M."),
        ("Crew get twelve sick days.", "Crew get 12 paid days.", "Crew get 12 sick days."),
        ("Crew get 14 sick days.", "Crew get 2 weeks.", "Crew get 14 sick days."),
    ],
)
def test_respelling_changes_values_and_never_meaning(check, claim, evidence, respelled):
    assert check(claim, evidence).respelled == respelled


@pytest.mark.parametrize(
    ("claim", "evidence", "options", "unsure"),
    [
        ("It holds 40 pallets.", "It holds 40 skids.", {}, "40"),
        ("Allow 5 calendar days.", "Allow 5 days.", {}, "5 calendar days"),
        ("It lost $3 million.", "The result was -$3 million.", {}, "$3 million"),
        ("It is one of the locks.", "It is a lock.", {}, "one"),
        ("The two locks are shut.", "Ash Lock and Elm Lock are shut.", {}, "two"),
        ("There are 4 rules:", "Be kind.", {"counts": [4]}, "4"),
        ("£90 is too much.", "The limit is £70.", {"question": "Is £90 allowed?"}, "£90"),
        ("HB-9 is not listed.", "Use a form.", {"question": "What is HB-9?"}, "HB-9"),
        ("It opens 2 May 2031.", "It opens on 2 May.", {"others": ["For 2031."]}, "2 May 2031"),
    ],
)
def test_what_code_cannot_settle_is_left_to_meaning(check, claim, evidence, options, unsure):
    result = check(claim, evidence, **options)

    assert (result.fault, [value.text for value in result.unsure]) == (None, [unsure])


@pytest.mark.parametrize("claim", ["It opens on 2 May 2031.", "It has seven locks.", "It is 4."])
def test_an_invented_year_or_count_is_a_fault(check, claim):
    assert check(claim, "It opens on 2 May.").fault


def test_abbreviations_are_no_faults(check):
    assert check("HR saw EPS rise in Q2 of FY2023, on 3D sales.", "Earnings rose.").fault is None


@pytest.mark.parametrize("source", ["rules-2027.md", "minutes/2027-03-05_board.docx"])
def test_a_file_name_gives_its_year(check, source):
    result = check("The 2027 rule is 4 days.", "Book 4 days ahead.", source=source)

    assert (result.fault, result.unsure) == (None, [])


def test_the_heading_page_and_file_name_are_evidence_of_no_quantity(check):
    where = {"source": "plans/dock_plan_2027_v3.pdf", "heading": "30-day trial", "page": 41}

    def fault(claim):
        return check(claim, "The dock is free.", **where).fault

    assert not fault("Page 41 of dock_plan_2027_v3.pdf says it is free for 30 days in 2027.")
    assert fault("It is free for 41 days.")
    assert fault("It has 41 berths.")
