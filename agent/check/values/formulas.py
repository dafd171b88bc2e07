"""Verifies a formula that the judge gave for a computed value.

The judge may be wrong, or misled by the evidence, so a formula must not become a way to smuggle
a figure in. Each operand must be stated, and each constant must belong to the operation.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, permutations, product

from agent.check.values import arithmetic
from agent.check.values.arithmetic import Working, amount, rate_of, times_in
from agent.check.values.evidence import Stated
from agent.check.values.find import find_values
from agent.check.values.units import DAY, PERCENT, RATIO
from agent.check.values.value import Match, Value, compare
from agent.evidence.language import Language

_LONGEST = 2000
_MOST_READINGS = 64
_SPELLINGS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", ";": ", "})
_MARKER = re.compile(r"\[\d+\]|`")
_SIGN = re.compile(
    r"\b(?:sum|average|avg|mean|abs|round)(?=\()|[-+*/()]|,(?!\d)|(?<![a-z])x\b", re.I
)
_OPERATIONS = {
    ast.Add: arithmetic.add,
    ast.Sub: arithmetic.subtract,
    ast.Mult: arithmetic.multiply,
    ast.Div: arithmetic.divide,
}
_CONVERSIONS = {7, 12, 24, 60, 365, 1000, 1024, 3600, 10**6, 10**9}

Token = str | Value
Operand = Stated | Value
"""A stated value, or a constant."""


def work_out(
    formula: str, claimed: Stated, stated: Sequence[Stated], language: Language
) -> Iterator[Working]:
    """What the formula gives, for each way in which its operands stand in `stated`."""
    if len(formula) > _LONGEST:
        return
    for side in re.split("[=≈]", _MARKER.sub("", formula).translate(_SPELLINGS)):
        # Commas with no space may group digits, or part arguments.
        for text in dict.fromkeys((side, side.replace(",", ", "))):
            tokens = _read_tokens(text, language)
            options = _resolve(tokens, claimed, stated)
            for operands in islice(product(*options), _MOST_READINGS):
                with suppress(ArithmeticError, SyntaxError, RecursionError):
                    yield _work_out(tokens, operands, stated)


def _read_tokens(text: str, language: Language) -> list[Token]:
    whole = [v for v in find_values(text, language) if v.kind in ("date", "code")]
    signs = [s for s in _SIGN.finditer(text) if not any(v.start < s.end() < v.end for v in whole)]
    tokens: list[Token] = []
    start = 0
    for sign in (*signs, None):
        values = find_values(text[start : sign.start() if sign else None].strip(), language)
        tokens += [value for value in values if value.kind != "label"]
        if sign:
            tokens.append(sign[0].lower().replace("x", "*"))
            start = sign.end()
    return tokens


def _resolve(
    tokens: Sequence[Token], claimed: Stated, stated: Sequence[Stated]
) -> list[list[Operand]]:
    written = [(at, token) for at, token in enumerate(tokens) if isinstance(token, Value)]
    found = {at: _find(token, claimed.value, stated) for at, token in written}
    used = [claimed, *(operand for operands in found.values() for operand in operands)]
    return [[*found[at], *_constants(tokens, at, token, used)] for at, token in written]


def _find(token: Value, claimed: Value, stated: Sequence[Stated]) -> list[Stated]:
    """One for each distinct value that the token may name. A formula often drops the scale."""
    scales = {claimed.scale, *(each.value.scale for each in stated)} if token.scale == 1 else {1}
    scaled = (replace(token, number=token.number * n, step=token.step * n) for n in scales)
    token = replace(token, noun="", also=(*token.also, *scaled))
    found: dict[object, Stated] = {}
    for each in stated:
        value = each.value
        is_alike = token.kind == value.kind or {token.kind, value.kind} == {"year", "number"}
        if is_alike and compare(token, value) and _is_exact(token, value):
            found.setdefault((value.number, value.unit, value.period), each)
            if value.number < 0:  # "1,824 - 962" for a table's (962).
                found.setdefault(
                    -value.number, replace(each, value=replace(value, number=-value.number))
                )
    return list(found.values())


def _is_exact(token: Value, value: Value) -> bool:
    sizes = {abs(reading.number) for reading in value.readings}
    return compare(token, value) == Match.EXACT or any(
        abs(t.number) in sizes for t in token.readings
    )


def _constants(
    tokens: Sequence[Token], at: int, token: Value, used: Sequence[Stated]
) -> Iterator[Value]:
    number = token.number
    before, after = ["", *tokens][at], [*tokens, ""][at + 1]
    has_ratio = any(each.value.is_ratio for each in used)
    percentages = [each.value for each in used[1:] if each.value.is_ratio]
    if has_ratio and number in (1, 100):
        yield amount(number, RATIO if number == 1 else PERCENT)
    if number == 1 and any(each.value.kind == "date" for each in used):
        yield amount(1, DAY)
    if before == "," and after == ")" and "round" in tokens:
        yield amount(0)
    if before not in ("*", "/") and after != "*":
        return
    if any(abs(number - 1) == p.number * p.unit.factor for p in percentages if p.unit):
        yield amount(number, RATIO)
    if before == "/" and number == sum(isinstance(each, Value) for each in tokens) - 1 > 1:
        yield amount(number)  # A mean.
    if number in _CONVERSIONS:
        yield amount(
            1, RATIO
        )  # Values carry their units and scales, so converting changes nothing.
    if rates := set(filter(None, map(rate_of, used))):
        units = rates | {u for each in used if (u := each.value.unit) and u.dimension == "time"}
        if any(times_in(a, b) == number for a, b in permutations(units, 2)):
            yield amount(number)


def _work_out(
    tokens: Sequence[Token], operands: Sequence[Operand], stated: Sequence[Stated]
) -> Working:
    used = _spread([operand for operand in operands if isinstance(operand, Stated)], stated)
    repeats = len(used) - len(set(used))
    # A change in percent, or a price with tax, names one value twice. Nothing names more.
    may_repeat = "/" in tokens or ("*" in tokens and any(each.value.is_ratio for each in used))
    if not used or repeats > may_repeat or len(operands) - repeats < 2:
        raise ArithmeticError
    names = iter(range(len(operands)))
    source = " ".join(token if isinstance(token, str) else f"v{next(names)}" for token in tokens)
    values = [each.value if isinstance(each, Stated) else each for each in operands]
    result = _evaluate(ast.parse(source, mode="eval").body, values)
    is_total = not {"-", "*", "/"} & {token for token in tokens if isinstance(token, str)}
    shown = " ".join(token if isinstance(token, str) else token.text for token in tokens)
    return Working(result, used, f"Worked out, {shown} is", is_total)


def _spread(used: Sequence[Stated], stated: Sequence[Stated]) -> list[Stated]:
    """Two fees of £75,000 are two operands, if the evidence states two."""
    spread: list[Stated] = []
    for operand in used:
        twins = (
            each
            for each in stated
            if each.place and each not in spread and each.value.number == operand.value.number
            if each.value.unit == operand.value.unit
        )
        spread.append(next(twins, operand) if operand in spread else operand)
    return spread


def _evaluate(node: ast.expr, values: Sequence[Value]) -> Value:
    match node:
        case ast.Name(name) if name[1:].isdigit():
            return values[int(name[1:])]
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATIONS:
            return _OPERATIONS[type(operator)](_evaluate(left, values), _evaluate(right, values))
        case ast.UnaryOp(ast.USub(), operand):
            value = _evaluate(operand, values)
            return replace(value, number=-value.number, also=())
        case ast.Call(ast.Name("abs" | "round"), [operand, *_]):
            return _evaluate(operand, values)
        case ast.Call(ast.Name("sum" | "average" | "avg" | "mean" as name), [_, _, *_] as operands):
            total = arithmetic.total([_evaluate(operand, values) for operand in operands])
            return total if name == "sum" else amount(total.number / len(operands), total.unit)
    raise ArithmeticError
