"""The algorithms on NumPy arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd.algorithms import normal
from autograd.algorithms.kit import Kit

# For one float the table's first page has the C library's functions, but NumPy has none of these.
FIRST_PAGE = {"erf": normal.erf, "erfc": normal.erfc, "gelu": normal.gelu}


class ArrayKit(Kit):
    exp, log, log1p, sqrt, sin = np.exp, np.log, np.log1p, np.sqrt, np.sin
    copysign, equal, erfc = np.copysign, np.equal, normal.erfc

    def nearest_whole(self, x: Any) -> Any:
        return np.rint(x)

    def where(self, test: Any, a: Any, b: Any) -> Any:
        return np.where(test, a, b)

    def branch(self, test: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        count = np.count_nonzero(test)
        if count in (0, test.size):
            return then() if count else otherwise()
        return np.where(test, then(), otherwise())

    def polynomial(self, x: Any, coefficients: Sequence[Any]) -> Any:
        if len(coefficients) == 1:
            return coefficients[0]
        total = x * coefficients[-1] + coefficients[-2]
        for coefficient in coefficients[-3::-1]:
            total *= x  # in place, which saves making an array for each term
            total += coefficient
        return total


def from_algorithm(op: Any) -> Callable[..., None] | None:
    """A function to call as `function(*operands, out)`, if this operation has an algorithm."""
    algorithm = getattr(op, "algorithm", FIRST_PAGE.get(op.name) if op.is_in_table else None)
    if algorithm is None:
        return None

    def ufunc(*arrays: Any) -> None:
        *operands, out = arrays
        out[...] = algorithm(ArrayKit(), *np.broadcast_arrays(*operands))

    return ufunc
