"""NumPy's functions of whole arrays.

Most need no entry here: NumPy's own code for `np.mean` or `np.concatenate` only moves elements
about and calls ufuncs. These are the ones that would branch, need real floats, or miss a NaN.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd.derivatives.numpy_table.elements import pick
from autograd.derivatives.numpy_table.ufuncs import is_boolean, no_rule, stored
from autograd.derivatives.wrapping import Function
from autograd.engine.hooks import SeenByNumPy
from autograd.engine.number_like import data_of
from autograd.engine.value_array import (
    Mask,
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
        if any(holds_operands(x) for x in (*args, *kwargs.values()) if _is_ours(x)) or not any(
            map(_is_ours, args)
        ):
            no_rule(f"{function.__module__}.{function.__name__}")
        return function(*[_data(x) if _is_ours(x) else x for x in args], **kwargs)


def _is_ours(x: Any) -> bool:
    return isinstance(x, SeenByNumPy)


def _numpys_own(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    result = np.empty(0).__array_function__(function, (np.ndarray,), args, kwargs)
    if type(result) in (list, tuple):
        return type(result)(map(wrapped, result))
    return result if result is kwargs.get("out") else wrapped(result)


def _data(x: Any) -> Any:
    """The numbers in the cells: real floats, unless `jit` is tracing them."""
    if not _is_ours(x) or type(x) is Mask:
        return np.asarray(x) if type(x) is Mask else x
    numbers = np.asarray(each(data_of, x))
    return numbers if holds_operands(numbers) else numbers.astype(float)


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


def _on_data(function: Function, /, *args: Any, **kwargs: Any) -> Any:
    return function(*map(_data, args), **{name: _data(x) for name, x in kwargs.items()})


for _name in "argmax argmin argsort argpartition searchsorted digitize nonzero".split():
    ROUTINES[getattr(np, _name)] = functools.partial(_on_data, getattr(np, _name))


@_stands_for(np.sort)
def _sort(a: Any, axis: Any = -1, *args: Any, **kwargs: Any) -> Any:
    return np.take_along_axis(
        a if axis is not None else a.ravel(), np.argsort(a, axis, "stable"), axis
    )


@_stands_for(np.partition)
def _partition(a: Any, kth: Any, axis: Any = -1, *args: Any, **kwargs: Any) -> Any:
    return np.sort(a, axis)


@_stands_for(np.quantile)
def _quantile(a: Any, q: Any, axis: Any = None, out: Any = None, **options: Any) -> Any:
    result = _numpys_own(np.quantile, array(a), q, axis, **options)
    has_nan = np.any(np.isnan(a), axis, keepdims=options.get("keepdims", False))
    return stored(np.where(has_nan, np.nan, result)[()], out)


@_stands_for(np.percentile)
def _percentile(a: Any, q: Any, *args: Any, **options: Any) -> Any:
    return np.quantile(a, np.divide(q, 100), *args, **options)


@_stands_for(np.median)
def _median(a: Any, axis: Any = None, out: Any = None, **options: Any) -> Any:
    result = _numpys_own(np.median, array(a), axis, **options)
    has_nan = np.any(np.isnan(a), axis, keepdims=options.get("keepdims", False))
    return stored(np.where(has_nan, np.nan, result)[()], out)


# Sums


@_stands_for(np.bincount)
def _bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    x = np.asarray(x)
    totals = array(np.zeros(len(np.bincount(x, minlength=minlength))))
    np.add.at(totals, x, weights)
    return totals
