"""A small fictional knowledge base. In a draft, `[leave]` cites the passage of that name."""

import re
from functools import partial

import pytest

from agent.check import AnswerCheck
from agent.evidence.ledger import Ledger, PageRange
from citeloop.inference.encoders import load_entailment, load_relevance

PASSAGES = {
    "leave": (
        "handbook.md",
        "Annual leave",
        "Full-time employees receive 26 days of paid leave each year. Up to six unused days may be "
        "carried over, and they expire on 31 March. Requests are approved by the line manager. "
        "Leave cannot be exchanged for money.",
    ),
    "remote": (
        "handbook.md",
        "Remote work",
        "Staff may work from home on two days a week. The office is open from Monday to Friday, "
        "08:30 to 17:00. A laptop is provided. Notice of resignation must be given 30 days ahead.",
    ),
    "travel": (
        "travel-policy.docx",
        "Allowances",
        "Hotels are reimbursed up to €140 per night. The meal allowance is €45 a day. Claims must "
        "be submitted within 2 weeks on form FIN-22. Alcohol is not reimbursed. Questions go to "
        "travel@brindlewick.example.",
    ),
    "heron": (
        "projects/heron.md",
        "Project Heron",
        "The project started on 2023-03-06 and ended on 2023-04-20. Its budget was $1,200,000. "
        "It was led by Ingrid Valtorp, and had a team of twelve engineers.",
    ),
    "osprey": (
        "projects/osprey.md",
        "Project Osprey",
        "Osprey began in 2019 with a budget of $800,000. Tobias Renwick leads the project from "
        "the Porto office. It builds tide sensors for harbours.",
    ),
    "valtorp": (
        "people.md",
        "Staff",
        "Ingrid Valtorp was born in Tromsø in 1981. She joined the company in 2009.",
    ),
    "parts": (
        "parts.csv",
        None,
        "Part: TS-410 | Name: Tide sensor | Price: 249.50 | Stock: 37\n"
        "Part: BX-77 | Name: Battery box | Price: 88.00 | Stock: 120\n"
        "Part: MC-9 | Name: Mooring cable | Price: 15.25 | Stock: 4",
    ),
    "sydney": (
        "offices.md",
        "Offices",
        "Our Pacific office is in Sydney, the largest city in Australia. It opened in 2021.",
    ),
    "revenue": (
        "report.pdf",
        "Results",
        "Revenue in 2022 was 4,380,000 euros. The contract does not specify a renewal date.",
    ),
    "urlaub": (
        "handbuch.md",
        "Urlaub",
        "Vollzeitbeschäftigte erhalten 28 Tage bezahlten Urlaub pro Jahr. Der Antrag wird von "
        "Frau Lindqvist genehmigt. Für Fortbildungen stehen jährlich 1.500 Euro bereit. Bis zu "
        "fünf Tage können bis zum 31. März übertragen werden.",
    ),
    "otpusk": (
        "справочник.md",
        "Отпуск",
        "Сотрудникам предоставляется двадцать восемь дней оплачиваемого отпуска в год. "
        "Заявление утверждает Мария Ветрова. Главный офис компании находится в Казани.",
    ),
    "nianjia": (
        "手册.md",
        "年假",
        "全职员工每年享有十五天带薪年假。休假申请由部门经理批准。公司总部位于杭州，去年的收入为320万元。",
    ),
}
FILES = ["handbook.md", "parts.csv", "projects/heron.md"]


@pytest.fixture(scope="session")
def check(make_settings):
    settings = make_settings()
    return AnswerCheck(load_relevance(settings), partial(load_entailment, settings))


@pytest.fixture
def review_on(check):
    """Reviews a draft on evidence of the test's own: texts, or pairs of a file and a text."""

    async def review_on(evidence, question, draft, threshold=0.7, **options):
        return await check.review(
            question, draft, ledger_of(evidence), threshold=threshold, **options
        )

    return review_on


def ledger_of(evidence):
    ledger = Ledger()
    for item in [evidence] if isinstance(evidence, str) else evidence:
        source, text = ("notes.md", item) if isinstance(item, str) else item
        ledger.add(source=source, text=text)
    return ledger


@pytest.fixture
def ledger():
    ledger = Ledger()
    for source, heading, text in PASSAGES.values():
        ledger.add(source=source, heading=heading, text=text, start=100)
    listing = "\n".join(["The knowledge base holds 3 documents.", *FILES])
    whole = PageRange(series=".", start=0, end=3, total=3)
    ledger.add(source=".", kind="tool", form="listing", text=listing, portion=whole)
    totals = "The search found 7 matches in 2 documents."
    ledger.add(source="file_search", kind="tool", form="totals", text=totals, query="sensor")
    return ledger


def numbered(draft):
    numbers = {name: str(n) for n, name in enumerate([*PASSAGES, "listing", "totals"], 1)}
    name = "|".join(numbers)
    return re.sub(rf"(?<=\[)({name})(?=[],])|(?<=, )({name})(?=])", lambda m: numbers[m[0]], draft)


@pytest.fixture
def review(check, ledger):
    async def review(question, draft, threshold=0.7, **options):
        return await check.review(question, numbered(draft), ledger, threshold=threshold, **options)

    return review
