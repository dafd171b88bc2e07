"""Writes the references of commands and settings: `python docs/generate.py [--check]`."""

import json
import sys
from pathlib import Path

import click
from pydantic_core import to_jsonable_python

from citeloop.cli import citeloop
from citeloop.settings import Settings, variable_name

NOTICE = "<!-- The rest of this page is generated: run `python docs/generate.py`. -->\n"


def commands(command=citeloop, parent=None):
    context = click.Context(command, parent, command.name, terminal_width=100)
    yield f"\n## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for subcommand in getattr(command, "commands", {}).values():
        yield from commands(subcommand, context)


def settings():
    for group in Settings.__bases__:
        yield f"\n## {group.__doc__}\n\n| variable | default | meaning |\n| --- | --- | --- |\n"
        for name, field in group.model_fields.items():
            meaning = " ".join(field.description.split()).replace("|", r"\|")
            yield f"| `{variable_name(name)}` | {default_of(field)} | {meaning} |\n"


def default_of(field):
    if field.default_factory or field.default in (None, [], {}):
        return ""
    value = to_jsonable_python(field.default)
    if isinstance(value, list):
        value = ",".join(value)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


def main():
    for name, sections in {"commands.md": commands(), "configuration.md": settings()}.items():
        page = Path(__file__).with_name(name)
        current = page.read_text()
        fresh = current.partition(NOTICE)[0] + NOTICE + "".join(sections)
        if "--check" not in sys.argv:
            page.write_text(fresh)
        elif fresh != current:
            sys.exit(f"docs/{name} is stale. Run `python docs/generate.py`.")


if __name__ == "__main__":
    main()
