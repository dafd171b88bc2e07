"""Verifies a formula that the judge gave for a computed value.

The judge may be wrong, or misled by the evidence, so a formula must not become a way to smuggle
a figure in. Each operand must be stated, and each constant must belong to the operation.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import reduce
from itertools import islice, permutations, product

from agent.check.values import arithmetic
from agent.check.values.arithmetic import NONSENSE, Working, amount, rate_of, times_in
from agent.check.values.evidence import Stated
from agent.check.values.find import find_values
from agent.check.values.units import DAY, PERCENT, RATIO
from agent.check.values.value import Agreement, Value, compare
from agent.evidence.language import Language

_LONGEST, _MOST_READINGS = 2000, 64
_SPELLINGS = str.maketrans({"×": "*", "÷": "/", "−": "-", "–": "-", ";": ", ", "`": ""})
_SIGN = re.compile(
    r"(\b(?:sum|average|mean|abs)(?=\()|(?<!\d{4})(?<!-\d\d)-|-(?!\d\d\b)|[+*/()]|,(?!\d))"
)
_OPERATIONS = {
    ast.Add: arithmetic.add,
    ast.Sub: arithmetic.subtract,
    ast.Mult: arithmetic.multiply,
    ast.Div: arithmetic.divide,
}
_CONVERSIONS = {7, 12, 24, 60, 365, 1000, 3600, 10**6, 10**9}


def work_out(
    formula: str, claimed: Stated, stated: Sequence[Stated], language: Language
) -> Iterator[Working]:
    """What the formula gives, for each way in which its operands stand in `stated`."""
    formula = formula[:_LONGEST].translate(_SPELLINGS).replace(" x ", " * ").replace("SUM", "sum")
    sides = [side.strip() for side in re.split("[=≈]", formula)]
    # Commas with no space may group digits, or part arguments.
    for text in dict.fromkeys([*sides, *(side.replace(",", ", ") for side in sides)]):
        pieces = _SIGN.split(text)
        found = {at: find_values(pieces[at].strip(), language) for at in range(0, len(pieces), 2)}
        terms = {at: values[0] for at, values in found.items() if values}
        source = "".join(f"v{at}" if at in terms else p * (at % 2) for at, p in enumerate(pieces))
        options = {at: _find(term, claimed.value, stated) for at, term in terms.items()}
        added = 0 if set(source) & set("-*") else len(terms) - 1
        used = [claimed, *(each for operands in options.values() for each in operands)]
        choices: list[list[Stated | Value]] = [
            [*options[at], *_constants(term.number, _sign_at(pieces, at), added, used, stated)]
            for at, term in terms.items()
        ]
        for chosen in islice(product(*choices), _MOST_READINGS if len(terms) > 1 else 0):
            values = (each.value if isinstance(each, Stated) else each for each in chosen)
            with suppress(*NONSENSE, SyntaxError, RecursionError):
                result = _evaluate(
                    ast.parse(source, mode="eval").body, dict(zip(terms, values, strict=True))
                )
                operands = _spread(
                    [each for each in chosen if isinstance(each, Stated)], stated, source
                )
                yield Working(result, operands, f"{text} is", is_total=not set(source) & set("-*/"))


def _sign_at(pieces: Sequence[str], at: int) -> str:
    """The operation that a term is the factor or divisor of, if any."""
    return "/" if at and pieces[at - 1] == "/" else "*" * ("*" in pieces[max(0, at - 1) : at + 2])


def _find(term: Value, claimed: Value, stated: Sequence[Stated]) -> list[Stated]:
    """One for each distinct value that the term may name. A formula often drops sign and scale."""
    found: dict[object, Stated] = {}
    for each in stated:
        value, scales = each.value, {claimed.scale, each.value.scale} if term.scale == 1 else ()
        for signed in (value, replace(value, number=-value.number))[: 1 + (value.number < 0)]:
            named = replace(term, noun="", unit=value.unit and term.unit)
            if compare(named.or_else(*map(named.scaled, scales)), signed) == Agreement.EXACT:
                key = (signed.number, value.unit, value.period)
                found.setdefault(key, each if signed is value else replace(each, value=signed))
    return list(found.values())


def _constants(
    number: Decimal, sign: str, added: int, used: Sequence[Stated], stated: Sequence[Stated]
) -> Iterator[Value]:
    percentages = [each.value.number for each in stated if each.value.unit == PERCENT]
    if any(each.value.unit == PERCENT for each in used) and number in (1, 100):
        yield amount(number, RATIO if number == 1 else PERCENT)
    if number == 1 and any(each.value.kind == "date" for each in used):
        yield amount(1, DAY)
    if not sign:
        return
    if {number * 100, abs(number - 1) * 100} & set(percentages):  # 0.2 and 1.2 for 20%.
        yield amount(number, RATIO)
    if sign == "/" and number == added > 1:  # A mean.
        yield amount(number)
    if number in _CONVERSIONS:  # Values carry their units and scales, so this changes nothing.
        yield amount(1, RATIO)
    rates = set(filter(None, map(rate_of, used)))
    units = rates | {u for each in used if (u := each.value.unit) and u.dimension == "duration"}
    if rates and any(times_in(a, b) == number for a, b in permutations(units, 2)):
        yield amount(number)


def _spread(used: Sequence[Stated], stated: Sequence[Stated], source: str) -> list[Stated]:
    """Each operand at a place of its own. Only a percent change or a surcharge repeats one."""
    operands: list[Stated] = []
    for operand, times in Counter(used).items():
        same = (operand.value.number, operand.value.unit)
        twins = {e.place: e for e in stated if e.place and (e.value.number, e.value.unit) == same}
        operands += list(({operand.place: operand} | twins).values())[:times]
    may_repeat = len(operands) > 1 and ("/" in source or any(e.value.unit == PERCENT for e in used))
    if not used or len(used) - len(operands) > may_repeat:
        raise ArithmeticError
    return operands


def _evaluate(node: ast.expr, values: dict[int, Value]) -> Value:
    match node:
        case ast.Name(name) if name[1:].isdigit():
            return values[int(name[1:])]
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATIONS:
            return _OPERATIONS[type(operator)](_evaluate(left, values), _evaluate(right, values))
        case ast.UnaryOp(ast.USub(), operand):
            return arithmetic.multiply(_evaluate(operand, values), amount(-1, RATIO))
        case ast.Call(ast.Name("sum" | "average" | "mean" | "abs" as name), [_, *_] as operands):
            total = reduce(arithmetic.add, (_evaluate(operand, values) for operand in operands))
            return total if name == "sum" else amount(total.number / len(operands), total.unit)
    raise ArithmeticError
