"""The arguments of a jitted call: which are traced, and which pick the program."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from autograd.compiler import integers
from autograd.compiler.straight_line import slices
from autograd.compiler.symbols import Tape
from autograd.compiler.tracing import Outcome, Tracer
from autograd.operands import Operand
from autograd.trees import LEAF, Numbers, Shape, Structure, flatten, shaped

_BY_VALUE = (int, str, bytes, complex, range, type(None), np.integer, np.bool_)
_CHANGES_ARGUMENTS = "it changes its arguments"
_BRANCHES = (list, tuple, dict)


def _kind(leaf: Any) -> tuple[Any, ...]:
    """What a leaf must be, for a program traced on it to serve another."""
    kind = type(leaf)
    if kind is float:
        return "number", kind
    if kind is np.ndarray and leaf.dtype.kind in "fiub":
        return "array", leaf.dtype, leaf.shape
    if isinstance(leaf, Operand) or (kind is np.ndarray and leaf.dtype == object):
        return ("graph",)
    if isinstance(leaf, np.floating):
        return "number", kind
    return ("constant", kind, leaf) if isinstance(leaf, _BY_VALUE) else ("object", id(leaf))


class Arguments:
    """One call's `(args, kwargs)`. Calls with equal keys can share their programs."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[Any, Any]) -> None:
        self.args, self.kwargs = args, kwargs
        self.leaves, self.structure = flatten((args, kwargs))
        self.kinds = tuple(map(_kind, self.leaves))
        self.key = self.structure, self.kinds
        self.holds_values = ("graph",) in self.kinds
        self.places = [n for n, kind in enumerate(self.kinds) if kind[0] in ("number", "array")]

    def trace_from(self, first: int) -> None:
        """Trace every leaf from this one on, ints too, as they differ from row to row."""
        self.places = [n for n in self.places if n < first] + [*range(first, len(self.leaves))]

    def shapes(self) -> list[Shape]:
        return [self.kinds[n][2] if self.kinds[n][0] == "array" else None for n in self.places]

    def traced(self) -> list[Any]:
        """The traced leaves, as a kernel takes them."""
        leaves = [self.leaves[n] for n in self.places]
        return [
            np.ascontiguousarray(x, float) if type(x) is np.ndarray else float(x) for x in leaves
        ]

    def are_bare_floats(self) -> bool:
        return not self.kwargs and all(type(x) is float for x in self.args)

    def roots(self) -> list[Any]:
        """The objects and classes among the arguments, whose attributes are outer state."""
        pairs = zip(self.leaves, self.kinds, strict=True)
        return [leaf for leaf, kind in pairs if kind[0] == "object"] + [*_classes(self.structure)]

    def precision(self) -> float:
        """How far a plain run may be from the same run in float64."""
        sizes = [np.asarray(self.leaves[n]).dtype for n in self.places]
        return 1e-2 if any(d.kind == "f" and d.itemsize < 8 for d in sizes) else 1e-6

    def run_traced(self, call: Callable[..., Any], tape: Tape) -> list[Any]:
        """The numbers that `call(args, kwargs)` gives, on new inputs of the tape."""
        leaves, shapes = list(self.leaves), self.shapes()
        symbols = integers.traced(tape, [leaves[n] for n in self.places])
        for n, shape, at in zip(self.places, shapes, slices(shapes), strict=True):
            leaves[n] = shaped(symbols[at], shape)
        arguments = self.structure.fill(leaves)
        before = _fingerprint(arguments)
        result = call(*arguments)
        # The plain run may have written back the very numbers that were there.
        if _fingerprint(arguments) != before:
            tape.refuse(_CHANGES_ARGUMENTS)
        return Numbers(result, "").flat

    def run_plainly(self, call: Callable[..., Any], tracer: Tracer) -> Outcome:
        """`call(args, kwargs)`, and whatever about it stands in the way of tracing."""
        given = self.args, self.kwargs
        before = _fingerprint(given)

        def can_repeat() -> bool:
            return tracer.is_current() and _fingerprint(given) == before

        try:
            outcome = _outcome(call(*given))
        except (ZeroDivisionError, OverflowError):
            if not can_repeat():
                raise
            outcome = self._run_in_ieee(call)
        if outcome.obstacle and _holds_complex(outcome.result) and can_repeat():
            again = self._run_in_ieee(call)
            outcome = outcome if again.obstacle else again  # complex on purpose, or (−8) ** 0.5
        if _fingerprint(given) != before:
            return outcome._replace(obstacle=_CHANGES_ARGUMENTS)
        return outcome

    def _run_in_ieee(self, call: Callable[..., Any]) -> Outcome:
        """Programs follow IEEE 754, as Values do, so a first call must answer in that way too."""
        leaves = [np.float64(x) if type(x) is float else x for x in self.leaves]
        with np.errstate(all="ignore"):
            outcome = _outcome(call(*self.structure.fill(leaves)))
        leaves, structure = flatten(outcome.result)
        result = structure.fill(float(x) if type(x) is np.float64 else x for x in leaves)
        return outcome._replace(result=result)


def _holds_complex(result: Any) -> bool:
    return any(type(leaf) is complex for leaf in flatten(result)[0])


def _fingerprint(arguments: Any) -> tuple[Structure, list[Any]]:
    """It holds for as long as the leaves are alive."""
    leaves, structure = flatten(arguments)
    return structure, [(id(x), type(x) is np.ndarray and x.tobytes()) for x in leaves]


def _classes(structure: Structure) -> Iterator[type]:
    if structure.kind not in (None, *_BRANCHES):
        yield structure.kind
    for child in structure.children:
        if child is not LEAF:
            yield from _classes(child)


def _outcome(result: Any) -> Outcome:
    try:
        numbers = Numbers(result, "its result")
    except TypeError as error:
        return Outcome(result, obstacle=str(error).partition(". Use")[0])
    if any(isinstance(x, Operand) for x in numbers.flat):
        return Outcome(result, obstacle="")  # the caller wants a graph, so `f` is the right thing
    if any(type(leaf) is int and abs(leaf) > 2**53 for leaf in numbers.leaves):
        return Outcome(result, obstacle="it returns an int too large for a float")
    return Outcome(result, numbers.flat)
