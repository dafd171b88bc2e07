import pytest

from citeloop.ui.answer_markup import answer_markup
from citeloop.ui.markup import tag


def shown(answer):
    markup = tag("div", *answer_markup(answer, {"[1]": tag("b", "one")})).replace("&#10;", "\n")
    return markup.removeprefix("<div>").removesuffix("</div>")


@pytest.mark.parametrize(
    ("answer", "markup"),
    [
        ("- **Leave:** *27* days", "<ul><li><strong>Leave:</strong> <em>27</em> days</li></ul>"),
        ("1. a\n7. b", '<ol><li value="1">a</li><li value="7">b</li></ol>'),
        ("**27 [1]** [2]", "<p><strong>27 <b>one</b></strong> [2]</p>"),
        ("Use `rows[1] < **x**`.", "<p>Use <code>rows[1] &lt; **x**</code>.</p>"),
        ("Run:\n```sh\nls\n<b>\n```", "<p>Run:</p><pre>ls\n&lt;b&gt;</pre>"),
        ("**<img src=x>**", "<p><strong>&lt;img src=x&gt;</strong></p>"),
    ],
)
def test_lists_emphasis_code_and_markers_are_styled_and_stay_text(answer, markup):
    assert shown(answer) == markup


@pytest.mark.parametrize(
    "answer",
    ["2*3*4", "2**3 + 4**5", "__init__", "![a](/b.png)", "[a](/b)", "$5 or $6", "f(**a, **b)"],
)
def test_any_other_sign_stays(answer):
    assert shown(answer) == f"<p>{answer}</p>"


def test_a_table_is_drawn_and_its_cells_stay_text():
    assert shown("| Route | Fare |\n| --- | ---: |\n| <b>Hoy</b> | **£4** [1] |") == (
        '<div class="table"><table>'
        '<thead><tr><th class="left">Route</th><th class="right">Fare</th></tr></thead>'
        '<tbody><tr><td class="left">&lt;b&gt;Hoy&lt;/b&gt;</td>'
        '<td class="right"><strong>£4</strong> <b>one</b></td></tr></tbody>'
        "</table></div>"
    )
