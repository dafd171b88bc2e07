"""Search by meaning in other languages, with no setting. No query shares a word with its answer."""

import pytest

from citeloop.errors import UnavailableError
from citeloop.inference.encoders import load_embedder

RUSSIAN = {
    "1.txt": "Сотрудники получают двадцать семь дней отпуска ежегодно.",
    "2.txt": "Склад закрывается в шесть часов вечера.",
    "3.txt": "Собаки и кошки на паром не допускаются.",
}
CHINESE = {
    "1.txt": "全职员工每年有二十七天带薪假期。",
    "2.txt": "仓库每天晚上六点关门。",
    "3.txt": "狗和猫不得登上渡轮。",
}
ENGLISH = {
    "1.txt": "Employees get twenty-seven days of leave each year.",
    "2.txt": "The warehouse closes at six in the evening.",
    "3.txt": "Dogs and cats may not board the ferry.",
}


@pytest.fixture
def library(make_library, settings, monkeypatch):
    """As if the hub had refused the first-choice embedder, which tests must not depend on."""
    english = load_embedder(settings)
    for module in ("citeloop.knowledge.embedders", "citeloop.inference.encoders"):
        monkeypatch.setattr(f"{module}.load_embedder", lambda *_: english)
    return make_library(embedding_model=None)


@pytest.mark.parametrize(
    ("files", "query"),
    [
        (RUSSIAN, "Можно ли взять домашних животных?"),
        (CHINESE, "可以带宠物吗？"),
        (RUSSIAN, "Can I bring my pet?"),
        (ENGLISH, "Можно ли взять домашних животных?"),
        (ENGLISH, "Darf ich mein Haustier mitnehmen?"),
        (ENGLISH | {"3.txt": CHINESE["3.txt"]}, "Can I bring my pet on the boat?"),
    ],
)
def test_meaning_is_found_within_and_across_languages(library, files, query):
    library.sync(files)
    assert library.found(query, k=1, mode="vector") == library.found(query, k=1) == ["3.txt"]


def test_a_foreign_answer_is_not_outranked_by_english_words_alone(library):
    notices = {f"{n}.txt": f"The building has {n} lifts, as is allowed." for n in range(4, 9)}
    library.sync(notices | {"3.txt": "Hunde und Katzen sind im ganzen Gebäude nicht erlaubt."})
    assert "3.txt" in library.found("Are dogs allowed in the building?", k=2)


def test_english_alone_never_loads_the_second_model(library, monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.embedders.load_multilingual", pytest.fail)
    library.sync(ENGLISH | {"4.csv": "Code,Sum\nXQ-4471,19.50\nZK-0093,7.25"})
    for query in ("Can I bring my pet?", "XQ-4471", "Zygmunt Wojciechowski's leave", "EBITDA"):
        assert library.found(query)


def test_with_no_hub_keywords_still_find_other_languages(library, monkeypatch):
    def refuse(*_):
        raise UnavailableError("The hub is out of reach.")

    monkeypatch.setattr("citeloop.knowledge.embedders.load_multilingual", refuse)
    assert library.sync(RUSSIAN).added == 3
    assert library.found("Когда закрывается склад?", k=1) == ["2.txt"]


def test_a_named_embedder_embeds_every_language(make_library, monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.embedders.load_multilingual", pytest.fail)
    library = make_library()
    library.sync(RUSSIAN)
    assert library.found("Когда закрывается склад?", k=1) == ["2.txt"]
