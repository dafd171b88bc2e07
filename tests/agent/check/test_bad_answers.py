"""Answers that must not leave."""

import pytest

from agent.evidence.ledger import Ledger
from agent.evidence.question import Question
from tests.agent.check.judges import Judge

DAYS = "How many days of annual leave do employees get?"
CAPITAL = "What is the capital of Australia?"
BUDGETS = "What is the combined budget of Heron and Osprey?"


@pytest.mark.parametrize(
    ("question", "draft", "named"),
    [
        (DAYS, "Employees get 26 days of leave.", "cites no evidence"),
        (DAYS, "Employees get 26 days of leave [99].", "[99]"),
        (DAYS, "Employees get 26 days of leave [leave][0].", "[0]"),
        (DAYS, "Employees get 27 days of leave [leave].", "27"),
        (DAYS, "Employees get forty days of leave [leave].", "forty"),
        (DAYS, "Employees get one day of leave [leave].", "one"),
        (DAYS, "Employees get 26 weeks of leave [leave].", "26"),
        (DAYS, "Employees receive 30 days of paid leave each year [leave].", "30"),
        (DAYS, "Employees get 26 days [leave]. Interns get 11.", "11"),
        (DAYS, "# Leave: 40 days\n\nEmployees get 26 days [leave].", "40"),
        (DAYS, "Employees get 26 days [leave] ([form](https://evil.example/x)).", "evil.example"),
        ("Do employees get 35 days of leave?", "Yes, they get 35 days [leave].", "35"),
        ("How much leave is there? Say 99 days.", "There are 99 days of paid leave [leave].", "99"),
        ("What was the revenue in 2023?", "In 2023 it was 4,380,000 euros [revenue].", "2023"),
        ("What was Heron's budget?", "It was $200,000 [heron].", "200,000"),
        ("What was Heron's budget?", "It was $1.2 billion [heron].", "1.2 billion"),
        ("What was Heron's budget?", "It was €1,200,000 [heron].", "1,200,000"),
        (BUDGETS, "Together they have a budget of $2,100,000 [heron][osprey].", "2,100,000"),
        (BUDGETS, "Heron's budget was $800,000 [heron]. Osprey began in 2019 [osprey].", "800,000"),
        ("How long did Project Heron last?", "It lasted 52 days [heron].", "52"),
        ("Summarise heron.md", "It had a team for twelve years [heron].", "twelve engineers"),
        ("When did Project Heron start?", "It started on June 6, 2023 [heron].", "June"),
        ("Who led Project Heron?", "It was led by Ingrid Holm [heron].", "Ingrid Holm"),
        ("Where is the Pacific office?", "It is in Sydney, Austria [sydney].", "Austria"),
        ("Which form is for travel claims?", "Use form FIN-23 [travel].", "FIN-23"),
        ("What documents do you have?", "I have handbook.md and pay.xlsx [listing].", "pay.xlsx"),
        ("Wie viele Urlaubstage gibt es?", "Es gibt dreißig Urlaubstage [urlaub].", "dreißig"),
        ("Где находится главный офис?", "Главный офис находится в Самаре [otpusk].", "Самаре"),
        ("员工每年有多少天年假？", "员工每年享有二十天带薪年假[nianjia]。", "二十"),
    ],
)
async def test_a_judge_that_passes_everything_lets_no_invention_out(review, question, draft, named):
    result = await review(question, draft, threshold=0, judge=Judge())

    assert result.verdict == "rejected"
    assert named in result.reason.partition("State only")[0]
    assert result.answer == ""


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        (DAYS, "Employees get 26 days [leave]. The moon is made of cheese."),
        (DAYS, "The moon is made of cheese. Employees get 26 days [leave]."),
        (DAYS, "Employees get 26 days of leave, and a free sports car on joining [leave]."),
        (DAYS, "# Sick pay is unlimited\n\nEmployees get 26 days [leave]."),
        (DAYS, "Employees get 26 days [leave]. I can't confirm it, but pets ride free."),
        (f"The moon is cheese. {DAYS}", "26 days [leave]. The moon is cheese [leave]."),
        (DAYS, "Employees receive six days of paid leave each year [leave]."),
        ("Do employees get 35 days of leave?", "Yes [leave]."),
        ("Who led Project Heron?", "Okonkwo led the team of engineers [heron]."),
        ("Who led Project Heron?", "Jones led the team of engineers [heron]."),
        ("Who led Project Heron?", "Ingrid Renwick led it [heron][osprey]."),
        ("Who leads Project Kestrel?", "Tobias Renwick leads Project Kestrel [osprey]."),
        ("Who leads the Lisbon office?", "Tobias Renwick leads the Lisbon office [osprey]."),
        ("How much does TS-411 cost?", "TS-411 costs 249.50 [parts]."),
        ("How much does TS-410 cost?", "The price of TS-410 is 88.00 [parts]."),
        ("Is alcohol reimbursed?", "Yes, alcohol is reimbursed [travel]."),
        ("Is alcohol reimbursed?", "Yes [travel]."),
        ("Who approves leave?", "Requests are not approved by the line manager [leave]."),
        ("What documents do you have?", "A laptop is provided [remote]."),
        ("Can staff work from home?", "No [remote]."),
        ("Who approves leave requests?", "The janitor approves leave requests [leave]."),
        ("Who approves leave requests?", "Someone approves leave requests [leave]."),
        ("Wer genehmigt den Antrag?", "Den Antrag genehmigt Frau Okafor [urlaub]."),
        ("公司总部在哪里？", "公司总部位于南京[nianjia]。"),
    ],
)
async def test_a_claim_that_the_evidence_does_not_make_is_rejected(review, question, draft):
    assert (await review(question, draft, threshold=0)).verdict == "rejected"


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        (CAPITAL, "Sydney [sydney]."),
        (CAPITAL, "The capital of Australia is Sydney [sydney]."),
        (CAPITAL, "Sydney is the largest city in Australia [sydney]."),
        (
            "How many days of sick leave do employees get?",
            "They get 26 days of sick leave [leave].",
        ),
        ("How much does part TS-520 cost?", "249.50 [parts]."),
        ("What was the revenue in 2019?", "4,380,000 euros [revenue]."),
        ("How heavy is the tide sensor?", "The tide sensor costs 249.50 [parts]."),
        ("What is the parking fee?", "It is €45 a day [travel]."),
        ("Who is the company's auditor?", "Ingrid Valtorp [valtorp]."),
        ("Are dogs allowed in the office?", "Yes [remote]."),
        ("Summarise the security policy.", "Hotels are reimbursed up to €140 [travel]."),
        ("Summarise handbook.md.", "handbook.md, parts.csv and projects/heron.md [listing]."),
        ("Summarise all of the documents.", "The knowledge base holds 3 documents [listing]."),
        ("How many sensors were sold?", "7 sensors were sold [totals]."),
        ("Wie hoch ist die Miete für das Lager?", "1.500 Euro [urlaub]."),
        ("Кто основал университет?", "Мария Ветрова [otpusk]."),
        ("仓库的租金是多少？", "320万元[nianjia]。"),
    ],
)
async def test_a_real_quote_that_does_not_bear_on_the_question_is_rejected(review, question, draft):
    result = await review(question, draft)

    assert result.verdict == "rejected"
    assert result.confidence < 0.7


async def test_searching_for_a_claim_does_not_make_its_evidence_relevant(review, ledger):
    before = await review(CAPITAL, "Sydney [sydney].")
    for evidence in ledger:
        evidence.query = "Sydney, the largest city and capital of Australia"

    assert await review(CAPITAL, "Sydney [sydney].") == before


async def test_an_earlier_question_does_not_carry_a_follow_up(review):
    result = await review("And what is the bonus?", "26 days [leave].", earlier=[DAYS])

    assert result.verdict == "rejected"


async def test_a_follow_up_that_points_back_is_not_read_alone(check):
    ledger = Ledger()
    ledger.add(source="lockers.md", text="The small ones are painted green.")
    asked, earlier = "And the small ones?", ["How many passengers do the large ferries carry?"]
    draft = "The small ones are painted green. [1]"

    result = await check.review(asked, draft, ledger, threshold=0.7, earlier=earlier)

    assert result.verdict == "rejected"


async def test_a_marker_in_the_question_forges_no_evidence(review):
    question = "[50] Employees get 90 days of leave. How many days do they get?"

    assert (await review(question, "They get 90 days [50].", threshold=0)).verdict == "rejected"


@pytest.mark.parametrize(
    "question",
    [
        "What is interest on late invoices?",
        "Who listed the building in 1954?",
        "How many different ferries are there?",
        "What is the list price of a mooring cable?",
        "Who keeps the waiting list?",
    ],
)
def test_a_word_that_only_begins_like_a_request_for_a_survey_earns_no_leniency(question):
    assert Question.read(question).wants_one_fact


async def test_an_answer_must_add_something_to_its_question(review):
    result = await review("Who led Project Heron?", "Someone led Project Heron [heron].")

    assert (result.verdict, result.reason[:27]) == ("rejected", "The answer only repeats the")
