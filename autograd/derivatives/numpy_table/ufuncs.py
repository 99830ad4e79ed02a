"""A call of a ufunc, such as `np.log(x)`, `x > 0` or `np.maximum.accumulate(x)`, on cells.

`np.frompyfunc` makes a new ufunc from our rule for one element. So broadcasting, `axis`, `outer`
and the rest are still NumPy's own work.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd.derivatives.numpy_table.advice import no_rule, writable
from autograd.derivatives.numpy_table.elements import NUMBERS, ON_TRUTHS, TESTS, pick
from autograd.engine.hooks import SeenByNumPy
from autograd.engine.number_like import data_of
from autograd.engine.operands import Operand
from autograd.engine.operation import Rule
from autograd.engine.value_array import Mask, along, cells, each, holds_operands, truths, wrapped
from autograd.functions import largest
from autograd.support.origins import package_of

_SINGLE = float, int, np.number, Operand
_EXTREMES: dict[str, Rule] = {
    "maximum": lambda lane: largest(*lane),
    "minimum": lambda lane: -largest(*[-x for x in lane]),
}


def call_ufunc(ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]) -> Any:
    name = _name_of(ufunc)
    is_single = method == "__call__" and all(isinstance(x, _SINGLE) for x in inputs)
    if is_single and name in NUMBERS and not options:  # as in np.exp(v), or data[0] * v
        return NUMBERS[name](*[x.item() if isinstance(x, np.number) else x for x in inputs])
    if any(map(_has_its_own_way, inputs)):
        return _leave_to_others(ufunc, method, inputs, options)
    if name in ON_TRUTHS and method == "__call__" and all(map(is_boolean, inputs)):
        name = ON_TRUTHS[name]
    if name not in TESTS:
        inputs = [x.astype(float) if type(x) is Mask else x for x in inputs]
    if name in TESTS or np.dtype(options.get("dtype")).kind == "f":
        options.pop("dtype", None)
    if name not in TESTS and name not in NUMBERS:
        return _without_a_rule(ufunc, method, inputs, options)

    (out,), where = options.pop("out", [None]), options.pop("where", True)
    with np.errstate(all="ignore"):
        if method == "reduce":
            result, where = _reduce(name, ufunc, inputs[0], where, **options), True
        elif method == "at":
            return _loop(name).at(writable(inputs[0]), inputs[1], *map(cells, inputs[2:]))
        else:
            result = getattr(_loop(name), method)(*map(cells, inputs), **options)
    if name in NUMBERS and _is_called_by_pandas():
        result = each(_with_plain_nan, result)
    return stored(truths(result) if name in TESTS else wrapped(result), out, where)


def _name_of(ufunc: np.ufunc) -> str:
    """Its name if it is NumPy's or SciPy's, since anyone may call their own ufunc `exp`."""
    name = ufunc.__name__
    known = vars(np).get(name), getattr(sys.modules.get("scipy.special"), name, None)
    return name if ufunc in known else ""


@functools.cache
def _loop(name: str) -> Any:
    known = getattr(np, name, None) or getattr(sys.modules["scipy.special"], name)
    rule = NUMBERS.get(name) or _on_data(TESTS[name])
    return np.frompyfunc(rule, known.nin, 1, identity=known.identity)


def _on_data(test: Rule) -> Rule:
    return lambda *operands: test(*map(data_of, operands))


def _reduce(name: str, ufunc: np.ufunc, x: Any, where: Any, **options: Any) -> Any:
    options.pop("dtype", None)  # a count of truths asks for ints
    if name in TESTS:
        options.setdefault("initial", ufunc.identity)  # or a lone element would stay a number
    if where is not True:
        if ufunc.identity is None and "initial" not in options:
            raise ValueError(f"To reduce with {name} and `where`, give `initial` too.")
        x = each(pick, where, x, options["initial"] if ufunc.identity is None else ufunc.identity)
    if name not in _EXTREMES or not np.size(x):
        return _loop(name).reduce(cells(x), **options)
    # One wide node shares the slope evenly among all ties, as a chain of pairs would not.
    start = [options["initial"]] if "initial" in options else []
    axis, keepdims = options.get("axis", 0), options.get("keepdims", False)
    return along(lambda lane: _EXTREMES[name](lane + start), x, axis, keepdims)


def is_boolean(x: Any) -> bool:
    return isinstance(x, bool) or getattr(x, "dtype", None) == np.dtype(bool)


def _has_its_own_way(x: Any) -> bool:
    """As a pandas series has, which must keep its index."""
    return hasattr(type(x), "__array_ufunc__") and not isinstance(x, np.ndarray | SeenByNumPy)


def _is_called_by_pandas() -> bool:
    caller = sys._getframe(3)  # past this function, `call_ufunc` and the hook
    return package_of(caller.f_globals.get("__name__")) == "pandas"


def _with_plain_nan(x: Any) -> Any:
    """pandas skips a NaN as missing, but knows one only in a real float."""
    number = data_of(x)
    return number if type(number) is float and number != number else x


def _leave_to_others(ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: Any) -> Any:
    """They know arrays, and will come back with their own numbers in one."""
    if all(isinstance(x, np.ndarray) or not isinstance(x, SeenByNumPy) for x in inputs):
        return NotImplemented
    arrays = [wrapped(np.asarray(x)) if isinstance(x, SeenByNumPy) else x for x in inputs]
    return getattr(ufunc, method)(*arrays, **options)


def _without_a_rule(ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: Any) -> Any:
    """Some ufuncs, as the one behind `@`, work on any objects. The rest need real floats."""
    arrays = list(map(cells, inputs))
    if not any("O" in types for types in ufunc.types):
        if any(map(holds_operands, arrays)):
            no_rule(ufunc.__name__)
        arrays = [x.astype(float) if x.dtype == object else x for x in arrays]
    out = options.pop("out", [None])[0]
    where = options.pop("where", True) if method == "__call__" else True
    return stored(wrapped(getattr(ufunc, method)(*arrays, **options)), out, where)


def stored(result: Any, out: Any, where: Any = True) -> Any:
    """The result or, if there is an `out`, that array with the result in it."""
    if out is None:
        return result
    if where is not True:
        result = np.where(where, result, out)
    if is_boolean(result) or not holds_operands(result):
        out[...] = result
    else:
        writable(out)[...] = cells(result)
    return out
