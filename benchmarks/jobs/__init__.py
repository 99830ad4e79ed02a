"""Whole jobs, each written as its users would write it, with default settings, beside JAX.

What a user feels is the time from starting a script to its answer. So each contender gets a new
process, which finds one value and gradient and then lets SciPy fit the model. The warm times are
raced in this process afterwards.
"""

import importlib
import json
import subprocess
import sys
import time
from functools import partial

import numpy as np

from benchmarks.timing import agree, duration, peak_memory, race, report, report_limit

JOBS = "kalman hmm garch heat posterior lookback counts groups".split()
WARM_UP = 4  # seconds of calls, after which the default back end has settled on machine code


def peers(job):
    """Each of JAX's idioms, as its loss and a function that lays the data out for it."""
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)  # which is quicker for small calls
    found = job.peers(jax, jax.numpy).items()
    return {name: each if type(each) is tuple else (each, lambda *xs: xs) for name, each in found}


def contender(job, name, data):
    """A function of the parameters. JAX has its data on the device already."""
    if name == "stepgrad":
        ours = job.stepgrad()
        return lambda p: ours(p, *data)
    import jax

    loss, laid_out = peers(job)[name]
    if name.endswith("forward mode"):
        fast = jax.jit(
            lambda *args: jax.jacfwd(lambda *a: (loss(*a),) * 2, has_aux=True)(*args)[::-1]
        )
    else:
        fast = jax.jit(jax.value_and_grad(loss))
    data = jax.device_put(laid_out(*data))
    return lambda p: jax.block_until_ready(fast(p, *data))


def as_a_script(job_name, name, size, started):
    """Print the seconds to the first answer and to the end of a fit, and the peak memory."""
    job = importlib.import_module(f"benchmarks.jobs.{job_name}")
    before = time.time()
    p, *data = job.data(int(size))
    started = float(started) + time.time() - before  # making up the data is no part of the job
    f = contender(job, name, data)
    f(p)
    first, fit, best = time.time() - started, None, None
    if getattr(job, "HAS_MINIMUM", True):
        from scipy.optimize import minimize

        best = float(minimize(f, p, jac=True, method="L-BFGS-B").fun)
        fit = time.time() - started
    print(json.dumps([first, fit, best, peak_memory()]))


def from_the_start(job_name, name, size):
    code = "import sys, benchmarks.jobs as jobs; jobs.as_a_script(*sys.argv[1:])"
    command = [sys.executable, "-c", code, job_name, name, str(size)]
    runs = [json.loads(subprocess.check_output([*command, str(time.time())])) for _ in range(3)]
    return [None if each[0] is None else float(np.median(each)) for each in zip(*runs, strict=True)]


def run(job_name, size=None):
    """At any size but the job's own there are no targets."""
    job = importlib.import_module(f"benchmarks.jobs.{job_name}")
    targets, size = {} if size else job.TARGETS, size or job.SIZE
    title, names = job.TITLE.format(size), ["stepgrad", *peers(job)]
    print(f"\n{title}", flush=True)
    for name in names:
        first, fit, best, peak = from_the_start(job_name, name, size)
        fitted = f", a whole fit {duration(fit)} (to {best:.7g})" if fit else ""
        print(f"  {name}: first answer {duration(first)}{fitted}, {peak / 1e6:.0f} MB", flush=True)
        if name == "stepgrad" and targets:
            report_limit("  the first answer", first, 2, "s")
            report_limit("  the peak", peak / 1e6, 500, "MB")
    p, *data = job.data(size)
    import jax

    starts = {name: p if name == "stepgrad" else jax.device_put(p) for name in names}
    calls = {name: partial(contender(job, name, data), starts[name]) for name in names}
    end = time.perf_counter() + WARM_UP
    while time.perf_counter() < end:
        calls["stepgrad"]()
    agree({name: call() for name, call in calls.items()})
    times = race(calls)
    for name in names[1:]:
        report(f"  {title}", times["stepgrad"], {name: times[name]}, targets.get(name))


def main():
    for job_name in JOBS:
        run(job_name)
