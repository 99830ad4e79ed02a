"""The native back end beside CasADi and JAX, each in its own best idiom."""

import _thread
import contextlib
import shutil
import struct
import subprocess
import tempfile
import threading
import time
import types
from functools import partial

import casadi
import jax
import jax.numpy as jnp
import numpy as np

import autograd
from autograd import grad, jit, value_and_grad
from benchmarks import workloads
from benchmarks.derivatives import curve_data
from benchmarks.jobs import posterior
from benchmarks.networks import Problem
from benchmarks.timing import agree, compare, duration, once, race, report, report_limit
from benchmarks.training import LARGE, SMALL

jax.config.update("jax_enable_x64", True)
# Handing each call to another thread can cost JAX ten times as much as a small call itself.
jax.config.update("jax_cpu_enable_async_dispatch", False)
JAX = types.SimpleNamespace(**vars(jnp), erf=jax.scipy.special.erf)
ODE_STEPS = 300


def buffered(function, x):
    """CasADi's quickest call. Its input and output stay in place, so it converts nothing."""
    buffer, trigger = function.buffer()
    argument, result = np.array(x, float), np.empty(function.nnz_out(0))
    buffer.set_arg(0, memoryview(argument))
    buffer.set_res(0, memoryview(result))
    return types.SimpleNamespace(buffer=buffer, trigger=trigger, argument=argument, result=result)


def casadi_gradient(f, x):
    symbol = casadi.SX.sym("x", len(x))
    return casadi.Function("f", [symbol], [casadi.gradient(f(symbol), symbol)], {"cse": True})


def casadi_call(function, x):
    call = buffered(function, x)
    return lambda: call.trigger() or call.result


def through_gcc(function, folder):
    generator = casadi.CodeGenerator("f.c")
    generator.add(function)
    generator.generate(f"{folder}/")
    command = ["gcc", "-O1", "-march=native", "-shared", "-fPIC", "f.c", "-o", "f.so", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    return casadi.external("f", f"{folder}/f.so")


def jax_call(f, *args):
    """Its arguments are already on the device, and its result stays there."""
    fast, args = jax.jit(f), jax.device_put(args)
    return lambda: fast(*args).block_until_ready()


def built(builders):
    """Make each contender, call it twice, and print how long all that took."""
    contenders, times = {}, []
    for name, build in builders.items():

        def ready(name=name, build=build):
            contenders[name] = build()
            contenders[name](), contenders[name]()

        times.append(f"{name} {duration(once(ready))}")
    print(f"  to build: {', '.join(times)}", flush=True)
    return contenders


def gradient_race(work, f, x, jax_forms, target):
    builders = {
        "stepgrad": lambda: partial(jit(grad(f), backend="native"), x),
        "CasADi": lambda: casadi_call(casadi_gradient(f, x), x),
    }
    builders |= {name: partial(jax_call, form, x) for name, form in jax_forms.items()}
    contenders = built(builders)
    compare(work, contenders, target)
    if shutil.which("gcc"):
        with tempfile.TemporaryDirectory() as folder:
            name = "CasADi's C through gcc -O1"
            in_c = built({name: lambda: casadi_call(through_gcc(casadi_gradient(f, x), folder), x)})
            agree({"stepgrad": contenders["stepgrad"](), name: in_c[name]()})
            print(f"  for scale, {name}: {duration(race(in_c)[name])}", flush=True)


def ode():
    def scanned(p):
        def step(state, _):
            x, y = workloads.predator_prey_step(p, *state[:2])
            return (x, y, state[2] + (x - 4.0) * (x - 4.0)), None

        return jax.lax.scan(step, (10.0, 5.0, 0.0), length=ODE_STEPS)[0][2]

    def loss(p):
        return workloads.ode_loss(p, ODE_STEPS)

    p, by_default = np.array(workloads.RATES), jit(grad(loss))
    report_limit("ODE gradient, first result", once(lambda: by_default(p)), 2, "s")
    forms = {"JAX reverse": jax.grad(scanned), "JAX forward": jax.jacfwd(scanned)}
    gradient_race(
        f"ODE gradient, {len(by_default.program(p).code):,} operations", loss, p, forms, 5
    )


def rosenbrock():
    def vectorised(x):
        return jnp.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    x, f = np.random.default_rng(0).normal(size=1000), partial(workloads.rosenbrock, n=1000)
    gradient_race("Rosenbrock gradient, n = 1000", f, x, {"JAX": jax.grad(vectorised)}, 2)


def greeks():
    spot, strike, years, rate, volatility = option = workloads.OPTION

    def ours():
        price = workloads.black_scholes(autograd)
        fast = jit(value_and_grad(price, (0, 1, 2, 3, 4)), backend="native")
        return lambda: fast(spot, strike, years, rate, volatility)

    def by_casadi():
        x = casadi.SX.sym("x", 5)
        price = workloads.black_scholes(casadi)(*casadi.vertsplit(x))
        both = casadi.vertcat(price, casadi.gradient(price, x))
        call = buffered(casadi.Function("f", [x], [both], {"cse": True}), option)
        # Each call is a new option, so it has to go in and come out, by the quickest way there is.
        put, get = struct.Struct("5d").pack_into, struct.Struct("6d").unpack
        argument, result, trigger = memoryview(call.argument), memoryview(call.result), call.trigger

        def run(keep=call):
            put(argument, 0, spot, strike, years, rate, volatility)
            trigger()
            return get(result)

        return run

    def by_jax(x):
        price, slopes = jax.value_and_grad(lambda x: workloads.black_scholes(JAX)(*x))(x)
        return jnp.append(price, slopes)

    builders = {"stepgrad": ours, "CasADi": by_casadi}
    contenders = built(builders | {"JAX": lambda: jax_call(by_jax, np.array(option))})
    compare("Black-Scholes price and Greeks", contenders, 2)


def over_rows(name, rows=100_000, target=2):
    (p, t, y), make = curve_data(rows), getattr(workloads, name)

    def total(*args):
        return make(JAX)(*args).sum()

    builders = {
        "stepgrad": lambda: partial(
            jit(grad(make(autograd)), rows="sum", backend="native"), p, t, y
        ),
        "JAX reverse": lambda: jax_call(jax.grad(total), p, t, y),
        "JAX forward": lambda: jax_call(jax.jacfwd(total), p, t, y),
    }
    compare(f"{name.replace('_', ' ')} gradient, {rows:,} rows", built(builders), target)


def fit(problem, target, *, with_torch=False):
    contenders = {"stepgrad": problem.ours("native")}
    contenders |= {"JAX step": problem.jax(scan=False), "JAX scan": problem.jax(scan=True)}
    contenders |= {"PyTorch": problem.torch(2)} if with_torch else {}
    compare(f"fit {problem}", contenders, target, per=problem.steps, rounds=3, builds=True)


def training():
    for optimizer in ("SGD", "Adam"):
        for sizes, batch in SMALL:
            fit(Problem(sizes, batch, optimizer, epochs=30), 2)
        fit(Problem(*LARGE, optimizer, batches=30, epochs=20), 1, with_torch=True)


def paying_for_itself():
    """All the time that a new function takes over its first calls, building included."""
    p = np.array(workloads.RATES)

    def total(backend, calls):
        fast = jit(grad(workloads.ode_loss), backend=backend)
        return once(lambda: [fast(p, 50) for _ in range(calls)])

    for calls in (3, 300, 3000, 6000, 100_000):
        peers = {"NumPy back end": total("numpy", calls)}
        report(f"{calls:,} calls of a new function, by default", total(None, calls), peers)


def ctrl_c():
    problem = Problem(*LARGE, epochs=10**6)
    train, sent = problem.ours("native"), []
    threading.Timer(4, lambda: (sent.append(time.perf_counter()), _thread.interrupt_main())).start()
    with contextlib.suppress(KeyboardInterrupt):
        train()
    report_limit("from Ctrl-C to the end of fit", time.perf_counter() - sent[0], 1, "s")


def adding_a_prior():
    """What it costs to have a function of rows inside another."""

    def misfit(w, x, y):
        return autograd.softplus(x @ w) - y * (x @ w)

    args, likelihood = posterior.data(posterior.SIZE), jit(misfit, rows="sum", backend="native")
    both = value_and_grad(lambda w, X, y: likelihood(w, X, y) + np.sum(w**2) / 2)
    alone = jit(value_and_grad(misfit), rows="sum", backend="native")
    forms = {"the likelihood alone": alone, "with a prior": both, "and under jit": jit(both)}
    times = race({name: partial(f, *args) for name, f in forms.items()})
    print("; ".join(f"{name} {duration(seconds)}" for name, seconds in times.items()), flush=True)


def main():
    ode()
    rosenbrock()
    greeks()
    over_rows("curve_error")
    over_rows("student_likelihood")
    adding_a_prior()
    training()
    paying_for_itself()
    ctrl_c()
