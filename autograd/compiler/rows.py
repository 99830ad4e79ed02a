"""A function of one row, run over many rows that may each take a different path.

Each known path takes the rows that pass its guards. The first row that is left over is run plainly
and traced, which gives a new path for the rest. If it cannot be traced, they all run plainly.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd.arrays import Array
from autograd.compiler.fusing import Mode
from autograd.compiler.jobs import Job
from autograd.compiler.program import Program
from autograd.compiler.row_program import RowProgram
from autograd.compiler.tracing import Tracer

# Given a row's number and whether to trace it: its results, and perhaps a program for its path.
Explore = Callable[[int, bool], tuple[Sequence[Any], Program | None]]


class Results:
    """The sum or the stack so far. Plain rows may bring `Value`s, so it takes any number."""

    def __init__(self, mode: Mode, n_rows: int) -> None:
        self.mode, self.n_rows = mode, n_rows
        self.array: Array | None = None
        self.first_row = 0  # of the piece of the data that is being run

    def room(self, width: int) -> Array | None:
        """Where a program should put its stacked results."""
        if self.mode == "total":
            return None
        if self.array is None:
            self.array = np.zeros((self.n_rows, width))
        if self.array.shape[1] != width:
            self._uneven(self.array.shape[1], width)
        return self.array[self.first_row :]

    def add_totals(self, totals: Array) -> None:
        if self.array is not None and len(self.array) != len(totals):
            self._uneven(len(self.array), len(totals))
        if self.array is None:
            self.array = totals
        else:
            with np.errstate(all="ignore"):
                self.array = self.array + totals

    def add_row(self, row: int, numbers: Sequence[Any]) -> None:
        plain = set(map(type, numbers)) <= {float}
        values = np.fromiter(numbers, float if plain else object, len(numbers))
        stacked = self.room(len(values))
        if stacked is None:
            self.add_totals(values)
        else:
            assert self.array is not None
            self.array = self.array.astype(np.result_type(stacked, values), copy=False)
            self.array[self.first_row + row] = values

    def _uneven(self, before: int, now: int) -> None:
        raise ValueError(f"Each row must give as many numbers, but they gave {before} and {now}.")


class RowPaths:
    def __init__(
        self, tracer: Tracer, widths: Sequence[int], mode: Mode, backend: str | None
    ) -> None:
        self.tracer, self.widths, self.mode, self.backend = tracer, widths, mode, backend
        self._paths: list[RowProgram] = []
        self._programs = tracer.programs
        self._exploring = threading.Lock()

    @property
    def paths(self) -> list[RowProgram]:
        if self._programs is not self.tracer.programs:  # the tracer has started again
            self._paths, self._programs = [], self.tracer.programs
        return self._paths

    def run(self, job: Job, batch: int, explore: Explore, results: Results) -> None:
        """Add the job's rows to `results`. `batch` is the usual number of rows in a job."""
        tried = 0
        while job.size:
            paths = self.paths
            if tried < len(paths):
                job = self._run_path(paths[tried], job, batch, results)
                tried += 1
                continue
            first = job.first
            numbers, is_new_path = self._explore(first, explore)
            if is_new_path:
                # The first row goes through its program too, so a second call gives the same bits.
                tried = len(self.paths)
                job = self._run_path(self.paths[-1], job, batch, results)
            if job.size and job.first == first:
                results.add_row(first, numbers)
                rest = np.arange(job.size) if job.order is None else job.order
                job = job._replace(order=rest[1:])

    def _run_path(self, path: RowProgram, job: Job, batch: int, results: Results) -> Job:
        """Returns what is left to do."""
        stacked = results.room(path.plan.n_outputs)
        if stacked is not None and stacked.dtype == object:
            return job
        done = path.run(job if stacked is None else job._replace(stacked=stacked), batch)
        if done.totals is not None:
            results.add_totals(done.totals)
        return Job(job.shared, job.columns, done.failed, None)

    def _explore(self, row: int, explore: Explore) -> tuple[Sequence[Any], bool]:
        if self.tracer.refused or not self._exploring.acquire(blocking=False):
            return explore(row, False)[0], False
        try:
            numbers, program = explore(row, True)
            if program is not None:
                self.paths.append(RowProgram(program, self.widths, self.mode, self.backend))
            return numbers, program is not None
        finally:
            self._exploring.release()
