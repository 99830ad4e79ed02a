"""Every public name and command at its usual size, and at 10 and 100 times that.

Each case takes a size and sets up its work, which is then timed once, and run again to find its
peak memory. A step of ten times the size should cost about ten times as much, or less.

tracemalloc is too slow for Python's compiler and blind to LLVM. So a case that builds much code
runs in a process of its own, and its memory is that whole process's peak. Windows skips that.
"""

import contextlib
import copy
import gc
import io
import pickle
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import autograd
import autograd.special  # or the first case would leave out its operations
import nn
from autograd import Backprop, Value, check_grad, draw, grad, hessian, jacobian, jit, jvp, vjp
from autograd.cli import command as cli
from autograd.ops import TABLE
from benchmarks.timing import duration, once, peak_memory
from benchmarks.workloads import RATES, predator_prey_step

STEEP = 25  # growth for ten times the size, beyond what caches and the collector explain
IN_A_PROCESS = "jit, trace and build", "jit, to machine code", "jit, logsumexp", "jit, solve"


def chain(n, x=None):
    y = x = Value(0.5, label="x") if x is None else x
    for _ in range(n // 2):
        y = autograd.sin(y) + x
    return y


def recorded(n):
    with autograd.record():
        return chain(n)


def wide(n):
    x = Value(0.5, label="x")
    return autograd.sum(x * k for k in range(n))


def leaves(n):
    return [Value(k / n) for k in range(n)]


def network(n):
    """About n weights."""
    return nn.MLP(20, [n // 25, 4], seed=0)


def data(n):
    X = np.random.default_rng(0).normal(size=(n, 20))
    return X, X[:, :4].argmax(axis=1)


def simulation(p, rows):
    states = [(10.0, 5.0)]
    for _ in range(rows):
        states.append(predator_prey_step(p, *states[-1]))
    return [x for x, _ in states]


def nested_grads(f, order):
    return f if order == 0 else grad(nested_grads(f, order - 1))


def at_prompt(root, *commands):
    with mock.patch("sys.stdin", io.StringIO("\n".join(commands))):
        autograd.debug(root)


def stepped_back(backprop):
    while backprop.back():
        pass


def twice(f, *args):
    return f(*args), f(*args)


def on(setup, work):
    """A case whose work is `work(setup(n))`."""
    return lambda n: partial(work, setup(n))


def plain(work):
    return on(int, work)


def cases(folder):
    path, pdf = f"{folder}/model.safetensors", f"{folder}/pages.pdf"
    operations = [op for op in TABLE.values() if op.arity]
    losses = [
        nn.mse,
        nn.half_squared_error,
        nn.binary_cross_entropy,
        nn.binary_cross_entropy_with_logits,
    ]
    own = autograd.primitive("own", abs, lambda x, y: x / y)
    return {
        "deep chain, backward": (2000, plain(lambda n: chain(n).backward())),
        "wide sum, backward": (2000, plain(lambda n: wide(n).backward())),
        "first NaN": (2000, plain(lambda n: chain(n, autograd.log(Value(-1))).backward())),
        "every operation, small calls": (
            20,
            on(
                leaves,
                lambda xs: [
                    op(*[x] * op.arity).backward() for op in [*operations, own] for x in xs
                ],
            ),
        ),
        "dot, mean, logsumexp, softmax": (
            1000,
            on(
                leaves,
                lambda xs: (
                    autograd.dot(xs, autograd.softmax(xs))
                    + autograd.mean(xs)
                    + autograd.logsumexp(xs)
                ).backward(),
            ),
        ),
        "arrays of Values": (1000, on(leaves, lambda xs: np.var(autograd.exp(np.array(xs))))),
        "repr": (2000, on(chain, repr)),
        "Backprop, first step": (1000, on(chain, lambda y: repr(Backprop(y).step()))),
        "Backprop, every step printed": (200, on(chain, lambda y: [repr(s) for s in Backprop(y)])),
        "Backprop, wide node": (1000, on(wide, lambda y: repr(Backprop(y).until("x")))),
        "Backprop, back": (1000, on(lambda n: Backprop(chain(n)).run(), stepped_back)),
        "why": (1000, on(lambda n: Backprop(chain(n)).run(), lambda b: b.why("x"))),
        "record, and the first step": (1000, plain(lambda n: repr(Backprop(recorded(n)).step()))),
        "nudge": (1000, on(lambda n: Backprop(chain(n)), lambda b: repr(b.nudge("x")))),
        "as_node": (1000, plain(lambda n: autograd.as_node(chain)(n, Value(0.5)).backward())),
        "ForwardMode": (1000, on(chain, lambda y: repr(autograd.ForwardMode(y, "x").step()))),
        "debug": (
            500,
            on(chain, lambda y: at_prompt(y, "break x", "c", "list", "why", "back", "p")),
        ),
        "stepgrad command": (10, plain(lambda n: cli.main(["+".join(["x*x"] * n), "x=2"]))),
        "draw, deep": (5000, on(chain, lambda y: draw(y).svg)),
        "draw, wide": (5000, on(wide, lambda y: draw(y).svg)),
        "draw a Backprop": (5000, on(chain, lambda y: draw(Backprop(y).run()).svg)),
        "player": (5000, on(chain, lambda y: draw(y).save(f"{folder}/page.html"))),
        "grad, small calls": (100, plain(lambda n: [grad(autograd.sin)(1.0) for _ in range(n)])),
        "grad, many arguments": (1000, on(np.ones, grad(lambda x: np.sum(x * x)))),
        "third derivative of a chain": (
            100,
            plain(lambda n: nested_grads(lambda x: chain(n, x), 3)(0.5)),
        ),
        "jacobian, independent rows": (
            100,
            on(
                np.ones,
                lambda t: jacobian(lambda p: p[0] * np.exp(p[1] * t) + p[2] * t + p[3] * p[4])(
                    np.ones(5)
                ),
            ),
        ),
        "jacobian, one simulation": (100, plain(lambda n: jacobian(simulation)(RATES, n))),
        "hessian, by entries": (
            100,
            on(lambda n: np.ones(int(n**0.5) * 3), hessian(lambda x: np.sum(x**3))),
        ),
        "check_grad": (200, plain(lambda n: check_grad(lambda x: chain(n, x), 0.5))),
        "jit, trace and build": (
            1000,
            plain(lambda n: twice(jit(grad(lambda x: chain(n, x))), 0.5)),
        ),
        "jit, wide": (1000, on(np.ones, lambda x: twice(jit(grad(lambda x: np.sum(x**3))), x))),
        "jit, logsumexp": (
            1000,
            on(np.ones, lambda x: twice(jit(grad(autograd.logsumexp), backend="native"), x)),
        ),
        "jit, solve": (
            1250,
            on(
                lambda n: np.eye(round(n ** (1 / 3))) + 1,
                lambda a: twice(jit(grad(lambda a: np.linalg.solve(a, a[0] ** 2)[0])), a),
            ),
        ),
        "jit, to machine code": (
            1000,
            plain(lambda n: twice(jit(grad(lambda x: chain(n, x)), backend="native"), 0.5)),
        ),
        "jit, closed-over list": (
            1000,
            on(lambda n: [0.5] * n, lambda k: twice(jit(lambda x: k[0] * x), 0.5)),
        ),
        "jit, rows": (
            50_000,
            on(np.ones, lambda t: jit(lambda w, x: w * x if x > 0 else w, rows="sum")(2.0, t)),
        ),
        "jit, rows that fall back": (
            500,
            on(np.ones, lambda t: jit(lambda w, x: w * float(x), rows="sum")(2.0, t)),
        ),
        "a Program's listing": (1000, on(lambda n: jit(lambda x: chain(n, x)).program(0.5), repr)),
        "MLP, parameters, repr": (
            1000,
            plain(lambda n: (m := network(n)).parameters() and repr(m)),
        ),
        "from_arrays, to_arrays": (1000, on(network, lambda m: nn.MLP.from_arrays(*m.to_arrays()))),
        "copy and pickle": (
            1000,
            on(network, lambda m: pickle.loads(pickle.dumps(copy.deepcopy(m)))),
        ),
        "losses": (
            100,
            on(
                leaves,
                lambda a: (
                    [f(a, [1] * len(a)) for f in [*losses, nn.hinge]] + [nn.cross_entropy(a, 0)]
                ),
            ),
        ),
        "SGD and Adam steps": (
            1000,
            on(leaves, lambda p: (nn.SGD(p, 0.1).step(), nn.Adam(p).step())),
        ),
        "fit, by weights": (
            1000,
            on(network, lambda m: nn.fit(m, *data(64), nn.cross_entropy, epochs=1)),
        ),
        "fit, by depth": (
            2,
            on(
                lambda n: nn.MLP(20, [4] * n),
                lambda m: nn.fit(m, *data(64), nn.cross_entropy, epochs=1),
            ),
        ),
        "fit, by rows": (
            1000,
            on(data, lambda d: nn.fit(network(500), *d, nn.cross_entropy, epochs=2)),
        ),
        "predict, by rows": (2000, on(data, lambda d: nn.predict(network(500), d[0]))),
        "save and load": (1000, on(network, lambda m: nn.save(m, path) or nn.load(path))),
        "explain, by weights": (
            1000,
            on(network, lambda m: repr(nn.explain(m, [1] * 20, [0] * 4, lr=0.1))),
        ),
        "explain, by samples": (
            10,
            plain(lambda n: repr(nn.explain(network(200), [[1] * 20] * n, [[0] * 4] * n))),
        ),
        "network view and its player": (
            1000,
            on(lambda n: nn.explain(network(n), [1] * 20, [0] * 4), lambda e: e.draw().player.html),
        ),
        "a handout": (
            1000,
            on(lambda n: nn.explain(network(n), [1] * 20, [0] * 4), lambda e: e.save(pdf)),
        ),
        "a deck of a graph that is cut down": (
            500,
            on(chain, lambda y: draw(y, style="gates").save(pdf, frames=True)),
        ),
        "Backprop.check, all wrong": (
            200,
            on(lambda n: Backprop(chain(n)), lambda b: repr(b.check(dict.fromkeys(b.nodes, 0.7)))),
        ),
        "Explanation.check, with a slip": (
            1000,
            on(
                lambda n: nn.explain(network(n), [1] * 20, [0] * 4),
                lambda e: repr(e.check(dW=[-e.dW[2], e.dW[3]])),
            ),
        ),
        "diagnose, by weights": (
            1000,
            on(network, lambda m: nn.diagnose(m, *data(200), nn.cross_entropy)),
        ),
        "diagnose, by rows": (
            1000,
            on(data, lambda d: nn.diagnose(network(500), *d, nn.cross_entropy)),
        ),
        "NumPy's functions": (
            200,
            on(np.ones, grad(lambda x: np.max(np.cumsum(np.log(np.clip(x, 0.1, 2)))))),
        ),
        "jvp and vjp": (
            1000,
            on(np.ones, lambda x: (jvp(np.sin, (x,), (x,)), vjp(np.sin, x)[1](x))),
        ),
    }


def measure(case, size):
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        work = case(size)
        gc.collect()
        seconds, work = once(work), case(size)
        tracemalloc.start()
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return seconds, peak


def measure_in_a_process(name, size):
    command = [sys.executable, "-m", "benchmarks.sweep", name, str(size)]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    return tuple(map(float, printed.split()))


def main():
    gc.freeze()  # or a full collection would be timed over the peers' modules too
    with tempfile.TemporaryDirectory() as folder:
        for name, (size, case) in cases(folder).items():
            if name in IN_A_PROCESS:
                run = partial(measure_in_a_process, name)
            else:
                run = partial(measure, case)
                run(size)  # imports
            times, peaks = zip(*(run(size * k) for k in (1, 10, 100)), strict=True)
            growth = times[2] / times[1], peaks[2] / peaks[1]
            steep = "  STEEP" * (max(growth) > STEEP and times[2] > 0.01)
            print(
                f"{name}, from {size:,}: {', '.join(map(duration, times))}; "
                f"{peaks[2] / 1e6:.3g} MB; "
                f"last step ×{growth[0]:.1f} time, ×{growth[1]:.1f} memory{steep}",
                flush=True,
            )
    gc.unfreeze()


if __name__ == "__main__":  # one case at one size, for measure_in_a_process
    _, case = cases("")[sys.argv[1]]
    case(10)()  # imports
    print(once(case(int(sys.argv[2]))), peak_memory())
