import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.readers.files import lines, place_of, read, saved

BOX = (0, 0, 100, 100)


@pytest.fixture
def deck():
    return pptx.Presentation()


def blank_slide(deck):
    return deck.slides.add_slide(deck.slide_layouts[6])


def test_a_slide_is_a_page_under_its_title_with_its_notes(deck):
    blank_slide(deck)
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Budget"
    slide.placeholders[1].text = "Up a little\vthis year"
    slide.notes_slide.notes_text_frame.text = "Pause here."
    blank_slide(deck).shapes.add_group_shape().shapes.add_textbox(*BOX).text = "Grouped"
    found = read(saved(deck))
    assert found.text == "Budget\n\nUp a little\nthis year\n\nNotes: Pause here.\n\nGrouped"
    assert place_of(found, "Pause") == (2, "Budget")
    assert place_of(found, "Grouped") == (3, None)
    assert found.pages == 3


def test_slides_come_in_the_order_shown_and_not_the_order_stored(deck):
    for text in ("made first", "made second"):
        blank_slide(deck).shapes.add_textbox(*BOX).text = text
    order = deck.element.sldIdLst
    order.append(order[0])
    assert lines(saved(deck)) == ["made second", "made first"]


def test_a_table_row_keeps_its_column_names(deck):
    table = blank_slide(deck).shapes.add_table(2, 2, *BOX).table
    for cell, text in zip(table.iter_cells(), ["Item", "Price", "Tea", "4"], strict=True):
        cell.text = text
    assert lines(saved(deck)) == ["Item: Tea | Price: 4"]


@pytest.mark.parametrize(
    ("name", "value", "shown"), [("strike", "sngStrike", "75"), ("baseline", "30000", "75²")]
)
def test_a_run_may_be_struck_out_or_raised(deck, name, value, shown):
    paragraph = blank_slide(deck).shapes.add_textbox(*BOX).text_frame.paragraphs[0]
    paragraph.text = "75"
    (run := paragraph.add_run()).text = "2"
    run.font._element.set(name, value)
    assert lines(saved(deck)) == [shown]


def test_a_chart_gives_its_figures(deck):
    figures = CategoryChartData(number_format="0%")
    figures.categories = ["North", "South"]
    figures.add_series("Share", [0.25, 0.75])
    blank_slide(deck).shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, figures)
    assert lines(saved(deck)) == ["North | Share: 25%", "South | Share: 75%"]
