"""For admins: `access`, `audit`, `usage` and `feedback`."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import click

from citeloop.cli import options
from citeloop.cli.service import connect
from citeloop.cli.terminal import one_line, out, plain, print_json, print_note
from citeloop.schemas import AuditEntry, DailyUsage, FeedbackEntry, Page

_caller = click.option("--caller", metavar="NAME", help="Only this key or person.")
_limit = click.option(
    "--limit",
    metavar="N",
    type=click.IntRange(1, 1000),
    default=50,
    help="How many.  [default: 50]",
)


@click.command()
@click.argument("path")
@options.json_option
def access(path: str, as_json: bool) -> None:
    """Show who can read PATH, and by which rule.

    It reads the file in CITELOOP_ACCESS_RULES, so it also checks one before you put it in place.
    """
    from citeloop.access.rules_file import read_rules
    from citeloop.knowledge.paths import UPLOADS, clean_path

    settings = options.current_settings()
    # A file inside another follows the outer one, and a name with no extension may be a folder's.
    rules, file = read_rules(settings), clean_path(re.sub(r"(\.\w+)#.*", r"\1", path))
    file += "/" * (path.endswith("/") or (settings.data / file).is_dir() or "." not in file)
    at = rules.deciding(file) if rules else None
    is_upload = rules is not None and file.startswith(f"{UPLOADS}/")
    rule = rules.rules[at] if rules and at is not None else None
    is_shared = rule and (not is_upload or rule.shares_upload(file))
    readers = sorted(rules.members(rule.readers)) if rules and rule and is_shared else []
    is_open = not rules or (not rule and rules.is_open and not is_upload)
    if as_json:
        decided_by = rule and {"line": rule.line, "paths": rule.paths, "readers": rule.readers}
        print_json({"path": file, "everyone": is_open, "readers": readers, "rule": decided_by})
        return
    who = ["everyone"] if is_open else [*readers, *["whoever uploaded it"] * is_upload]
    out.print(plain(f"{one_line(file)} can be read by: {', '.join(who) or 'nobody'}"))
    if rule:
        out.print(plain(f"by the rule at line {rule.line}, for {', '.join(rule.paths)}"))
    else:
        out.print("since no rule matches" if rules else "since CITELOOP_ACCESS_RULES is not set")


@click.command()
@_caller
@click.option("--path", metavar="PATH", help="Only what touched this file or folder.")
@_limit
@options.json_option
@options.service_options
def audit(caller: str | None, path: str | None, limit: int, as_json: bool) -> None:
    """List who asked, searched, read, uploaded or deleted what."""

    def line(entry: AuditEntry) -> str:
        text = f'"{one_line(entry.text, 80)}"  ' if entry.text else ""
        return (
            f"{_when(entry.time)}  {entry.caller}  {entry.action}  {text}{', '.join(entry.paths)}"
        )

    with connect(options.current_settings(), ()) as client:
        page = client.audit(caller, path, limit=limit)
        while page.next and len(page.items) < limit:
            more = client.audit(caller, path, page.next, limit - len(page.items))
            page = Page(items=[*page.items, *more.items], next=more.next)
    _show(page, line, as_json, "No entry fits. Entries are written while CITELOOP_ADMINS is set.")


@click.command()
@_caller
@click.option(
    "--days",
    metavar="N",
    type=click.IntRange(1, 366),
    default=30,
    help="How far back.  [default: 30]",
)
@options.json_option
@options.service_options
def usage(caller: str | None, days: int, as_json: bool) -> None:
    """List questions and tokens by caller and day."""

    def line(row: DailyUsage) -> str:
        tokens = f"{row.input_tokens:>12,} tokens in  {row.output_tokens:>10,} out"
        return f"{row.day}  {row.questions:>7,} questions  {tokens}  {row.caller}"

    with connect(options.current_settings(), ()) as client:
        _show(client.usage(days, caller), line, as_json, "Nobody has asked anything.")


@click.command()
@_limit
@options.json_option
@options.service_options
def feedback(limit: int, as_json: bool) -> None:
    """List what callers thought of their answers."""

    def line(entry: FeedbackEntry) -> str:
        verdict = "helpful" if entry.helpful else "not helpful"
        asked = f'"{one_line(entry.question, 80)}"'
        return f"{_when(entry.time)}  {entry.caller}  {verdict}  {asked}  {entry.comment or ''}"

    with connect(options.current_settings(), ()) as client:
        _show(client.feedback(limit=limit), line, as_json, "There is no feedback.")


def _show(page: Page[Any], line: Callable[[Any], str], as_json: bool, if_empty: str) -> None:
    if as_json:
        print_json(page)
        return
    for item in page.items:
        # A line break in someone's text must not pass for another entry.
        out.print(plain(line(item).replace("\n", " ").rstrip()))
    if not page.items:
        print_note(if_empty)


def _when(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S}"
