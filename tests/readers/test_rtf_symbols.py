"""Rich Text in the Symbol font."""

from citeloop.readers import extract
from citeloop.settings.reading import ReadingSettings

FONTS = (
    rb"{\fonttbl{\f0\froman Times;}{\f1\fswiss Segoe UI Symbol;}"
    rb"{\f3\froman\fcharset2\fprq2{\*\panose 05050102}Symbol;}}"
)


def test_its_letters_are_the_ones_that_the_page_shows():
    body = rb"\f0 Take 8 {\f3 m}g if age \f3\'b3\f0  12, {\f1 mainly} at noon.\par"

    text = extract(rb"{\rtf1\ansi" + FONTS + body + b"}", "dose.rtf", ReadingSettings()).text

    assert text == "Take 8 μg if age ≥ 12, mainly at noon."
