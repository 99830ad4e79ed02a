"""`jit` on code that suits it badly, against the plain function.

The first n calls may take twice as long as plain ones, plus a second or one trace. And the default
back end may take twice as long in all as the NumPy one.
"""

from __future__ import annotations

import gc
import itertools
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import nn
from autograd import NotCompiledWarning, Value, exp, grad, jit, log, sin, take, tanh
from benchmarks.timing import duration, once, report_limit

Call = Callable[[int], Any]  # makes the kth call
Case = tuple[str, Call, Call, int]  # a name, the plain and the jitted call, and the last n
RANDOM = np.random.default_rng(0).uniform(0.5, 2, 1_000_003)


def draw(k: int, size: int) -> Any:
    return RANDOM[k * 7919 % (len(RANDOM) - size) :][:size]


def adaptive(rate: Any, y: Any = 1.0) -> Any:
    """Heun's method, with Euler's as the estimate of its error."""
    t, h = 0.0, 0.1
    while t < 3:
        first = -rate * y + sin(5 * t)
        second = -rate * (y + h * first) + sin(5 * (t + h))
        if abs(h * (second - first)) < 0.02:
            t, y, h = t + h, y + h * (first + second) / 2, h * 1.3
        else:
            h /= 2
    return y


def newton(a: Any) -> Any:
    x = 1.0
    while abs(x * x - a) > 1e-12:
        x = (x + a / x) / 2
    return x


def with_a_cutoff(x: Any) -> Any:
    squares = [(a - b) ** 2 + 0.5 for a, b in itertools.combinations(x, 2)]
    return sum(r**-6 - r**-3 for r in squares if r < 0.8)


def median(x: Any) -> Any:
    return sorted(x)[len(x) // 2]


def five_ifs(x: Any) -> Any:
    return sum(v * v if v > 1.25 else -v for v in x)


def vectorised(x: Any) -> Any:
    return np.sum(np.exp(x) * x)


def heat(u: Any) -> Any:
    for _ in range(100):
        u = u + 0.1 * (np.roll(u, 1) - 2 * u + np.roll(u, -1))
    return u


def powers(x: Any, n: int) -> Any:
    return sum(x**k for k in range(n % 50)) + n


def softmax_loss(scores: Any, label: Any) -> Any:
    top = max(scores)
    return log(sum(exp(s - top) for s in scores)) + top - take(scores, label)


def _both(name: str, f: Any, arguments: Callable[[int], tuple[Any, ...]], n: int) -> Case:
    fast = jit(f)
    return name, lambda k: f(*arguments(k)), lambda k: fast(*arguments(k)), n


def _over_rows(name: str, f: Any, rows: Callable[[int], Any], n: int) -> Case:
    fast = jit(f, rows="sum")
    return name, lambda k: sum(f(1.5, x) for x in rows(k)), lambda k: fast(1.5, rows(k)), n


def _changing_setting(wrap: Any) -> tuple[Call, Call]:
    setting = [0.0]
    f = wrap(lambda x: sum(sin(setting[0] * x + k) for k in range(100)))

    def call(g: Any, k: int) -> Any:
        setting[0] = float(k)
        return g(1.0)

    fast = jit(f)
    return lambda k: call(f, k), lambda k: call(fast, k)


def _training() -> Case:
    """Each call is an epoch."""
    X, y = draw(0, 2000).reshape(200, 10) - 1.25, np.arange(200) % 10
    by_hand, fitted = (nn.MLP(10, [16, 10], seed=0) for _ in range(2))
    optimizer = nn.Adam(by_hand.parameters(), lr=0.01)

    def epoch(k: int) -> None:
        for start in range(0, len(X), 32):
            rows = zip(X[start : start + 32].tolist(), y[start : start + 32].tolist(), strict=True)
            optimizer.zero_grad()
            (sum((softmax_loss(by_hand(x), label) for x, label in rows), Value(0)) / 32).backward()
            optimizer.step()

    def fit(k: int) -> None:
        nn.fit(fitted, X, y, softmax_loss, epochs=1, seed=k, progress=False)

    return "fit, with Python's max in a softmax", epoch, fit, 30


def cases() -> Iterator[Case]:
    def number(k: int) -> tuple[float]:
        return (float(RANDOM[k % len(RANDOM)]),)

    floats = RANDOM[:1000].tolist()
    for prefix, wrap, scale in (("", lambda f: f, 10), ("grad of ", grad, 1)):
        yield _both(f"{prefix}an adaptive solver", wrap(adaptive), number, 1000 * scale)
        yield _both(f"{prefix}Newton's method", wrap(newton), number, 30_000 * scale)
        yield _both(
            f"{prefix}a cutoff", wrap(with_a_cutoff), lambda k: (draw(k, 20),), 1000 * scale
        )
        yield _both(
            f"{prefix}sorted", wrap(median), lambda k: (draw(k, 30).tolist(),), 10_000 * scale
        )
        yield _both(
            f"{prefix}32 paths", wrap(five_ifs), lambda k: (draw(k, 5).tolist(),), 30_000 * scale
        )
        yield _both(f"{prefix}a changing int", wrap(powers), lambda k: (0.5, k), 10_000 * scale)
        yield _both(
            f"{prefix}changing shapes",
            wrap(vectorised),
            lambda k: (draw(k, 1 + k % 500),),
            1000 * scale,
        )
        yield f"{prefix}a changing global", *_changing_setting(wrap), 3000 * scale
    for size, n in ((100, 300_000), (20_000, 10_000), (1_000_000, 300)):
        x = RANDOM[:size]
        yield _both(f"NumPy on {size:,} numbers", vectorised, lambda k, x=x: (x,), n)
    yield _both("100 steps of NumPy on 5,000 numbers", heat, lambda k: (draw(k, 5000),), 1000)
    yield _both("NumPy on a closed-over array", lambda p: vectorised(p * RANDOM), number, 100)
    yield _both("one entry of a closed-over array", lambda p: p * RANDOM[3], number, 100_000)
    yield _both("Python's sum of a long list", sum, lambda k: (floats,), 100_000)
    yield _both("one product", lambda x: x * x, number, 3_000_000)
    yield _over_rows("rows of an adaptive solver", adaptive, lambda k: draw(k, 100), 100)
    yield _over_rows("rows of its grad", grad(adaptive), lambda k: draw(k, 100), 10)
    yield _over_rows(
        "rows of sorted", lambda w, x: w * median(x), lambda k: draw(k, 10_000).reshape(-1, 10), 300
    )
    yield _training()


def _totals(call: Call, counts: list[int]) -> list[float]:
    """The seconds for the first n calls, for each n."""

    def run(start: int, stop: int) -> None:
        for k in range(start, stop):
            call(k)

    gc.collect()  # so that nobody pays for an earlier case's garbage
    spans = itertools.pairwise([0, *counts])
    return list(itertools.accumulate(once(lambda: run(*span)) for span in spans))  # noqa: B023


def against_plain(name: str, plain: Call, jitted: Call, last: int) -> None:
    counts = sorted({max(last // 10**k, 1) for k in (7, 3, 2, 1, 0)})
    ours, theirs = _totals(jitted, counts), _totals(plain, counts)
    bounds = [2 * seconds + max(1, ours[0]) for seconds in theirs]
    for n, seconds, other, bound in zip(counts, ours, theirs, bounds, strict=True):
        print(f"  n = {n:,}: {duration(seconds)}; plain {duration(other)}, bound {duration(bound)}")
    report_limit(name, max(map(float.__truediv__, ours, bounds)), 1, "of the bound")


def pendulum(p: Any, x: Any) -> Any:
    v = 0.0
    for _ in range(150):
        v = v - 0.01 * p[0] * sin(x) - 0.01 * p[1] * v
        x = x + 0.01 * v
    return x


def recurrent(p: Any, x: Any) -> Any:
    h = np.zeros(3)
    for _ in range(40):
        h = tanh(p[:9].reshape(3, 3) @ h + p[9:] * x)
    return h.sum()


def against_numpy(name: str, f: Any, arguments: tuple[Any, ...], last: int, **options: Any) -> None:
    counts = sorted({max(last >> k, 1) for k in range(12)})
    default, numpy = (jit(f, backend=backend, **options) for backend in (None, "numpy"))
    ours = _totals(lambda k: default(*arguments), counts)
    theirs = _totals(lambda k: numpy(*arguments), counts)
    print(f"  n = {last:,}: {duration(ours[-1])}; on NumPy {duration(theirs[-1])}")
    report_limit(name, max(map(float.__truediv__, ours, theirs)), 2, "× NumPy's time at worst")


def main() -> None:
    with warnings.catch_warnings(action="ignore", category=NotCompiledWarning):
        for case in cases():
            against_plain(*case)
    p, x = RANDOM[:12] - 1.25, RANDOM[:64]
    against_numpy("a pendulum", grad(pendulum), (p, 1.0), 10_000)
    against_numpy("200 pendulums", grad(lambda p: pendulum(p, RANDOM[:200]).sum()), (p,), 2000)
    against_numpy("rows of a pendulum", grad(pendulum), (p, x), 4000, rows="sum")
    against_numpy("rows of a recurrent network", grad(recurrent), (p, x), 8000, rows="sum")
