"""A view is the only way to read. import-linter holds the imports, and these tests the objects."""

from pathlib import Path

import citeloop
from citeloop.knowledge.base import KnowledgeBase


def test_a_knowledge_base_gives_nothing_to_read_but_views(make_settings):
    public = {name for name in dir(KnowledgeBase(make_settings())) if not name.startswith("_")}
    # `idle_rules` gives line numbers of the rules file, and nothing of any document.
    assert public == {"view", "ping", "warm_up", "following", "settings", "idle_rules"}


def test_no_other_package_reaches_behind_a_view():
    root = Path(citeloop.__file__).parents[1]
    packages = ("agent", "api", "citeloop", "mcp_server", "workers")
    files = (file for package in packages for file in (root / package).rglob("*.py"))
    folders = {file.parent for file in files if "._backend" in file.read_text()}
    assert folders == {root / "citeloop" / "knowledge"}
