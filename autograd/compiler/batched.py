"""A function of one row and of some `Value`s, its parameters: the seam that `nn` builds on.

The parameters are traced in place, by swapping a symbol into each one's `.data`. Tracing a copy
would give wrong gradients for a loss that closes over the originals.
"""

from __future__ import annotations

import copy
import operator
import struct
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd.arrays import Array
from autograd.backward import sweep, topological_order
from autograd.compiler import backends
from autograd.compiler.jobs import MANY, Job
from autograd.compiler.program import Program
from autograd.compiler.rows import Explore, Results, RowPaths
from autograd.compiler.symbols import Gated, Tape
from autograd.compiler.tracing import NotCompiledWarning, Outcome, Tracer
from autograd.compiler.updates import Descent, Update
from autograd.trees import flatten
from autograd.value import Value, data_of

_swapping = threading.RLock()  # held while symbols stand in any parameter
_data = operator.attrgetter("data")


class RowError(Exception):
    """The function raised on a row. The error is this one's `__cause__`."""

    def __init__(self, row: int) -> None:
        self.row = row


class Data:
    """Arrays with one row for each sample: as given, for plain runs, and as flat floats."""

    def __init__(self, *arrays: Array) -> None:
        self.arrays = arrays
        self.columns = [np.ascontiguousarray(a, float).reshape(len(a), -1) for a in arrays]

    def __len__(self) -> int:
        return len(self.arrays[0])


class Batched:
    """`f(*row)` returns a list of numbers. With `trained`, it returns one: the loss to descend."""

    def __init__(
        self,
        name: str,
        f: Callable[..., Sequence[Any]],
        parameters: list[Value],
        data: Data,
        *,
        trained: int | None = None,
        roots: Sequence[Any] = (),
        warned: set[str] | None = None,
    ) -> None:
        self.f, self.parameters, self.trained = f, parameters, trained
        self.tracer = Tracer(name, [f, *roots], parameters, warned=warned)
        widths = [column.shape[1] for column in data.columns]
        mode: Any = "stack" if trained is None else "total"
        self.paths = RowPaths(self.tracer, widths, mode, backends.chosen(None))
        self.reaches_parameters = False  # whether any loss so far has depended on one

    def is_current(self) -> bool:
        """Whether everything but the parameters' numbers is as it was when we traced."""
        with _swapping:
            return self.tracer.is_current()

    def read(self) -> Array:
        with _swapping:
            numbers = [parameter.data for parameter in self.parameters]
        return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))

    def write(self, theta: Array) -> None:
        with _swapping:
            for parameter, number in zip(self.parameters, theta.tolist(), strict=True):
                parameter.data = number

    def stack(self, data: Data) -> Array:
        """The results for every row, with the parameters as they are."""
        results = Results("stack", len(data))
        job = Job(self.read(), data.columns, None, None)
        self.paths.run(job, 8 if len(data) <= 8 else MANY, self._explorer(data, None), results)
        assert results.array is not None
        return results.array

    def descend(
        self, state: Descent, data: Data, order: Array, batch: int, update: Update, to_come: int
    ) -> tuple[Descent, int]:
        """Take a step for each of the first batches of `order`, and say how many rows that was.

        It takes as many as it can in a moment. `to_come` is the number of rows after these.
        """
        paths = self.paths.paths
        if len(paths) == 1 and update.program is not None:
            after, rows = paths[0].descend(state, data.columns, order, batch, update, to_come)
            if rows:
                return after, rows
        return self.step(state, data, order[:batch], batch, update), min(batch, len(order))

    def step(self, state: Descent, data: Data, rows: Array, batch: int, update: Update) -> Descent:
        """One step down the mean gradient of `rows`."""
        results = Results("total", len(data))
        job = Job(state.theta, data.columns, rows, None)
        with np.errstate(all="ignore"):
            self.paths.run(job, batch, self._explorer(data, state.theta), results)
            if self.tracer.refused:  # a plain run may set parameters, as running averages do
                state = state._replace(theta=self.read())
            assert results.array is not None
            gradient = results.array[:-1]
            gradient *= 1 / len(rows)
            return update.apply(state, gradient, float(results.array[-1]))

    def _explorer(self, data: Data, theta: Array | None) -> Explore:
        def explore(row: int, trace: bool) -> tuple[Sequence[Any], Program | None]:
            nonlocal theta
            if theta is not None:  # plain runs read the parameters themselves
                self.write(theta)
                theta = None
            sample = [array[row].tolist() for array in data.arrays]
            try:
                if not trace:
                    return self._results(sample), None
                return self.tracer.attempt(
                    lambda: self._plain(sample), lambda tape: self._traced(tape, sample)
                )
            except NotCompiledWarning:  # the user has made it an error
                raise
            except Exception as error:
                raise RowError(row) from error

        return explore

    def _results(self, sample: Sequence[Any]) -> list[Any]:
        results = self.f(*sample)
        if self.trained is None:
            return [data_of(x) for x in results]
        (loss,) = results
        grads = sweep(topological_order([loss]), {loss: 1.0}) if isinstance(loss, Value) else {}
        trained = self.parameters[: self.trained]
        self.reaches_parameters |= not grads.keys().isdisjoint(trained)
        found = [grads.get(parameter, 0.0) for parameter in trained]
        return [*(g.ungated if type(g) is Gated else g for g in found), data_of(loss)]

    def _plain(self, sample: Sequence[Any]) -> Outcome:
        with _swapping:
            before = list(map(_data, self.parameters))
            results = self._results(copy.deepcopy(sample))
            unchanged = all(map(operator.is_, map(_data, self.parameters), before))
        return Outcome(results, results, None if unchanged else "it sets its own parameters")

    def _traced(self, tape: Tape, sample: Sequence[Any]) -> list[Any]:
        with _swapping:
            before = list(map(_data, self.parameters))
            try:
                for parameter, symbol in zip(self.parameters, tape.inputs(before), strict=True):
                    parameter.data = symbol  # type: ignore[assignment]
                leaves, structure = flatten(sample)
                return self._results(structure.fill(tape.inputs(leaves)))
            finally:
                for parameter, number in zip(self.parameters, before, strict=True):
                    parameter.data = number
