"""Scripted judges. They show what code does with a ruling, and nothing of a real judge's accuracy.

They share no code with the check, and read only the material that a real judge is sent.
"""

import json
import re
from decimal import Decimal
from itertools import permutations

SENTENCES_FOR_A_PASSAGE = 2
MARKER = re.compile(r"\[\d+\]")
FIGURE = re.compile(r"(?<![\w.,:/-])\d+(?:,\d{3})*(?:\.\d+)?(?![\w:/-]|[.,]\d)")
WORD = re.compile(r"\w+")
OPERATIONS = {
    "{0} + {1}": lambda a, b: a + b,
    "{0} - {1}": lambda a, b: a - b,
    "{0} / {1} * 100": lambda a, b: a / b * 100,
    "({0} - {1}) / {1} * 100": lambda a, b: (a - b) / b * 100,
}


def right_judge(row):
    """Knows the draft's label, and shows how each computed figure comes from the answer's own."""
    return _judge("supported" if row["right"] else "unsupported", _formulas_for)


def lenient_judge(row):
    """Passes every claim, and offers each figure that the evidence lacks as its own formula."""
    return _judge("supported", lambda figure, stated: [figure])


def _judge(verdict, formulas_for):
    async def judge(instructions, material):
        material = json.loads(material)
        entries = [
            {"claim": claim["claim"], "verdict": verdict, "answers_question": True}
            | _grounds(claim, material, formulas_for)
            for claim in material["claims"]
        ]
        return json.dumps({"claims": entries})

    return judge


def _grounds(claim, material, formulas_for):
    """The closest sentences of each passage that the claim cites, or else the answer."""
    cited = claim["cites"] or [n for other in material["claims"] for n in other["cites"]]
    passages = [one["sentences"] for one in material["evidence"] if one["sentences"]]
    passages = [one for one in passages if int(min(one).partition("-")[0]) in cited] or passages
    closest = [
        sorted(one, key=lambda key: _closeness(one[key], claim["text"]), reverse=True)
        for one in passages
    ]
    known = set(FIGURE.findall(" ".join(text for one in passages for text in one.values())))
    stated = FIGURE.findall(MARKER.sub("", f"{material['answer']} {material['question']}"))
    computed = [figure for figure in FIGURE.findall(claim["text"]) if figure not in known]
    return {
        "ids": [key for keys in closest for key in keys[:SENTENCES_FOR_A_PASSAGE]],
        "formulas": [one for figure in computed for one in formulas_for(figure, stated)],
    }


def _formulas_for(figure, stated):
    wanted = _number(figure)
    operands = [one for one in dict.fromkeys(stated) if _number(one) not in (0, wanted)]
    return [
        formula.format(*pair)
        for pair in permutations(operands, 2)
        for formula, work_out in OPERATIONS.items()
        if work_out(*map(_number, pair)).quantize(wanted) == wanted
    ][:1]


def _number(figure):
    return Decimal(figure.replace(",", ""))


def _closeness(sentence, claim):
    """The figures that they share, and then the words."""
    return [
        len(set(pattern.findall(sentence.lower())) & set(pattern.findall(claim.lower())))
        for pattern in (FIGURE, WORD)
    ]
