"""Writes to the terminal. Results go to standard output, and all else to standard error.

Text from documents, file names and models can hold escape codes and markup, so it is only
ever written through `plain`.
"""

import json
import re
import time

from pydantic import BaseModel
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e\ud800-\udfff]")
_LINE_SECONDS = 5
# A few steps of unlike size, such as the parts of a stack, give no rate to estimate by.
_FEWEST_FOR_A_RATE = 10

out = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
err = Console(highlight=False, markup=False, emoji=False, soft_wrap=True, stderr=True)


def without_controls(text: str) -> str:
    """The text as any terminal can show it, with control characters made visible."""
    visible = _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))
    return visible.encode(out.encoding, "replace").decode(out.encoding)


def plain(text: str, style: str = "") -> Text:
    return Text(without_controls(text), style=style)


def one_line(text: str, width: int | None = None) -> str:
    line = " ".join(text.split())
    return line if width is None or len(line) <= width else f"{line[: width - 3]}..."


def print_note(message: str, style: str = "dim") -> None:
    err.print(plain(message, style))


def print_error(message: str) -> None:
    print_note(message, "red")


def print_json(value: BaseModel | dict[str, object]) -> None:
    data = value.model_dump(mode="json") if isinstance(value, BaseModel) else value
    print(json.dumps(data, indent=2), flush=True)


class TerminalReporter:
    """A progress bar in a terminal; elsewhere, a line every few seconds if there is news."""

    def __init__(self, *, slows_down: bool = False) -> None:
        """With `slows_down` the later items take longer, so an estimate is a lower bound."""
        self._hedge = "at least" if slows_down else "about"
        self._task = self._said = ""
        self._bar: Progress | None = None
        self._began = self._last_line = 0.0

    def __enter__(self) -> "TerminalReporter":
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def say(self, message: str) -> None:
        print_note(message)

    def advance(self, task: str, done: int, total: int, detail: str = "") -> None:
        if task != self._task or done >= total:
            self.clear()
        if done >= total:
            return
        if not self._task:
            self._task, self._began = task, time.monotonic()
            self._last_line = self._began
        if err.is_terminal:
            self._draw(done, total, without_controls(one_line(detail, 50)))
        elif time.monotonic() - self._last_line > _LINE_SECONDS:
            self._last_line = time.monotonic()
            estimate = ""
            if done >= _FEWEST_FOR_A_RATE:
                left = (self._last_line - self._began) * (total - done) / done
                estimate = f", {self._hedge} {left:.0f} s left"
            if (line := one_line(f"{task}: {done / total:.0%}{estimate} {detail}")) != self._said:
                self._said = line
                print_note(line)

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
        self._task, self._bar = "", None

    def _draw(self, done: int, total: int, detail: str) -> None:
        if self._bar is None:
            self._bar = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(24),
                TaskProgressColumn(),
                TextColumn(self._hedge, style="dim"),
                TimeRemainingColumn(),
                TextColumn("{task.fields[detail]}", style="dim", markup=False),
                console=err,
                transient=True,
                redirect_stdout=False,
            )
            self._bar.add_task(without_controls(self._task), total=total, detail=detail)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, detail=detail)
