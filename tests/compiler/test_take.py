"""Compiled `take`, against Python's own indexing on the eager engine."""

import math
import random
import warnings

import numpy as np
import pytest

import autograd
from autograd import NotCompiledWarning, grad, hessian, jacobian, jit, take, value_and_grad, where
from autograd.compiler.passes.fusing import Fused
from autograd.compiler.passes.plan import Plan, Total, groups

pytestmark = [
    pytest.mark.usefixtures("backend"),
    pytest.mark.filterwarnings("error::autograd.NotCompiledWarning"),
]
DATA = [0.5, -1.5, 2.0, 0.5, 3.0]


def plainly(table, i):
    for k in i if isinstance(i, tuple) else [i]:
        table = table[int(getattr(k, "data", k) if isinstance(k, autograd.Value) else k)]
    return table


def rows_of(p):
    return [list(p[k : k + 2]) for k in range(0, 10, 2)]


# Each takes the way to index, ten parameters, two indices from −5 to 4, and a number.
MODELS = {
    "entries": lambda at, p, i, j, x: (at(p, i) * x - at(p, j)) ** 2,
    "rows": lambda at, p, i, j, x: autograd.dot(at(rows_of(p), i), at(rows_of(p), j)) * x,
    "two axes": lambda at, p, i, j, x: at(rows_of(p), (i, j % 2)) ** 3 * at(rows_of(p), (1, j % 2)),
    "plain data": lambda at, p, i, j, x: autograd.sin(p[0] * at(DATA, i) + at([p[1], 2, x], j % 3)),
    "an index from a table": lambda at, p, i, j, x: at(p, at([3, 3, 9, 0, -1], i)) ** 2,
    "a computed table": lambda at, p, i, j, x: (
        (at([p[0] + autograd.exp(p[1]) * autograd.relu(z) / p[2] for z in p[5:]], i) - x) ** 2
        + sum(z * z for z in p)
    ),
    "a softmax": lambda at, p, i, j, x: -autograd.log(at(autograd.softmax(p), i)) * x,
    "a table for each row": lambda at, p, i, j, x: at([autograd.tanh(z * x) for z in p], i) ** 2,
    "tied weights": lambda at, p, i, j, x: autograd.logsumexp(
        [autograd.dot(row, at(rows_of(p), i)) for row in rows_of(p)]
    ),
    "behind a gate": lambda at, p, i, j, x: where(x > 0, at([z * z for z in p], i), at(p, j)) * x,
    "two paths": lambda at, p, i, j, x: at(p, i) ** 2 if x > 0 else at(p, j) * p[0],
}


def samples(n):
    rng = np.random.default_rng(0)
    return rng.normal(size=10), *rng.integers(-5, 5, (2, n)), rng.normal(size=n)


def both(name):
    return [lambda *args, at=at: MODELS[name](at, *args) for at in (take, plainly)]


@pytest.mark.parametrize("name", MODELS)
def test_gradients_agree_for_single_calls_and_over_rows(name):
    f, plain = map(value_and_grad, both(name))
    p, i, j, x = samples(140)  # more than one block of machine code, and no whole number of them
    rows = list(zip(i.astype(float).tolist(), j.astype(float).tolist(), x.tolist(), strict=True))
    expected = np.array([np.hstack(plain(p, *row)) for row in rows])
    fast = jit(f)
    np.testing.assert_allclose([np.hstack(fast(p, *row)) for row in rows], expected, 1e-12, 1e-13)
    summed = jit(f, rows="sum")
    for _ in range(2):  # nothing is left over from the call before
        np.testing.assert_allclose(np.hstack(summed(p, i, j, x)), expected.sum(0), 1e-11, 1e-12)


@pytest.mark.parametrize("name", ["rows", "a table for each row"])
def test_stacked_gradients_agree(name):
    f, plain = map(grad, both(name))
    p, *columns = samples(20)
    expected = [plain(p, *row) for row in zip(*columns, strict=True)]
    np.testing.assert_allclose(jit(f, rows="stack")(p, *columns), expected, 1e-12, 1e-13)


@pytest.mark.parametrize("name", ["two axes", "behind a gate"])
def test_second_derivatives_agree(name):
    f, plain = map(hessian, both(name))
    p, *columns = samples(12)
    expected = sum(plain(p, *row) for row in zip(*columns, strict=True))
    np.testing.assert_allclose(jit(f, rows="sum")(p, *columns), expected, 1e-12, 1e-13)


def test_a_third_derivative():
    third = jit(grad(grad(grad(lambda x, i: take([x**3, x**4, 7.0], i) * take([x, 1.0], i % 2)))))
    assert [third(2.0, i) for i in (0.0, 1.0, 2.0)] == [48, 48, 0]  # of x⁴, x⁴ and 7x


def test_forward_mode_through_a_list_of_indices():
    slopes = jit(jacobian(lambda p, i: take(p * p, i) * 3))  # tall, so it is swept forwards
    for i in np.array([[0, 1, 1, 0, -1], [1, 1, 1, 0, -2]]):
        np.testing.assert_array_equal(slopes(np.array([2.0, 5.0]), i), np.diag([12, 30])[i])


def test_a_wide_program_without_rows():
    rng = np.random.default_rng(0)
    fast = jit(grad(lambda a, g, y: ((take(a, g) - y) ** 2).sum()))
    for _ in range(3):
        a, g, y = rng.normal(size=7), rng.integers(0, 7, 300), rng.normal(size=300)
        np.testing.assert_allclose(fast(a, g, y), np.bincount(g, 2 * (a[g] - y)), 1e-12)
    g[150] = 2**40
    with pytest.raises(IndexError, match="1099511627776 is out of range"):
        fast(a, g, y)


def test_a_long_simulation_reads_its_table_from_start_to_end():
    def walk(at, p, i):
        x = 1.0
        for _ in range(150):
            x, i = autograd.sin(x * at(p, i)) + at(DATA, i), at([1, 2, 4, 0, 3], i)
        return x

    fast, p = jit(grad(lambda p, i: walk(take, p, i))), [0.1, 0.2, 0.3, 0.4, 0.5]
    for i in (0.0, 3.0, -1.0):
        np.testing.assert_allclose(fast(p, i), grad(walk, 1)(plainly, p, i), 1e-12)


BAD = [3.0, -4.0, 0.5, -1e-300, math.nan, math.inf, -math.inf, 1e300, -(2.0**63), 2.0**32]


@pytest.mark.parametrize("own_table", [False, True])
def test_a_bad_index_raises_in_any_row_and_leaves_nothing_behind(own_table):
    f = grad(lambda p, i: take([z * (i != 7) for z in p] if own_table else p, i) ** 2)
    p, single, summed = np.array([1.0, 2.0, 3.0]), jit(f), jit(f, rows="sum")
    for bad in BAD:
        column = np.full(150, -3.0)
        assert single(p, -3.0).tolist() == [2, 0, 0]
        assert summed(p, column).tolist() == [300, 0, 0]
        column[random.Random(str(bad)).randrange(1, 150)] = bad
        for call, index in ((single, bad), (summed, column)):
            with pytest.raises(IndexError, match="The index"):
                call(p, index)


def test_each_axis_is_checked_by_itself():
    fast = jit(lambda i, j: take([[1, 2], [3, 4]], (i, j)))
    assert [fast(0.0, 0.0), fast(1.0, -2.0)] == [1, 3]
    with pytest.raises(IndexError, match="index 2 is out of range for a table of length 2"):
        fast(0.0, 2.0)


def test_a_branch_may_keep_bad_indices_from_the_table():
    f = grad(lambda p, i: take(p, i) ** 2 if abs(i) < 2 else p[0])
    column = np.array([1.0, math.nan, 1e18, 1.0, -7.0, -1.0])
    assert jit(f, rows="sum")(np.array([1.0, 2.0, 3.0]), column).tolist() == [3, 8, 6]


def test_a_function_that_catches_the_error_gets_its_own_answer():
    def or_zero(i):
        try:
            return take(DATA, i)
        except IndexError:
            return 0.0

    with warnings.catch_warnings(action="ignore", category=NotCompiledWarning):
        assert list(map(jit(or_zero), [9.0, 1.0, 9.0, 2.0])) == [0, -1.5, 0, 2]


def test_an_entry_that_was_not_picked_leaks_no_nan():
    def f(p, i, x):
        return where(x > 0, take([p[0] * autograd.log(z) for z in p[1:]], i), 0.0)

    p = np.array([3.0, 0.0, 1.0, math.nan, -1.0])
    i, x = np.array([1.0, 0.0, 1.0]), np.array([1.0, -1.0, 1.0])
    assert jit(grad(f), rows="sum")(p, i, x).tolist() == [0, 0, 6, 0, 0]
    single = jit(grad(f))
    assert [single(p, 1.0, 1.0).tolist() for _ in range(2)] == [[0, 0, 3, 0, 0]] * 2


@pytest.mark.parametrize(
    "table",
    [
        lambda p: p,
        lambda p: [p[0] + p[1] * autograd.relu(z) for z in p],
        autograd.softmax,
    ],
)
def test_the_work_for_each_row_does_not_grow_with_the_table(table):

    def numbers_in_a_row(n):
        f = grad(lambda p, i, y: (take(table(p), i) - y) ** 2 + sum(z * z for z in p))
        fused = Fused(jit(f, rows="sum").program(np.ones(n), [0], [0.5]), n, "total")
        plan = Plan(fused, groups(fused))
        return plan.sizes[True], sum(s.out.shape[0] for s in plan.totals if type(s) is Total)

    assert numbers_in_a_row(10) == numbers_in_a_row(100)
