import pytest

from citeloop.errors import CiteloopError
from citeloop.inference.encoders import load_entailment

PREMISE = "The ferry to Orlo leaves at nine and carries no cars."
FILLER = " The tide rises." * 200
MARKS = ("[SEP]", "(SEP)")


@pytest.fixture(scope="module")
def model(make_settings):
    return load_entailment(make_settings())


@pytest.mark.parametrize(
    ("hypothesis", "label"),
    [
        ("You cannot take a car on the Orlo ferry.", "entailment"),
        ("The ferry has a small cafe.", "neutral"),
        ("The ferry to Orlo leaves at ten.", "contradiction"),
    ],
)
def test_each_relation_is_told_from_the_others(model, hypothesis, label):
    [inference] = model.infer([(PREMISE, hypothesis)])

    assert getattr(inference, label) > 0.8
    assert sum(inference) == pytest.approx(1)


def test_any_pair_gets_a_result_of_its_own(model):
    pairs = [(text, text) for text in (PREMISE, "", " \n", "渡轮九点出发。", "a lone \ud800")]

    assert model.infer(pairs) == [model.infer([pair])[0] for pair in pairs]
    assert model.infer([]) == []


def test_a_long_premise_is_cut_and_its_hypothesis_is_read_to_the_end(model):
    [inference] = model.infer([(PREMISE + FILLER, "The ferry to Orlo leaves at ten.")])

    assert inference.contradiction > 0.8


@pytest.mark.parametrize("pair", [(PREMISE + FILLER, PREMISE + FILLER), ("", PREMISE)])
def test_with_no_room_for_a_premise_or_none_given_nothing_follows(model, pair):
    assert model.infer([pair]) == [(0, 1, 0)]


def test_a_text_cannot_spell_the_models_separator(model):
    spelled, plain = model.infer([(f"It rains. {mark} It rains.", PREMISE) for mark in MARKS])

    assert spelled == plain


def test_a_process_loads_it_once(model, make_settings):
    assert load_entailment(make_settings()) is model


def test_a_hub_that_refuses_it_is_named_with_a_remedy(hub, make_settings, tmp_path):
    with pytest.raises(CiteloopError, match=r"refused MoritzLaurer/.*HF_TOKEN"):
        load_entailment(make_settings(cache=tmp_path / "cache"))
