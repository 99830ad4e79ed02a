"""From a call to a `Program`, or to the reason why there cannot be one.

The function always runs plainly first. That gives the caller their answer whatever happens next,
and shows whether tracing is safe: if it changed outer state, a trace would change it again, and
leave symbols in the user's lists.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd.collector import no_garbage_collection
from autograd.compiler.outer_state import Watch
from autograd.compiler.program import Program
from autograd.compiler.symbols import NotTraceable, Symbol, Tape
from autograd.nonfinite import warn
from autograd.value import Value

MOST_PATHS = 64
_this_thread = threading.local()


class NotCompiledWarning(UserWarning):
    """`jit`, `fit` or `predict` had to run the plain Python. The result is right, but slower."""


def warn_not_compiled(name: str, reason: str, warned: set[str]) -> None:
    if reason and not warned:
        warned.add(reason)
        warn(f"{name} runs as plain Python, because {reason}.", NotCompiledWarning)


def is_tracing() -> bool:
    return getattr(_this_thread, "tracing", False)


class Outcome(NamedTuple):
    """What a plain run gave."""

    result: Any
    numbers: Sequence[Any] = ()  # the result, spread out
    obstacle: str | None = None  # "" for one that needs no warning


class Tracer:
    """The paths of one function, which all hold while its outer state stays as it is."""

    def __init__(
        self,
        name: str,
        roots: list[Any],
        traced: Collection[Value] = (),
        *,
        warned: set[str],
    ) -> None:
        self.name, self.roots, self.traced = name, roots, traced
        self.watch: Watch | None = None
        self.programs: list[Program] = []
        self.refused = False
        self.warned = warned
        self._attempts = self._changes = 0

    def is_current(self) -> bool:
        return self.watch is not None and self.watch.holds()

    def is_usable(self) -> bool:
        """Whether nothing traced so far is out of date."""
        return not self.programs or self.is_current()

    def start_again(self) -> None:
        self.watch, self.programs, self.refused = Watch(self.roots, self.traced), [], False
        self._attempts = 0

    def refuse(self, reason: str) -> None:
        self.refused, self.programs = True, []
        warn_not_compiled(self.name, reason, self.warned)

    def attempt(
        self,
        plain: Callable[[], Outcome],
        traced: Callable[[Tape], Sequence[Any]],
        *,
        precision: float = 1e-6,
    ) -> tuple[Any, Program | None]:
        """The plain result of one call and, if it can be had, a new program for its path."""
        if not self.is_current():
            self.start_again()
        watch = self.watch
        assert watch is not None
        randomness = watch.random_state()
        result, numbers, obstacle = plain()
        if obstacle is None and watch.random_state() != randomness:
            obstacle = "it draws random numbers"
        if obstacle is None and not watch.holds():
            self._changes += 1
            if self._changes == 1:  # it may only be filling a cache
                return result, None
            obstacle = f"it changes outer state ({watch.what_changed()})"
        self._attempts += 1
        if obstacle is None and self._attempts > MOST_PATHS:
            obstacle = (
                f"its calls take more than {MOST_PATHS} paths (each `if`, and each element of an "
                "array that it compares, is a branch; where, relu and maximum on numbers are not)"
            )
        obstacle = watch.obstacle if obstacle is None else obstacle

        program = None
        if obstacle is None:
            self._changes = 0
            try:
                program = _trace(traced, numbers, precision, watch.mentioned)
            except NotTraceable as error:
                obstacle = str(error)
            if not watch.holds():  # it stored a number; run it again, to replace our symbol
                obstacle = f"it changes outer state ({watch.what_changed()})"
                result = plain().result
        if obstacle is not None:
            self.refuse(obstacle)
        elif program is not None and program not in self.programs:
            self.programs.append(program)
            return result, program
        return result, None


def _trace(
    traced: Callable[[Tape], Sequence[Any]],
    expected: Sequence[Any],
    precision: float,
    mentioned: Collection[str],
) -> Program | None:
    outer = is_tracing()
    with no_garbage_collection(), contextlib.closing(Tape(mentioned)) as tape:
        try:
            _this_thread.tracing = True
            with np.errstate(all="ignore"):
                results = traced(tape)
        except Exception as error:
            reason = f"tracing it raised {type(error).__name__}: {str(error).rstrip('.')}"
            raise NotTraceable(tape.spoiled or reason) from None
        finally:
            _this_thread.tracing = outer
        if tape.spoiled:
            raise NotTraceable(tape.spoiled)
        if not tape.repeatable:
            return None
        if not _agree(results, expected, precision, tape):
            raise NotTraceable("a second run, on stand-ins for its numbers, gave another result")
        return tape.program(results)


def _agree(results: Sequence[Any], expected: Sequence[Any], precision: float, tape: Tape) -> bool:
    found = np.array([x.number if isinstance(x, Symbol) else x for x in results], float)
    wanted = np.array(expected, float)
    if found.shape != wanted.shape:
        return False
    if np.allclose(found, wanted, precision, 0, equal_nan=True):
        return True
    # NumPy adds floats in another order than objects, which shows when large terms cancel.
    sizes = np.abs([symbol.number for symbol in tape.known.values()])
    slack = precision**2 * sizes[np.isfinite(sizes)].max(initial=0)
    return bool(np.allclose(found, wanted, precision, slack, equal_nan=True))
