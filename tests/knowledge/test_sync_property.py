"""After any sequence of edits, the index equals a fresh one."""

import contextlib
import random

import pytest

from citeloop.knowledge.sync import Indexer
from tests.knowledge.library import plan, run

NAMES = ["a.md", "b.md", "c.txt", "deep/a.md", "deep/er/é [1].md", "D.TXT", "scan.pdf"]
WORDS = ["the", "ferry", "tide", "lamp", "Größe", "отпуск", "假期", "INV-2024-117", "north", "😀"]


class Editor:
    """Few words and few names, so that files keep sharing chunks and returning to old text."""

    def __init__(self, library, seed):
        self.library, self.chance = library, random.Random(seed)

    def act(self):
        edits = [self.create, self.create, self.change, self.change, self.copy, self.rename]
        self.chance.choice([*edits, self.delete, self.spoil] if self.files() else [self.create])()

    def create(self):
        self.write(self.chance.choice(NAMES), [self.section() for _ in range(3)])

    def change(self):
        file = self.chance.choice(self.files())
        sections = file.read_text(errors="ignore").split("\n\n\n")
        at = self.chance.randrange(len(sections) + 1)
        sections[at : at + self.chance.randrange(2)] = [self.section()] * self.chance.randrange(2)
        self.write(file, sections)

    def copy(self):
        data = self.chance.choice(self.files()).read_bytes()
        self.library.write({self.chance.choice(NAMES): data})

    def rename(self):
        target = self.library.folder / self.chance.choice(NAMES)
        target.parent.mkdir(parents=True, exist_ok=True)
        self.chance.choice(self.files()).replace(target)

    def delete(self):
        self.chance.choice(self.files()).unlink()

    def spoil(self):
        self.chance.choice(self.files()).write_bytes(self.chance.choice([b"", b"%PDF-1.4 torn"]))

    def files(self):
        return [self.library.folder / n for n in NAMES if (self.library.folder / n).exists()]

    def section(self):
        return f"# {self.chance.choice(WORDS)}\n\nThe {self.chance.choice(WORDS)}."

    def write(self, path, sections):
        self.library.write({path: "\n\n\n".join(sections)})


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_the_index_equals_a_fresh_one(make_library, seed):
    library = make_library(index_grace=600 * (seed % 2)).write({".citeloopignore": ""})
    editor, chance, late = Editor(library, seed), random.Random(-seed), []
    with contextlib.closing(Indexer(library.settings)) as indexer:
        for _ in range(12):
            for _ in range(chance.randint(1, 4)):
                editor.act()
            request = {"rebuild": chance.random() < 0.2}
            if chance.random() < 0.3:
                request["paths"] = chance.sample([*NAMES, "deep"], 2)
            if chance.random() < 0.3:
                late += plan(indexer, **request).batches
            else:
                library.sync(**request)
            if late and chance.random() < 0.5:
                run(indexer, late.pop(0))
            library.matched("the")  # The search cache follows step by step, too.
        library.sync()
        for batch in late:
            run(indexer, batch)
    library.assert_equals_a_fresh_index()
