"""Hybrid search, and its two halves."""

import pytest

from citeloop.errors import InvalidInputError
from citeloop.inference.encoders import load_embedder
from citeloop.knowledge.paths import within
from tests.knowledge.library import pdf

INVOICES = {
    f"invoices/{number}.txt": f"Invoice INV-{year}-{number} was paid."
    for year, number in [(2024, n) for n in range(110, 125)] + [(2023, 1170), (117, 2024)]
}
FILES = INVOICES | {
    "people/handbook.md": "# Handbook\n\n## Leave\n\nEmployees get 27 days of vacation. 😀\n\n"
    "## Bicycles\n\nThe shed is locked at night.",
    "scans.txt": "Filed under scans/INV-2024-999.pdf, with many other papers of that busy week.",
    "fares.txt": "The night fare is 85² crowns.",
    "near.txt": "INV 999 of 2024.",
    "people-old.txt": "Staff used to get 20 days of vacation.",
    "cafe\u0301/menu.txt": "The café serves soup.",
    "manual.pdf": pdf(["Start the engine.", "Grease the propeller."]),
    "de/haus.txt": "Die Häuser in der Straße wurden im Jahr der Überschwemmung gebaut.",
    "de/auto.txt": "Das Auto ist nicht in der Garage, und der Schlüssel fehlt.",
    "ru/отпуск.txt": "Сотрудники получают двадцать семь дней отпуска ежегодно.",
    "ru/склад.txt": "Склад закрывается в шесть часов вечера.",
    "zh/假期.txt": "全职员工每年有二十七天带薪假期。",
    "zh/仓库.txt": "仓库每天晚上六点关门，期间不得假借他人名义进入。",
}


@pytest.fixture(scope="module")
def library(make_library):
    library = make_library()
    library.sync(FILES)
    return library


def test_vectors_find_what_shares_no_word_with_the_query(library):
    assert library.found("cycle storage", mode="keyword") == []
    assert library.found("cycle storage", k=1) == ["people/handbook.md"]


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_a_passage_says_exactly_where_it_stands(library, mode):
    passage = library.knowledge.search("bicycle shed", mode=mode).results[0]
    document = library.knowledge.read(passage.path)
    assert passage.text == document.text[passage.start : passage.end]
    assert passage.text.endswith("The shed is locked at night.")
    assert (passage.version, passage.heading) == (document.version, "Handbook > Bicycles")


def test_a_passage_of_a_pdf_names_its_page(library):
    assert library.knowledge.search("propeller").results[0].page == 2


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_similarity_is_the_true_cosine_in_every_mode(library, mode):
    embedder = load_embedder(library.settings)
    [passage] = library.knowledge.search("soup", k=1, mode=mode).results
    cosine = embedder.embed_query("soup") @ embedder.embed_documents([passage.text])[0]
    assert passage.similarity == pytest.approx(cosine, abs=0.01)


def test_results_come_best_first_and_k_of_them(library):
    scores = [passage.score for passage in library.knowledge.search("paid", k=7).results]
    assert len(scores) == 7
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("locking sheds", "people/handbook.md"),
        ("CAFE", "cafe\u0301/menu.txt"),
        ("Haus", "de/haus.txt"),
        ("Überschwemmungen strasse", "de/haus.txt"),
        ("отпуск сотрудника", "ru/отпуск.txt"),
        ("假期", "zh/假期.txt"),
        ("仓库几点关门？", "zh/仓库.txt"),
        ("Was inv-2024-117 paid?", "invoices/117.txt"),
        ("INV-2024-999", "scans.txt"),
        ("ＩＮＶ－２０２４－１２１", "invoices/121.txt"),
    ],
)
def test_keywords_work_for_word_forms_languages_and_codes(library, mode, query, path):
    assert library.found(query, k=1, mode=mode) == [path]


def test_a_footnote_mark_is_no_digit_of_its_figure(library):
    assert library.found("85", mode="keyword") == ["fares.txt"]
    assert library.found("852", mode="keyword") == []


def test_function_words_count_only_in_capitals_or_alone(library):
    assert library.found("Where is the soup?", mode="keyword") == ["cafe\u0301/menu.txt"]
    assert "manual.pdf" in library.found("soup THE", mode="keyword")
    assert "manual.pdf" in library.found("the", mode="keyword")


@pytest.mark.parametrize("query", ['"', "a AND (b OR", "terms:*", "?!", "\ud800 soup", "x " * 8000])
def test_a_query_is_text_and_never_syntax(library, query):
    assert len(library.found(query)) == 5


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_paths_keep_a_search_to_files_and_folders(library, mode):
    def found(*paths):
        return set(library.found("vacation soup", mode=mode, paths=paths))

    assert found("people") == found("./people/") == {"people/handbook.md"}
    assert found("people-old.txt", "caf\u00e9") == {"people-old.txt", "cafe\u0301/menu.txt"}
    assert found("peo") == found("../people") == found() == set()


def test_a_filter_finds_its_best_however_far_down_they_rank(make_library, monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.search.by_vector._FEW", 10)
    library = make_library()
    near = {f"bees/{n}.txt": f"Bee {n}" for n in range(150)}
    far = {f"tax/{n}.txt": f"Tax {n}" for n in range(30)}
    library.sync(near | far | {"tax/hive.txt": "Tax on hives"})
    assert library.found("bee", mode="vector", paths=["tax"])[0] == "tax/hive.txt"
    assert len(library.found("bee", k=100, mode="vector", paths=list(far))) == 30
    assert all(path in near for path in library.found("tax", k=50, mode="vector", paths=["bees"]))


def test_within_compares_whole_names():
    assert within("a/b.txt", None)
    assert within("a/b.txt", ["."])
    assert within("a/b.txt", ["x", "a/"])
    assert not within("ab/c.txt", ["a"])
    assert not within("a/b.txt", [])


@pytest.mark.parametrize("wrong", [{"query": " "}, {"k": 0}, {"mode": "fuzzy"}])
def test_a_wrong_request_is_refused(library, wrong):
    with pytest.raises(InvalidInputError):
        library.knowledge.search(**{"query": "soup"} | wrong)


def test_a_passage_that_shares_only_its_sense_has_a_high_cosine(library):
    [best] = library.knowledge.search("holidays", k=1).results
    assert best.similarity > 0.3
