"""Patterns, ranges, pages and listings."""

import pytest

from citeloop.errors import InvalidInputError, NotFoundError
from tests.knowledge.library import pdf

FILES = {
    "notes/prices.md": "# Prices\n\nGrößen 😀.\n\n## Fees\n\nA call costs $4.50 (net) in C++.",
    "notes/отпуск.txt": "Ежегодный ОТПУСК длится месяц.",
    "needles/a.txt": "needle, needle\n" * 15,
    "needles/b.txt": "needle\n" * 15,
    "long.txt": "alpha " * 60 + "OMEGA" + " beta" * 60,
    "words.txt": "кот кот—кот который скот\nüber Maß darüber Ma новость",
    "many.txt": "a" * 2000,
    "manual.pdf": pdf(["Start the engine.", "", "Grease the propeller."]),
}


@pytest.fixture(scope="module")
def knowledge(make_library):
    library = make_library()
    library.sync(FILES)
    return library.knowledge


def test_a_match_says_exactly_where_it_stands(knowledge):
    [match] = knowledge.grep(r"COSTS \S+").matches
    assert match.text == "A call costs $4.50 (net) in C++."
    assert match.text == knowledge.read(match.path).text[match.start : match.end]
    assert (match.line, match.heading) == (7, "Prices > Fees")
    assert knowledge.grep("propeller").matches[0].page == 3


def test_a_long_line_is_cut_to_the_words_around_the_match(knowledge):
    [match] = knowledge.grep("omega").matches
    assert set(match.text.split()) == {"alpha", "OMEGA", "beta"}
    assert len(match.text) < 420
    assert match.text == FILES["long.txt"][match.start : match.end]


@pytest.mark.parametrize("pattern", ["C++", "$4.50 (net)", "(net"])
def test_a_pattern_that_fails_or_finds_nothing_is_tried_as_text(knowledge, pattern):
    found = knowledge.grep(pattern)
    assert (found.total_matches, found.literal) == (1, True)


@pytest.mark.parametrize("pattern", ["отпуск", r"\bежегод\w+ отпуск\b", r"GRÖ[\w]+ 😀", "^start"])
def test_case_words_and_anchors_work_in_any_script(knowledge, pattern):
    found = knowledge.grep(pattern)
    assert (found.total_matches, found.literal) == (1, False)


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        (r"\bкот\b", 3),
        (r"(?i)\b(кот|который)\b", 4),
        (r"(\büber\b)|\bMa\b", 2),
        (r"\b\w+ость\b", 1),
        (r"кот\w*\b", 5),
        (r"\bneedle\b, \bneedle", 15),
    ],
)
def test_word_boundaries_hold_in_any_script(knowledge, pattern, count):
    assert knowledge.grep(pattern).total_matches == count


def test_matches_come_in_pages_with_their_totals(knowledge):
    pages = [knowledge.grep("needle", offset=offset) for offset in (0, 20, 40)]
    assert {(page.total_matches, page.total_documents) for page in pages} == {(45, 2)}
    assert [(len(page.matches), page.next_offset) for page in pages] == [
        (20, 20),
        (20, 40),
        (5, None),
    ]
    assert [m.path for page in pages for m in page.matches] == (
        ["needles/a.txt"] * 30 + ["needles/b.txt"] * 15
    )


def test_paths_keep_a_pattern_to_files_and_folders(knowledge):
    assert knowledge.grep("needle", paths=["needles/b.txt"]).total_matches == 15
    assert knowledge.grep("needle", paths=["notes"]).total_matches == 0


def test_a_pattern_sees_nothing_but_the_documents(knowledge):
    assert knowledge.grep('"heading"|needle\\s+alpha').total_matches == 0


def test_a_pattern_that_would_backtrack_for_ever_ends(knowledge):
    assert knowledge.grep("(a+)+(a|aa)*!").total_matches == 0


def test_totals_say_when_counting_stopped(knowledge, monkeypatch):
    monkeypatch.setattr("citeloop.knowledge.search.grep.MOST_MATCHES", 30)
    found = knowledge.grep("needle")
    assert (found.total_matches, found.complete) == (30, False)


@pytest.mark.parametrize("pattern", ["", " ", "x" * 1001])
def test_an_empty_or_huge_pattern_is_refused(knowledge, pattern):
    with pytest.raises(InvalidInputError, match="1 to 1,000 characters"):
        knowledge.grep(pattern)


def test_ranges_count_code_points_and_add_up_to_the_text(knowledge):
    text = FILES["notes/prices.md"]
    parts = [knowledge.read("notes/prices.md", at, 10) for at in range(0, len(text), 10)]
    assert "".join(part.text for part in parts) == text
    assert (parts[-1].end, parts[-1].characters) == (len(text), len(text))
    assert [landmark.heading for landmark in parts[-1].landmarks] == ["Prices > Fees"]


def test_a_page_is_read_by_its_number(knowledge):
    texts = [knowledge.read("manual.pdf", page=page).text.strip() for page in (1, 2, 3)]
    assert texts == ["Start the engine.", "", "Grease the propeller."]


@pytest.mark.parametrize(
    ("path", "place", "advice"),
    [
        ("manual.pdf", {"page": 4}, "has pages 1 to 3"),
        ("long.txt", {"page": 2}, "has no pages"),
        ("many.txt", {"offset": 2001}, "ends at character 2,000"),
        ("many.txt", {"offset": -1}, "0 or more"),
    ],
)
def test_a_place_beyond_the_document_is_refused(knowledge, path, place, advice):
    with pytest.raises(InvalidInputError, match=advice):
        knowledge.read(path, **place)


@pytest.mark.parametrize("name", ["prices.md", "Notes/Prices.MD", "notes/prises.md", "price"])
def test_a_near_miss_gets_a_suggestion(knowledge, name):
    with pytest.raises(NotFoundError, match=r"Did you mean 'notes/prices\.md'"):
        knowledge.read(name)


@pytest.mark.parametrize("name", ["../data/long.txt", "/etc/hostname", "notes", "\0"])
def test_nothing_outside_the_catalogue_can_be_read(knowledge, name):
    with pytest.raises(NotFoundError):
        knowledge.read(name)


def test_documents_are_listed_in_pages(knowledge):
    first = knowledge.documents(limit=4)
    second = knowledge.documents(cursor=first.next, limit=4)
    assert [document.path for document in first.items + second.items] == sorted(FILES)
    assert second.next is None
    assert len(knowledge.documents("needles").items) == 2
    with pytest.raises(InvalidInputError, match="cursor"):
        knowledge.documents(cursor="not ours!")
