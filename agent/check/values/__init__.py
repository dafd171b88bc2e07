"""The exact part of the answer check: quantities, money, dates, times and codes.

Code finds a fault only where it is sure, and leaves the rest to a model that reads meaning.

- Text: `find` gives each `value`, from `numbers`, `spelled`, `dates` and `units`.
- Evidence: `tables` finds the cells, and `evidence` gives each its table's scale.
- A claim: `check` matches its values, and `periods` their columns. The rest must follow by
  `arithmetic`, from `formulas` or as `computed` allows, with no row left out of its `totals`.
  `leeway` says what is no fault even so, and `messages` words the result for a model.
"""

from agent.check.values.check import ValueCheck, check_values
from agent.check.values.evidence import Place
from agent.check.values.find import find_values
from agent.check.values.value import Value, differ, order

__all__ = ["Place", "Value", "ValueCheck", "check_values", "differ", "find_values", "order"]
