"""Counts that stand in for a clock, and the rough nanoseconds that each thing takes."""

from __future__ import annotations

import sys
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from autograd.compiler.program import Program
from autograd.compiler.trace.state.watch import Watch
from autograd.compiler.trace.symbols import Condition, Symbol, Tape
from autograd.engine.nonfinite import is_ours
from autograd.engine.operation import Op
from autograd.support.origins import is_library_file

# A plain run takes at least this: to start, and for each line, node of a graph and float operation.
PLAIN_CALL, PLAIN_LINE, PLAIN_NODE, PLAIN_OPERATION = 60, 25, 1000, 25
# Exploring takes about this, from the observed run to a finished path.
EXPLORE_NODE, EXPLORE_SYMBOL, EXPLORE_OPERAND, EXPLORE_CHECK = 15e3, 12e3, 1500, 30e3

# A trace with more symbols than these allow has met NumPy calls on long arrays.
FEW_SYMBOLS, SYMBOLS_PER_LINE, SYMBOLS_PER_NODE = 2000, 30, 1000

Place = tuple[str, int]  # a file and a line


class TooLong(Exception):
    """A trace has passed the limit that it was given."""


class MeteredTape(Tape):
    """It stops at `limit` symbols, and notes which of the user's lines made each guard."""

    limit: float = float("inf")
    is_too_long = False  # kept, since the function may swallow our error
    places: list[Place | None] | None = None

    def expect(self, symbols: int) -> None:
        if self.count + symbols > self.limit:
            self.is_too_long = True
            raise TooLong

    def record(self, op: Op, operands: Sequence[Any]) -> Symbol:
        if self.count > self.limit:
            self.expect(1)
        return Tape.record(self, op, operands)

    def require(self, condition: Condition | bool) -> None:
        super().require(condition)
        if self.places is not None and len(self.places) < len(self.guards):
            self.places.append(_users_line(sys._getframe(1)))


def _users_line(frame: types.FrameType | None) -> Place | None:
    """The innermost line of the traced function that is no library's."""
    while frame and frame.f_code.co_name != "run_traced":
        if not (is_ours(frame) or is_library_file(frame.f_code.co_filename)):
            return frame.f_code.co_filename, frame.f_lineno
        frame = frame.f_back
    return None


def shared_guards(one: Program, other: Program) -> int:
    """How many guards two paths pass together. Until they part, their traces are the same."""
    for n, (j, k) in enumerate(zip(one.guards, other.guards, strict=False)):
        if j != k or one.code.get(j) != other.code.get(k):
            return n
    return min(len(one.guards), len(other.guards))


def counting_lines(function: Callable[..., Any], *args: Any) -> tuple[Any, int]:
    """`function(*args)`, and how many lines of Python that ran. A NumPy call is one, or a few."""
    lines, outer = 0, sys.gettrace()

    def count(frame: types.FrameType, event: str, argument: Any) -> Any:
        nonlocal lines
        lines += 1
        return count

    try:
        sys.settrace(count)
        return function(*args), lines
    finally:
        if sys.gettrace() is count:  # or else the function has started a debugger
            sys.settrace(outer)


def checking_cost(watch: Watch) -> float:
    """To see that outer state is unchanged. Arrays are copied and compared."""
    snapshot = watch.snapshot
    items = sum(len(items) for _, _, items in snapshot.containers)
    return 30 * items + sum(_check_cost(check.objects) for check in snapshot.checks)


def costliest_check(watch: Watch) -> str:
    return max(watch.snapshot.checks, key=lambda check: _check_cost(check.objects)).name


def _check_cost(objects: Iterable[Any]) -> float:
    return 15 + sum(0.2 * len(x) for x in objects if type(x) is bytes)
