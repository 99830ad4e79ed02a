"""Finding the gradients that have piled up, as they do when `zero_grad` is forgotten.

`backward()` leaves no count on a node, so we compare each `.grad` with what one sweep gives.
People also set `.grad` by hand, and a gradient that is merely wrong must not be called a pile.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from autograd.operands import as_number
from autograd.value import Value


@dataclass(frozen=True)
class Pile:
    """A leaf's `.grad` holds more than the `once` that one sweep gives."""

    once: float
    sweeps: int | None  # None where sweeps of other graphs left the rest


def find_piles(
    results: Sequence[Value], shown: Iterable[Value], once: Mapping[Value, float]
) -> dict[Value, Pile]:
    """The leaves among `shown` whose gradient has piled up. `once` is what one sweep gives.

    >>> x = Value(3)
    >>> y = x * x
    >>> y.backward(); y.backward()
    >>> find_piles([y], [x, y], {y: 1.0, x: 6.0})[x]
    Pile(once=6.0, sweeps=2)
    """
    if not all(_close(result.grad, 1.0) for result in results):
        return {}  # backward() has not run from here
    nodes = list(shown)
    # A sweep overwrites inner nodes. If they disagree with it, someone is working by hand.
    swept = all(_close(node.grad, once.get(node, 0.0)) for node in nodes if node.op)
    piles = {}
    for leaf in nodes:
        grad, expected = as_number(leaf.grad), once.get(leaf, 0.0)
        if leaf.op or not isinstance(grad, float) or not grad or _close(grad, expected):
            continue
        sweeps = _whole_multiple(grad, expected)
        if sweeps or swept:
            piles[leaf] = Pile(expected, sweeps)
    return piles


def _whole_multiple(grad: float, once: float) -> int | None:
    ratio = grad / once if once else math.nan
    return round(ratio) if 1.5 < ratio < 1e6 and _close(ratio, round(ratio)) else None


def _close(grad: Any, expected: float) -> bool:
    number = as_number(grad)
    if not isinstance(number, float):
        return False
    return math.isclose(number, expected) or (math.isnan(number) and math.isnan(expected))
