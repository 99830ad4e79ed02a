"""NumPy's functions that sort. Under `jit` each comparison is a branch, which a NaN never takes."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from autograd.derivatives.numpy_table.advice import no_rule
from autograd.derivatives.numpy_table.elements import pick
from autograd.derivatives.numpy_table.ufuncs import stored
from autograd.engine.value_array import along, array, holds_operands

__all__ = [
    "median", "nanmedian", "nanpercentile", "nanquantile", "partition", "percentile", "quantile",
    "sort",
]  # fmt: skip


def sort(a: Any, axis: Any = -1, *args: Any, **how: Any) -> Any:
    return np.take_along_axis(a.ravel() if axis is None else a, np.argsort(a, axis, "stable"), axis)


def partition(a: Any, kth: Any, axis: Any = -1, *args: Any, **how: Any) -> Any:
    return sort(a, axis)


def _quantile(
    skips_nan: bool, whole: int, a: Any, q: Any, axis: Any = None, out: Any = None, **how: Any
) -> Any:
    """`whole` is 1 for a quantile, and 100 for a percentile."""
    keepdims = how.pop("keepdims", False)
    if holds_operands(q) or how.get("weights") is not None:
        no_rule("A quantile with weights, or at a computed q,")

    def of_lane(q: float, lane: list[Any]) -> Any:
        ordered = sort(array([x for x in lane if not skips_nan or x == x] or [np.nan]))
        place = np.quantile(np.arange(len(ordered), dtype=float), q / whole, **how)
        k, part = int(place), place % 1
        between = (1 - part) * ordered[k] + part * ordered[k + 1] if part else ordered[k]
        return pick(np.isnan(ordered[-1]), np.nan, between)  # a NaN sorts last

    results = array([along(partial(of_lane, x), a, axis, keepdims) for x in np.ravel(q).tolist()])
    return stored(results.reshape(np.shape(q) + results.shape[1:])[()], out)


quantile, nanquantile = partial(_quantile, False, 1), partial(_quantile, True, 1)
percentile, nanpercentile = partial(_quantile, False, 100), partial(_quantile, True, 100)


def median(a: Any, *args: Any, **how: Any) -> Any:
    return quantile(a, 0.5, *args, **how)


def nanmedian(a: Any, *args: Any, **how: Any) -> Any:
    return nanquantile(a, 0.5, *args, **how)
