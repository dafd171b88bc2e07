"""`eval`."""

from pathlib import Path

import click

from citeloop.cli import options
from citeloop.cli.terminal import TerminalReporter, out, plain, print_json


@click.command("eval")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--limit", metavar="N", type=click.IntRange(1), help="Only the first N questions.")
@click.option("--no-answers", is_flag=True, help="Score retrieval alone, with no chat model.")
@options.model_option
@options.json_option
@options.service_options
def evaluate(folder: Path, limit: int | None, no_answers: bool, as_json: bool) -> None:
    """Score retrieval, answers and declining on a labelled set.

    A run that is stopped goes on where it was, when the same command is given again.
    """
    from citeloop import evaluation

    settings = options.asking_settings()
    with TerminalReporter() as reporter:
        scores = evaluation.evaluate(folder, settings, limit, reporter, answers=not no_answers)
    if as_json:
        print_json(scores)
    else:
        out.print(plain("\n".join(scores.lines())))
