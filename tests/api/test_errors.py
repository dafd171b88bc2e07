import pytest
from websockets.exceptions import InvalidStatus

from tests.api.servers import problem

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({}, "question"),
        ({"question": "  "}, "question"),
        ({"question": "Who?", "threadid": "a"}, "threadid"),
        ({"question": "Who?", "options": {"temperature": "warm"}}, "options.temperature"),
        ({"question": "Who?", "options": {"max_iterations": 10**6}}, "max_iterations"),
        ({"question": "Who?", "options": {"timeout": 10**9}}, "timeout"),
        ({"question": "Who?", "options": {"tools": ["shell"]}}, "shell"),
        ({"question": "Who?", "paths": ["../secrets"]}, "../secrets"),
    ],
)
def test_a_bad_query_is_refused_at_once_by_name(api, body, named):
    before = api.http.get("/v1/queries").json()["items"]
    response = api.http.post("/v1/queries", json=body)

    assert problem(response)[0] == 422
    assert named in response.json()["detail"]
    assert len(api.http.get("/v1/queries").json()["items"]) == len(before)


@pytest.mark.parametrize(
    "content",
    [
        b"{",
        b"\xff\xfe\xfd",
        b"[" * 100_000,
        b'{"question": "\\ud800"}',
        b'{"\\ud800": 1}',
        b'{"question": "a", "options": {"temperature": NaN}}',
        b'{"question": "a", "options": {"max_iterations": ' + b"9" * 5000 + b"}}",
    ],
    ids=range(7),
)
def test_a_malformed_body_is_the_callers_fault(api, content):
    status, code = problem(api.http.post("/v1/queries", content=content, headers=JSON))
    assert status in (400, 422)
    assert code == "invalid_input"


def test_json_sent_as_a_form_gets_the_remedy(api):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = api.http.post("/v1/queries", content=b'{"question": "Who?"}', headers=form)
    assert "Content-Type: application/json" in response.json()["detail"]


def test_an_error_echoes_neither_values_nor_long_names(api):
    body = {"question": "hunter2 " * 5000, "x" * 50_000: "hunter2"}
    invalid = api.http.post("/v1/queries", json=body)
    missing = api.http.get(f"/v1/threads/{'x' * 20_000}")

    assert "hunter2" not in invalid.text
    assert max(len(invalid.text), len(missing.text)) < 1200


def test_routing_errors_are_problems_too(api):
    assert problem(api.http.get("/v2/queries")) == (404, "not_found")
    assert problem(api.http.put("/v1/queries")) == (405, "method_not_allowed")
    assert problem(api.http.delete("/v1/memories/")) == (404, "not_found")


def test_the_parsers_refusal_of_an_overlong_url_is_documented(idle_api):
    with idle_api.hang_up_after("GET", f"/v1/queries?cursor={'x' * 70_000}") as connection:
        response = connection.getresponse()
    paths = idle_api.http.get("/openapi.json").json()["paths"]
    documented = paths["/v1/queries"]["get"]["responses"][str(response.status)]["content"]

    assert response.headers.get_content_type() in documented


def test_a_bad_parameter_refuses_the_websocket_handshake(api):
    with pytest.raises(InvalidStatus) as refusal:
        api.trace("/v1/queries/any", after=-1)
    assert refusal.value.response.status_code == 422


def test_a_bug_is_a_500_that_keeps_its_text_to_the_log(idle_api, monkeypatch):
    def crash(*_):
        raise RuntimeError("password=hunter2")

    monkeypatch.setattr("citeloop.knowledge.view.KnowledgeView.documents", crash)
    response = idle_api.http.get("/v1/documents")

    assert problem(response) == (500, "internal_error")
    assert "hunter2" not in response.text
