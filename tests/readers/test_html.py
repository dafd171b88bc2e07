import pytest

from tests.readers.files import lines, place_of, read


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<p>Fish &amp;\n  <b>ch</b>ips</p><p>Tea<br>Milk", ["Fish & chips", "Tea", "Milk"]),
        ("<script>a()</script><style>p{}</style><!-- note -->Seen", ["Seen"]),
        ("<p hidden>a</p><p style='display: none'>b</p><del>c</del>Seen", ["Seen"]),
        ("<script src='a.js'/><p>Seen</p>", ["Seen"]),
        ("<title>Menu</title><h1>Menu</h1>", ["Menu"]),
        ("<title>Inn</title><h1>Menu</h1>", ["Inn", "Menu"]),
        ("<ol start=4><li><p>a</p><ul><li>b</ul><li>c</ol>", ["4. a", "- b", "5. c"]),
        ("<pre>if x:\n    y</pre>", ["if x:", "    y"]),
        ("<a>Home</a><a>Docs</a>", ["Home Docs"]),
        ("10<sup>6</sup>, 101<sub>2</sub>, CO<sub>2</sub>", ["10⁶, 101₂, CO2"]),
        ("75<sup><a href=#n>2</a>,3</sup> on the 4<sup>th</sup>", ["75²,³ on the 4th"]),
        ("75<span style='position:relative;top:-3pt'>(2)</span>", ["75⁽²⁾"]),
        ("2<sup>0.5</sup>", ["2^(0.5)"]),
        ("<s>9</s> <strike>8</strike> <i style='text-decoration: line-through'>7</i> 6", ["6"]),
        (
            "<style>.a,.b{vertical-align:super} i.c{text-decoration:line-through}"
            "@media print{.d{text-decoration:line-through}}</style>"
            "<i class=c>9</i><i class=d>75</i><i class='x b'>2</i>",
            ["75²"],
        ),
        ("Name <input value=Ida><input type=hidden value=x>", ["Name Ida"]),
        ("Size <select><option>Small<option value=l selected>Large</select>", ["Size Large"]),
        ("<input type=radio>Yes <input type=radio checked>No", ["☐ Yes ☒ No"]),
        pytest.param("<font>" * 3000 + "Deep", ["Deep"], id="deep"),
    ],
)
def test_a_page_reads_as_a_browser_shows_it(markup, expected):
    assert lines(markup, "page.html") == expected


def test_headings_name_what_follows():
    found = read("<h1>Inn</h1><h2>Rooms</h2>Six.<h2>Meals</h2>Two.", "page.html")
    assert place_of(found, "Two") == (None, "Inn > Meals")


def test_a_table_row_keeps_its_column_names_across_spans():
    rows = "<tr><th>Area<th>Shop<th>Staff<tr><td rowspan=2>North<td>Quay<td>3<tr><td>Mast<td>4"
    assert lines(f"<table>{rows}<tr><td colspan=2>All<td>7</table>", "page.html") == [
        "Area: North | Shop: Quay | Staff: 3",
        "Area: North | Shop: Mast | Staff: 4",
        "Area: All | Staff: 7",
    ]


@pytest.mark.parametrize("cells", [("4", "5"), ("low", "high")])
def test_a_name_that_spans_columns_joins_the_names_under_it(cells):
    header = "<tr><th rowspan=2>Shop<th colspan=2>Price<tr><th>net<th>gross"
    markup = f"<table>{header}<tr><td>Quay<td>{cells[0]}<td>{cells[1]}</table>"
    assert lines(markup, "a.html") == [
        "Shop: Quay | Price net: {} | Price gross: {}".format(*cells)
    ]


def test_a_cell_that_is_struck_out_keeps_its_place():
    rows = "<tr><th>Item<th>Was<th>Now<tr><td>Tea<td style='text-decoration:line-through'>5<td>4"
    assert lines(f"<table>{rows}</table>", "page.html")[-1] == "Item: Tea | Now: 4"


def test_a_table_needs_no_header_tags():
    markup = "<table><tr><td>Item<td>Price<tr><td>Tea<td>4</table>"
    assert lines(markup, "page.html") == ["Item: Tea | Price: 4"]


def test_labels_down_the_left_are_pairs_and_no_header():
    markup = "<table><tr><th>Owner<td>Facilities<tr><th>Status<td>Draft</table>"
    assert lines(markup, "page.html") == ["Owner | Facilities", "Status | Draft"]


def test_a_table_that_lays_out_the_page_keeps_its_headings():
    markup = "<table><tr><td>Menu<td><h1>News</h1>Open.<tr><td>a<td>b</table>"
    assert place_of(read(markup, "page.html"), "Open") == (None, "News")


def test_a_declared_encoding_is_used():
    assert read('<meta charset="iso-8859-5">да'.encode("iso-8859-5"), "page.html").text == "да"


@pytest.mark.parametrize(("declared", "real"), [("latin1", "utf-8"), ("utf-8", "cp1252")])
def test_a_false_declaration_is_overruled(declared, real):
    assert read(f'<meta charset="{declared}">Café'.encode(real), "page.html").text == "Café"


def test_a_page_that_declares_latin_1_keeps_its_windows_quotes():
    assert read('<meta charset="latin1">“5 €”'.encode("cp1252"), "page.html").text == "“5 €”"
