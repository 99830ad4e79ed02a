"""Finding out whether `.data` has changed since a graph was built, as after `optimizer.step()`.

The recorded derivatives are still those of the old numbers. Beside the new ones they would make
false arithmetic, so whatever shows a node asks here first.
"""

from __future__ import annotations

from collections.abc import Sequence

from autograd.ops import WideOp
from autograd.value import Value, data_of, safe_slope


def is_stale(node: Value) -> bool:
    """Whether a node's value or slopes no longer follow from the numbers in its operands.

    >>> w = Value(3)
    >>> y = 2 * w
    >>> is_stale(y)
    False
    >>> w.data = 100.0
    >>> is_stale(y)
    True
    """
    if (op := node._op) is None:
        return False
    operands = node.operands
    try:
        numbers = [float(data_of(x)) for x in operands]
        result = op.of_numbers(numbers)
        places = [k for k, x in enumerate(operands) if isinstance(x, Value)]
        if isinstance(op, WideOp):
            every_slope = op.slopes(numbers, result)
            slopes = [every_slope[k] for k in places]
        else:
            slopes = [safe_slope(op.partials[k], *numbers, result) for k in places]
    except Exception:
        return True  # a user's primitive, which did not raise on the numbers that it had then
    return not _same([result, *slopes], [node.data, *node.local_grads])


def _same(these: Sequence[float], those: Sequence[float]) -> bool:
    pairs = zip(these, those, strict=True)
    return these == those or all(a == b or (a != a and b != b) for a, b in pairs)
