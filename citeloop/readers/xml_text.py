"""Parses a file that is one XML document."""

import re

from lxml import etree

from citeloop.readers.office.elements import Element

_DECLARATION = re.compile(r"[\s\ufeff]*(?:<\?xml[^>]*>)?")
# Exports are often put together as strings, and Excel forgives less than their authors think.
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#\d+;|#x[\da-fA-F]+;|\w+;)", re.S)


def parse_xml(text: str) -> Element:
    """From decoded text, since the encoding that a file declares may not be the one it has."""
    text = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", _DECLARATION.sub("", text, 1))
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True)
    return etree.fromstring(text.encode(errors="replace"), parser)
