"""What only the native back end has. All else is tested on both."""

import gc
import math
import os
import signal
import subprocess
import sys

import mpmath as mp
import numpy as np
import pytest
from pytest import approx

import autograd
import nn
from autograd import grad, jit
from autograd.compiler.backends.jobs import Job

pytest.importorskip("llvmlite", minversion="0.45")
from autograd.compiler.backends.native import module, rows, steps

RNG = np.random.default_rng(0)


@pytest.fixture(params=[2, 4, 8])
def lanes(request, monkeypatch):
    """Vectors as wide as SSE's, AVX's and AVX-512's. Two lanes also go without fused multiplies."""
    monkeypatch.setattr(module, "vector_lanes", lambda: request.param)
    if request.param == 2 and "+sse2" in module.host()[1]:
        monkeypatch.setattr(module, "host", lambda: ("x86-64", ""))


def live_modules():
    gc.collect()
    return sum(type(x) is module.Compiled for x in gc.get_objects())


EVERY_SIZE = np.ldexp(RNG.uniform(0.5, 1, 400), RNG.integers(-1073, 1024, 400))
POINTS = np.concatenate(
    [
        EVERY_SIZE,
        RNG.uniform(0, 2, 200),
        RNG.uniform(0, 45, 200),
        RNG.uniform(700, 746, 60),
        1 + np.ldexp(RNG.uniform(-1, 1, 60), RNG.integers(-50, 0, 60)),
        RNG.integers(1, 700_000, 100) * (math.pi / 2),
    ]
)
REFERENCE = {
    "log2": lambda x: mp.log(x, 2),
    "sigmoid": lambda x: 1 / (1 + mp.exp(-x)),
    "softplus": lambda x: mp.log1p(mp.exp(x)),
}


@pytest.mark.parametrize("name", "exp expm1 log log1p log2 tanh sin cos sigmoid softplus".split())
def test_vector_functions_are_within_four_units_in_the_last_place(name, lanes):
    points = np.concatenate([POINTS, -POINTS])
    if name in ("exp", "expm1", "tanh", "sigmoid", "softplus"):
        points = np.clip(points, -1e5, 1e5)  # mpmath is slow beyond, where these are flat
    found = jit(getattr(autograd, name), rows="stack", shared=(), backend="native")(points)
    exact = REFERENCE.get(name) or getattr(mp, name)
    with mp.workdps(30):
        for x, y in zip(points.tolist(), found.tolist(), strict=True):
            expected = exact(mp.mpf(x))
            if isinstance(expected, mp.mpc):
                assert math.isnan(y), x
            elif math.isinf(float(expected)):
                assert y == float(expected), x
            else:
                assert abs(y - expected) <= 4 * mp.mpf(math.ulp(float(expected))), x


def test_special_functions_work_at_every_width_when_lanes_take_different_branches(lanes):
    points = np.array([-7.5, 0.3, 12.0, -0.2, 1.7, 300.0, 2.0, -30.25, 5.0])
    f = jit(
        lambda x: autograd.digamma(x) + autograd.erf(x), rows="stack", shared=(), backend="native"
    )
    assert f(points) == approx([float(mp.digamma(x) + mp.erf(x)) for x in points], rel=1e-13)


def two_layers(p, x):
    return autograd.logsumexp(p[1] @ autograd.relu(p[0] @ x))


@pytest.mark.parametrize("blas_from", [steps.BLAS_FROM, 1], ids=["loops", "blas"])
@pytest.mark.parametrize("n", [5, 333])
def test_products_match_numpy(lanes, blas_from, n, monkeypatch):
    monkeypatch.setattr(steps, "BLAS_FROM", blas_from)
    p, x = [RNG.normal(size=(29, 43)), RNG.normal(size=(7, 29))], RNG.normal(size=(n, 43)) / 9
    hidden = np.maximum(x @ p[0].T, 0)
    delta = np.exp(hidden @ p[1].T)
    delta /= delta.sum(axis=1, keepdims=True)
    found = jit(grad(two_layers), rows="sum", backend="native")(p, x)
    assert found[0] == approx((delta @ p[1] * (hidden > 0)).T @ x)
    assert found[1] == approx(delta.T @ hidden)


def test_the_number_of_threads_does_not_change_a_bit(monkeypatch):
    fast = jit(grad(lambda w, x: autograd.sin(w * x) / x), rows="sum", backend="native")
    x, results = RNG.normal(size=2_000_003), set()
    for threads in (1, 2, 3, 7):
        monkeypatch.setattr(rows, "thread_count", lambda threads=threads: threads)
        results.add(fast(1.3, x))
    assert list(results) == [approx(np.cos(1.3 * x).sum())]


def test_machine_code_comes_with_use_and_goes_with_its_function(monkeypatch):
    monkeypatch.delenv("STEPGRAD_BACKEND", raising=False)
    before, fast = live_modules(), jit(grad(lambda x: (x * x).sum()))
    x = np.ones(100)
    for _ in range(100):
        fast(x)
    assert live_modules() == before
    assert all(fast(x)[0] == 2 for _ in range(100_000))
    assert live_modules() > before
    del fast
    assert live_modules() == before


def test_fit_builds_machine_code_only_for_long_runs(monkeypatch):
    monkeypatch.delenv("STEPGRAD_BACKEND", raising=False)
    before, model, x = live_modules(), nn.MLP(2, [4, 1]), RNG.normal(size=(640, 2))
    nn.fit(model, x, x[:, 0], nn.mse, epochs=2)
    assert live_modules() == before
    nn.fit(model, x, x[:, 0], nn.mse, epochs=2000)
    assert live_modules() > before


ENDLESS = """
import signal, numpy as np, nn
signal.signal(signal.SIGINT, signal.default_int_handler)
model, x = nn.MLP(2, [16, 1], seed=0), np.random.default_rng(0).normal(size=(200_000, 2))
try:
    nn.fit(model, x, x[:, 0], nn.mse, epochs=10**6, callback=lambda *_: print(flush=True))
except KeyboardInterrupt:
    print(np.mean((nn.predict(model, x) - x[:, 0]) ** 2) < 0.01)
"""


@pytest.mark.skipif(os.name == "nt", reason="needs SIGINT")
def test_ctrl_c_stops_native_training_and_keeps_the_model():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60)[0].split() == [b"True"]


LEFT_RUNNING = """
import sys, threading, numpy as np, nn

def train():
    model, x = nn.MLP(2, [16, 1], seed=0), np.random.default_rng(0).normal(size=(200_000, 2))
    print(nn.fit(model, x, x[:, 0], nn.mse, epochs=3, batch_size=len(x), seed=0).loss)

def train_after_the_script():
    threading.main_thread().join()
    train()

if sys.argv[1] == "again":
    train()
threading.Thread(target=train_after_the_script).start()
"""


def test_a_thread_goes_on_training_after_the_script_ends():
    env = os.environ | {"STEPGRAD_BACKEND": "native", "OMP_NUM_THREADS": "2"}
    losses = []
    for when in ("first", "again"):
        command = [sys.executable, "-c", LEFT_RUNNING, when]
        losses += subprocess.check_output(command, env=env, text=True).splitlines()
    assert len(losses) == 3 and len(set(losses)) == 1


def test_calls_leak_no_references():
    k, x = [2.0], 1.5
    functions = [lambda x: (x, [x * x]), lambda x: {"y": k[0] * x}, lambda x: np.array([x, x])]
    for fast in [jit(f, backend="native") for f in functions]:
        for _ in range(5):
            fast(x)
        gc.collect()
        counts, blocks = (sys.getrefcount(x), sys.getrefcount(k)), sys.getallocatedblocks()
        for _ in range(5000):
            fast(x)
        assert (sys.getrefcount(x), sys.getrefcount(k)) == counts
        assert sys.getallocatedblocks() < blocks + 500


def test_rows_may_be_picked_by_narrow_ints():
    fast = jit(lambda w, x: w * x, rows="sum", backend="native")
    column = np.arange(10.0)
    fast(2.0, column)
    (path,) = next(iter(fast._caches.values())).paths
    job = Job(np.array([2.0]), [column[:, None]], np.array([7, 2, 5], np.int32))
    assert path.run(job, 8).totals.tolist() == [2 * (7 + 2 + 5)]
