"""Missing values in pandas, which skips a NaN in `sum`, `count`, `dropna` and the like.

pandas knows a NaN only in a real float, and has no hook through which a `Value` could say that it
holds one. So we wrap its two tests for a missing object. Outside `grad` they are unchanged.
"""

from __future__ import annotations

import functools
import sys
from typing import Any

import numpy as np

from autograd.engine.number_like import data_of
from autograd.engine.value_array import cells_expected, each


def with_plain_nan(x: Any) -> Any:
    """A real NaN in place of a `Value` that holds one."""
    number = data_of(x)
    return number if type(number) is float and number != number else x


def show_nans_to_pandas() -> None:
    if tests := sys.modules.get("pandas._libs.missing"):
        _wrap(tests)


@functools.cache  # so that it happens once
def _wrap(tests: Any) -> None:
    of_one, of_array = tests.checknull, tests.isnaobj

    def checknull(x: Any, *args: Any, **kwargs: Any) -> Any:
        return of_one(with_plain_nan(x) if cells_expected.get() else x, *args, **kwargs)

    def isnaobj(x: Any, *args: Any, **kwargs: Any) -> Any:
        if cells_expected.get() and x.dtype == object:
            x = np.asarray(each(with_plain_nan, x), object)
        return of_array(x, *args, **kwargs)

    tests.checknull, tests.isnaobj = checknull, isnaobj
