"""The flags that commands share, and the exit statuses."""

from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar

import click
from pydantic import TypeAdapter, ValidationError

from citeloop.errors import ConfigurationError
from citeloop.schemas import Question
from citeloop.settings import Settings, load_settings
from citeloop.wording import reason_of

Command = TypeVar("Command", bound=Callable[..., Any])

_FLAGS = "citeloop.flags"
_JSON = "citeloop.json"
_PORT = click.IntRange(1, 65535)


class Exit(IntEnum):
    DONE = 0
    FAILED = 1
    DECLINED = 3
    INTERRUPTED = 130


class Terminated(KeyboardInterrupt):
    """SIGTERM or a closed terminal: like Ctrl-C, but it always ends the command."""


def _setting_option(*names: str, **attributes: Any) -> Callable[[Command], Command]:
    """A flag that overrides the setting of its name, before or after the command's name."""

    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        if value is not None:
            context.meta.setdefault(_FLAGS, {})[option.name] = value

    return click.option(*names, callback=keep, expose_value=False, **attributes)


def _keep_json(context: click.Context, _: click.Parameter, value: bool) -> bool:
    context.meta[_JSON] = value
    return value


data_option = _setting_option(
    "--data",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The folder of documents.  [default: ./data]",
)
_url_option = _setting_option("--url", metavar="URL", help="Use this service, not the local stack.")
model_option = _setting_option(
    "--model",
    metavar="SPEC",
    help="local, anthropic or bedrock, each alone or with :<name>, or openai:<name>.",
)
_host_option = _setting_option(
    "--host", metavar="ADDRESS", help="The address to listen on.  [default: 127.0.0.1]"
)
port_option = _setting_option("--port", metavar="N", type=_PORT, help="The port to listen on.")
ui_port_option = _setting_option("--ui-port", metavar="N", type=_PORT, help="The web page's port.")
paths_option = click.option(
    "--path",
    "paths",
    metavar="PATH",
    multiple=True,
    callback=lambda _context, _option, paths: list(paths) or None,
    help="Only this file or folder, relative to the data folder. May be repeated.",
)
no_sync_option = click.option("--no-sync", is_flag=True, help="Use the index as it is.")
json_option = click.option(
    "--json", "as_json", is_flag=True, callback=_keep_json, help="Print one JSON value."
)


def service_options(command: Command) -> Command:
    return data_option(_url_option(command))


def listen_options(command: Command) -> Command:
    return _host_option(port_option(command))


def wants_json(context: click.Context) -> bool:
    return bool(context.meta.get(_JSON))


def flag_given(name: str) -> bool:
    return name in click.get_current_context().meta.get(_FLAGS, {})


def refuse_unused_url(command: click.Command) -> None:
    """`--url` may stand before any command. One that cannot use it must not seem to have."""
    if flag_given("url") and "url" not in (parameter.name for parameter in command.params):
        raise click.UsageError(
            f"`{command.name}` works on this machine, and cannot use a remote service. "
            "Leave out --url."
        )


def current_settings() -> Settings:
    flags = click.get_current_context().meta.get(_FLAGS, {})
    try:
        return load_settings(**flags)
    except ConfigurationError as error:
        for name in flags:
            if str(error).startswith(variable := f"CITELOOP_{name.upper()} "):
                raise click.UsageError(str(error).replace(variable, f"--{name} ")) from None
        raise


def asking_settings() -> Settings:
    """For a command that puts questions to the local stack or to a remote service."""
    settings = current_settings()
    if settings.url and flag_given("model"):
        raise click.UsageError("A remote service has its own model. Leave out --model or --url.")
    return settings


def check_text(_context: click.Context, _parameter: click.Parameter, text: str) -> str:
    """Refuse a bad question at once, before anything is started for it."""
    try:
        return str(TypeAdapter(Question).validate_python(text))
    except ValidationError as error:
        raise click.BadParameter(f"{reason_of(error.errors()[0])}.") from None
