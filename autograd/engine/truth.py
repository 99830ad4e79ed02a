"""What a comparison of `Value`s gives while they stand in for NumPy's numbers, under `grad`.

For an array x, `~(x[0] > 0)` means "not". On Python's own bools, `~` gives −2 or −1, and both of
those count as true. So there a comparison gives a `Truth`, which is a bool whose `~` means "not".
"""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

standing_in_for_numpy = ContextVar("standing_in_for_numpy", default=False)


def _as_a_bool_would(function: Callable[..., Any], *, swapped: bool = False) -> Any:
    def method(self: Truth, *others: Any) -> Any:
        operands = [x.holds if type(x) is Truth else x for x in (self, *others)]
        result = function(*reversed(operands) if swapped else operands)
        return Truth(result) if type(result) is bool else result

    return method


@numbers.Real.register
class Truth:
    """It is no subclass of int, so that a list of them makes a mask and not an array of indices."""

    def __init__(self, holds: bool) -> None:
        self.holds = holds

    def __bool__(self) -> bool:
        return self.holds

    def __invert__(self) -> Truth:
        return Truth(not self.holds)

    def __add__(self, other: Any) -> Any:
        if type(other) is Truth and self.holds and other.holds:
            raise TypeError(
                "Two comparisons that both hold add up to True in NumPy, and to 2 in Python. "
                "Write a | b for the one, or int(a) + int(b) for the other."
            )
        return self.holds + other

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        import numpy

        return numpy.array(self.holds, dtype)

    def __getattr__(self, name: str) -> Any:
        """The methods of NumPy's bool, such as `astype` and `any`."""
        if name not in ("astype", "any", "all", "sum", "item"):
            raise AttributeError(f"A comparison has no attribute {name!r}.")
        return getattr(self.__array__()[()], name)

    __int__ = __index__ = _as_a_bool_would(int)
    __float__, __hash__, __repr__, __format__ = map(_as_a_bool_would, (float, hash, repr, format))
    __radd__ = _as_a_bool_would(operator.add, swapped=True)


for _name in "and or xor sub mul truediv floordiv mod pow".split():
    _function = getattr(operator, f"__{_name}__")
    setattr(Truth, f"__{_name}__", _as_a_bool_would(_function))
    setattr(Truth, f"__r{_name}__", _as_a_bool_would(_function, swapped=True))
for _name in "neg abs eq ne lt le gt ge".split():
    setattr(Truth, f"__{_name}__", _as_a_bool_would(getattr(operator, _name)))
