"""`jit`: the same answers as the plain function, faster."""

from __future__ import annotations

import functools
import numbers
import threading
from collections.abc import Callable, Iterable
from typing import Any, Literal

from autograd.compiler import backends
from autograd.compiler.arguments import Arguments
from autograd.compiler.entry import Function, entry, finisher
from autograd.compiler.kernels import Path
from autograd.compiler.outer_state import Watch
from autograd.compiler.program import Program
from autograd.compiler.row_calls import OnePath, RowCall, RowCase
from autograd.compiler.tracing import Tracer, is_tracing, warn_not_compiled
from autograd.trees import Numbers
from autograd.wrapping import Wrapper

MOST_CASES = 32
MOST_CREDIT = 64  # traces that we will pay for before any has been used
INTERPRETED_CALLS = 8
SHORT_PROGRAM = 1000


def jit(
    f: Function | None = None,
    *,
    rows: Literal["sum", "mean", "stack"] | None = None,
    shared: int | Iterable[int] = (0,),
    backend: Literal["numpy", "native"] | None = None,
) -> Any:
    """Compile `f`. The result equals that of `f`, to rounding, with IEEE 754's inf and NaN.

    Floats and arrays are traced. An int, a bool or a string picks a program of its own. Branches
    work, and a change to anything that `f` can reach is noticed. Where `f` cannot be compiled, it
    runs as it is, with one `NotCompiledWarning`. What `jit` cannot see is a clock, a file or
    another library's inner settings: those, and a `print`, count only when `f` is traced.

    >>> from autograd import value_and_grad
    >>> f = jit(value_and_grad(lambda x: x * x if x > 0 else -x))
    >>> f(3.0), f(-2.0)
    ((9.0, 6.0), (2.0, -1.0))

    With `rows`, `f` is written for one sample. Each argument whose position is not in `shared` has
    a leading axis of samples, and the results are summed, averaged or stacked.

    >>> jit(lambda w, x: w * x, rows="sum")(2.0, [1.0, 2.0, 3.0])
    12.0
    """
    if rows not in (None, "sum", "mean", "stack"):
        raise ValueError(f"rows must be 'sum', 'mean', 'stack' or None, not {rows!r}.")
    positions = tuple(shared) if isinstance(shared, Iterable) else (shared,)
    if not all(isinstance(k, numbers.Integral) and k >= 0 for k in positions):
        raise TypeError(f"shared must hold positions of arguments, such as (0, 1), not {shared!r}.")
    backends.chosen(backend)
    if f is None:
        return functools.partial(Jitted, "jit", rows=rows, shared=positions, backend=backend)
    return Jitted("jit", f, rows, positions, backend)


class Case:
    """All that is known for one kind of call: its paths, and the quick way to them."""

    def __init__(self, owner: Jitted, tracer: Tracer) -> None:
        self.owner, self.tracer = owner, tracer
        self.paths: list[Path] = []
        self.entry: Function | None = None
        self._credited = 0

    def new_hits(self) -> int:
        before, self._credited = self._credited, sum(path.calls for path in self.paths)
        return self._credited - before

    def explore(self, arguments: Arguments) -> Any:
        """Answer a call that no path takes, and add its path."""

        def call(args: Any, kwargs: Any) -> Any:
            return self.owner.__wrapped__(*args, **kwargs)

        tracer = self.tracer
        result, program = tracer.attempt(
            lambda: arguments.run_plainly(call, tracer),
            lambda tape: arguments.run_traced(call, tape),
            precision=arguments.precision(),
        )
        if len(tracer.programs) != len(self.paths) + (program is not None):
            self.paths, self.entry, self._credited = [], None, 0  # the tracer has started again
        if program is not None and tracer.watch is not None:
            self._add(program, arguments, Numbers(result, ""), tracer.watch)
        return result

    def _add(self, program: Program, arguments: Arguments, result: Numbers, watch: Watch) -> None:
        shapes = arguments.shapes(), [place[1] for place in result.places if place]
        patience = INTERPRETED_CALLS if self.paths else 0
        path = Path(
            program, *shapes, finisher(result), backend=self.owner._backend, patience=patience
        )
        self.paths.append(path)
        if self.entry is not None:
            return
        self.entry = first_entry = entry(arguments, watch, self.paths, self.owner._call)

        def take_shortcut() -> None:
            from autograd.compiler.native import shortcut

            quicker = shortcut(program, result, path.finish, watch, first_entry)
            if self.entry is first_entry is self.owner.__call__:
                self.entry = self.owner.__call__ = quicker

        if (
            arguments.are_bare_floats()
            and set(shapes[1]) == {None}
            and program.size() < SHORT_PROGRAM
        ):
            path.once_native = take_shortcut


class Jitted(Wrapper):
    """What `jit` returns."""

    # A call goes straight to the function in this slot, which is the entry for the latest case.
    __slots__ = ("__call__",)

    def __init__(
        self, name: str, f: Function, rows: str | None, shared: tuple[int, ...], backend: str | None
    ) -> None:
        super().__init__(name, f, rows, shared, backend)
        self._rows, self._shared, self._backend = rows, shared, backends.chosen(backend)
        self._cases: dict[Any, Any] = {}
        self._credit: float = MOST_CREDIT
        self._warnings: set[str] = set()
        self._exploring = threading.Lock()
        self.__call__ = self._call_with_rows if rows else self._call

    def program(self, /, *args: Any, **kwargs: Any) -> Program:
        """The program that this call runs or, with `rows`, that its first row does."""
        fresh = Jitted(self._name, self.__wrapped__, self._rows, self._shared, "numpy")
        for _ in range(2):  # the first call may only fill a cache
            fresh(*args, **kwargs)
            for case in fresh._cases.values():
                for program in case.tracer.programs:
                    found: Program = program
                    return found
        raise ValueError(f"{self!r} has no program for these arguments: it runs as plain Python.")

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        f, arguments = self.__wrapped__, Arguments(args, kwargs)
        if arguments.holds_values or is_tracing():
            return f(*args, **kwargs)
        case = self._case(arguments.key, arguments, lambda tracer: Case(self, tracer))
        if case is None or case.tracer.refused:
            return f(*args, **kwargs)
        if case.entry is not None and case.entry is not self.__call__:
            self.__call__ = case.entry
            return case.entry(*args, **kwargs)
        # Waiting for the lock could deadlock a function that calls itself, here or in a thread.
        if not self._exploring.acquire(blocking=False):
            return f(*args, **kwargs)
        try:
            return case.explore(arguments)
        finally:
            self.__call__ = case.entry or self._call
            self._exploring.release()

    def _call_with_rows(self, /, *args: Any, **kwargs: Any) -> Any:
        assert self._rows is not None
        call = RowCall(self.__wrapped__, self._rows, self._shared, args, kwargs)
        case = None
        if not (call.holds_values or is_tracing()):
            case = self._case(call.key, call.shared, lambda t: RowCase(t, call, self._backend))
        result = call.run(case)
        if case is not None and case.wants_entry(call):
            whole = Arguments(args, kwargs)
            quick = [OnePath(case, call, whole)]
            self.__call__ = entry(
                whole, case.tracer.watch, quick, self._call_with_rows, copies=False
            )
        return result

    def _case(self, key: Any, arguments: Arguments, make: Callable[[Tracer], Any]) -> Any:
        """The case for this call, made anew if outer state has changed. None if that never pays."""
        case = self._cases.get(key)
        if case is not None and (case.tracer.refused or case.tracer.is_usable()):
            return case
        hits = sum(each.new_hits() for each in list(self._cases.values()))
        self._credit = min(self._credit + hits / 4, MOST_CREDIT)
        if self._credit < 1:
            self._credit += 1 / MOST_CREDIT
            what = case.tracer.watch.what_changed() if case else "the kind of its arguments"
            warn_not_compiled(repr(self), f"{what} changes from call to call", self._warnings)
            return None
        self._credit -= 1
        roots = [self.__wrapped__, *arguments.roots()]
        case = make(Tracer(repr(self), roots, warned=self._warnings))
        others = [item for item in list(self._cases.items()) if item[0] != key]
        self._cases = dict([*others[1 - MOST_CASES :], (key, case)])
        return case
