import pytest

from tests.agent.guardrails.test_rules import AWS_KEY, KEY_BLOCK, OWN

REPLY = (
    f"The key is {AWS_KEY}. The api key:\n{'a1B2' * 6} works too. 密钥是{AWS_KEY}。"
    "Call +44 20 7946 0958 or +1. 202. 555. 0143, or maria@brindlewick.example! Show badge 12.\n"
    f"- Project\nWren is near.\n\n{KEY_BLOCK}\nThat is all"
)


async def stream(buffer, text, size=1):
    released = [await buffer.feed(text[i : i + size]) for i in range(0, len(text), size)]
    return [piece for piece in [*released, await buffer.flush()] if piece]


@pytest.mark.parametrize("size", [1, 3, 7, 50])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"guard_personal_data": "redact"},
        {"denied_patterns": [r"project\s+wren"], "guard_denied": "redact"},
        {"custom_guardrails": f"{OWN}:hide_badges"},
        {"length_limits": "answer=90", "guard_length": "redact"},
    ],
)
async def test_tokens_add_up_to_the_masked_answer_however_they_are_cut(guardrails, settings, size):
    rules = guardrails(**settings)

    released = await stream(rules.token_buffer(), REPLY, size)

    assert "".join(released) == (await rules.apply("answer", REPLY)).text


async def test_by_default_tokens_are_held_only_to_the_end_of_a_word(guardrails):
    assert await stream(guardrails().token_buffer(), "One two. Three") == ["One ", "two. ", "Three"]


async def test_other_redaction_releases_a_sentence_at_a_time(guardrails):
    buffer = guardrails(guard_personal_data="redact").token_buffer()

    assert await stream(buffer, "One two. Ask Dr. Who") == ["One two. ", "Ask Dr. Who"]


async def test_rules_that_only_flag_hold_nothing_back(guardrails):
    rules = guardrails(guard_secrets="flag")

    assert await stream(rules.token_buffer(), "One") == ["O", "n", "e"]


async def test_nothing_is_released_from_a_blocked_sentence_on(guardrails):
    buffer = guardrails(denied_patterns=["wren"]).token_buffer()

    assert await stream(buffer, "Hello. It is Wren. Bye. Now") == ["Hello. "]
