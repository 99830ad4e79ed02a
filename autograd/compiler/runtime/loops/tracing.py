"""Tracing the step of a scan: once at the start, and again wherever it branches a new way.

A step that is traced once must do the same at every step. So it is watched as `jit` watches a
function, and one that draws random numbers or changes anything outside itself is left to Python.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from itertools import chain, combinations
from typing import Any, TypeVar

import numpy as np

from autograd.backward import topological_order
from autograd.compiler.runtime.hosting import Host, now
from autograd.compiler.runtime.loops import hub
from autograd.compiler.runtime.loops.body import (
    LoopBody,
    StepPath,
    Stuck,
    guards_of_its_own,
    placeholders,
)
from autograd.compiler.runtime.loops.job import ScanJob
from autograd.compiler.runtime.loops.stacks import InScan, Stack
from autograd.compiler.runtime.recording import agree
from autograd.compiler.trace.observer import Observer
from autograd.compiler.trace.state.watch import Watch
from autograd.compiler.trace.symbols import NotTraceable, Tape
from autograd.compiler.trace.typed import DType, Typed, typed
from autograd.derivatives.trees import Shape, flatten
from autograd.engine.number_like import data_of
from autograd.engine.value_array import cells, each, wrapped
from autograd.value import Value, serials

T = TypeVar("T")
_NOT_FINITE = "its step meets an inf, a NaN or a large int (to test for NaN, use np.isnan)"


class WatchedStep:
    def __init__(self, f: Callable[..., Any]) -> None:
        self.f, self.watch, self.observer = f, Watch([f]), Observer()
        self.watch.expose_inner_functions()

    def run(self, function: Callable[..., T], *args: Any) -> tuple[T, str | None]:
        """The result, and the reason, if any, why it might not be the same another time."""
        watch, observer = self.watch, self.observer
        randomness = watch.random_state()
        result = observer.run(function, *args)
        if watch.random_state() != randomness:
            return result, "its step draws random numbers (draw them first, and pass them as xs)"
        if not watch.holds():
            return result, f"its step changes outer state ({watch.snapshot.what_changed()})"
        return result, observer.obstacle or watch.obstacle

    def watch_what_ran(self) -> bool:
        """An installed package's code is read only once it has run. Says whether there was any."""
        if missed := self.watch.missed(self.observer.untrusted):
            self.watch = Watch([self.f], missed)
        return bool(missed)


class Tracing:
    """`first` is what the first step gave, as a new carry and a y."""

    def __init__(self, job: ScanJob, step: WatchedStep, first: Any, tape: Tape, host: Host) -> None:
        self.job, self.step, self.first, self.tape, self.host = job, step, first, tape, host
        self.carry, self.y = Typed(job.init, "init"), Typed(first[1], "The y of a step")
        self._widen(first)

    def run(self, most_paths: int) -> tuple[Any, Any]:
        """The last carry, and y's structure around stacks."""
        job, paths = self.job, list[StepPath]()
        start = stuck = Stuck(0, [now(data_of(x)) for x in self.carry.flat])
        while len(paths) < most_paths:
            path = self._watched(stuck) if paths or self.step.watch_what_ran() else self._at(stuck)
            if path is None:  # an int turned into a float, so start again with a float
                paths, stuck = [], start
                continue
            paths.append(path)
            body = LoopBody(self.tape, self.host.backend, paths)
            try:
                carry, ys = hub.run(body, self.carry.flat, job.stacks, job.n)
            except Stuck as again:
                stuck = again
                continue
            parts = zip(ys, self.y.shapes, self.y.dtypes, strict=True)
            stacks = [Stack(y.numbers, (job.n, *(s or ())), dtype, y.node) for y, s, dtype in parts]
            return self.carry.retyped(carry), self.y.around(stacks)
        raise NotTraceable(
            f"its steps take more than {most_paths} paths (each `if` is a branch, and so is each "
            "index into a list or an array of floats; where and autograd.take are not)"
        )

    def _watched(self, stuck: Stuck) -> StepPath | None:
        path, obstacle = self.step.run(self._at, stuck)
        if obstacle:  # it is too late for a plain loop, since this has had its effect
            raise TypeError(
                f"scan cannot go on from step {stuck.step}, because {obstacle}. "
                "Write this one as a plain loop."
            )
        return path

    @np.errstate(all="ignore")
    def _at(self, stuck: Stuck) -> StepPath | None:
        tape = self.tape
        with guards_of_its_own(tape) as guards:
            try:
                path: StepPath | None = Host().run(
                    self.step.observer.trace, functools.partial(self._path, stuck), tape
                )
            except Exception as error:
                reason = f"tracing its step raised {type(error).__name__}: {str(error).rstrip('.')}"
                raise NotTraceable(tape.obstacle or reason) from None
            if tape.obstacle or not tape.repeatable:
                raise NotTraceable(tape.obstacle or _NOT_FINITE)
        # Under `jit`, the plain run that came before this trace has checked the later paths.
        if path and (stuck.step == 0 or not self.host.tape):
            found, expected = chain(path.new_carry, *path.ys), Typed(self._plainly(stuck), "").flat
            ours, plain = ([now(data_of(x)) for x in each] for each in (found, expected))
            if not agree(ours, plain, 1e-6, tape):
                raise NotTraceable("its step gave another result on stand-ins for its numbers")
        return path and path._replace(guards=list(guards))

    def _plainly(self, stuck: Stuck) -> Any:
        """That step on real numbers, of the kinds that the first step gave."""
        if stuck.step == 0:
            return self.first
        leaves, structure = flatten(self.carry.retyped(stuck.carry))
        carry = structure.fill(map(_of_its_kind, leaves, flatten(self.first[0])[0]))
        try:
            return Host().run(self.job.step_at, stuck.step, carry)
        except Exception as error:
            raise NotTraceable(f"step {stuck.step} raises {type(error).__name__}") from None

    def _path(self, stuck: Stuck, tape: Tape) -> StepPath | None:
        job, since = self.job, next(serials)
        parts = zip(self.carry.slices, self.carry.shapes, self.carry.dtypes, strict=True)
        carry = [self._leaf(stuck.carry[at], shape, dtype, True) for at, shape, dtype in parts]
        xs = [
            self._leaf(x.row_now(stuck.step), x.shape[1:] or None, x.dtype, x.node is not None)
            for x in job.stacks
        ]
        result = job.step(self.carry.around([leaf for _, leaf in carry]), [x for _, x in xs])
        if self._widen(result):
            return None
        new, y = Typed(result[0], "The carry"), Typed(result[1], "The y of a step")
        values = [x for x in (*new.flat, *y.flat) if isinstance(x, Value)]
        order = topological_order(values, since)
        if _overlap(result[0]) and any(map(_was_written, carry)):
            tape.refuse("its step writes to its carry, which holds one array twice")
        if any(type(x.operation) is InScan and x.serial > since for x in order):
            tape.refuse("its step reads the results of another scan (pass them as xs)")
        inputs = list(chain(*[numbers for numbers, _ in carry]))
        ys = [y.flat[at] for at in y.slices]
        return StepPath(inputs, [numbers for numbers, _ in xs], new.flat, ys, [], since)

    def _leaf(
        self, numbers: Sequence[float], shape: Shape, dtype: DType, may_move: bool
    ) -> tuple[list[Any], Any]:
        """Placeholders, and the number or array that they make."""
        made = placeholders(self.tape, numbers, as_values=may_move and dtype.kind == "f")
        return made, typed(made, shape, dtype)

    def _widen(self, result: Any) -> bool:
        """Give the carry and y dtypes that can hold this result. Says whether the carry's grew."""
        before = self.carry.dtypes
        for ours, tree in zip((self.carry, self.y), result, strict=True):
            ours.dtypes = list(map(np.promote_types, ours.dtypes, Typed(tree, ours.name).dtypes))
        return self.carry.dtypes != before


def _of_its_kind(leaf: Any, example: Any) -> Any:
    if type(leaf) is float and isinstance(example, Value | np.floating):
        return Value(leaf) if isinstance(example, Value) else np.float64(leaf)
    is_floats = isinstance(leaf, np.ndarray) and leaf.dtype.kind == "f"
    return wrapped(each(Value, leaf)) if is_floats and cells(example).dtype == object else leaf


def _overlap(tree: Any) -> bool:
    arrays = [cells(x) for x in flatten(tree)[0] if isinstance(x, np.ndarray)]
    return any(np.shares_memory(a, b) for a, b in combinations(arrays, 2))


def _was_written(made: tuple[list[Any], Any]) -> bool:
    numbers, leaf = made
    return [x.id for x in map(data_of, numbers)] != [
        getattr(data_of(x), "id", None) for x in cells(leaf).flat
    ]
