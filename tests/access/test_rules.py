"""What a rules file means, as `citeloop access` tells it."""

import json

import pytest
from click.testing import CliRunner

from citeloop.cli import citeloop

RULES = """\
default = "deny"

[groups]
finance = ["ledger-bot", "Pat@Example.com", "audit"]
audit = ["kim", "finance"]

[[rule]]
paths = ["*"]
readers = ["staff"]

[[rule]]
paths = ["finance/", "*.payroll.xlsx", "caf\\u00e9/", "!finance/menu.md"]
readers = ["finance"]

[[rule]]
paths = ["/finance/sealed/"]
readers = []
"""
FINANCE = ["audit", "finance", "kim", "ledger-bot", "pat@example.com"]


@pytest.fixture
def access(tmp_path):
    def run(text, *arguments):
        (tmp_path / "rules.toml").write_text(text, encoding="utf-8")
        variables = {"CITELOOP_ACCESS_RULES": str(tmp_path / "rules.toml")}
        return CliRunner().invoke(citeloop, ["access", *arguments, "--json"], env=variables)

    return lambda *given: json.loads(run(*given).stdout)


@pytest.mark.parametrize(
    ("path", "readers", "line"),
    [
        ("handbook.md", ["staff"], 7),
        ("finance/2031/q1.xlsx", FINANCE, 11),
        ("teams/finance/plan.md", FINANCE, 11),
        ("north/may.payroll.xlsx", FINANCE, 11),
        ("cafe\u0301/till.csv", FINANCE, 11),
        ("finance", FINANCE, 11),
        ("north/all.zip#may.payroll.xlsx", ["staff"], 7),
        ("uploads/finance/plan.md", [], 11),
        ("finance/menu.md", ["staff"], 7),
        ("finance/sealed/bid.pdf", [], 15),
    ],
)
def test_the_last_rule_that_matches_decides(access, path, readers, line):
    told = access("\ufeff" + RULES, path)

    assert (told["everyone"], told["readers"], told["rule"]["line"]) == (False, readers, line)


@pytest.mark.parametrize(("default", "is_open"), [("allow", True), ("deny", False)])
def test_the_default_holds_where_no_rule_matches(access, default, is_open):
    assert access(f'default = "{default}"', "a.md")["everyone"] is is_open


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [
        ('"deny"', '"Deny"', 1),
        ("default", "defaults", 1),
        ('["kim", "finance"]', '"kim"', 5),
        ('readers = ["finance"]', 'readers = ["finance"', 15),
        ('readers = ["finance"]', 'readers = "finance"', 13),
        ('readers = ["finance"]', "", 11),
        ("readers = []", 'readers = []\ndefault = "deny"', 18),
        ('"/finance/sealed/"', '"./finance/sealed/"', 16),
        ('"/finance/sealed/"', "'finance\\sealed'", 16),
        ('"/finance/sealed/"', "", 16),
        ("[[rule]]", "[[rules]]", 7),
        (RULES, "", 1),
    ],
)
def test_a_mistake_is_an_error_that_names_its_line(access, right, wrong, line):
    message = access(RULES.replace(right, wrong), "a.md")["error"]["message"]

    assert f"Line {line} is not valid" in message
    assert "sealed" not in message
