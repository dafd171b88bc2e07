import re
from pathlib import Path
from typing import get_args

from citeloop import Client
from citeloop.events import Event

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


def test_every_method_and_event_type_is_in_the_manual():
    methods = {name for name in vars(Client) if not name.startswith("_")} - {"close"}
    types = {event.model_fields["type"].default for event in get_args(Event)}

    assert methods <= set(re.findall(r"`(\w+)`", (DOCS / "python.md").read_text()))
    assert types <= set(re.findall(r"`(\w+)`", (DOCS / "api.md").read_text()))


def test_every_error_code_that_the_manual_promises_is_in_the_source():
    section = (DOCS / "api.md").read_text().partition("\n## Errors\n")[2].partition("\n## ")[0]
    rows = "".join(line for line in section.splitlines() if line.startswith("|"))
    promised = set(re.findall(r"`([a-z_]+)`", rows))
    packages = ("agent", "api", "citeloop", "workers")
    files = [file for name in packages for file in (ROOT / name).rglob("*.*")]
    source = "".join(file.read_text() for file in files if file.suffix in (".py", ".lua"))

    assert "worker_crashed" in promised
    assert [code for code in promised if not re.search(f"[\"']{code}[\"']", source)] == []
