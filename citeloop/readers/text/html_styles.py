"""The styles that change what a page's text means: hidden, struck out, raised, lowered and bold.

They are taken from tags, from `style` attributes, and from the page's own rules for one class,
which is how word processors export them. There is no cascade beyond that.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

_UNSHOWN = frozenset(
    {"script", "style", "template", "title", "iframe", "noembed", "noframes", "datalist"}
    | {"del", "s", "strike", "rt", "rp", "annotation", "desc", "metadata", "-comment"}
)
_BOLD_TAGS = ("b", "strong", "th")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_STRUCK = re.compile(r"text-decoration[\w-]*\s*:[\w\s#]*line-through", re.I)
_BOLD = re.compile(r"font(?:-weight)?\s*:\s*(?:bold|[6-9]00\b)", re.I)
_RAISED = re.compile(r"vertical-align\s*:\s*super|(?<![\w-])top\s*:\s*-\.?[\d.]*[1-9]", re.I)
_LOWERED = re.compile(r"vertical-align\s*:\s*sub\b", re.I)
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_ONE_CLASS = re.compile(r"\s*(\w*\.[\w-]+)\s*")


class PageStyles:
    def __init__(self, page: LexborHTMLParser) -> None:
        self._rules: dict[str, str] = {}
        for sheet in page.css("style"):
            if sheet.attributes.get("media") != "print":
                self._add_rules(_COMMENT.sub("", sheet.text()))

    def is_hidden(self, node: LexborNode) -> bool:
        """Not by its class, since scripts undo that for tabs and folded sections."""
        attributes = node.attributes
        if "hidden" in attributes and attributes["hidden"] != "until-found":
            return True
        return bool(_HIDDEN.search(attributes.get("style") or ""))

    def is_shown(self, node: LexborNode) -> bool:
        """Neither hidden nor struck out."""
        if node.tag in _UNSHOWN:
            return False
        return not node.attributes or not (self.is_hidden(node) or _STRUCK.search(self._of(node)))

    def is_raised(self, node: LexborNode) -> bool:
        return node.tag == "sup" or bool(_RAISED.search(self._of(node)))

    def is_lowered(self, node: LexborNode) -> bool:
        return node.tag == "sub" or bool(_LOWERED.search(self._of(node)))

    def is_bold(self, node: LexborNode) -> bool:
        """Whether all of its text is."""
        waiting = [node]
        while waiting:
            inner = waiting.pop()
            if inner.tag in ("-text", "-comment"):
                if (inner.text_content or "").strip():
                    return False
            elif inner.tag not in _BOLD_TAGS and not _BOLD.search(self._of(inner)):
                waiting += inner.iter(include_text=True)
        return True

    def _of(self, node: LexborNode) -> str:
        attributes = node.attributes
        names = (attributes.get("class") or "").split() if self._rules else []
        rules = (self._rules.get(f"{tag}.{name}", "") for name in names for tag in ("", node.tag))
        return ";".join([*rules, attributes.get("style") or ""])

    def _add_rules(self, sheet: str) -> None:
        """Rules inside `@media` and its kin hold only at times, and are passed over."""
        depth = 0
        for piece in sheet.split("}"):
            *selectors, declarations = piece.split("{")
            if depth == 0 and len(selectors) == 1:
                for selector in selectors[0].rpartition(";")[2].split(","):
                    if name := _ONE_CLASS.fullmatch(selector):
                        self._rules[name[1]] = f"{self._rules.get(name[1], '')};{declarations}"
            depth = max(0, depth + len(selectors) - 1)
