"""Gradients that flow on some calls and not on others: the traced form of a skipped edge."""

from __future__ import annotations

from typing import Any

from autograd import ops
from autograd.compiler.program import gated_mul
from autograd.engine.operands import as_number
from autograd.value import Value


class Gate:
    """The slope of `where`, `relu` and their kin: `slope` where `live`, and elsewhere no edge.

    A slope of plain 0 would not do, since 0·inf is NaN. This is the traced form of `CUT`.
    """

    def __init__(self, live: Any, slope: Any) -> None:
        self.live, self.slope = live, slope

    def __rmul__(self, upstream: Any) -> Gated:
        return Gated(ops.where(self.live, upstream * self.slope, 0.0), self.live)


class Gated:
    """A gradient that flows only where `live` is not 0. Elsewhere `ungated` is 0."""

    __slots__ = ("live", "ungated")

    def __init__(self, ungated: Any, live: Any) -> None:
        self.ungated, self.live = ungated, live

    def __mul__(self, local: Any) -> Gated:
        if type(local) is Gate:
            both = ops.where(local.live, self.live, 0.0)
            return Gated(ops.where(local.live, self.ungated * local.slope, 0.0), both)
        if type(local) is float and abs(local) == 1:
            return Gated(self.ungated * local, self.live)
        if as_number(local) is None:
            return NotImplemented  # the slope of a table knows what to do
        if type(self.ungated) is not Value and not isinstance(local, Value):
            return Gated(gated_mul(self.live, self.ungated, local), self.live)
        return Gated(ops.where(self.live, self.ungated * local, 0.0), self.live)

    def __add__(self, other: Any) -> Any:
        if type(other) is not Gated:
            return self.ungated + other
        # Gates are never negative, so their sum is their "or".
        either = self.live if self.live is other.live else ops.add(self.live, other.live)
        return Gated(self.ungated + other.ungated, either)

    def __radd__(self, other: Any) -> Any:
        return other + self.ungated
