"""The exact part of the answer check: quantities, money, dates, times and codes.

Code finds a fault only where it is sure, and leaves the rest to a model that reads meaning.

- Reading text: `find` gives each `value`, from `numbers`, `spelled`, `dates` and `units`.
- Reading evidence: `tables` finds the cells, and `evidence` gives each its table's scale.
- A value that is stated: `periods` checks its column, and `respelling` rewrites the claim.
- A value that is not: `formulas` and `computed` do the `arithmetic`, `totals` checks that no row
  was left out, and `leeway` decides whether what remains is a fault.
"""

from agent.check.values.check import ValueCheck, check_values
from agent.check.values.evidence import Place
from agent.check.values.find import find_values
from agent.check.values.value import Value, differ

__all__ = ["Place", "Value", "ValueCheck", "check_values", "differ", "find_values"]
