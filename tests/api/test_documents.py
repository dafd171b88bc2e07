from urllib.parse import quote

import pytest

from tests.api.servers import problem
from tests.api.station import DOCUMENTS, QUESTION


def found(api, query, **fields):
    results = api.http.post("/v1/search", json={"query": query, **fields}).json()["results"]
    return [passage["path"] for passage in results]


def test_search_gives_passages_that_stand_where_they_say(api):
    reply = api.http.post("/v1/search", json={"query": QUESTION, "k": 1}).json()
    (passage,) = reply["results"]
    text = api.http.get(f"/v1/documents/{passage['path']}").json()["text"]

    assert passage["path"] == "handbook.md"
    assert text[passage["start"] : passage["end"]] == passage["text"]
    assert reply["index"]["ready"] == len(DOCUMENTS)


def test_search_keeps_to_its_paths_and_mode(api):
    assert found(api, QUESTION, paths=["plant/generator.md"]) == ["plant/generator.md"]
    assert found(api, QUESTION, paths=["nowhere"]) == []
    assert found(api, "diesel", mode="keyword") == ["plant/generator.md"]


def test_search_takes_days_and_no_other_dates(api):
    assert (
        found(api, "diesel", before="2001-01-01"),
        bool(found(api, "diesel", after="2001-01-01")),
    ) == ([], True)
    for wrong in ("2023", 86400, "31.01.2023"):
        reply = api.http.post("/v1/search", json={"query": "diesel", "after": wrong})
        assert (reply.status_code, "YYYY-MM-DD" in reply.text) == (422, True)


def test_the_catalogue_is_paged_and_can_be_cut_to_a_folder(api):
    first = api.http.get("/v1/documents", params={"folder": "plant", "limit": 1}).json()
    second = api.http.get("/v1/documents", params={"folder": "plant", "cursor": first["next"]})
    listed = first["items"] + second.json()["items"]

    assert [(d["path"], d["state"]) for d in listed] == [
        ("plant/50% off #1?.md", "ready"),
        ("plant/generator.md", "ready"),
    ]


def test_a_range_counts_code_points(api):
    path = "plant/50% off #1?.md"
    whole = api.http.get(f"/v1/documents/{quote(path)}").json()["text"]
    params = {"offset": whole.index("🐧"), "length": 8}

    assert api.http.get(f"/v1/documents/{quote(path)}", params=params).json()["text"] == "🐧 stores"


@pytest.mark.parametrize("path", ["radio.md", "uploads/radio.md"])
def test_an_upload_is_searchable_until_it_is_deleted(api, path):
    upload = api.http.put(f"/v1/documents/{path}", content=b"The radio runs on kerosene.")
    assert (upload.status_code, upload.json()["path"]) == (202, "uploads/radio.md")
    assert api.finish(upload.headers["Location"])["result"]["added"] == 1
    assert found(api, "kerosene", mode="keyword") == ["uploads/radio.md"]
    assert not list(api.settings.data.rglob("radio.md"))

    api.finish(api.http.delete("/v1/documents/uploads/radio.md").headers["Location"])
    assert found(api, "kerosene", mode="keyword") == []
    assert problem(api.http.get("/v1/documents/uploads/radio.md"))[0] == 404


def test_a_file_of_the_folder_cannot_be_deleted(api):
    assert problem(api.http.delete("/v1/documents/handbook.md"))[0] == 409
    assert (api.settings.data / "handbook.md").exists()


def test_a_form_is_not_stored_as_if_it_were_the_file(api):
    assert problem(api.http.put("/v1/documents/a.md", files={"file": b"text"}))[0] == 422


@pytest.mark.parametrize("method", ["GET", "PUT", "DELETE"])
@pytest.mark.parametrize("path", ["%2E%2E/a.md", "uploads/%2E%2E/handbook.md", "%2Fa.md", "a%00"])
def test_a_path_cannot_leave_the_folder(api, method, path):
    response = api.http.request(method, f"/v1/documents/{path}", content=b"text")
    assert problem(response) == (422, "invalid_path")
