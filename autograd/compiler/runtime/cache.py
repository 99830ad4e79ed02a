"""From a call to a `Program`, or to the reason why there cannot be one.

The function always runs plainly first. That gives the caller their answer whatever happens next,
and shows whether tracing is safe: if it changed outer state, a trace would change it again, and
leave symbols in the user's lists.
"""

from __future__ import annotations

import contextlib
import math
import operator
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from autograd import ops
from autograd.compiler.program import Program
from autograd.compiler.runtime import measuring
from autograd.compiler.runtime.account import CostAccount
from autograd.compiler.runtime.measuring import MeteredTape
from autograd.compiler.trace.observer import Observer
from autograd.compiler.trace.state.watch import Watch
from autograd.compiler.trace.symbols import NotTraceable, Symbol, Tape
from autograd.engine.nonfinite import warn
from autograd.support.collector import without_garbage_collection
from autograd.value import Value, serials

Observe = Callable[..., Any]
MOST_PATHS = 64  # beyond which the least used one goes
MOST_MISSES = 64
KEEPS_CHANGING = "changes from call to call"
MOST_CHECKED = 2000  # operations, for which a new program is compared on other inputs too
_OTHER_RESULT = "a second run, on stand-ins for its numbers, gave another result"
_NOT_FINITE = "many of its calls meet an inf, a NaN or a large int, and must run as written"
_NO_BRANCHES = (
    "Each `if` or `while` on a traced number is a branch, as is each comparison in Python's max, "
    "min and sorted, and each element of a mask that indexes. Use autograd's or NumPy's where, "
    "maximum, minimum, max and clip, and loops of a fixed length"
)
_this_thread = threading.local()


class NotCompiledWarning(UserWarning):
    """`jit`, `fit` or `predict` had to run the plain Python. The result is right, but slower."""


def warn_not_compiled(name: str, reason: str, warned: set[str]) -> None:
    if reason and not warned:
        warned.add(reason)
        warn(f"{name} runs as plain Python, because {reason}.", NotCompiledWarning)


def is_tracing() -> bool:
    """Whether a function is being observed or traced. Jitted ones inside it must run plainly."""
    return getattr(_this_thread, "tracing", False)


class Outcome(NamedTuple):
    """What a plain run gave."""

    result: Any
    numbers: Sequence[Any] = ()  # the result, spread out
    obstacle: str | None = None  # "" for one that needs no warning


class Traceable(Protocol):
    """One call of a function."""

    precision: float  # how far a plain run may be from the same run in float64

    def inputs(self) -> Sequence[float]: ...

    def run_plainly(self, is_unchanged: Callable[[], bool], observe: Observe) -> Outcome:
        """It calls the user's function as `observe(f, *args)`."""

    def run_traced(self, tape: MeteredTape) -> Sequence[Any]: ...

    def neighbours(self, affordable: int) -> Iterator[Traceable]:
        """Calls like this one, on which to test its program."""


class PathCache:
    """The paths of one function, which all hold while its outer state stays as it is."""

    def __init__(
        self,
        name: str,
        roots: list[Any],
        traced: Collection[Value] = (),
        *,
        account: CostAccount,
        warned: set[str],
        skips_vectorised: bool = False,  # whether to leave alone what NumPy does in a few calls
    ) -> None:
        self.name, self.roots, self.traced, self.warned = name, roots, traced, warned
        self.account = account
        self.watch: Watch | None = None
        self.paths: list[Any] = []  # each has its `program`, and counts the calls it has `served`
        self.entry: Callable[..., Any] | None = None  # a quick way in, which lasts as they do
        self.refused = False
        self.plain: float = measuring.PLAIN_CALL  # rough nanoseconds for a plain run
        self.checking = 0.0  # and for the watch
        self._most_symbols = measuring.FEW_SYMBOLS if skips_vectorised else math.inf
        self._forks = Counter[measuring.Place]()  # the lines at which new paths left the old
        self._ran: list[Any] = []  # functions that only a run showed
        self._misses = 0
        self._is_settled = False  # whether the function has had a call in which to fill its caches
        self._exploring = threading.Lock()

    def is_current(self) -> bool:
        watch = self.watch
        if watch is None or watch.holds():
            return watch is not None
        self.account.why_it_traces = lambda: f"{watch.snapshot.what_changed()} {KEEPS_CHANGING}"
        return False

    def current_watch(self) -> Watch:
        """If outer state has changed, the old paths go, and a new watch begins."""
        if self.watch is None or not self.watch.holds():
            self.forget()
            self.watch = Watch(self.roots, self._ran, self.traced)
            self.checking = measuring.checking_cost(self.watch)
        return self.watch

    def forget(self) -> None:
        self.watch, self.paths, self.entry = None, [], None

    def can_explore(self) -> bool:
        """To wait for another thread could deadlock a function that calls itself."""
        if self.refused or self._exploring.locked():
            return False
        return can_trace(self.name, self.account, self.warned)

    def explore(self, call: Traceable, build: Callable[[Program, Any], Any]) -> Any:
        """The plain result of a call. If it can be traced, `build` makes a path of its program.

        Only a finished path is kept, so an interrupt at any point leaves everything in order.
        """
        with self._exploring:
            result, program, obstacle = self._attempt(call)
            if obstacle is not None:
                self.refused, self.paths, self.entry = True, [], None
                warn_not_compiled(self.name, obstacle, self.warned)
            elif program is not None and all(program != path.program for path in self.paths):
                path = build(program, result)
                if len(self.paths) >= MOST_PATHS:
                    self.paths.remove(min(self.paths, key=operator.attrgetter("served")))
                self.paths.append(path)
            return result

    @without_garbage_collection
    def _attempt(self, call: Traceable) -> tuple[Any, Program | None, str | None]:
        watch, observer = self.current_watch(), Observer()
        watch.expose_inner_functions()
        randomness, first_node = watch.random_state(), next(serials)
        outcome = _while_tracing(call.run_plainly, watch.holds, observer.run)
        nodes = next(serials) - first_node - 1
        self.plain = max(self.plain, nodes * measuring.PLAIN_NODE)
        cost = nodes * measuring.EXPLORE_NODE + self.checking * 10
        cost += len(watch.snapshot.checks) * measuring.EXPLORE_CHECK
        result, obstacle = outcome.result, outcome.obstacle
        if obstacle is None and watch.random_state() != randomness:
            obstacle = "it draws random numbers"
        if obstacle is None and (missed := watch.missed(observer.untrusted)):
            self.forget()
            self._ran += missed
            self._misses += 1
            self.account.pay(cost if self._misses > 2 else 0)
            return result, None, "it keeps making code" if self._misses > MOST_MISSES else None
        if obstacle is None and (effect := observer.obstacle or _change(watch)):
            was_settled, self._is_settled = self._is_settled, True
            return result, None, effect if was_settled else None
        obstacle = watch.obstacle if obstacle is None else obstacle
        if obstacle is not None:
            self.account.pay_for_trace(cost)
            return result, None, obstacle

        self._is_settled, program = False, None
        tapes: list[MeteredTape] = []
        try:
            program = self._trace_unless_vectorised(call, outcome, observer, nodes, tapes)
            self._note_trace(program, tapes[-1])
        except NotTraceable as error:
            obstacle = str(error)
        cost += sum(tape.count for tape in tapes) * measuring.EXPLORE_SYMBOL
        size = program.size() if program else 0
        self.account.pay_for_trace(cost + size * measuring.EXPLORE_OPERAND)
        self.plain = max(
            self.plain, nodes * measuring.PLAIN_NODE + size * measuring.PLAIN_OPERATION
        )
        if change := _change(watch):  # it stored a number; run it again, to replace our symbol
            result, obstacle = call.run_plainly(watch.holds, operator.call).result, change
        return result, program, obstacle

    def _trace_unless_vectorised(
        self, call: Traceable, plain: Outcome, observer: Observer, nodes: int, tapes: list[Any]
    ) -> Program | None:
        """A program saves Python's overhead. Where NumPy has done so, there is nothing to gain."""
        watch = self.watch
        assert watch is not None
        while True:
            tape = MeteredTape(watch.must_be_finite)
            tape.limit = self._most_symbols + nodes * measuring.SYMBOLS_PER_NODE
            tape.places = [] if self.paths else None
            tapes.append(tape)
            try:
                return _trace(call, plain, observer, watch, tape)
            except NotTraceable:
                if not tape.is_too_long or not watch.holds():
                    raise
            run = call.run_plainly, lambda: False, self._run_counting_lines
            self._lines = 0
            _while_tracing(*run)
            if self._lines * measuring.SYMBOLS_PER_LINE <= self._most_symbols:
                raise NotTraceable("")
            self._most_symbols = self._lines * measuring.SYMBOLS_PER_LINE

    def _run_counting_lines(self, function: Callable[..., Any], *args: Any) -> Any:
        result, self._lines = measuring.counting_lines(function, *args)
        self.plain = max(self.plain, self._lines * measuring.PLAIN_LINE)
        return result

    def _note_trace(self, program: Program | None, tape: MeteredTape) -> None:
        """Keep what a warning will need, if traces like this one go unused."""
        self.account.unused += 1
        if program is None:
            self.account.why_it_traces = lambda: _NOT_FINITE
        elif tape.places:
            fork = max(measuring.shared_guards(program, path.program) for path in self.paths)
            self._forks.update(place for place in tape.places[fork : fork + 1] if place)
            self.account.why_it_traces = self._branching

    def _branching(self) -> str:
        places = [f" at {file}, line {line}" for (file, line), _ in self._forks.most_common(1)]
        return f"its calls keep taking new paths{''.join(places)}. {_NO_BRANCHES}"


def can_trace(name: str, account: CostAccount, warned: set[str]) -> bool:
    """If not, and traces have been going to waste, the user hears why."""
    if not (account.can_trace() or warned):
        warn_not_compiled(name, account.complaint(), warned)
    return account.can_trace()


def _change(watch: Watch) -> str | None:
    return None if watch.holds() else f"it changes outer state ({watch.snapshot.what_changed()})"


def _while_tracing(function: Callable[..., Any], *args: Any) -> Any:
    outer = is_tracing()
    try:
        _this_thread.tracing = True
        return function(*args)
    finally:
        _this_thread.tracing = outer


@np.errstate(all="ignore")
def _trace(
    call: Traceable, plain: Outcome, observer: Observer, watch: Watch, tape: MeteredTape
) -> Program | None:
    with contextlib.closing(tape):
        try:
            results = _while_tracing(observer.trace, call.run_traced, tape)
        except Exception as error:
            reason = f"tracing it raised {type(error).__name__}: {str(error).rstrip('.')}"
            raise NotTraceable(tape.obstacle or reason) from None
        if tape.obstacle or tape.is_too_long:
            raise NotTraceable(tape.obstacle)
        tape.limit = math.inf
        if not tape.repeatable:
            return None
        found = [x.number if isinstance(x, Symbol) else x for x in results]
        if not _agree(found, plain.numbers, call.precision, tape):
            raise NotTraceable(_OTHER_RESULT)
        program = tape.program(results)
        if watch.holds():
            _test_nearby(program, call, tape)
        return program


def _test_nearby(program: Program, call: Traceable, tape: Tape) -> None:
    """One agreement may be luck, as when an array of ints happens to cut off nothing."""
    for other in call.neighbours(MOST_CHECKED // max(program.size(), 1)):
        found = program.run(other.inputs())
        if found is None or not np.isfinite(found).all():
            continue
        try:
            plain = _while_tracing(other.run_plainly, lambda: False, operator.call)
        except Exception:  # we have left the function's domain
            continue
        if not _agree(found, plain.numbers, call.precision, tape):
            raise NotTraceable(_OTHER_RESULT)


def _agree(results: Sequence[Any], expected: Sequence[Any], precision: float, tape: Tape) -> bool:
    found, wanted = np.array(results, float), np.array(expected, float)
    if found.shape != wanted.shape:
        return False
    if np.allclose(found, wanted, precision, 0, equal_nan=True):
        return True
    # NumPy adds floats in another order than objects, which shows when large terms cancel.
    sums = [x for x in tape.known.values() if x.op in (ops.add, ops.sub, ops.total, ops.dot)]
    sizes = np.abs([getattr(term, "number", term) for x in sums for term in x.operands])
    slack = precision**2 * sizes[np.isfinite(sizes)].max(initial=0)
    return bool(np.allclose(found, wanted, precision, slack, equal_nan=True))
