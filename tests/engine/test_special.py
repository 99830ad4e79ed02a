"""The table's second page in the tails and at the edges. `test_table.py` has ordinary points."""

import itertools
import math
import pickle
import subprocess
import sys
from functools import cache

import mpmath as mp
import numpy as np
import pytest
import scipy.special
from pytest import approx

import autograd
from autograd import Value, grad, hessian, jit, ops, special
from autograd.compiler.backends.numpy import steps

inf, nan = math.inf, math.nan
RNG = np.random.default_rng(0)
ZEROS = [c + h for c in (0.5, 1, 1.4616321449683622, 2) for h in (-1e-9, 0, 1e-13, 1e-4)]
POSITIVE = [*RNG.uniform(0, 3, 30), *RNG.uniform(3, 40, 20), *10 ** RNG.uniform(-9, 7, 15), *ZEROS]
POSITIVE = np.array([*POSITIVE, 1e-300, 10.0])
BOTH = np.concatenate([POSITIVE, -POSITIVE])
HUGE = np.array([*POSITIVE, 1e10, 1e200, 1e305])
NEAR_POLES = np.array([-1e-30, -0.2, -1 + 1e-12, -3 - 1e-9, -7.25, -40.1])


def log_ndtr(x):
    return mp.log(mp.ncdf(x)) if x < 0 else mp.log1p(-mp.ncdf(-x))


def betaln(a, b):
    return (mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)).real


# An operation, its reference, where to compare them, and the relative error that is allowed.
CASES = {
    "asinh": (special.asinh, mp.asinh, [[*HUGE, *-HUGE]], 1e-15),
    "acosh": (special.acosh, mp.acosh, [1 + HUGE], 1e-15),
    "atanh": (special.atanh, mp.atanh, [BOTH[abs(BOTH) < 1]], 1e-15),
    "logit": (special.logit, lambda p: mp.log(p / (1 - p)), [POSITIVE[POSITIVE < 1]], 1e-15),
    "hypot": (ops.hypot, mp.hypot, [HUGE, RNG.permutation(HUGE)], 1e-15),
    "erf": (ops.erf, mp.erf, [BOTH], 1e-15),
    "erfc": (ops.erfc, mp.erfc, [BOTH], 2e-15),
    "ndtr": (special.ndtr, mp.ncdf, [BOTH], 3e-13),
    "log_ndtr": (special.log_ndtr, log_ndtr, [BOTH], 3e-13),
    "mills": (special.inverse_mills, lambda x: mp.npdf(x) / mp.ncdf(x), [BOTH], 3e-13),
    "lgamma": (special.lgamma, lambda x: mp.loggamma(x).real, [[*HUGE, *NEAR_POLES]], 2e-14),
    "digamma": (special.digamma, mp.digamma, [[*HUGE, *NEAR_POLES]], 3e-15),
    "trigamma": (special.trigamma, lambda x: mp.psi(1, x), [[*HUGE[::3], *NEAR_POLES]], 3e-15),
    "psi4": (special.polygamma(4), lambda x: mp.psi(4, x), [[*HUGE[::3], *NEAR_POLES]], 3e-15),
    "betaln": (special.betaln, betaln, [POSITIVE[:65] * 1e6, POSITIVE[64::-1]], 1e-14),
}  # fmt: skip


@cache
def expected(name):
    _, exact, columns, _ = CASES[name]
    with mp.workdps(45):
        return [float(exact(*map(mp.mpf, point))) for point in zip(*columns, strict=True)]


@pytest.mark.parametrize("name", CASES)
def test_values_keep_their_digits_on_floats_and_as_vector_code(name, backend, monkeypatch):
    monkeypatch.setattr(steps, "looped", None)  # the slow way, an element at a time
    op, _, columns, error = CASES[name]
    columns = np.array(columns)
    compiled = jit(lambda *xs: op(*xs), rows="stack", shared=())(*columns)
    for found in (compiled, [op(*point) for point in columns.T.tolist()]):
        np.testing.assert_allclose(found, expected(name), error, 1e-320)


def derivatives(f, x, count):
    found = []
    for _ in range(count):
        f = grad(f)
        found.append(f(x))
    return found


def test_the_slope_of_log_ndtr_at_minus_nine():
    assert grad(autograd.log_ndtr)(-9.0) == approx(9.108523105, abs=1e-9)


@pytest.mark.parametrize(
    ("f", "exact", "points"),
    [
        (special.log_ndtr, log_ndtr, [-1e6, -300, -9, -5.01, -5, -2, 0.5, 9]),
        (special.ndtr, mp.ncdf, [-30, -9, 0.5, 9]),
        (special.asinh, mp.asinh, [-1e40, 0.3]),
        (special.acosh, mp.acosh, [1 + 1e-9, 1e40]),
        (special.expit, lambda x: 1 / (1 + mp.exp(-x)), [-50, 50]),
        (lambda x: special.logaddexp(x, 1), lambda x: mp.log(mp.exp(x) + mp.e), [-50, 0.5, 50]),
    ],
)
def test_four_derivatives_keep_their_digits_in_the_tails(f, exact, points):
    for x in points:
        with mp.workdps(30):
            slopes = [mp.diff(exact, x, n, h=mp.mpf(1e-16 * x)) for n in range(1, 5)]
        assert derivatives(f, x, 4) == approx(list(map(float, slopes)), rel=1e-9, abs=0), x


@pytest.mark.parametrize(
    ("f", "exact", "points"),
    [
        (special.lgamma, mp.psi, [-20.3, 1e-8, 1, 12, 1e9]),
        (
            lambda x: special.betaln(x, 0.5),
            lambda n, x: mp.psi(n, x) - mp.psi(n, x + 0.5),
            [-2.2, 1e-6, 3, 1e12],
        ),
        (
            lambda x: special.betaln(1e12, x),
            lambda n, x: mp.psi(n, x) - mp.psi(n, x + 1e12),
            [0.5, 30],
        ),
        (
            lambda x: special.betaln(x, x),
            lambda n, x: 2 * mp.psi(n, x) - 2 ** (n + 1) * mp.psi(n, 2 * x),
            [0.1, 40],
        ),
    ],
)
def test_five_derivatives_of_lgamma_and_betaln_keep_their_digits(f, exact, points):
    for x in points:
        with mp.workdps(35):
            slopes = [float(exact(n, mp.mpf(x))) for n in range(5)]
        assert derivatives(f, x, 5) == approx(slopes, rel=1e-12, abs=0), x


def test_a_hessian_compiles_to_one_path_through_both_tails(backend):
    def f(x):
        return autograd.log_ndtr(x) + autograd.lgamma(x) + special.betaln(x, 3.0)

    points = np.array([-300.5, -5.5, -0.5, 2.0, 50.0])
    assert not jit(hessian(f)).program(2.0).guards
    found = jit(hessian(f), rows="stack", shared=())(points)
    assert found == approx([hessian(f)(x) for x in points], rel=1e-12)


def test_betaln_has_the_edges_that_scipy_has(backend):
    numbers = [0.0, -1.0, -3.0, -0.5, 0.5, 1.0, 2.0, 20.0, 1e300, -inf]
    points = [
        *itertools.product(numbers, repeat=2),
        (2.0, inf),
        (-0.5, inf),
        (nan, 1.0),
        (1.0, nan),
    ]
    a, b = np.array(points).T
    compiled = jit(lambda a, b: special.betaln(a, b), rows="stack", shared=())(a, b)
    for found in (compiled, [special.betaln(*point) for point in points]):
        np.testing.assert_allclose(found, scipy.special.betaln(a, b), 1e-12, 1e-14)


@pytest.mark.parametrize(
    ("op", "point", "slopes"),
    [
        (special.log_ndtr, [-inf], [inf]),
        (special.log_ndtr, [-1e200], [1e200]),
        (special.log_ndtr, [inf], [0]),
        (special.log_ndtr, [nan], [nan]),
        (special.acosh, [1], [inf]),
        (special.atanh, [-1], [inf]),
        (special.lgamma, [0], [-inf]),
        (special.digamma, [-2], [inf]),
        (special.xlogy, [0, 0], [-inf, 0]),
        (special.logaddexp, [-inf, -inf], [0.5, 0.5]),
        (special.logaddexp, [-inf, 3], [0, 1]),
        (special.logaddexp, [1e300, 1e300], [0.5, 0.5]),
        (special.betaln, [2, inf], [-inf, 0]),
    ],
)
def test_slopes_at_the_edges_are_the_limits(op, point, slopes):
    assert list(op(*map(Value, point)).local_grads) == approx(slopes, nan_ok=True)


def test_a_tie_in_logaddexp_keeps_its_curvature():
    assert hessian(lambda p: autograd.logaddexp(*p))([2.0, 2.0]) == [[0.25, -0.25], [-0.25, 0.25]]


def test_the_second_page_loads_only_when_it_is_used_and_needs_no_library():
    script = (
        "import pickle, sys; from autograd import Value\n"
        "assert 'autograd.special' not in sys.modules\n"
        f"print(pickle.loads({pickle.dumps(special.lgamma)!r})(Value(2)).data)\n"
        "assert not {'numpy', 'scipy'} & set(sys.modules)"
    )
    assert float(subprocess.check_output([sys.executable, "-c", script])) == 0
