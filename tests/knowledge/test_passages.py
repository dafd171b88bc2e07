"""A hit makes sense alone, and keywords find it however its figures are written."""

import pytest

from tests.knowledge.library import pdf
from tests.readers.files import pdf_file, show

NOTES = " ".join(f"Visit {n} found the hull and the rigging in good order." for n in range(150))


def best(library, query, **options):
    return library.knowledge.search(query, **options).results[0]


@pytest.mark.parametrize("rest", ["every rider.", "Oakum a fine."])
def test_a_sentence_that_crosses_a_page_is_found_whole_on_its_first(library, rest):
    first = "The tide is high. If the ferry is late by an hour, the operator pays"
    library.sync({"terms.pdf": pdf([first, f"{rest} The wind is low."])})
    passage = best(library, "who is paid if the ferry is late")
    assert " ".join(passage.text.split()).endswith(f"the operator pays {rest}")
    assert (passage.page, best(library, "wind").page) == (1, 2)


def test_a_table_that_crosses_a_page_is_one_passage(library):
    def rows(*cells):
        return "".join(
            show(text, x=72 + 150 * column, y=700 - 16 * row)
            for row, texts in enumerate(cells)
            for column, text in enumerate(texts)
        )

    head = ("Vessel", "Berth", "Fee")
    first = rows(head, ("Keel", "1", "10.50"), ("Oakum", "2", "20.50"), ("Sprit", "3", "30.50"))
    second = rows(head, ("Thole", "4", "40.50"), ("Wale", "5", "50.50"), ("Yawl", "6", "60.50"))
    library.sync({"fees.pdf": pdf_file(first, second)})
    passage = best(library, "fee of Wale")
    assert "Keel" in passage.text
    assert "Fee: 50.50" in passage.text


def test_a_later_part_of_a_long_row_keeps_its_key(library):
    rows = [f'{name},"{NOTES} The keel of {name[0]} is cracked."' for name in ("Oakum", "Sprit")]
    library.sync({"boats.csv": "\n".join(["Boat,Notes", *rows])})
    passage = best(library, "Sprit cracked keel")
    assert passage.text.endswith("The keel of S is cracked.")
    assert "Sprit" not in passage.text
    assert passage.heading.endswith("Sprit")


def test_a_list_comes_with_the_line_that_leads_to_it(library):
    items = "\n".join(f"- The crate of kind {n}, which is filled at the quay." for n in range(35))
    library.sync({"rules.md": f"These may not be taken on board:\n\n{items}\n- Fireworks."})
    assert best(library, "fireworks").text.startswith("These may not be taken on board:")


@pytest.fixture(scope="module")
def figures(make_library):
    library = make_library()
    spellings = ["1,250,000", "1.250.000", "1 250 000", "1'250'000", "12,50,000", "1250000"]
    files = {f"same/{chr(97 + n)}.txt": f"It cost {one} crowns." for n, one in enumerate(spellings)}
    library.sync(files | {"other.txt": "It cost 1,250 crowns, or 250,000 pence."})
    return library


@pytest.mark.parametrize("query", ["1250000", "1,250,000"])
def test_a_figure_is_found_however_its_digits_are_grouped(figures, query):
    found = figures.found(query, k=10, mode="keyword")
    assert sorted(found) == [f"same/{letter}.txt" for letter in "abcdef"]


@pytest.mark.parametrize("query", ["FY22", "FY2022", "2022"])
def test_a_financial_year_is_found_however_it_is_written(library, query):
    years = {"a.txt": "FY22", "b.txt": "FY2022", "c.txt": "2022", "d.txt": "FY23"}
    library.sync({path: f"Sales rose in {year}." for path, year in years.items()})
    found = library.knowledge.search(query, mode="keyword", k=3).results
    assert sorted(passage.path for passage in found) == ["a.txt", "b.txt", "c.txt"]


@pytest.mark.parametrize(("twice", "once"), [("anchor", "rudder"), ("rudder", "anchor")])
def test_a_word_that_the_question_repeats_weighs_more(library, twice, once):
    library.sync({"1.txt": "The anchor is new.", "2.txt": "The rudder is new.", "3.txt": "Tide."})
    query = f"Is the {twice} as good as the {once}, and who made the {twice}?"
    assert twice in best(library, query, mode="keyword").text


def test_the_first_results_spread_over_pages(library):
    def page(*lines):
        return "".join(
            show(f"Section {n}", y=700 - 90 * at, size=16, font="Bold")
            + show(line, y=670 - 90 * at)
            for at, (n, line) in enumerate(lines)
        )

    first = page((1, "The ferry fare is 3 crowns."), (2, "The ferry fare is 4 crowns."))
    second = page((3, "The ferry fare is now 5 crowns."), (4, "The wind is low in the bay."))
    library.sync({"fares.pdf": pdf_file(first, second)})
    found = library.knowledge.search("ferry fare", k=3, mode="keyword").results
    assert [passage.page for passage in found] == [1, 2, 1]
