"""Whatever a page names exists: pages, headings, files, settings, commands and flags."""

import json
import re
from urllib.parse import urlsplit

import pytest

from citeloop.settings import Settings, variable_name
from tests.manual import commands
from tests.manual.pages import PAGES, README, ROOT, Page

every_page = pytest.mark.parametrize("page", PAGES, ids=str)


def targets_of(page):
    """Each local link as (file, anchor)."""
    links = (urlsplit(link) for link in page.links if "://" not in link)
    return [
        ((page.path.parent / link.path).resolve() if link.path else page.path, link.fragment)
        for link in links
    ]


@every_page
def test_links_and_anchors_resolve(page):
    for file, anchor in targets_of(page):
        assert file.exists()
        assert not anchor or anchor in Page(file).anchors, file


def test_the_readme_leads_to_every_page_within_two_links():
    listed = {file for file, _ in targets_of(README)}
    further = {file for page in PAGES if page.path in listed for file, _ in targets_of(page)}

    assert {page.path for page in PAGES} - listed - further <= {README.path}


@every_page
def test_the_settings_exist(page):
    named = set(re.findall(r"CITELOOP_\w+", page.text))

    assert named - set(map(variable_name, Settings.model_fields)) == set()


@every_page
def test_the_files_of_the_project_exist(page):
    ours = r"(agent|api|benchmarks|citeloop|docs|mcp_server|tests|workers)/[\w./]*"
    named = [span for span in page.code_spans if re.fullmatch(ours, span)]

    assert [path for path in named if not (ROOT / path).exists()] == []


@pytest.mark.parametrize(
    "line",
    sorted(
        {line for page in PAGES for line in page.shell_lines}
        | {
            span
            for page in PAGES
            for span in page.code_spans
            if re.match(r"(\./run|citeloop|python|pytest|docker) ", span)
        }
    ),
)
def test_the_commands_and_their_flags_exist(line):
    commands.check(line)


@pytest.mark.parametrize(
    "line",
    [
        "citeloop sync",
        "citeloop ask --modle bedrock",
        "./run mcp --transport pigeon",
        "CITELOOP_MODEL_URI=x ./run ask",
        "./run test -m slow",
        "python -m benchmarks.chaos --deaths 3",
        "docker compose up --scale worker=2",
    ],
)
def test_a_wrong_command_is_noticed(line):
    with pytest.raises(Exception):  # noqa: B017, PT011 (each fails in its own way)
        commands.check(line)


@every_page
def test_every_fence_is_of_a_kind_that_is_run_or_is_only_shown(page):
    run, shown = {"sh", "python", "js"}, {"text", "json", "toml", "gitignore"}

    assert {language for language, _ in page.fences} <= run | shown
    for example in page.examples("json"):
        json.loads(example)
