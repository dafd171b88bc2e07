"""The labels of list items and of numbered headings, which a file does not store as text."""

from citeloop.readers.office.word_styles import spell_number

_FORMS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


class Numbering:
    """Counts the items of one list, at all its depths."""

    def __init__(self, levels: dict[int, dict[str, str]]) -> None:
        self._levels = levels
        self._counts: dict[int, int] = {}

    def next_label(self, depth: int, restart: str | None = None) -> str:
        self._counts = {above: n for above, n in self._counts.items() if above <= depth}
        following = self._counts[depth] + 1 if depth in self._counts else self._start(depth)
        self._counts[depth] = int(restart) if restart and restart.isdecimal() else following
        level = self._levels.get(depth, {})
        if not level.get("num-format"):
            return "" if "num-format" in level else "-"
        shown = range(max(1, depth + 1 - int(level.get("display-levels", 1))), depth + 1)
        numbers = ".".join(map(self._spelt, shown))
        return f"{level.get('num-prefix', '')}{numbers}{level.get('num-suffix', '')}"

    def _start(self, depth: int) -> int:
        return int(self._levels.get(depth, {}).get("start-value", 1))

    def _spelt(self, depth: int) -> str:
        form = _FORMS.get(self._levels.get(depth, {}).get("num-format", ""))
        return spell_number(self._counts.get(depth, self._start(depth)), form)
