"""pyproject.toml, the pins and the imports say the same."""

import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
RANGES = {r.name: r.specifier for r in map(Requirement, PYPROJECT["project"]["dependencies"])}
BUNDLED = {"pydantic_core"}  # pydantic dictates its version.
# Not imported. The loop overrides one of its private methods, so its version has a bound.
ONLY_BOUNDED = {"llama-index-workflows"}
OPTIONAL = {"transformers"}


def pins_of(name):
    return set(map(Requirement, (ROOT / name).read_text().splitlines()))


def version_of(specifiers, operator):
    (version,) = (Version(each.version) for each in specifiers if each.operator == operator)
    return version


def imported_names():
    for package in PACKAGES:
        for file in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield node.module


def test_each_range_starts_at_the_pinned_version():
    pins = [pin for pin in pins_of("requirements.txt") if not pin.marker or pin.marker.evaluate()]
    pinned = {pin.name: version_of(pin.specifier, "==") for pin in pins if pin.name in RANGES}
    lowest = {name: version_of(specifiers, ">=") for name, specifiers in RANGES.items()}

    assert [name for name in RANGES if pinned[name] not in RANGES[name]] == []
    if sys.version_info[:2] == (3, 11):  # A later Python may be pinned to later versions.
        assert {name for name in RANGES if lowest[name] != pinned[name]} == {"tokenizers"}


def test_the_tests_run_on_the_pins_that_users_get():
    assert pins_of("requirements.txt") <= pins_of("requirements-dev.txt")


def test_the_dependencies_are_exactly_what_the_source_imports():
    names = {name.partition(".")[0] for name in imported_names()}
    names -= {*sys.stdlib_module_names, *PACKAGES, *BUNDLED, *OPTIONAL}
    installed = packages_distributions()
    providers = {name: set(map(canonicalize_name, installed[name])) for name in names}

    assert [name for name in names if not providers[name] & RANGES.keys()] == []
    assert RANGES.keys() - set().union(*providers.values()) == ONLY_BOUNDED
