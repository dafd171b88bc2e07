import pytest

from citeloop.ui.answers import styled
from citeloop.ui.markup import tag


def shown(answer):
    markup = tag("p", *styled(answer, {"[1]"})).replace("&#10;", "\n")
    return markup.removeprefix("<p>").removesuffix("</p>")


@pytest.mark.parametrize(
    ("answer", "markup"),
    [
        ("- **Leave:** 27 days", "- <strong>Leave:</strong> 27 days"),
        ("**27 [1]** [2]", '<strong>27 <span class="marker">[1]</span></strong> [2]'),
        ("Use `rows[1] < **x**`.", "Use <code>rows[1] &lt; **x**</code>."),
        ("Run:\n```sh\nls\n<b>\n```\nDone", "Run:\n<pre>ls\n&lt;b&gt;</pre>Done"),
        ("**<img src=x>**", "<strong>&lt;img src=x&gt;</strong>"),
    ],
)
def test_bold_words_code_and_markers_are_styled_and_stay_text(answer, markup):
    assert shown(answer) == markup


@pytest.mark.parametrize(
    "answer",
    ["2*3*4", "2**3 + 4**5", "__init__", "**/a/**/b", "![a](/b.png)", "1. a\n7. b", "f(**a, **b)"],
)
def test_any_other_sign_stays(answer):
    assert shown(answer) == answer


def test_a_table_is_drawn_and_its_cells_stay_text():
    answer = (
        "Fares:\n\n| Route | Fare |\n| --- | ---: |\n| <b>Hoy</b> | **£4** [1] |\n\nThat is all."
    )

    assert shown(answer) == (
        'Fares:<div class="table"><table>'
        '<tr><th class="left">Route</th><th class="right">Fare</th></tr>'
        '<tr><td class="left">&lt;b&gt;Hoy&lt;/b&gt;</td>'
        '<td class="right"><strong>£4</strong> <span class="marker">[1]</span></td></tr>'
        "</table></div>That is all."
    )
