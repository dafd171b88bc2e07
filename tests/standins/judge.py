"""Replies for a scripted judge, made from the claims and evidence that its request holds."""

import json
import re


def passes(prompt):
    """Support every claim, by the sentence of each cited evidence that shares most of its words."""
    return rules()(prompt)


def rules(*, against=None, reason="The evidence says otherwise.", **fields):
    """Like `passes`, but a claim that holds the words `against` is unsupported.

    `fields` replace those of every ruling, such as `formulas=["240 + 180"]`.
    """

    def reply(prompt):
        material = json.loads(prompt.messages[-1][1])
        sentences = {
            name: text for one in material["evidence"] for name, text in one["sentences"].items()
        }
        rulings = [_ruling(claim, sentences) | fields for claim in material["claims"]]
        for claim, ruling in zip(material["claims"], rulings, strict=True):
            if against and against in claim["text"]:
                ruling.update(verdict="unsupported", reason=reason)
        return json.dumps({"claims": rulings}, ensure_ascii=False)

    return reply


def _ruling(claim, sentences):
    words = _words(claim["text"])

    def closest(n):
        own = [name for name in sentences if name.startswith(f"{n}-")]
        return max(own, key=lambda name: len(words & _words(sentences[name])), default=None)

    return {
        "claim": claim["claim"],
        "sentences": [*filter(None, map(closest, claim["cites"]))],
        "verdict": "supported" if claim["cites"] else "no_fact",
        "answers_question": True,
    }


def _words(text):
    return set(re.findall(r"\w+", text.casefold()))
