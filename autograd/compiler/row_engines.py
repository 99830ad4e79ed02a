"""One program run over many rows, in blocks, so that memory does not grow with their number."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from autograd.arrays import Array
from autograd.compiler import backends
from autograd.compiler.fusing import Fused, Mode
from autograd.compiler.numpy_steps import Calls, shared_array, take
from autograd.compiler.plan import Plan
from autograd.compiler.program import Program
from autograd.compiler.tracing import no_garbage_collection

if TYPE_CHECKING:
    from autograd.compiler.native import NativeRows

NO_ROWS = np.empty(0, np.intp)
MANY = 1 << 20  # stands for any batch too large to be one block


class Job(NamedTuple):
    """Rows to run: those in `order` or, if it is None, all of them."""

    shared: Array
    columns: Sequence[Array]  # contiguous floats, each of shape (rows, width)
    order: Array | None
    stacked: Array | None  # where the results go, by row, unless they are summed

    @property
    def size(self) -> int:
        return len(self.columns[0] if self.order is None else self.order)

    @property
    def first(self) -> int:
        return 0 if self.order is None else int(self.order[0])


class Done(NamedTuple):
    totals: Array | None
    failed: Array  # the rows that take another path


class RowProgram:
    """A program for one row, with whichever back end has earned its keep."""

    def __init__(
        self, program: Program, widths: Sequence[int], mode: Mode, backend: str | None
    ) -> None:
        self.program, self.widths, self.mode, self.backend = program, widths, mode, backend
        self.numpy = NumPyRows(self._plan(exact=False))
        self.plan = self.numpy.plan
        self._native: dict[int, NativeRows] = {}
        self._savings: dict[int, float] = defaultdict(float)
        steps = self.plan.steps()
        self._n_steps, loops = len(steps), sum(step.out.index.size > 1 for step in steps)
        self._building = loops * backends.BUILD_STEP + len(steps) * 10 * backends.BUILD_OPERATION

    def _plan(self, *, exact: bool) -> Plan:
        n_shared = self.program.n_inputs - sum(self.widths)
        with no_garbage_collection():
            return Plan(Fused(self.program, n_shared, self.mode, exact=exact), n_shared, self.mode)

    @functools.cached_property
    def _exact(self) -> NumPyRows:
        return NumPyRows(self._plan(exact=True))

    def native(self, rows: int, batch: int) -> NativeRows | None:
        """Machine code for batches of this size, if it pays over `rows` and the rows so far."""
        kind = _kind(batch)
        if kind not in self._native:
            saving = self._savings[kind] + self._saving(rows, batch)
            if backends.wants_native(self.backend, saving, self._building):
                from autograd.compiler.native import NativeRows

                self._native[kind] = NativeRows(self.plan, self.widths, kind)
        return self._native.get(kind)

    def _saving(self, rows: int, batch: int) -> float:
        calls = -(-rows // min(batch, self.numpy.block)) * (self._n_steps + 15)
        elements = rows * self.plan.sizes[True] + rows // batch * self.plan.n_outputs * 5
        return calls * backends.NUMPY_CALL + elements * backends.NUMPY_ELEMENT

    def run(self, job: Job, batch: int) -> Done:
        engine = self.native(job.size, batch)
        if engine is None:
            self._savings[_kind(batch)] += self._saving(job.size, batch)
        done = (engine or self.numpy).run(job)
        if self.plan.dropped_gates:
            results = done.totals
            if job.stacked is not None:
                results = job.stacked if job.order is None else job.stacked[job.order]
            if results is not None and np.isnan(results.min()):  # it may be a dead path's 0·inf
                return self._exact.run(job)
        return done


def _kind(batch: int) -> int:
    """Batches of about one size share their machine code."""
    return -(-batch // 8) * 8 if batch <= 128 else MANY


class NumPyRows:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        # A block should fit the cache, yet give each NumPy call enough to do.
        slots = max(plan.sizes[True], 1)
        wanted = max(2**17, 2000 * len(plan.each)) // slots
        self.block = max(1, min(max(wanted, 256), 8192, 2**22 // slots))
        self._idle: list[_Workspace] = []

    def run(self, job: Job) -> Done:
        space = take(self._idle, lambda: _Workspace(self.plan, self.block))
        try:
            with np.errstate(all="ignore"):
                return space.run(job)
        finally:
            self._idle.append(space)


class _Workspace:
    def __init__(self, plan: Plan, block: int) -> None:
        self.plan, self.block = plan, block
        self.shared, self.memory = shared_array(plan), np.empty(plan.sizes[True] * block)
        self.live = np.zeros(())
        self.before = Calls(plan, plan.before, self.shared, self.memory)
        self.totals = self.shared[plan.outputs.start :][: plan.n_outputs]
        self._bound: dict[tuple[int, bool], tuple[Calls, Calls, Array | None]] = {}

    def bound(self, n: int, adding: bool) -> tuple[Calls, Calls, Array | None]:
        """The calls for a block of `n` rows, and the view of its stacked results."""
        if (n, adding) not in self._bound:
            if len(self._bound) > 32:
                self._bound.clear()
            plan = self.plan
            rows = self.memory[: plan.sizes[True] * n].reshape(-1, n)
            each = Calls(plan, plan.each, self.shared, rows)
            totals = Calls(plan, plan.totals, self.shared, rows, adding=adding, live=self.live)
            results = each.view(plan.outputs).T if plan.outputs.per_row else None
            self._bound[n, adding] = each, totals, results
        return self._bound[n, adding]

    def run(self, job: Job) -> Done:
        plan, size, failed, has_totals = self.plan, job.size, [], False
        self.shared[: plan.n_inputs] = job.shared
        self.before.run()
        if plan.mode == "total" and not plan.one_source_each:
            self.totals[:] = 0
        for start in range(0, size, self.block):
            n = min(self.block, size - start)
            chosen = slice(start, start + n) if job.order is None else job.order[start : start + n]
            each, totals, results = self.bound(n, has_totals or not plan.one_source_each)
            _load(each.rows, job.columns, chosen)
            each.run()
            if job.stacked is not None and results is not None:
                job.stacked[chosen] = results
            if plan.failed and np.count_nonzero(each.rows[plan.failed.start]):
                bad = np.flatnonzero(each.rows[plan.failed.start])
                failed.append(bad + start if isinstance(chosen, slice) else chosen[bad])
                each.rows[:, bad] = 0
                n -= len(bad)
            if n and plan.mode == "total":
                self.live[()] = n
                totals.run()
                has_totals = True
        return Done(
            self.totals.copy() if has_totals else None,
            np.concatenate(failed) if failed else NO_ROWS,
        )


def _load(rows: Array, columns: Sequence[Array], chosen: slice | Array) -> None:
    first = 0
    for column in columns:
        block = column[chosen] if isinstance(chosen, slice) else column.take(chosen, 0)
        rows[first : first + block.shape[1]] = block.T
        first += block.shape[1]
