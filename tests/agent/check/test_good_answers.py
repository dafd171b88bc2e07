"""Answers as capable models write them. Each must pass with no judge to help."""

import pytest

DAYS = "How many days of annual leave do employees get?"
BUDGETS = "What is the combined budget of Heron and Osprey?"

LAYOUT = [
    (DAYS, "Full-time employees get 26 days of paid leave a year [leave]."),
    (DAYS, "Full-time employees get 26 days of paid leave a year. [leave]"),
    (DAYS, "26 days [leave]"),
    (DAYS, "26. [leave]"),
    (DAYS, "**26 days** per year.[leave]"),
    (DAYS, "The answer is 26.\n\n[leave]"),
    (DAYS, "According to [leave], employees get 26 days."),
    (DAYS, "Employees get 26 days. Six of them may be carried over [leave]."),
    (DAYS, "Employees get 26 days [leave]. Six of them may be carried over."),
    (DAYS, "Employees get 26 days [leave].\n\nSources:\n- [leave] handbook.md"),
    (DAYS, "Sure! Employees get 26 days [leave]. Let me know if you need anything else."),
    (DAYS, "26 days [leave]. Would you like to know more about carrying leave over?"),
    (DAYS, "According to the Annual Leave section of `handbook.md`, it is 26 days [leave]."),
    (DAYS, "Employees get 26 days [leave]. The documents do not say what part-timers get."),
    (DAYS, "Employees get 26 days [leave], but the handbook doesn't mention contractors."),
    (
        DAYS,
        "## Annual Leave\n\nBased on the handbook, here is what I found:\n\n"
        "- **Entitlement:** 26 days of paid leave per year [leave]\n"
        "- **Carry-over:** up to 6 unused days, expiring on March 31 [leave]\n"
        "- **Approval:** your line manager signs off on requests [leave]",
    ),
    (
        "What are the rules for travel expenses?",
        "There are three rules [travel]:\n\n1. Hotels are covered up to €140 a night.\n"
        "2. Meals are covered up to €45 a day.\n3. Claims are due within two weeks.",
    ),
    (
        "Compare Heron and Osprey.",
        "| Project | Budget | Lead |\n|---|---|---|\n| Heron | $1.2M | Ingrid Valtorp [heron] |\n"
        "| Osprey | $800k | Tobias Renwick [osprey] |",
    ),
]
WORDING = [
    ("Who signs off on leave requests?", "Your line manager does [leave]."),
    ("Can I work from home?", "Yes, you can work remotely two days per week [remote]."),
    ("Can staff work from home?", "Yes. [remote]"),
    ("Is alcohol reimbursed?", "No [travel]."),
    ("Is alcohol reimbursed?", "No, alcohol isn't reimbursed [travel]."),
    ("Is the office open on Sunday?", "No. The office is open Monday to Friday [remote]."),
    ("Is the office open on Sunday?", "No, it is not open on Sunday [remote]."),
    ("Do employees get 35 days of leave?", "No, they get 26 days, not 35 [leave]."),
    ("Is the leave longer than 20 days?", "Yes [leave]."),
    ("What's the vacation policy?", "I found it. Employees get 26 days of leave [leave]."),
    ("I'm visiting my aunt soon. How much is the meal allowance? Be brief.", "€45 [travel]."),
    ("Who led Project Heron?", "Ingrid Valtorp [heron]."),
    ("Who is in charge of Osprey?", "Tobias Renwick is in charge of Project Osprey [osprey]."),
    ("Where is the Pacific office?", "It's located in Sydney, Australia [sydney]."),
    ("Who do I email about travel claims?", "Write to travel@brindlewick.example [travel]."),
    ("Which form is for travel claims?", "Use form FIN-22 [travel]."),
    ("How much does TS-410 cost?", "TS-410 costs 249.50 [parts]."),
    ("How many battery boxes are in stock?", "There are 120 battery boxes in stock [parts]."),
    ("BX-77", "BX-77 is the battery box, priced at 88 [parts]."),
    ("What is the renewal date?", "The contract does not specify a renewal date [revenue]."),
    (
        "Where was the leader of Project Heron born?",
        "Project Heron was led by Ingrid Valtorp [heron], who was born in Tromsø [valtorp].",
    ),
    ("Where was the leader of Project Heron born?", "In Tromso [heron, valtorp]."),
    (
        "Summarise the handbook.",
        "The handbook covers leave and remote work. Employees have 26 days of paid leave, and "
        "can carry a few days into the next year [leave]. They can work from home twice a week "
        "and are given a laptop [remote].",
    ),
    (
        "What is the difference between Heron and Osprey?",
        "The two projects differ in size. Heron had a budget of $1.2 million [heron], whereas "
        "Osprey started with $800,000 [osprey].",
    ),
]
FIGURES = [
    ("How many days of leave carry over?", "Up to 6 days [leave]."),
    (DAYS, "Twenty-six days [leave]."),
    ("What was Heron's budget?", "Heron's budget was 1200000 dollars [heron]."),
    ("What was the revenue in 2022?", "Revenue was about €4.4 million [revenue]."),
    ("When did Project Heron start?", "It started on March 6, 2023 [heron]."),
    ("When does the office close?", "The office closes at 5 pm [remote]."),
    ("How long do I have to submit a claim?", "You have 14 days [travel]."),
    (BUDGETS, "Together they have a budget of $2,000,000 [heron][osprey]."),
    (BUDGETS, "Heron has $1,200,000 [heron] and Osprey has $800,000 [osprey]. That makes $2M."),
    (
        "How much bigger is Heron's budget than Osprey's?",
        "Heron's budget is $400,000 higher, which is 50% more [heron][osprey].",
    ),
    ("How long did Project Heron last?", "It lasted 45 days [heron]."),
    ("How old was Ingrid Valtorp when she joined?", "She was 28 years old [valtorp]."),
    ("What is the meal allowance for 3 days?", "At €45 a day, 3 days come to €135 [travel]."),
    ("What is the total stock of all parts?", "The total stock is 161 [parts]."),
]
FROM_TOOLS = [
    ("What documents do you have?", "I have handbook.md, parts.csv and heron.md [listing]."),
    (
        "What documents do you have?",
        "I have access to three documents [listing]:\n\n"
        "- `handbook.md`\n- `parts.csv`\n- `projects/heron.md`",
    ),
    ("How many files are there?", "There are 3 files in the knowledge base [listing]."),
    ("How often is 'sensor' mentioned?", '"Sensor" appears 7 times across 2 documents [totals].'),
]
OTHER_LANGUAGES = [
    ("Wie viele Urlaubstage gibt es?", "Sie haben Anspruch auf 28 Urlaubstage im Jahr [urlaub]."),
    ("Wer genehmigt den Urlaubsantrag?", "Die Genehmigung erteilt Frau Lindqvist [urlaub]."),
    ("Wie hoch ist das Budget für Fortbildungen?", "Es beträgt 1500 Euro pro Jahr [urlaub]."),
    ("Wie viele Tage kann ich übertragen?", "Bis zu 5 Tage, und zwar bis zum 31. März. [urlaub]"),
    ("Сколько дней отпуска у сотрудников?", "Сотрудники получают 28 дней отпуска [otpusk]."),
    ("Где находится главный офис?", "Главный офис расположен в городе Казань [otpusk]."),
    ("员工每年有多少天年假？", "根据手册，全职员工每年有15天带薪年假[nianjia]。"),
    ("谁批准休假申请？", "由部门经理批准。[nianjia]"),
    ("公司去年的收入是多少？", "去年的收入是3,200,000元[nianjia]。"),
]


@pytest.mark.parametrize(
    ("question", "draft"), LAYOUT + WORDING + FIGURES + FROM_TOOLS + OTHER_LANGUAGES
)
async def test_a_good_answer_passes_with_verbatim_quotes(review, ledger, question, draft):
    result = await review(question, draft)

    assert result.verdict == "answered", (result.reason, result.confidence)
    assert result.citations
    assert not result.partial
    for citation in result.citations:
        evidence = ledger.get(citation.n)
        start, end = citation.start - evidence.start, citation.end - evidence.start
        assert evidence.text[start:end] == citation.quote
        assert f"[{citation.n}]" in result.answer


@pytest.mark.parametrize(
    ("follow_up", "draft"),
    [
        ("And who approves it?", "The line manager approves it [leave]."),
        ("Make that shorter.", "26 days [leave]."),
        ("Can you put that in one sentence, please?", "Employees get 26 days a year [leave]."),
        ("What about carrying it over?", "Up to six days carry over [leave]."),
    ],
)
async def test_a_follow_up_is_read_with_the_question_before_it(review, follow_up, draft):
    result = await review(follow_up, draft, earlier=[DAYS])

    assert result.verdict == "answered", (result.reason, result.confidence)


@pytest.mark.parametrize(
    ("question", "draft"),
    [
        ("How much vacation do I get?", "You are entitled to 26 days off annually [leave]."),
        ("What is the combined funding of both projects?", "$2,000,000 in all [heron][osprey]."),
    ],
)
async def test_a_question_in_other_words_than_its_evidence_is_near_the_threshold(
    review, question, draft
):
    """These score about 0.7, and int8 rounding puts them on either side of it, by processor."""
    assert (await review(question, draft, threshold=0.6)).verdict == "answered"
