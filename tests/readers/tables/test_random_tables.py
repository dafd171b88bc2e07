"""Whatever a grid holds, and whatever is made of its header, no cell's text is lost."""

import random

from citeloop.readers.blocks import Cell, Grid, Table
from citeloop.readers.tables.merged import place_cells
from citeloop.readers.text_builder import TextBuilder
from tests.readers.files import DEFAULTS

SIGNS = ["$", ")", "%", "—", "n/a", "(in millions)", "kg", "2031", "2030", "Total:"]


def random_rows(rng):
    def cell(is_words):
        word = "".join(rng.choices("abcdefgh", k=6)).title()
        figure = rng.choice(["{}", "({}", "${}"]).format(rng.randrange(10**5))
        text = rng.choices(["", rng.choice(SIGNS), word if is_words else figure], [2, 1, 6])[0]
        spans = rng.choices([1, 2, 3], [12, 2, 1], k=2)
        return Cell(text, *spans, bold=is_words and rng.random() < 0.5)

    width = rng.randint(1, 6)
    kinds = [
        (rng.random() < 0.5, rng.choice([0, 1, *[width] * 6])) for _ in range(rng.randrange(12))
    ]
    return list(place_cells([cell(words or not n) for n in range(size)] for words, size in kinds))


def test_no_text_is_lost_from_any_table():
    for seed in range(500):
        rng = random.Random(seed)
        first, second = random_rows(rng), random_rows(rng)
        block = rng.choice([Grid(first), Table(first, rng.choice([None, None, 0, 1, 2]))])
        text = TextBuilder(DEFAULTS).write([block, Table(second, continues=True)])
        cells = {cell for row in first + second for cell in row.values()} - set(SIGNS)
        assert {cell for cell in cells if cell not in text} == set(), seed
