"""A call of `jit(f, rows=...)`: its arguments split into shared ones and columns."""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from autograd.arrays import Array
from autograd.compiler.arguments import Arguments
from autograd.compiler.fusing import Mode
from autograd.compiler.jobs import Job, usual_batch
from autograd.compiler.program import Program
from autograd.compiler.rows import Results, RowPaths
from autograd.compiler.tracing import Tracer
from autograd.operands import Operand, describe
from autograd.trees import Numbers, flatten

MOST_CONVERTED = 1 << 18  # numbers converted to contiguous floats at a time


class RowCase:
    """All that is known for one kind of call."""

    def __init__(self, tracer: Tracer, call: RowCall, backend: str | None) -> None:
        self.tracer = tracer
        self.paths = RowPaths(tracer, call.widths, call.mode, backend)
        self.hits = 0
        self._recent: list[int] = []  # the latest numbers of rows

    def new_hits(self) -> int:
        hits, self.hits = self.hits, 0
        return hits

    def wants_entry(self, call: RowCall) -> bool:
        """Writing an entry takes as long as many calls, so wait until calls look alike."""
        self._recent = [*self._recent[-7:], call.n_rows]
        if self._recent != [call.n_rows] * 8 or len(self.paths.paths) != 1 or not call.is_as_given:
            return False
        self._recent = []
        return True


class OnePath:
    """The kernel behind an entry, for a function whose rows have so far all taken one path."""

    def __init__(self, case: RowCase, call: RowCall, whole: Arguments) -> None:
        self.case, self.paths = case, case.paths.paths
        self.finish = functools.partial(_finished, self.paths[0].template, call.rows, call.n_rows)
        self.batch, self.n_rows, self.stacks = call.batch, call.n_rows, call.mode == "stack"
        counts = [len(Arguments((x,), {}).places) for x in whole.args]
        is_column = [k in call.positions for k, n in enumerate(counts) for _ in range(n)]
        self.columns = [n for n, yes in enumerate(is_column) if yes]
        self.shared = [n for n in range(len(whole.places)) if n not in self.columns]

    def kernel(self, *leaves: Any) -> Array | None:
        if len(self.paths) > 1:
            return None
        shared = [leaves[n] for n in self.shared]
        columns = [leaves[n].reshape(self.n_rows, -1) for n in self.columns]
        stacked = np.zeros((self.n_rows, self.paths[0].plan.n_outputs)) if self.stacks else None
        done = self.paths[0].run(Job(_joined(shared), columns, None, stacked), self.batch)
        self.case.hits += self.n_rows
        return None if len(done.failed) else stacked if self.stacks else done.totals


class RowCall:
    def __init__(
        self,
        f: Callable[..., Any],
        rows: str,
        shared: Sequence[int],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        given = args
        if kwargs:  # an argument has its position, however it was passed
            bound = inspect.signature(f).bind(*args, **kwargs)
            args, kwargs = bound.args, bound.kwargs
        self.f, self.rows = f, rows
        self.mode: Mode = "stack" if rows == "stack" else "total"
        self.shared = Arguments(
            tuple([x if k in shared else None for k, x in enumerate(args)]), kwargs
        )
        per_row = {k: _columns(x, k) for k, x in enumerate(args) if k not in shared}
        self.columns, self.structure = flatten(per_row)
        self.n_rows = _common_length(self.columns, shared)
        self.widths = [math.prod(column.shape[1:]) for column in self.columns]
        kinds = tuple([(column.dtype, column.shape[1:]) for column in self.columns])
        self.key = self.shared.key, self.structure, kinds
        self.holds_values = self.shared.holds_values or any(dtype == "O" for dtype, _ in kinds)
        self.batch, self.positions = usual_batch(self.n_rows), list(per_row)
        self.is_ready = all(c.dtype == float and c.flags.c_contiguous for c in self.columns)
        self.is_as_given = (
            self.is_ready
            and all(self.widths)
            and all(k < len(given) and column is given[k] for k, column in per_row.items())
        )

    def run(self, case: RowCase | None) -> Any:
        results = Results(self.mode, self.n_rows)
        if case is None or case.tracer.refused:
            for row in range(self.n_rows):
                results.add_row(row, self._explore(None, row)[0])
        else:
            self._run_compiled(case, results)
            case.hits += self.n_rows - 1
        return _finished(results.template, self.rows, self.n_rows, results.array)

    def _run_compiled(self, case: RowCase, results: Results) -> None:
        shared = _joined(self.shared.traced())
        for start, columns in self._pieces():
            results.first_row = start

            def explore(row: int, trace: bool, start: int = start) -> Any:
                return self._explore(case.tracer if trace else None, start + row)

            case.paths.run(Job(shared, columns, None, None), self.batch, explore, results)

    def _pieces(self) -> Iterator[tuple[int, list[Array]]]:
        """The columns as contiguous floats, a piece at a time if that takes a copy."""
        size = (
            self.n_rows if self.is_ready else max(256, MOST_CONVERTED // max(sum(self.widths), 1))
        )
        for start in range(0, self.n_rows, size):
            pieces = [np.ascontiguousarray(c[start : start + size], float) for c in self.columns]
            yield start, [p.reshape(len(p), w) for p, w in zip(pieces, self.widths, strict=True)]

    def _explore(self, tracer: Tracer | None, row: int) -> tuple[Numbers, Program | None]:
        shared = self.shared.args, self.shared.kwargs
        per_row, program = self.structure.fill([column[row] for column in self.columns]), None
        if tracer is None:
            result = self._call(shared, per_row)
        else:
            # In this order, the shared numbers are the program's first inputs.
            both = Arguments(shared, per_row)
            both.trace_from(len(self.shared.leaves))
            result, program = tracer.attempt(
                lambda: both.run_plainly(self._call, tracer),
                lambda tape: both.run_traced(self._call, tape),
                precision=both.precision(),
            )
        return Numbers(result, f"The result for row {row}"), program

    def _call(self, shared: tuple[Any, Any], per_row: dict[int, Any]) -> Any:
        args, kwargs = shared
        return self.f(*[per_row.get(k, x) for k, x in enumerate(args)], **kwargs)


def _joined(leaves: Sequence[Any]) -> Array:
    if len(leaves) == 1 and type(leaves[0]) is np.ndarray:
        return leaves[0].reshape(-1)
    return np.concatenate(leaves, axis=None) if leaves else np.empty(0)


def _finished(template: Numbers, rows: str, n_rows: int, array: Array) -> Any:
    if rows != "stack":
        return template.rebuild(array / n_rows if rows == "mean" else array)
    return template.structure.fill(
        place and np.ascontiguousarray(array[:, place[0]]).reshape(n_rows, *place[1] or ())
        for place in template.places
    )


def _columns(argument: Any, position: int) -> Any:
    """The argument, with an array for each sequence of samples in it."""
    if not isinstance(argument, np.ndarray | list):
        structure = flatten(argument)[1]
        is_record = structure.keys or (
            structure.kind is tuple and all(isinstance(x, list | np.ndarray) for x in argument)
        )
        if is_record:  # a dict, a dataclass or a tuple of columns
            items = argument.values() if isinstance(argument, dict) else argument
            if not isinstance(argument, dict | tuple):
                items = [getattr(argument, name) for name in structure.keys]
            return structure.build([_columns(item, position) for item in items])
    if isinstance(argument, np.ma.MaskedArray):
        raise TypeError(f"Argument {position} is a masked array. Drop or fill its masked rows.")
    try:
        column = np.asarray(argument)
    except ValueError:
        raise ValueError(f"The rows of argument {position} differ in length.") from None
    is_numbers = column.dtype.kind in "fiub" or (
        column.dtype == object and all(isinstance(x, Operand | float | int) for x in column.flat)
    )
    if column.ndim == 0 or not is_numbers:
        raise TypeError(
            f"Argument {position} must hold numbers, one row for each sample, but it is "
            f"{describe(argument)}. If it is the same for every row, add {position} to shared."
        )
    return column


def _common_length(columns: Sequence[Array], shared: Sequence[int]) -> int:
    lengths = [len(column) for column in columns]
    if not lengths:
        raise TypeError(f"With rows, some argument must hold the samples, but shared is {shared}.")
    if len(set(lengths)) > 1:
        raise ValueError(
            f"The arguments must have one number of rows, but have {lengths}. "
            "If one is the same for every row, add its position to shared."
        )
    if not lengths[0]:
        raise ValueError("There are no rows.")
    return lengths[0]
