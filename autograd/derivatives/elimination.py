"""Gaussian elimination and its kin, on lists of rows of any kind of number.

These are the textbook's loops, and hold no calculus: the graph that they leave is differentiated as
any other is. Rows are swapped with `choose`, so under `jit` a pivot is a `where` and no branch.

>>> solve([[0.0, 2.0], [4.0, 1.0]], [[6.0], [11.0]])
[[2.0], [3.0]]
"""

from __future__ import annotations

import functools
import math
from typing import Any

from numpy.linalg import LinAlgError

from autograd import functions, ops
from autograd.engine.number_like import data_of
from autograd.engine.operands import choose

Rows = list[list[Any]]


def solve(a: Rows, b: Rows) -> Rows:
    """The x for which a·x = b."""
    n = len(a)
    rows = [left + right for left, right in zip(a, b, strict=True)]
    if _eliminate(rows) is None:
        raise LinAlgError("Singular matrix")
    x: Rows = []  # from the last row up
    for k in reversed(range(n)):
        known = [-u for u in reversed(rows[k][k + 1 : n])]
        sides = enumerate(rows[k][n:])
        x.append([_plus_dot(side, known, _column(x, j)) / rows[k][k] for j, side in sides])
    return x[::-1]


def slogdet(a: Rows) -> tuple[Any, Any]:
    """The determinant's sign, and the logarithm of its size."""
    rows = [list(row) for row in a]
    sign = _eliminate(rows)
    if sign is None:  # −inf, by a way that leaves its slopes undefined and not 0
        return 0.0, ops.log(abs(det(a)) * 0.0)
    pivots = [row[k] for k, row in enumerate(rows)]
    sign = math.prod([ops.sign(data_of(pivot)) for pivot in pivots], start=sign)
    return sign, functions.sum([ops.log(abs(pivot)) for pivot in pivots])


def _eliminate(rows: Rows) -> Any:
    """Make the rows upper triangular, and return the sign of the swaps, or None if singular.

    Each entry takes all its subtractions at once, when it is needed. That is one `dot`, so n rows
    make about n² nodes and not n³. Below the diagonal we keep the multiple of each row to add.
    """
    sign = 1.0
    for k in range(len(rows)):
        above = _column(rows[:k], k)
        for row in rows[k:]:
            row[k] = _plus_dot(row[k], row[:k], above)
        sign = sign * _move_largest_up(rows, k, [_size(row[k]) for row in rows[k:]])
        top = rows[k]
        if top[k] == 0:
            return None
        for j in range(k + 1, len(top)):
            top[j] = _plus_dot(top[j], top[:k], _column(rows[:k], j))
        divisor = -top[k]
        for row in rows[k + 1 :]:
            row[k] = row[k] / divisor
    return sign


def _move_largest_up(rows: Rows, k: int, sizes: list[Any]) -> Any:
    """Of the rows from k on, put the one with the largest size at k. Returns the swaps' sign."""
    sign, largest = 1.0, sizes[0]
    for i, size in enumerate(sizes[1:], k + 1):
        swap = (size > largest) | (size != size)  # a NaN must reach the result
        largest, sign = choose(swap, size, largest), choose(swap, -sign, sign)
        if swap is not False:
            pairs = list(zip(rows[k], rows[i], strict=True))
            rows[k] = [choose(swap, lower, upper) for upper, lower in pairs]
            rows[i] = [choose(swap, upper, lower) for upper, lower in pairs]
    return sign


def det(a: Rows) -> Any:
    """The determinant. It is a polynomial, so a singular matrix has derivatives too.

    To keep those right, each pivot is the largest of all that is left, in any column. We then
    divide by a tiny number only if all the rest are tiny, and stop dividing if all are 0.
    """
    rows, factors = [list(row) for row in a], list[Any]()
    while len(rows) > 2:
        sizes = [functools.reduce(ops.maximum, map(_size, row)) for row in rows]
        sign = _move_largest_up(rows, 0, sizes)
        rows = transposed(rows)  # which has the same determinant
        sign = sign * _move_largest_up(rows, 0, [_size(row[0]) for row in rows])
        pivot, *top = rows[0]
        if pivot == 0:
            return math.prod(factors, start=sign * _det_without_division(rows))
        factors.append(sign * pivot)
        multiples = [row[0] / pivot for row in rows[1:]]
        rows = [
            [x - multiple * above for x, above in zip(row[1:], top, strict=True)]
            for row, multiple in zip(rows[1:], multiples, strict=True)
        ]
    if len(rows) < 2:
        return rows[0][0] if rows else 1.0
    (p, q), (r, s) = rows
    return math.prod(factors, start=p * s - q * r)


def _det_without_division(a: Rows) -> Any:
    """Bird's algorithm. It takes n⁴ steps, so it serves only where elimination cannot."""
    n, x, columns = len(a), a, transposed(a)
    for _ in range(n - 1):
        diagonal = [x[k][k] for k in range(n)]
        upper = [[-functions.sum(diagonal[i + 1 :]), *x[i][i + 1 :]] for i in range(n)]
        x = [[functions.dot(upper[i], column[i:]) for column in columns] for i in range(n)]
    return x[0][0] if n % 2 else -x[0][0]


def cholesky(a: Rows) -> Rows:
    """The lower triangular L for which L·Lᵀ = a. It reads only the lower triangle of a."""
    lower: Rows = []
    negated: Rows = []
    for i, given in enumerate(a):
        row: list[Any] = []
        for j in range(i):
            row.append(_plus_dot(given[j], row, negated[j]) / lower[j][j])
        negated.append([-x for x in row])
        square = _plus_dot(given[i], row, negated[i])
        if square <= 0:
            raise LinAlgError("Matrix is not positive definite")
        lower.append([*row, ops.sqrt(square), *[0.0] * (len(a) - i - 1)])
    return lower


def transposed(rows: Rows) -> Rows:
    return [list(column) for column in zip(*rows, strict=True)]


def _column(rows: Rows, j: int) -> list[Any]:
    return [row[j] for row in rows]


def _plus_dot(start: Any, xs: list[Any], ys: list[Any]) -> Any:
    return functions.dot(xs, ys, start) if xs else start


def _size(x: Any) -> Any:
    """No gradient flows through the choice of a pivot."""
    return abs(data_of(x))
