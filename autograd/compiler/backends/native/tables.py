"""Gathers and scatters. They go one number at a time, so repeated positions add up."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from autograd.compiler.backends.native.ir import INT, Reg
from autograd.compiler.passes.plan import Gather, Place, Scatter

if TYPE_CHECKING:
    from autograd.compiler.backends.native.steps import Loops, Scope


def inside(position: Reg, length: int) -> Reg:
    """The position as an int from 0 to length − 1, whatever it holds.

    A row that fails its guard is still computed, on any numbers at all. For a NaN, LLVM's
    conversion is undefined, and `freeze` makes that some int. Unsigned, a negative one is huge.
    """
    whole = position.fn.emit(INT, 1, f"freeze {position.cast('fptosi', INT)}")
    return whole.intrinsic("umin", length - 1)


def add_to(target: Reg, amount: Reg) -> None:
    target.store(target.load() + amount)


def gather(loops: Loops, scope: Scope, step: Gather) -> None:
    for j, row in _each(scope, step.positions):
        at = inside(_number(loops, scope, step.positions, j, row).load(), step.table.shape[0])
        entry = _number(loops, scope, step.table, at, row).load()
        _number(loops, scope, step.out, j, row).store(entry)


def scatter(loops: Loops, scope: Scope, step: Scatter) -> None:
    fn, length = scope.fn, step.out.shape[0]
    if step.out.per_row:
        zeros = fn.constant(0.0).splat(loops.lanes)
        for k in fn.range(0, length):
            for first in fn.range(0, scope.n, loops.lanes):
                _number(loops, scope, step.out, k, first).store(zeros)
    elif not step.sums_rows:
        scope.shared.at(step.out.start).clear(length)
    for j, row in _each(scope, step.positions):
        at = inside(_number(loops, scope, step.positions, j, row).load(), length)
        amount = _number(loops, scope, step.amounts, j, row).load()
        if step.sums_rows:  # a row that failed a guard adds 0
            amount = (amount.bits() & scope.keep.at(row).load(1, INT)).bits()
        add_to(_number(loops, scope, step.out, at, row), amount)


def _each(scope: Scope, positions: Place) -> Iterator[tuple[Reg, Reg | int]]:
    for j, _ in scope.fn.tiles(positions.shape[0], 1):
        for row in scope.fn.range(0, scope.n) if positions.per_row else [0]:
            yield j, row


def _number(loops: Loops, scope: Scope, place: Place, j: Reg, row: Reg | int) -> Reg:
    """Where number j of the place lies, for this row."""
    address = loops.address(scope.fn, place, j)
    if place.per_row:
        return scope.rows.at(address * loops.pitch).at(row)
    return scope.shared.at(address)
