import math
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import autograd
from autograd import NotCompiledWarning, Value, exp, grad, hessian, jit, primitive, value_and_grad

pytestmark = pytest.mark.usefixtures("backend")
RNG = np.random.default_rng(0)


def squared_error(p, t, y):
    return (p[0] * exp(-p[1] * t) - y) ** 2


@pytest.mark.parametrize("n", [1, 7, 8, 9, 300, 20_001])
def test_sum_mean_and_stack_match_the_formulas(n):
    t, y, p = RNG.random(n), RNG.random(n), np.array([2.0, 0.7])
    error = p[0] * np.exp(-p[1] * t) - y
    slopes = 2 * error[:, None] * np.exp(-p[1] * t)[:, None] * np.c_[np.ones(n), -p[0] * t]
    for rows, combine in (("sum", np.sum), ("mean", np.mean), ("stack", lambda a, axis: a)):
        fast = jit(value_and_grad(squared_error), rows=rows)
        fast(p + 1, t, y)
        value, gradient = fast(p, t, y)
        np.testing.assert_allclose(value, combine(error**2, axis=0), 1e-9, 1e-14)
        np.testing.assert_allclose(gradient, combine(slopes, axis=0), 1e-9, 1e-14)


def test_each_row_takes_its_own_path():
    def huber(w, x):
        if x != x:
            return 0.0
        error = w * x - 1
        return error * error / 2 if abs(error) < 1 else abs(error) - 0.5

    x = RNG.normal(size=9000)
    x[::7] = math.nan
    total, stacked = jit(grad(huber), rows="sum"), jit(grad(huber), rows="stack")
    for w in (0.0, 1.0, -3.0):
        expected = np.nan_to_num(np.clip(w * x - 1, -1, 1) * x)
        assert total(w, x) == approx(expected.sum())
        np.testing.assert_allclose(stacked(w, x), expected)


def test_rows_that_leave_a_path_add_nothing_to_its_matrix_products():
    def f(w, x):
        return np.tanh(w @ x).sum() + (w * w).sum() if x[0] < math.inf else w[0, 0]

    w, x = RNG.normal(size=(5, 11)), RNG.normal(size=(150, 11))
    x[::3, 0] = math.inf
    good = x[np.isfinite(x[:, 0])]
    expected = (1 - np.tanh(good @ w.T) ** 2).T @ good + 2 * w * len(good)
    expected[0, 0] += 50
    assert jit(grad(f), rows="sum")(w, x) == approx(expected)


def test_a_branch_on_a_shared_number():
    fast = jit(lambda w, x: w * x if w > 0 else x, rows="sum")
    assert [fast(w, [1.0, 2.0]) for w in (2.0, -1.0, 3.0)] == [6, 3, 9]


def test_a_dead_path_stays_dead_inside_a_matrix_product():
    def f(w, x):
        return autograd.sum(autograd.relu(autograd.dot(row, x)) for row in w)

    w, x = np.ones((4, 4)), np.array([[1.0, 2, 3, 4], [-math.inf, 0, 0, 0]])
    assert jit(grad(f), rows="sum")(w, x).tolist() == [[1, 2, 3, 4]] * 4


def test_second_derivatives_over_rows():
    x, w = RNG.normal(size=(50, 4)), RNG.normal(size=4)
    p = 1 / (1 + np.exp(-x @ w))
    found = jit(hessian(lambda w, x: autograd.softplus(w @ x)), rows="sum")(w, x)
    assert found == approx((x.T * p * (1 - p)) @ x)


def test_a_repeated_call_gives_the_same_bits():
    fast, t = jit(grad(squared_error), rows="sum"), RNG.random(500)
    assert fast([1.0, 2.0], t, t) == fast([1.0, 2.0], t, t)


def test_columns_come_in_many_forms():
    fast, t = jit(squared_error, rows="sum"), np.arange(12.0)
    expected = approx(np.sum((np.exp(-t) - t) ** 2), rel=1e-6)
    forms = [t.tolist(), tuple(t), range(12), t.astype(np.float32), t.astype(np.int8), pd.Series(t)]
    for column in [*forms, np.repeat(t, 2)[::2], t[::-1].copy()[::-1], t.astype(object)]:
        assert fast([1.0, 1.0], column, y=column) == expected


def test_records_and_shared_positions():
    def f(sample, w, offset=0.0, *, power):
        return {"fit": w @ sample["x"] ** power + offset, "y": [sample["y"], 1]}

    fast = jit(f, rows="stack", shared=(1, 2))
    found = fast({"x": np.ones((3, 2)) * 2, "y": [1, 2, 3]}, np.array([1.0, 2.0]), 0.5, power=2)
    assert found["fit"].tolist() == [12.5] * 3
    assert [each.tolist() for each in found["y"]] == [[1, 2, 3], [1, 1, 1]]


def test_grad_of_a_function_over_rows():
    assert grad(jit(lambda w, x: w * w * x, rows="mean"))(3.0, [1.0, 3.0]) == 12
    k = Value(2)
    jit(lambda x: k * x if x > 1 else x, rows="stack", shared=())([1.0, 2.0, 3.0]).sum().backward()
    assert k.grad == 5


def test_operations_with_no_instruction_call_python():
    own_log = primitive("own_log", math.log, lambda x, y: 1 / x)
    fast = jit(lambda w, x: autograd.erf(own_log(w)) * own_log(x) if x > 0 else 0.0, rows="sum")
    x = RNG.normal(size=700)
    assert fast(2.0, x) == approx(math.erf(math.log(2)) * np.log(x[x > 0]).sum())
    with pytest.raises(ValueError, match=r"domain|positive"):
        fast(-2.0, x)


def test_each_row_draws_its_own_random_numbers():
    with pytest.warns(NotCompiledWarning, match="random"):
        found = jit(lambda x: x + random.random(), rows="stack", shared=())(np.zeros(20))
    assert len(set(found)) == 20


def test_outer_state_is_checked():
    scale = np.array([2.0])
    fast = jit(lambda x: scale[0] * x, rows="sum", shared=())
    assert fast([1.0, 2.0]) == 6
    scale[0] = 3
    assert fast([1.0, 2.0]) == 9


@pytest.mark.parametrize("dtype", [float, np.float32])
def test_memory_does_not_grow_with_the_rows(dtype):
    fast, t = jit(grad(squared_error), rows="sum"), np.ones(3_000_000, dtype)
    fast([1.0, 0.0], t[:100], t[:100])
    tracemalloc.start()
    assert fast([2.0, 0.0], t, t) == [2 * len(t), -4 * len(t)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < t.nbytes / 2


@pytest.mark.parametrize(
    ("columns", "error", "words"),
    [
        (([1.0, 2.0], [1.0]), ValueError, r"\[2, 1\]"),
        (([], []), ValueError, "no rows"),
        (([1.0], 2.0), TypeError, "add 2 to shared"),
        ((["a"], [1.0]), TypeError, "must hold numbers"),
        (([[1.0], [1.0, 2.0]], [1.0, 2.0]), ValueError, "differ in length"),
    ],
)
def test_bad_columns_are_named(columns, error, words):
    with pytest.raises(error, match=words):
        jit(squared_error, rows="sum")([1.0, 1.0], *columns)


def test_rows_must_give_results_of_one_shape():
    with pytest.raises(ValueError, match=r"not \[0.0\] and \[0.0, 0.0\]"):
        jit(lambda x: [x] if x > 0 else [x, x], rows="stack", shared=())([1.0, -1.0])


@pytest.mark.parametrize("rows", ["mean", "stack"])
def test_many_calls_alike_and_then_a_different_one(rows):
    k = 1.0
    fast = jit(lambda t, w, *, power: k * w[0] * t**power if t >= 0 else w[1], rows=rows, shared=1)

    def check(t, w=(2.0, 5.0), power=2):
        expected = np.where(t >= 0, k * w[0] * t**power, w[1])
        assert fast(t, w, power=power) == approx(expected.mean() if rows == "mean" else expected)

    t = np.arange(40.0)
    for unusual in ({"t": t[::-1]}, {"t": t[:9]}, {"t": t, "power": 3}, {"t": t}, {"t": t - 9}):
        for n in range(20):
            check(t + n, (1.0 * n, 5.0))
        k += len(unusual) == 1 and unusual["t"] is t
        check(**unusual)
    check(t)


def test_timestamps_too_large_for_floats_keep_their_differences():
    start = np.array([0, 1_700_000_000_000_000_001])
    assert jit(lambda w, a, b: w * (b - a), rows="stack")(1.0, start, start + 100).tolist() == [
        100,
        100,
    ]


def test_a_call_after_an_error_works():
    def f(w, x):
        if x < 0:
            raise KeyError
        return w * x

    fast = jit(f, rows="sum")
    with pytest.raises(KeyError):
        fast(1.0, [1.0, -1.0])
    assert fast(1.0, [1.0, 2.0]) == 3


@pytest.mark.parametrize("rows", ["sum", "stack"])
def test_calls_may_give_results_of_different_shapes(rows):
    fast = jit(lambda w, x: [w * x] if w > 0 else [w, x], rows=rows)
    for _ in range(2):
        assert np.ravel(fast(2.0, [3.0])).tolist() == [6]
        assert np.ravel(fast(-2.0, [3.0])).tolist() == [-2, 3]


def test_threads_may_share_a_fresh_function():
    fast, x = jit(lambda w, x: w * abs(x) if x < 1 else w, rows="sum"), RNG.normal(size=50_000)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda w: fast(w, x), np.arange(8.0)))
    assert found == approx(np.arange(8) * np.where(x < 1, abs(x), 1).sum())


@pytest.mark.filterwarnings("ignore::autograd.NotCompiledWarning")
@pytest.mark.parametrize(
    ("f", "samples"),
    [
        (lambda w, x: w * sum(x + [1.0]), [[1.0, 2.0], [3.0, 4.0]]),  # noqa: RUF005
        (lambda w, x: w * len(2 * x), [(1.0, 2.0), (3.0, 4.0)]),
        (lambda w, x: w * sum(x + x), [[1.0, 2.0], np.array([3.0, 4.0])]),
        (lambda w, x: w * (x == [[1.0]]), [[[1.0]], [[2.0]]]),
        (lambda w, n: w * n**3, [3, 3_000_000, 4_000_000]),
        (lambda w, n: w * n**3, pd.Series([3, 3_000_000, 4_000_000])),
        (lambda w, n: w * n[0] ** 3, [[3], [3_000_000]]),
        (lambda w, n: w * 2**n, range(0, 80, 7)),
        (lambda w, b: w * (b + b), [False, True]),
        (lambda w, b: w * (10 if b is True else 1), [False, True]),
        (lambda w, y: w * pd.notna(y), np.array([1, math.nan, 3])),
        (lambda w, y: w * pd.notna(y), pd.Series([1, 2, math.nan] * 40)),
    ],
)
def test_each_sample_is_what_a_loop_would_give(f, samples):
    fast = jit(f, rows="sum")
    for w in (1.0, 2.0):
        assert fast(w, samples) == approx(sum(f(w, x) for x in samples), rel=1e-14)


def test_lists_and_arrays_of_the_same_rows_have_programs_of_their_own():
    fast, rows = jit(lambda x: sum(x + x[:1]), rows="sum", shared=()), [[1.0, 5.0, 1.0]]
    assert [fast(rows), fast(np.array(rows)), fast(rows)] == [8, 10, 8]


def test_arithmetic_on_a_row_that_is_a_list_points_to_arrays():
    with pytest.raises(TypeError, match=r"np\.array\(rows\)"):
        jit(lambda x: x**2, rows="sum", shared=())([[1.0]])


def test_the_numbers_of_rows_tell_what_a_tuple_holds():
    fast = jit(lambda x, y: x[0] * y, rows="sum", shared=())
    X, y = zip(([1.0, 0.0, 0.0], 1.0), ([2.0, 0.0, 0.0], 10.0), strict=True)
    assert fast(X, y) == 21
    assert fast(X, [1.0, 10.0, 100.0]) == 1
    assert fast(tuple(map(pd.Series, X)), [1.0, 10.0, 100.0]) == 1
    assert jit(lambda pair: pair[0] * pair[1], rows="sum", shared=())(X) == 2


def test_a_tuple_that_reads_both_ways_is_refused():
    X, y = zip(([1.0, 2.0], 1.0), ([3.0, 4.0], 10.0), strict=True)
    with pytest.raises(ValueError, match="could hold 2 samples or 2 columns"):
        jit(lambda x, y: x[0] * y, rows="sum", shared=())(X, y)


@pytest.mark.parametrize("rows", ["stack", "sum"])
def test_a_function_of_rows_inside_another(rows):
    squares, X = jit(lambda y: y * y, rows=rows, shared=()), np.arange(6.0).reshape(3, 2)
    found = jit(lambda x: squares(x), rows="stack", shared=())(X)
    assert found.tolist() == (X * X if rows == "stack" else (X * X).sum(1)).tolist()
