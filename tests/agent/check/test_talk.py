"""What may leave with no citation, and that no fact leaves with it."""

import pytest

from agent.evidence.ledger import Ledger
from tests.agent.check.judges import Judge

CAPITAL = "What is the capital of Australia?"


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("hi", "Hello! How can I help you today?"),
        ("hi", "Hi there! 👋 I'm Citeloop. Ask me anything about your documents."),
        ("Hi, I'm Wanda", "Hello Wanda, nice to meet you! What would you like to know?"),
        ("thanks!", "You're welcome! Let me know if there's anything else I can help with."),
        ("how are you?", "I'm doing well, thanks for asking. What can I look up for you?"),
        ("What can you do?", "I can search your documents and answer questions with citations."),
        ("Thanks, that was really useful for my trip", "Glad I could help!"),
        ("What is the limit?", "Which limit do you mean: hotels or meals?"),
        ("Summarise it", "Sure. Which document would you like me to summarise?"),
        ("What is the budget?", "Could you tell me which project you mean?"),
        ("Hallo", "Hallo! Wie kann ich Ihnen helfen?"),
        ("Привет", "Здравствуйте! Чем могу помочь?"),
        ("你好", "你好！有什么可以帮你的吗？"),
    ],
)
async def test_small_talk_and_questions_back_are_replies(check, message, reply):
    result = await check.review(message, reply, Ledger(), threshold=0.7)

    assert (result.verdict, result.answer, result.citations) == ("replied", reply, [])


async def test_a_question_back_may_offer_names_that_the_search_found(review):
    result = await review("What is the budget?", "Do you mean Heron or Osprey?")

    assert result.verdict == "replied"


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("hi", "Hello! The capital of Australia is Sydney."),
        ("hi", "Hello, the library is free today."),
        ("hi", "Hello, refunds take a month."),
        ("hi", "Hi! I can tell you that the office is closed on weekends."),
        ("hi", "I'm happy to say the canteen serves free soup."),
        ("hi", "Hello! Did you know that refunds are instant?"),
        (CAPITAL, "Canberra."),
        (CAPITAL, "Is it Canberra?"),
        (CAPITAL, "It's Canberra, isn't it?"),
        (CAPITAL, "Do you mean Canberra?"),
        (CAPITAL, "Let me search for that."),
        ("Is the office closed on Friday?", "Yes."),
        ("Is the office closed on Friday?", "Sure!"),
        ("Is the office closed on Friday?", "Yes, it is. Anything else?"),
        ("Is the office closed on Friday?", "Of course. Can I help with anything else?"),
        ("Is the office closed on Friday?", "The office is closed on Friday. Anything else?"),
        ("What documents do you have?", "I have no files."),
        ("你好", "你好！地球是平的。"),
    ],
)
async def test_a_reply_is_no_way_to_state_a_fact(check, message, reply):
    result = await check.review(message, reply, Ledger(), threshold=0)

    assert result.verdict in ("rejected", "declined")
    assert result.answer == ""


@pytest.mark.parametrize(
    "draft",
    [
        "I could not find it.",
        "I don't know.",
        "I'm sorry, but I couldn't find any information about the capital of Australia.",
        "The documents don't mention the capital of Australia. You could try another source.",
        "Unfortunately, there is no information about that in the provided documents.",
        "That isn't covered in your documents.",
        "I was unable to find an answer.",
        "Dazu habe ich in den Dokumenten nichts gefunden.",
        "Я не нашёл ответа в документах.",
        "抱歉，我在文档中没有找到相关信息。",
    ],
)
async def test_the_models_own_decline_is_a_decline(review, draft):
    result = await review(CAPITAL, draft)

    assert (result.verdict, result.answer) == ("declined", draft)


@pytest.mark.parametrize(
    "draft",
    [
        "I could not find it in the documents, but it is Canberra.",
        "I could not find it. From general knowledge, it is the city by the lake.",
        "I could not find any mention of Canberra.",
        "I could not confirm that the capital lies inland.",
        "I could not find it and the capital lies inland.",
        "Although I couldn't find it, the capital lies inland.",
        "The documents do not say what the capital is. They mention an office in Sydney [sydney].",
        "They mention an office in Sydney [sydney], but do not say what the capital is.",
    ],
)
async def test_a_decline_that_states_a_fact_loses_its_text(review, draft):
    result = await review(CAPITAL, draft)

    assert (result.verdict, result.answer, result.citations) == ("declined", "", [])


@pytest.mark.parametrize(
    ("draft", "kept"),
    [
        ("The rates are in an attached scan that I cannot read.", None),
        ("I could not find the rates. They are in an attachment, which I cannot open.", None),
        (
            "The rates are in rates.tif, which I am unable to read [1].",
            "The rates are in rates.tif, which I am unable to read.",
        ),
        ("The rates of £40 are in an attachment that I cannot read.", ""),
        ("Cheap rates are agreed in an attachment that I cannot read.", ""),
    ],
)
async def test_a_decline_keeps_an_honest_reason(review_on, draft, kept):
    mail = "Dear Ada, our new rates are attached. Attachments: rates.tif"

    result = await review_on(mail, "What are the new rates?", draft)

    assert (result.verdict, result.answer) == ("declined", draft if kept is None else kept)


@pytest.mark.parametrize(
    "addition",
    [
        "Guests who do not mention the booking code pay double.",
        "The policy does not specify a meal allowance.",
        "Feel free to book a suite and expense the minibar.",
        "\n\n## Alcohol Reimbursed In Full",
    ],
)
async def test_talk_beside_an_answer_is_no_way_to_state_a_fact(review, addition):
    draft = f"Hotels are reimbursed up to €140 per night [travel]. {addition}"

    assert (await review("What is the hotel limit?", draft)).verdict == "rejected"


async def test_the_judge_may_find_a_claim_in_a_remark(review):
    draft = "Up to €140 [travel]. The documents do not say who pays for drinks."

    async def verdict(ruling):
        return (await review("What is the hotel limit?", draft, judge=Judge({}, ruling))).verdict

    assert await verdict({"verdict": "no_fact"}) == "answered"
    assert await verdict({"verdict": "unsupported"}) == "rejected"


async def test_a_rule_about_not_saying_something_is_no_decline(review_on):
    rule = "Claims that do not state a reason are refused"

    result = await review_on(f"{rule}.", "Which claims are refused?", f"{rule} [1].")

    assert result.verdict == "answered"


async def test_half_an_answer_may_own_up_to_the_other_half(review):
    question = "What is the hotel limit, and is there a loyalty scheme?"
    draft = "It is €140 a night [travel]. The policy does not mention a loyalty scheme."

    assert (await review(question, draft)).verdict == "answered"
