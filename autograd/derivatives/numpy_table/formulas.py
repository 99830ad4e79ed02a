"""NumPy's functions whose own code needs real floats, or would give a wrong slope somewhere."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from autograd.derivatives.interpolation import interp
from autograd.derivatives.linalg import root
from autograd.derivatives.numpy_table.advice import no_rule
from autograd.derivatives.numpy_table.ufuncs import stored
from autograd.engine.value_array import array

__all__ = ["around", "bincount", "corrcoef", "cov", "interp", "nanstd", "round", "sinc", "std"]


def std(a: Any, *args: Any, out: Any = None, **how: Any) -> Any:
    """Where all the numbers are equal, the slope of `np.sqrt` would make it 0·inf."""
    return stored(root(np.var(a, *args, **how)), out)


def nanstd(a: Any, *args: Any, out: Any = None, **how: Any) -> Any:
    return stored(root(np.nanvar(a, *args, **how)), out)


def cov(
    m: Any, y: Any = None, rowvar: bool = True, bias: bool = False, ddof: Any = None, **more: Any
) -> Any:
    if more.get("fweights") is not None or more.get("aweights") is not None:
        no_rule("numpy.cov with weights")
    rows = np.vstack([array(x) if rowvar else array(x).T for x in (m, y) if x is not None])
    centred = rows - rows.mean(axis=1, keepdims=True)
    if ddof is None:
        ddof = 0 if bias else 1
    return (centred @ centred.T / max(rows.shape[1] - ddof, 0)).squeeze()


def corrcoef(x: Any, y: Any = None, rowvar: bool = True) -> Any:
    covariance = np.atleast_2d(cov(x, y, rowvar))
    spread = np.sqrt(np.diag(covariance))
    return (covariance / np.outer(spread, spread)).squeeze()[()]


def bincount(x: Any, weights: Any = None, minlength: int = 0) -> Any:
    groups = np.asarray(x)
    totals = array(np.zeros(len(np.bincount(groups, minlength=minlength)), object))
    np.add.at(totals, groups, weights)
    return totals


def around(a: Any, decimals: int = 0, out: Any = None) -> Any:
    return stored(np.rint(a * 10.0**decimals) / 10.0**decimals, out)


round = around


def sinc(x: Any) -> Any:
    """Near 0, the derivatives of sin(y)/y cancel to nothing, so there we use its series."""
    y = np.pi * x
    series = np.polyval([(-1) ** k / math.factorial(2 * k + 1) for k in range(8, -1, -1)], y * y)
    return np.where(abs(y) < 0.5, series, np.sin(y) / y)[()]
