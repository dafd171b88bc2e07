"""A search for a class's name finds one class."""

import ast
from collections import defaultdict

from tests.packaging.test_dependencies import PACKAGES, ROOT


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for package in PACKAGES:
        for file in (ROOT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                if isinstance(node, ast.ClassDef):
                    places[node.name.lstrip("_")].append(str(file.relative_to(ROOT)))

    assert {name: files for name, files in places.items() if len(files) > 1} == {}
