import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from citeloop.knowledge.chunks import MOST_CHARACTERS, split
from citeloop.readers.extraction import Extraction, landmark_at
from citeloop.schemas import Landmark
from tests.readers.files import read

WORDS = [
    "the",
    "ferry",
    "harbour",
    "tide",
    "leaves",
    "crew",
    "winter",
    "fare",
    "of",
    "nine",
    "pier",
]


def sentence(chance):
    return " ".join(chance.choices(WORDS, k=chance.randint(5, 25))).capitalize() + "."


def paragraphs(count, seed=1):
    chance = random.Random(seed)
    return [" ".join(sentence(chance) for _ in range(chance.randint(1, 6))) for _ in range(count)]


def document(*sections):
    """Each section is (page, heading, text)."""
    text, landmarks = "", []
    for page, heading, body in sections:
        landmarks.append(Landmark(start=len(text), page=page, heading=heading))
        text += body + "\n\n"
    return Extraction(text, landmarks)


def texts(text, embedder):
    return [chunk.text for chunk in split(Extraction(text), embedder)]


fragments = st.one_of(
    st.text(max_size=40),
    st.sampled_from(["\n\n", "\n", " ", ". ", "。", "# Fares\n", "Fares", "e\u0301", "👩‍👩‍👧"]),
    st.builds(
        lambda unit, times: unit * times,
        st.sampled_from(
            ["ferry ", "渡轮", "x", " ", "\n", "a.b,", "Tide. ", "\u200b", "ﷺ", "한국"]
        ),
        st.integers(1, 3000) | st.integers(1, 300),
    ),
)
sections = st.tuples(
    st.none() | st.integers(1, 3),
    st.sampled_from([None, "", "Fares", "Fares > Fares", "Long " * 300 + "> Fares"]),
    st.lists(fragments, max_size=5).map("".join),
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(sections, max_size=4))
def test_chunks_are_exact_complete_and_fit(minilm, parts):
    extraction = document(*parts)
    text = extraction.text
    chunks = split(extraction, minilm)

    edges = [0, *(edge for chunk in chunks for edge in (chunk.start, chunk.end)), len(text)]
    assert edges == sorted(edges)
    assert not "".join(text[a:b] for a, b in list(pairwise(edges))[::2]).strip()
    for chunk in chunks:
        assert chunk.text == text[chunk.start : chunk.end] == chunk.text.strip() != ""
        assert len(chunk.text) <= 2 * MOST_CHARACTERS
        assert minilm.count_tokens([chunk.embedding_text])[0] <= minilm.max_tokens
        first, last = (landmark_at(extraction.landmarks, at) for at in (chunk.start, chunk.end - 1))
        assert chunk.page == first.page
        assert chunk.end - last.start <= 601 or last.page == first.page  # A sentence's end.
        assert chunk.heading == last.heading


def test_each_section_and_page_has_chunks_of_its_own(minilm):
    chunks = split(
        document((1, "Fares", "Adults pay 4."), (2, "Fares", "Dogs pay 1."), (2, "Pets", "Woof.")),
        minilm,
    )
    assert [(chunk.page, chunk.embedding_text) for chunk in chunks] == [
        (1, "Fares\nAdults pay 4."),
        (2, "Fares\nDogs pay 1."),
        (2, "Pets\nWoof."),
    ]


def test_a_bare_heading_joins_the_section_under_it_and_is_embedded_once(minilm):
    extraction = document(
        (None, "Guide", "# Guide"), (None, "Guide > Dogs", "## Dogs\n\nOn a lead.")
    )
    [chunk] = split(extraction, minilm)

    assert chunk.text == "# Guide\n\n## Dogs\n\nOn a lead."
    assert chunk.embedding_text == "Guide > Dogs\nOn a lead."


@pytest.mark.parametrize(
    ("units", "between"),
    [
        pytest.param(paragraphs(60), "\n\n", id="paragraphs"),
        pytest.param(
            [f"id: {n} | note: Late. Sent back | fee: 4" for n in range(200)], "\n", id="rows"
        ),
        pytest.param(
            [f"Ferry {n} leaves the\npier at nine." for n in range(200)], " ", id="wrapped"
        ),
        pytest.param(
            [f"第{n}号渡轮九点出发，十点到达港口。" for n in range(200)], "", id="Chinese"
        ),
    ],
)
def test_a_paragraph_row_or_sentence_that_fits_is_never_cut(minilm, units, between):
    chunks = texts(between.join(units), minilm)

    assert 1 < len(chunks) < len(units)
    assert all(any(unit in chunk for chunk in chunks) for unit in units)


def test_chunks_are_well_filled(minilm):
    sizes = minilm.count_tokens(texts("\n\n".join(paragraphs(300)), minilm))
    assert sum(sizes) / len(sizes) > 0.65 * minilm.max_tokens


@pytest.mark.parametrize("between", ["\n\n", "\n", " "])
def test_an_edit_changes_only_the_chunks_around_it(minilm, between):
    original = paragraphs(150)
    before = set(texts(between.join(original), minilm))
    chance = random.Random(2)
    changed = []
    for _ in range(20):
        edited, place = original.copy(), chance.randrange(len(original))
        edited[place : place + chance.randint(0, 1)] = paragraphs(chance.randint(0, 1), place + 2)
        changed.append(len(set(texts(between.join(edited), minilm)) - before))

    assert len(before) > 35
    assert sum(changed) / len(changed) < 2
    assert max(changed) <= 5


@pytest.mark.parametrize("unit", ["ferry tide ", "QUJD", "渡轮", "Nine.\n", "A tide.\n\n"])
def test_the_work_grows_linearly(minilm, monkeypatch, unit):
    def characters_counted(size):
        counted, count = [], type(minilm).count_tokens

        def count_tokens(batch):
            counted.extend(map(len, batch))
            return count(minilm, batch)

        monkeypatch.setattr(minilm, "count_tokens", count_tokens)
        split(Extraction(unit * (size // len(unit))), minilm)
        return sum(counted)

    assert characters_counted(100_000) < 11 * characters_counted(10_000)


def test_every_chunk_of_a_table_has_its_caption_and_scale(minilm):
    rows = "".join(f"<tr><td>Pier {n}<td>{n}<td>{2 * n}" for n in range(200))
    table = f"<table><tr><td><th>2031<th>2030{rows}</table>"
    page = read(f"<p>Trade grew.<p>Harbour dues<p>(in thousands){table}<p>The end.", "a.html")
    first, *chunks, last = split(page, minilm)
    assert (first.text, last.text) == ("Trade grew.", "The end.")
    assert len(chunks) > 3
    assert all(chunk.embedding_text.startswith("Harbour dues") for chunk in chunks)
    assert all("(in thousands)" in chunk.text for chunk in chunks)
