"""The README and the pages of docs/, parsed."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


class Page:
    def __init__(self, path):
        self.path, self.name = path, path.relative_to(ROOT).as_posix()
        self.text = path.read_text(encoding="utf-8")
        self._blocks = MarkdownIt().enable("table").parse(self.text)
        self._spans = [span for block in self._blocks for span in block.children or ()]

    def __str__(self):
        return self.name

    @property
    def fences(self):
        """Each is (language, code)."""
        return [(block.info, block.content) for block in self._blocks if block.type == "fence"]

    def examples(self, language):
        return [code for label, code in self.fences if label == language]

    @property
    def shell_lines(self):
        lines = "".join(self.examples("sh")).replace("\\\n", " ").splitlines()
        return [line for line in lines if line.strip() and not line.startswith("#")]

    @property
    def code_spans(self):
        return [span.content for span in self._spans if span.type == "code_inline"]

    @property
    def links(self):
        targets = (span.attrs.get("href") or span.attrs.get("src") for span in self._spans)
        return [target for target in targets if target]

    @property
    def anchors(self):
        """As GitHub makes them from the headings."""
        titles = (
            self._blocks[index + 1].content
            for index, block in enumerate(self._blocks)
            if block.type == "heading_open"
        )
        return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


README = Page(ROOT / "README.md")
PAGES = [README, Page(ROOT / "CHANGELOG.md"), *map(Page, sorted((ROOT / "docs").rglob("*.md")))]
