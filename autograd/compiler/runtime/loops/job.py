"""One call of `scan`, and the plain loop that it must equal."""

from __future__ import annotations

import functools
import math
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd.compiler.runtime.loops.stacks import Stack, row_of, stack_of
from autograd.compiler.trace.typed import BOOL, Typed, dtype_of
from autograd.derivatives.trees import Structure, flatten
from autograd.engine.value_array import Mask, array, cells, cells_expected, truths, wrapped
from autograd.support.wording import describe

Form = tuple[Structure, list[Any]]


class ScanJob:
    """Each leaf of `xs` is None, or has n rows as an array or a `Stack`."""

    def __init__(self, f: Callable[..., Any], init: Any, xs: Any, n: int) -> None:
        self.f, self.init, self.n = f, init, n
        self._leaves, self._structure = flatten(xs)
        self._xs = [x for x in self._leaves if x is not None]
        self.has_stacks = Stack in map(type, self._xs)
        self.width = len(Typed(init, "init").flat) + sum(math.prod(x.shape[1:]) for x in self._xs)
        self._carry_form = _form(init)
        self._y_form: Form | None = None

    @functools.cached_property
    def stacks(self) -> list[Stack]:
        """Only a compiled loop asks for these, so that a plain one makes an ordinary graph."""
        return [x if type(x) is Stack else stack_of(x) for x in self._xs]

    def step(self, carry: Any, row: Sequence[Any]) -> tuple[Any, Any]:
        given = iter(row)
        x = self._structure.fill(None if leaf is None else next(given) for leaf in self._leaves)
        result = self.f(carry, x)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise TypeError(
                f"The step of a scan must return (carry, y), not {describe(result)}. "
                "If there is no y, return (carry, None)."
            )
        carry, y = result
        self._y_form = self._y_form or _form(y)
        _check_form("The carry must keep the structure and shapes of init", self._carry_form, carry)
        _check_form("Each step must give a y of one structure and shape", self._y_form, y)
        return carry, y

    def first_step(self) -> tuple[Any, Any]:
        leaves, structure = flatten(self.init)
        return self._step_at(0, structure.fill(map(_writable, leaves)))

    def _step_at(self, t: int, carry: Any) -> tuple[Any, Any]:
        return self.step(carry, [x.row(t) if type(x) is Stack else row_of(x, t) for x in self._xs])

    def finish(self, first: tuple[Any, Any]) -> tuple[Any, Any]:
        """The plain loop, from the second step on."""
        carry, y = first
        template, rows = Typed(y, "The y of a step"), [_copied(y)]
        for t in range(1, self.n):
            carry, y = self._step_at(t, carry)
            rows.append(_copied(y))
        columns = zip(zip(*rows, strict=True), template.places, strict=True)
        leaves, structure = flatten(carry)
        carry = structure.fill(float(x) if type(x) is np.float64 else x for x in leaves)
        return carry, template.around([stacked(items) for items, place in columns if place])


def _writable(leaf: Any) -> Any:
    """A step may write to its carry. That must not reach `init`, and there must be room."""
    if not isinstance(leaf, np.ndarray):
        return leaf
    return array(leaf) if leaf.dtype.kind == "f" and cells_expected.get() else leaf.copy()


def _copied(y: Any) -> list[Any]:
    return [x.copy() if isinstance(x, np.ndarray | Mask) else x for x in flatten(y)[0]]


def stacked(items: Sequence[Any]) -> Any:
    """Numbers or arrays of one shape, along a new first axis."""
    made = np.array([cells(x) if type(x) is Mask else x for x in items])
    if made.dtype == object and all(dtype_of(x) == BOOL for x in items):
        return truths(made)
    return wrapped(made)


def _form(tree: Any) -> Form:
    leaves, structure = flatten(tree)
    return structure, [x if isinstance(x, str | None) else getattr(x, "shape", ()) for x in leaves]


def _check_form(rule: str, form: Form, tree: Any) -> None:
    if (found := _form(tree)) != form:
        wanted, given = (reprlib.repr(each[0].fill(map(_Shown, each[1]))) for each in (form, found))
        raise TypeError(f"{rule}: {wanted}, not {given}.")


class _Shown:
    def __init__(self, shape: Any) -> None:
        self.shape = shape

    def __repr__(self) -> str:
        if type(self.shape) is not tuple:
            return repr(self.shape)
        return f"array{list(self.shape)}" if self.shape else "number"
