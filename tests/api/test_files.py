"""Originals and pictures of pages, from an API host that has no folder."""

import io

import pytest
from PIL import Image

from citeloop.client import Client
from citeloop.errors import ConflictError, InvalidInputError, NotFoundError
from citeloop.knowledge.sync import sync_folder
from tests.knowledge.library import Library, pdf
from tests.readers.scans import scan
from tests.readers.test_page_images import mark

FILES = {
    "terms.pdf": pdf(["The tide is high.", "The wind is low."]),
    "fax.tif": scan("The ferry leaves at noon."),
    'web/"ünï"; x.html': b"<p>Hello</p><script>alert(1)</script>",
}


@pytest.fixture
def remote(settings, start_api, tmp_path):
    def start(files, **changes):
        sync_folder(Library(settings.replace(**changes)).write(files).settings)
        return start_api(settings, data=tmp_path / "no-folder")

    return start


def test_a_file_comes_as_it_was_and_never_as_a_live_page(remote):
    api = remote(FILES)
    with Client(api.url) as client:
        assert {path: client.download(path) for path in FILES} == FILES
    headers = api.http.get('/v1/files/web/"ünï"; x.html').headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"] == (
        "attachment; filename*=UTF-8''%22%C3%BCn%C3%AF%22%3B%20x.html"
    )
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["content-security-policy"].startswith("sandbox")


def test_without_keep_originals_only_a_host_with_the_folder_serves_it(remote, settings, start_api):
    api = remote({"a.txt": "Tide."}, keep_originals=False)
    with Client(api.url) as client, pytest.raises(NotFoundError, match="CITELOOP_KEEP_ORIGINALS"):
        client.download("a.txt")
    with Client(start_api(settings).url) as client:
        assert client.download("a.txt") == b"Tide."


def test_a_file_that_is_not_in_the_catalogue_is_not_served(settings, start_api):
    Library(settings).sync({"a.txt": "Tide.", ".env": "KEY=1"})
    with Client(start_api(settings).url) as client:
        with pytest.raises(NotFoundError):
            client.download(".env")
        with pytest.raises(InvalidInputError):
            client.download("../home/secret")


def test_a_page_is_drawn_with_a_range_of_the_text_marked(remote):
    def marked(path, page, words):
        start = client.read(path).text.index(words)
        png = client.page_image(path, page, start, start + len(words))
        return bool(mark(Image.open(io.BytesIO(png)).convert("RGB")))

    with Client(remote(FILES).url) as client:
        assert marked("terms.pdf", 2, "wind is low")
        assert not marked("terms.pdf", 1, "wind is low")
        assert marked("fax.tif", 1, "ferry leaves")
        with pytest.raises(InvalidInputError, match="pages 1 to 2"):
            client.page_image("terms.pdf", 3)


def test_an_upload_replaces_another_only_on_the_terms_given(api):
    with Client(api.url) as client:
        client.upload(pdf(["The first."]), name="terms.pdf")
        with pytest.raises(ConflictError):
            client.upload(pdf(["The second."]), name="terms.pdf", replace=False)

        torn = client.upload(b"%PDF-1.4", name="terms.pdf", keep_readable=True)
        assert [problem.path for problem in torn.result.failed] == ["uploads/terms.pdf"]
        assert client.read("uploads/terms.pdf").text.strip() == "The first."
        assert client.download("uploads/terms.pdf") == pdf(["The first."])

        client.upload(pdf(["The third."]), name="terms.pdf", keep_readable=True)
        assert client.read("uploads/terms.pdf").text.strip() == "The third."
        assert client.delete_document("uploads/terms.pdf").result.removed == 1
