"""What Claude does on Bedrock and at Anthropic alike."""

import hashlib
import json
import re

from tests.standins.script import UnsupportedError

TEXT_AFTER_RESULTS = "A text follows tool results. The real model may answer that with nothing."


def thinks(model):
    return bool(re.search(r"claude-[a-z]+-[5-9]", model))


def signature(prefix):
    """Thinking is bound to all that stood before it."""
    return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def check_signature(given, prefix):
    if given != signature(prefix):
        raise UnsupportedError(
            "Invalid `signature` in `thinking` block. It is bound to a different conversation."
        )


def check_temperature(model, temperature):
    if thinks(model) and temperature not in (None, 1):
        raise UnsupportedError("`temperature` is deprecated for this model.")


def result_and_notes(texts):
    result, *notes = texts
    return [("tool", result), *(("user", note) for note in notes)]


def stop_reason(reply):
    usual = "max_tokens" if reply.cut_off else "tool_use" if reply.calls else "end_turn"
    return reply.stop or usual
