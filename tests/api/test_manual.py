import re
from pathlib import Path
from typing import get_args

from citeloop import Client
from citeloop.events import Event

DOCS = Path(__file__).parents[2] / "docs"


def test_the_python_examples_run(api, monkeypatch, capsys):
    monkeypatch.setenv("CITELOOP_URL", api.url)
    examples = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL)
    exec("\n".join(examples), {})

    printed = capsys.readouterr().out
    for line in ("answered Station", "checked: Station", "uploads/sauna.txt", "not_found"):
        assert line in printed


def test_every_method_and_event_type_is_in_the_manual():
    methods = {name for name in vars(Client) if not name.startswith("_")} - {"close"}
    types = {event.model_fields["type"].default for event in get_args(Event)}

    assert methods <= set(re.findall(r"`(\w+)`", (DOCS / "python.md").read_text()))
    assert types <= set(re.findall(r"`(\w+)`", (DOCS / "api.md").read_text()))
