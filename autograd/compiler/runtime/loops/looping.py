"""Whether a scan is worth compiling, which its first step shows."""

from __future__ import annotations

from typing import Any

from autograd.compiler.runtime import tiering
from autograd.compiler.runtime.cache import warn_not_compiled
from autograd.compiler.runtime.hosting import Host, apart, current_host
from autograd.compiler.runtime.loops.job import ScanJob
from autograd.compiler.runtime.loops.tracing import Tracing, WatchedStep
from autograd.compiler.runtime.measuring import SCAN_OVERHEAD
from autograd.compiler.trace.symbols import NotTraceable, Tape
from autograd.support.collector import without_garbage_collection
from autograd.value import serials

SHORT = 32  # steps
SMALL_GRAPH = 3000  # nodes, or instructions of a trace
MOST_PATHS = 64
# On plain floats Python is quick, and NumPy does a wide step at once, so it takes more to pay.
SHORT_ON_FLOATS, STEPS_FOR_EACH_FLOAT, MOST_PATHS_ON_FLOATS = 1000, 100, 4


def loop(job: ScanJob) -> tuple[Any, Any]:
    """The last carry and the ys. A compiled loop gives those as `Stack`s."""
    host = current_host() or Host(tiering.chosen(None), longer_than=0)
    if job.n <= max(SHORT, host.longer_than):
        return job.finish(job.first_step())
    step = apart(WatchedStep, job.f)
    first, result = apart(_compiled, job, step, host)
    if result or job.n >= SHORT_ON_FLOATS:  # which will be compiled once its floats are traced
        host.lengths.append(job.n)
        host.overhead += SCAN_OVERHEAD
    if host.observer:
        host.observer.take_over(step.observer)
    return result or job.finish(first)


@without_garbage_collection
def _compiled(job: ScanJob, step: WatchedStep, host: Host) -> tuple[Any, Any]:
    """What the first step gave, and what the whole loop does unless that is left to Python."""
    tape = host.tape or Tape(step.watch.must_be_finite)
    n_guards, n_symbols, since = len(tape.guards), tape.count, next(serials)
    # If the step holds a longer loop, it is better to compile that one.
    inner = Host(host.backend, host.tape, longer_than=job.n)
    inner.observer = step.observer
    first, obstacle = step.run(inner.run, job.first_step)
    work = next(serials) - since - 1 or tape.count - n_symbols
    if inner.lengths or not _pays(job, work):
        host.lengths += inner.lengths
        return first, None
    try:
        if obstacle:
            raise NotTraceable(obstacle)
        of_first_step = list(tape.guards)[n_guards:]
        tracing = Tracing(job, step, first, tape, host.backend)
        result = tracing.run(MOST_PATHS if work else MOST_PATHS_ON_FLOATS)
        for guard in of_first_step:  # the loop does that step again, and may take any path there
            del tape.guards[guard]
        return first, result
    except NotTraceable as error:
        if work and host.tape:
            tape.refuse(f"it has a scan, and {error}")
        if work:
            host.has_plain_loop = True
            warn_not_compiled("scan", str(error), set())
        return first, None


def _pays(job: ScanJob, work: int) -> bool:
    if job.has_stacks:  # which a plain loop would have to take apart
        return True
    if work:
        return job.n * work > SMALL_GRAPH
    return job.n >= max(SHORT_ON_FLOATS, STEPS_FOR_EACH_FLOAT * job.width)
