"""NumPy's functions of whole arrays.

Most need no entry here: NumPy's own code for `np.mean` or `np.concatenate` only moves elements
about and calls ufuncs. These are the ones that would branch, need real floats, or miss a NaN.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from autograd.derivatives import linalg
from autograd.derivatives.numpy_table.advice import no_rule
from autograd.derivatives.numpy_table.elements import pick
from autograd.derivatives.numpy_table.ufuncs import is_boolean, stored
from autograd.derivatives.wrapping import Function
from autograd.engine.hooks import SeenByNumPy
from autograd.engine.number_like import data_of
from autograd.engine.operands import Operand
from autograd.engine.value_array import (
    Mask,
    ValueArray,
    along,
    array,
    each,
    holds_operands,
    wrapped,
)

ROUTINES: dict[Function, Function] = {}
_HUGE = sys.float_info.max


def call_function(function: Function, types: Sequence[type], args: Any, kwargs: Any) -> Any:
    if not all(issubclass(kind, np.ndarray | SeenByNumPy) for kind in types):
        return NotImplemented
    if kwargs.get("dtype") is not None and np.dtype(kwargs["dtype"]).kind == "f":
        kwargs = {**kwargs, "dtype": object}  # as in np.zeros_like(x, dtype=float)
    if function in ROUTINES:
        return ROUTINES[function](*args, **kwargs)
    try:
        return _numpys_own(function, *args, **kwargs)
    except (TypeError, AttributeError):
        ours = [x for x in (*args, *kwargs.values()) if isinstance(x, Operand | ValueArray)]
        if not ours or any(map(holds_operands, ours)):
            no_rule(f"{function.__module__}.{function.__name__}")
        return _on_numbers(function, *args, **kwargs)  # there is no gradient to lose


def _numpys_own(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    result = np.empty(0).__array_function__(function, (np.ndarray,), args, kwargs)
    if type(result) in (list, tuple):
        return type(result)(map(wrapped, result))
    return result if result is kwargs.get("out") else wrapped(result)


def _on_numbers(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Call it on the `.data` of the cells, which are real floats unless `jit` is tracing them."""

    def plain(x: Any) -> Any:
        if not isinstance(x, Operand | ValueArray):
            return np.asarray(x) if type(x) is Mask else x
        numbers = np.asarray(each(data_of, x))
        return numbers if holds_operands(numbers) else numbers.astype(float)

    return function(*map(plain, args), **{name: plain(x) for name, x in kwargs.items()})


def _stands_for(*functions: Function) -> Callable[[Function], Function]:
    def register(ours: Function) -> Function:
        ROUTINES.update(dict.fromkeys(functions, ours))
        return ours

    return register


# Selecting


@_stands_for(np.where)
def _where(condition: Any, *choices: Any) -> Any:
    if not choices:
        return np.nonzero(condition)
    if not is_boolean(condition):
        condition = np.not_equal(condition, 0)
    if all(map(is_boolean, choices)):
        return (condition & choices[0]) | (np.logical_not(condition) & choices[1])
    a, b = (x.astype(float) if type(x) is Mask else x for x in choices)
    return wrapped(np.asarray(each(pick, condition, a, b), object))


@_stands_for(np.select)
def _select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = np.where(condition, choice, default)
    return default


@_stands_for(np.piecewise)
def _piecewise(x: Any, condlist: Any, *args: Any, **kwargs: Any) -> Any:
    return _numpys_own(np.piecewise, x, np.asarray(condlist), *args, **kwargs)  # real bools


@_stands_for(np.copyto)
def _copyto(dst: Any, src: Any, casting: Any = None, where: Any = True) -> None:
    stored(src, dst, where)


@_stands_for(np.clip)
def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **bounds: Any) -> Any:
    """At a bound the slope is still 1, where `np.maximum` would give a half."""
    low, high = bounds.get("min", a_min), bounds.get("max", a_max)
    if low is not None:
        a = each(lambda x, low: pick((x < low) | (low != low), low, x), a, low)
    if high is not None:
        a = each(lambda x, high: pick((x > high) | (high != high), high, x), a, high)
    return stored(wrapped(a) if low is not None or high is not None else a.copy(), out)


@_stands_for(np.nan_to_num)
def _nan_to_num(
    x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None
) -> Any:
    clean = np.where(np.isnan(x), nan, x)
    clean = np.where(x == np.inf, _HUGE if posinf is None else posinf, clean)
    clean = np.where(x == -np.inf, -_HUGE if neginf is None else neginf, clean)
    return stored(clean[()], None if copy or not np.ndim(x) else x)


@_stands_for(np.isclose)
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    a, b = array(a), array(b)
    is_near = (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)
    return is_near | (a == b) | (np.isnan(a) & np.isnan(b) & equal_nan)


@_stands_for(np.count_nonzero)
def _count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(np.not_equal(a, 0), axis, keepdims=keepdims)


@_stands_for(np.round, np.around)
def _round(a: Any, decimals: int = 0, out: Any = None) -> Any:
    return stored(np.rint(a * 10.0**decimals) / 10.0**decimals, out)


# Ordering. Under `jit` each comparison is a branch, and a NaN leaves the compiled path.


for _name in "argmax argmin argsort argpartition searchsorted digitize nonzero".split():
    ROUTINES[getattr(np, _name)] = partial(_on_numbers, getattr(np, _name))


@_stands_for(np.sort)
def _sort(a: Any, axis: Any = -1, *args: Any, **kwargs: Any) -> Any:
    return np.take_along_axis(
        a if axis is not None else a.ravel(), np.argsort(a, axis, "stable"), axis
    )


@_stands_for(np.partition)
def _partition(a: Any, kth: Any, axis: Any = -1, *args: Any, **kwargs: Any) -> Any:
    return np.sort(a, axis)


def _quantile(
    skips_nan: bool, a: Any, q: Any, axis: Any = None, out: Any = None, **how: Any
) -> Any:
    keepdims, _ = how.pop("keepdims", False), how.pop("overwrite_input", None)
    if holds_operands(q) or how.get("weights") is not None:
        no_rule("A quantile with weights, or at a computed q,")

    def of_lane(q: float, lane: list[Any]) -> Any:
        ordered = np.sort(array([x for x in lane if not skips_nan or x == x] or [np.nan]))
        place = np.quantile(np.arange(len(ordered), dtype=float), q, **how)
        k, part = int(place), place % 1
        between = (1 - part) * ordered[k] + part * ordered[k + 1] if part else ordered[k]
        return pick(np.isnan(ordered[-1]), np.nan, between)  # a NaN sorts last

    results = array([along(partial(of_lane, x), a, axis, keepdims) for x in np.ravel(q).tolist()])
    return stored(results.reshape(np.shape(q) + results.shape[1:])[()], out)


ROUTINES |= {
    np.quantile: partial(_quantile, False),
    np.nanquantile: partial(_quantile, True),
    np.median: lambda a, *args, **how: _quantile(False, a, 0.5, *args, **how),
    np.nanmedian: lambda a, *args, **how: _quantile(True, a, 0.5, *args, **how),
    np.percentile: lambda a, q, *args, **how: np.quantile(a, np.divide(q, 100), *args, **how),
    np.nanpercentile: lambda a, q, *args, **how: np.nanquantile(a, np.divide(q, 100), *args, **how),
}


def _unless_nan(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    """NumPy's own code for these sorts the cells with `<`, which a NaN throws out of order."""
    if any(np.any(x != x) for x in args if isinstance(x, ValueArray)):
        no_rule(f"Given a NaN, numpy.{function.__name__}")
    return _numpys_own(function, *args, **kwargs)


for _name in "unique union1d intersect1d setdiff1d setxor1d isin histogram".split():
    ROUTINES[getattr(np, _name)] = partial(_unless_nan, getattr(np, _name))


# Statistics


def _deviation(variance: Function, a: Any, *args: Any, out: Any = None, **kwargs: Any) -> Any:
    """Where all the numbers are equal, the slope of `np.sqrt` would make it 0·inf."""
    return stored(linalg.root(variance(a, *args, **kwargs)), out)


ROUTINES[np.std], ROUTINES[np.nanstd] = partial(_deviation, np.var), partial(_deviation, np.nanvar)


@_stands_for(np.cov)
def _cov(
    m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: Any = None, **more: Any
) -> Any:
    if any(weights is not None for name, weights in more.items() if name != "dtype"):
        no_rule("numpy.cov with weights")
    given = [array(x) for x in (m, y) if x is not None]
    rows = np.vstack([x if rowvar else x.T for x in given])
    centred = rows - rows.mean(axis=1, keepdims=True)
    lost = ddof if ddof is not None else 0 if bias else 1
    return (centred @ centred.T / max(rows.shape[1] - lost, 0)).squeeze()


@_stands_for(np.corrcoef)
def _corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariance = np.atleast_2d(np.cov(x, y, rowvar))
    spread = np.sqrt(np.diag(covariance))
    return (covariance / np.outer(spread, spread)).squeeze()[()]


@_stands_for(np.bincount)
def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    x = np.asarray(x)
    totals = array(np.zeros(len(np.bincount(x, minlength=minlength))))
    np.add.at(totals, x, weights)
    return totals


# Others

for _name in "solve inv det slogdet cholesky norm".split():
    ROUTINES[getattr(np.linalg, _name)] = getattr(linalg, _name)
ROUTINES[np.interp] = linalg.interp


@_stands_for(np.sinc)
def _sinc(x: Any) -> Any:
    """Near 0, the derivatives of sin(y)/y cancel to nothing, so there we use its series."""
    y = np.pi * x
    series = np.polyval([(-1) ** k / math.factorial(2 * k + 1) for k in range(8, -1, -1)], y * y)
    return np.where(abs(y) < 0.5, series, np.sin(y) / y)[()]


ROUTINES[np.i0] = lambda x: no_rule("numpy.i0")  # its use of |x| would flatten it at 0
