"""JSON can carry half of a surrogate pair, which Redis, Chroma and the tokenizers refuse."""

import re

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def valid_unicode(text: str) -> str:
    """The text with U+FFFD for each lone surrogate. Its length stays, and so do its offsets."""
    return _LONE_SURROGATE.sub("\ufffd", text)
