"""What is left unread of a document makes a list `partial`, unless one page was asked for."""

import pytest
from pptx import Presentation

from citeloop.knowledge.base import KnowledgeBase
from citeloop.knowledge.sync import sync_folder
from tests.standins import call

STOPS = "The Heron stops at Alder Quay.\nThe Heron stops at Birch Pier.\n"
SLIDES = ["Welcome aboard.", STOPS, STOPS + "The water was calm all the way over.\n" * 250, "End."]
LIST = "- The Heron stops at Alder Quay [1].\n- The Heron stops at Birch Pier [1]."


@pytest.fixture(scope="module")
def knowledge(make_settings, chroma_url):
    settings, deck = make_settings(chroma_url=chroma_url, memory=False), Presentation()
    for text in SLIDES:
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = text
    deck.save(settings.data / "stops.pptx")
    sync_folder(settings)
    return KnowledgeBase(settings)


@pytest.mark.parametrize(
    ("question", "page", "partial"),
    [
        pytest.param("List the stops of the Heron.", 2, False, id="a whole page"),
        pytest.param("Summarise page 2 of stops.pptx", 2, False, id="a summary of that page"),
        pytest.param("Summarise stops.pptx", 2, True, id="a summary of the document"),
        pytest.param("List the stops of the Heron.", 3, True, id="the start of a long page"),
        pytest.param("List the stops of the Heron.", None, True, id="the start of the document"),
    ],
)
async def test_only_a_page_that_was_read_to_its_end_is_whole(
    agent, knowledge, model, question, page, partial
):
    model.play([call("file_read", path="stops.pptx", page=page), LIST])
    result = (await agent(knowledge=knowledge)(question)).result

    assert (result.outcome, result.partial) == ("answered", partial)
