"""A document's name, folders, title and date pick it out."""

import os
from datetime import UTC, date, datetime

import docx
import pytest

from citeloop.errors import InvalidInputError
from tests.readers.files import saved

PARTIES = ["Keel", "Oakum", "Sprit", "Thole", "Wale", "BlueHarbour"]
YEARS = range(2019, 2025)
RENTS = [
    "The Tenant pays a monthly rent of {} crowns.",
    "A sum of {} crowns falls due each month for the premises.",
    "The monthly rent under this lease is {} crowns, paid in advance.",
]
FILLER = "".join(f"Rule {n} of the yard is kept by all who work there.\n\n" for n in range(80))


def titled(title, text):
    document = docx.Document()
    document.core_properties.title = title
    document.add_paragraph(text)
    return saved(document)


def changed_on(library, path, day):
    moment = datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC).timestamp()
    os.utime(library.folder / path, (moment, moment))


@pytest.fixture(scope="module")
def office(make_library):
    library = make_library()
    for n, party in enumerate(PARTIES):
        rent = RENTS[n % 3].format(900 + n)
        library.write({f"clients/{party}/lease.md": f"## Rent\n\n{rent}\n\n## Roof\n\nIt is dry."})
        library.write({f"clients/{party}/invoice.txt": f"Invoice for {100 + n} crowns."})
    library.write({f"Budget{year}.txt": f"Marketing gets {year * 37} crowns." for year in YEARS})
    library.sync(
        {
            "policy.txt": "A password has twelve characters.",
            "handbook.txt": "Employees get 27 days of holiday. This policy applies to all.",
            "0041.docx": titled("Dredging agreement", "The fee is 70 crowns a day."),
            "0042.docx": titled("Towing agreement", "The fee is 90 crowns for each day."),
            "0043.txt": f"Gimbal Works, the yearly accounts\n\n{FILLER}The profit was 51 crowns.",
            "0044.txt": f"Futtock Yard, the yearly accounts\n\n{FILLER}The profit was 62 crowns.",
        }
    )
    return library


@pytest.mark.parametrize("party", PARTIES)
def test_a_folder_names_the_party(office, party):
    asked = party.replace("BlueH", "Blue H")
    [best] = office.knowledge.search(f"What is the rent in the {asked} lease?", k=1).results
    assert (best.path, best.heading) == (f"clients/{party}/lease.md", "Rent")


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize("year", YEARS)
def test_a_file_is_found_by_words_that_stand_in_its_name_alone(office, year, mode):
    assert office.found(f"the {year} budget", k=1, mode=mode) == [f"Budget{year}.txt"]


@pytest.mark.parametrize(("work", "path"), [("dredging", "0041.docx"), ("towing", "0042.docx")])
def test_a_title_counts_and_comes_with_the_passage(office, work, path):
    [best] = office.knowledge.search(f"What is the fee for {work}?", k=1).results
    assert (best.path, best.title) == (path, f"{work.title()} agreement")


@pytest.mark.parametrize(("firm", "profit"), [("Gimbal", "51"), ("Futtock", "62")])
def test_a_long_document_is_known_by_its_first_lines(office, firm, profit):
    found = office.knowledge.search(f"What profit did {firm} make?", k=2).results
    assert any(f"profit was {profit}" in passage.text for passage in found)
    assert len({passage.path for passage in found}) == 1


def test_a_name_that_matches_by_chance_does_not_hide_the_answer(office):
    assert "handbook.txt" in office.found("How many days does the holiday policy give?", k=2)


def test_a_named_document_is_searched_though_hundreds_of_passages_match_better(library):
    others = "".join(f"## Berth {n}\n\nThe mooring fee is {n} crowns.\n\n" for n in range(150))
    named = "## Staff\n\nTwo keepers.\n\n## Prices\n\nTo tie up a boat, the fee is 7 crowns."
    library.sync({"all.md": others, "notes.md": "Tide.", "Sprit.md": named})
    assert "Prices" in [p.heading for p in library.knowledge.search("Sprit mooring fee").results]


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
def test_a_long_file_that_is_named_by_chance_takes_one_place(library, mode):
    rows = "".join(f"## Shelf {n}\n\nIt holds {n} bolts.\n\n" for n in range(30))
    library.sync({"stock.md": rows, "1.txt": "The board approves stock awards.", "2.txt": "Tide."})
    assert "1.txt" in library.found("Who approves stock awards?", k=2, mode=mode)


def test_a_renamed_file_answers_to_its_new_name_with_its_old_vectors(library):
    library.sync({"Keel.txt": "The rent is 900.", "Oakum.txt": "The rent is 901."})
    assert library.found("Keel", mode="keyword") == ["Keel.txt"]
    (library.folder / "Keel.txt").rename(library.folder / "Wale.txt")
    assert library.sync().chunks_embedded == 0
    assert library.found("Keel", mode="keyword") == []
    assert library.found("Wale", mode="keyword") == ["Wale.txt"]


@pytest.fixture(scope="module")
def dated(make_library):
    library = make_library().write({"old.txt": "The fare is 3.", "new.txt": "The fare is 5."})
    library.write({"stated.md": "---\ndate: 2021-06-01\n---\nThe fare is 4."})
    for path, day in {"old.txt": "2020-01-31", "new.txt": "2024-05-01"}.items():
        changed_on(library, path, day)
    library.sync()
    return library


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_after_takes_in_its_day_and_before_leaves_its_own_out(dated, mode):
    def found(**days):
        days = {name: date.fromisoformat(day) for name, day in days.items()}
        return sorted(dated.found("fare", mode=mode, **days))

    assert found(after="2021-06-01") == ["new.txt", "stated.md"]
    assert found(before="2021-06-01") == ["old.txt"]
    assert found(after="2020-02-01", before="2024-05-01") == ["stated.md"]
    assert found(after="2024-05-02") == []


def test_a_date_counts_as_a_name(dated):
    assert dated.found("the fare of January 2020", k=1) == ["old.txt"]
    assert dated.found("the fare of May 2024", k=1) == ["new.txt"]


def test_dates_that_leave_no_day_are_refused(dated):
    with pytest.raises(InvalidInputError, match="Swap them"):
        dated.found("fare", after=date(2024, 1, 1), before=date(2023, 1, 1))


def test_the_catalogue_is_searched_by_parts_of_a_path_or_title(office):
    def listed(name):
        return [item.path for item in office.knowledge.documents(name=name).items]

    assert listed("LEAS oak") == ["clients/Oakum/lease.md"]
    assert listed("dredg") == ["0041.docx"]
    assert listed("KÉEL inv") == ["clients/Keel/invoice.txt"]
    assert listed("%") == []
