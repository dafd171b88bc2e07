"""Checks a command without running it: its words, its flags and the settings that it names."""

import itertools
import os
import re
import shlex
from unittest import mock

import click

from citeloop.cli import citeloop
from citeloop.settings import load_settings
from tests.deployment.test_compose import COMPOSE, SERVICES
from tests.manual.pages import ROOT

# A line that matches is checked by this module and not run. Every other line is run.
NOT_RUN = {
    r"^\./run test|^\.ci/run": "it is these tests",
    r"--model |citeloop model": "it needs a cloud, or the built-in model",
    r"^export CITELOOP_MODEL_OPTIONS": "it would change the model's requests in later examples",
    r"^python -m benchmarks\.": "it takes minutes, and public data",
    r"^\./run down": "it would stop the stack that the examples share",
    r"^docker |^cp \.env": "it needs Docker",
    r"^(pin=|\$pin )": "it needs the network",
}


def is_run(line):
    return not any(re.search(pattern, line) for pattern in NOT_RUN)


def check(line):
    """Prose may name a command without its arguments, so a missing one is no fault."""
    words = shlex.split(line, comments=True)
    assignments = list(itertools.takewhile(re.compile(r"[A-Z_]+=").match, words))
    variables = dict(assignment.split("=", 1) for assignment in assignments)
    match words[len(assignments) :]:
        case ["./run", "test", *arguments] | ["pytest", *arguments]:
            _check_pytest(arguments)
        case ["./run" | "citeloop", *arguments]:
            _check_citeloop(arguments, variables)
        case ["python", "-m", module, *arguments] | ["python", "-P", "-m", module, *arguments]:
            _check_module(module, arguments)
        case ["docker", *arguments]:
            _check_docker(" ".join(arguments))
        case ["cp", source, _]:
            assert (ROOT / source).exists()


def _check_citeloop(arguments, variables):
    command, flags = citeloop, {}
    while isinstance(command, click.Group) and arguments and arguments[0].isalpha():
        command, arguments = command.commands[arguments[0]], arguments[1:]
    for flag, value in itertools.pairwise([*arguments, None]):
        if flag.startswith("-"):
            options = command.get_params(click.Context(command))
            (option,) = (one for one in options if flag in one.opts + one.secondary_opts)
            if value and isinstance(option.type, click.Choice):
                option.type(value)
            flags[option.name] = value
    if variables:
        with mock.patch.dict(os.environ, variables):
            load_settings(model=flags.get("model"))


def _check_pytest(arguments):
    markers = (ROOT / "pyproject.toml").read_text()
    for flag, value in itertools.pairwise(["", *arguments]):
        if flag == "-m":
            assert f'"{value}: ' in markers
        elif value.startswith("tests/"):
            assert (ROOT / value).exists()


def _check_module(module, arguments):
    """Reads the source, since importing a benchmark takes seconds."""
    source = (ROOT / f"{module.replace('.', '/')}.py").read_text()
    if "argument_parser(" in source:
        source += (ROOT / "benchmarks" / "model_runs.py").read_text()
    for flag in re.findall(r"--[\w-]+", " ".join(arguments)):
        assert f'"{flag}"' in source


def _check_docker(arguments):
    for service in re.findall(r"--scale ([\w-]+)", arguments):
        assert service in SERVICES
    for volume in re.findall(r"-v citeloop_(\w+):", arguments):
        assert f"- {volume}:" in COMPOSE
