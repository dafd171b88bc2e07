"""Values are found whole, and compared by what they are worth."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.check.values import differ, find_values, order


@pytest.mark.parametrize(
    ("language", "text", "number"),
    [
        ("en", "1,204,000.50", "1204000.5"),
        ("en", "1.500", "1.5"),
        ("en", "12,40,000", "1240000"),
        ("en", "£2.4m", "2400000"),
        ("en", "USD 3 bn", "3000000000"),
        ("en", "-$12", "-12"),
        ("en", "−4 °C", "-4"),
        ("en", "2¾ inches", "2.75"),
        ("en", "1 1/2 hours", "1.5"),
        ("en", "two hundred and forty-one", "241"),
        ("en", "two and a half million", "2500000"),
        ("en", "2 hours and 15 minutes", "135"),
        ("de", "1.500,25 €", "1500.25"),
        ("de", "3,2 Mio. Euro", "3200000"),
        ("de", "zweihundertdreiundvierzig", "243"),
        ("ru", "12 400,5", "12400.5"),
        ("ru", "две тысячи триста сорок", "2340"),
        ("ru", "пять миллионов рублей", "5000000"),
        ("zh", "三千零五十", "3050"),
        ("zh", "一亿二千万", "120000000"),
        ("zh", "4.5亿元", "450000000"),
        ("zh", "百分之十五", "15"),
    ],
)
def test_a_number_is_read_whole(language, text, number):
    (value,) = find_values(text, language)

    assert (value.text, value.number) == (text, Decimal(number))


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Moorings 410 385", ["410", "385"]),
        ("Rent $ 410 $ 385", ["$ 410", "$ 385"]),
        ("In the first three months", ["first", "three months"]),
        ("Card ████4417 or ███", []),
        ("R&D, EPS and HR", []),
        ("Mail ida@quay.example about form HB-12.", ["ida@quay.example", "HB-12"]),
        ("It may take 5 minutes", ["5 minutes"]),
    ],
)
def test_a_text_is_parted_into_its_values(text, found):
    assert [value.text for value in find_values(text, "en")] == found


@pytest.mark.parametrize(
    ("one", "other", "differs"),
    [
        ("30 days", "75 days", True),
        ("2 weeks", "14 days", False),
        ("30 days", "£75", False),
        ("$5.1 billion", "$5,140 million", False),
        ("12 cranes", "14 cranes", True),
        ("12 cranes", "14 berths", False),
        ("4 June", "4 June 2024", False),
        ("4 June 2024", "2023", True),
        ("9:00", "9 am", False),
        ("9 pm", "9 am", True),
        ("9 pm", "30 days", False),
        ("Q2", "Q3", False),
    ],
)
def test_values_differ_only_if_they_are_alike_and_unequal(one, other, differs):
    (a,), (b,) = find_values(one, "en"), find_values(other, "en")

    assert differ(a, b) == differ(b, a) == differs


PIECES = "1 0 25 2024 , . : / - – ( ) $ % | \n m pm May 万 十 月 one half тысяч days million ½ █"


@settings(max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from([*PIECES.split(" "), " ", " "]), max_size=14).map("".join),
    st.sampled_from(["en", "de", "ru", "zh", "other"]),
)
def test_values_stand_at_their_offsets_and_never_overlap(text, language):
    end = 0
    for value in find_values(text, language):
        assert text[value.start : value.end] == value.text
        assert value.start >= end
        end = value.end


@pytest.mark.parametrize(
    ("lower", "higher", "is_sure"),
    [
        ("14 days", "six months", True),
        ("900 g", "1.2 kg", True),
        ("$950,000", "$1.1 million", True),
        ("1998", "3 March 2001", True),
        ("April 2020", "1 May 2020", True),
        ("12 berths", "30 berths", True),
        ("May 2020", "2020", False),
        ("3 March", "1 May", False),
        ("03/04/2024", "04/03/2024", False),
        ("$5", "€6", False),
        ("14 days", "15 working days", False),
        ("12 berths", "30 bicycles", False),
    ],
)
def test_values_have_an_order_only_where_it_is_sure(lower, higher, is_sure):
    [one], [other] = find_values(lower, "en"), find_values(higher, "en")
    assert (order(one, other), order(other, one)) == (-is_sure, is_sure)
