"""The agent's `table_query`, and the check of an answer that reports its result."""

import json

import psutil
import pytest

from tests.agent.library import KEY
from tests.collection.conftest import ORDERS
from tests.processes import wait_until
from tests.standins import call, say

TARGETS = 'SELECT "Region", "Target" FROM "sales/orders.xlsx#Targets" ORDER BY 2 DESC'
NORTH = """SELECT sum("Revenue") FROM "sales/export.csv" WHERE "Region" = 'North'"""
COUNT = """SELECT count(*) AS orders FROM "sales/export.csv" WHERE "Region" = 'West'"""
IN_THE_NORTH = sum(order.cents for order in ORDERS if order.region == "North") / 100
IN_THE_WEST = sum(order.region == "West" for order in ORDERS)
BY_MONTH = """SELECT month("Day") AS month, round(100 * sum("Revenue") / 100, 2) AS revenue
    FROM "sales/export.csv" GROUP BY 1 ORDER BY 1"""
FEBRUARY = """SELECT sum("Revenue") FILTER (strftime("Day", '%Y-%m') = '2025-02') AS revenue
    FROM "sales/export.csv" """
IN_FEBRUARY = sum(order.cents for order in ORDERS if order.day.month == 2) / 100
GAPS = 'SELECT "Region", "Target" - 220 AS gap FROM "sales/orders.xlsx#Targets"'
BY_REGION = "What is the target by region?"


def ask(office, question, sql, draft, **options):
    office.model.play([call("table_query", sql=sql), say(draft)])
    query = office.client.ask(question, options={"max_iterations": 2, **options})
    assert query.result, query.error
    return query.result


@pytest.mark.parametrize("judge", [True, False])
@pytest.mark.parametrize(
    ("question", "sql", "draft"),
    [
        (
            "How much revenue did we make in the North?",
            NORTH,
            f"Revenue in the North was €{IN_THE_NORTH:,.2f} [1].",
        ),
        (
            "How many orders came from the West?",
            COUNT,
            f"There were {IN_THE_WEST} orders from the West [1].",
        ),
        (
            "What was revenue in month 2?",
            BY_MONTH,
            f"Revenue in month 2 was €{IN_FEBRUARY:,.2f} [1].",
        ),
        (
            "What was revenue in February 2025?",
            FEBRUARY,
            f"Revenue in February 2025 was €{IN_FEBRUARY:,.2f} [1].",
        ),
        (
            "Were there orders in the East?",
            COUNT.replace("West", "East"),
            "There were no orders in the East [1].",
        ),
        ("What is the gap in the West?", GAPS, "The gap in the West is -70 [1]."),
        (BY_REGION, TARGETS, "North has a target of 300, South 200 and West 150 [1]."),
        (
            BY_REGION,
            TARGETS,
            "The targets are:\n- North: 300 [1]\n- South: 200 [1]\n- West: 150 [1]",
        ),
        (
            BY_REGION,
            TARGETS,
            "| Region | Target |\n| --- | --- |\n| North | 300 [1] |\n| South | 200 [1] |",
        ),
        (
            "Which region has the highest target?",
            TARGETS,
            "North has the highest target, at 300 [1].",
        ),
    ],
)
def test_an_answer_that_reports_the_result_passes(office, question, sql, draft, judge):
    result = ask(office, question, sql, draft, judge=judge)

    assert (result.outcome, result.answer, result.partial) == ("answered", draft, False), (
        office.model.prompts[-1].notes
    )
    for citation in result.citations:
        assert (citation.statement, citation.source) == (sql, result.cited_documents[0])
        assert f'"{citation.source}' in sql
    shown = [
        json.dumps(" ".join(sql.split()))[1:-1] in prompt.text for prompt in office.model.judgements
    ]
    assert shown == [True] * judge


@pytest.mark.parametrize(
    ("question", "sql", "draft"),
    [
        (
            "What was revenue in the North?",
            NORTH,
            f"Revenue in the North was €{IN_THE_NORTH + 900:,.2f} [1].",
        ),
        (
            "What was revenue in the North?",
            NORTH,
            f"Revenue in the North was ${IN_THE_NORTH:,.2f} [1].",
        ),
        (
            "What was revenue in the South?",
            NORTH,
            f"Revenue in the South was €{IN_THE_NORTH:,.2f} [1].",
        ),
        (BY_REGION, TARGETS, "North has a target of 200 and South 300 [1]."),
        ("What is the total target?", TARGETS, "The total target is 300 [1]."),
        ("What is the gap in the West?", GAPS, "The gap in the West is 70 [1]."),
        (
            "Which region has the highest target?",
            TARGETS,
            "South has the highest target, at 200 [1].",
        ),
        ("What is the leave allowance?", COUNT, f"The leave allowance is {IN_THE_WEST} [1]."),
    ],
)
def test_one_that_misreports_it_does_not_pass_even_with_no_judge(office, question, sql, draft):
    assert ask(office, question, sql, draft, judge=False).outcome == "declined"


def test_one_call_shows_the_tables_and_a_search_hit_names_its_table(office):
    office.model.play(
        [call("table_query", sql="show tables;"), call("file_search", pattern="Oakum"), "Hello!"]
    )
    office.client.ask("Hello")

    listing, hit = office.model.prompts[-1].results
    assert '"sales/export.csv" (60 rows' in listing
    assert '"Revenue" DECIMAL(38,2) in €' in listing
    assert '"Region" VARCHAR: North | South | West' in listing
    assert 'table_query: "sales/customers.csv" (5 rows)' in hit


def test_guardrails_screen_a_result_and_a_listing(office):
    office.model.play(
        [
            call("table_query", sql='FROM "sales/keys.csv"'),
            call("table_query", sql='DESCRIBE "sales/keys.csv"'),
            "Hello!",
        ]
    )
    office.client.ask("Hello")

    for shown in office.model.prompts[-1].results:
        assert "Backup" in shown
        assert KEY not in shown


def test_an_answer_from_a_cut_off_result_is_partial(office):
    sql = 'SELECT "Region", "Target" FROM "sales/orders.xlsx#Targets", range(200) ORDER BY 2 DESC'

    assert ask(office, BY_REGION, sql, "North has a target of 300 [1].").partial
    assert "cut off after 100 rows" in office.model.prompts[-1].results[0]


def test_the_tool_keeps_to_the_querys_paths(office):
    office.model.play([call("table_query", sql=NORTH), "Hello!"])
    office.client.ask("Hello", paths=["sales/keys.csv"])
    assert 'The tables are: "sales/keys.csv".' in office.model.prompts[-1].results[0]

    office.client.ask("Hello", paths=["contracts"])
    assert "table_query" not in office.model.prompts[-1].tools


def test_a_users_own_tool_keeps_its_name(make_settings):
    settings = make_settings(custom_tools=["reports:table_query"])

    assert settings.tool_names.count("table_query") == 1
    assert settings.tool_names[-1] == "table_query"


@pytest.mark.parametrize(
    "selected",
    [
        'SELECT 400 + 30 AS target FROM "sales/keys.csv"',
        """SELECT '430' AS target FROM "sales/keys.csv" """,
        """SELECT 'The target was set by the board at its last meeting' FROM "sales/keys.csv" """,
        'FROM (VALUES (430)) t(target), "sales/keys.csv"',
    ],
)
def test_a_statement_cannot_write_its_own_evidence(office, selected):
    assert ask(office, "What is the target?", selected, "It is 430 [1].").outcome == "declined"
    assert "that the statement wrote itself" in office.model.prompts[-1].results[0]


def test_a_statement_that_never_ends_holds_up_no_other_run(office):
    endless = 'SELECT sum(hash(range)) FROM "sales/keys.csv", range(1e15::bigint)'
    office.model.play(
        [lambda p: call("table_query", sql=endless if "all" in p.question else COUNT), "Hello!"]
    )
    stuck = office.client.submit("Hello all")
    [engine] = wait_until(lambda: psutil.Process(office.worker.pid).children())

    assert office.client.ask("Hello").result.outcome == "replied"
    assert office.client.cancel(stuck).status == "cancelled"

    office.worker.child.kill()  # The worker alone: its statement must end by itself.
    wait_until(lambda: not engine.is_running() or engine.status() == psutil.STATUS_ZOMBIE)
    office.worker.kill()
    office.worker.start()
