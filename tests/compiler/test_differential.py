"""`jit` against the eager engine, on random programs."""

import itertools
import math
import random
import warnings

import numpy as np
import pytest

import autograd
from autograd import Value, jit, value_and_grad, where
from autograd.ops import TABLE, WideOp

pytestmark = pytest.mark.usefixtures("backend")
SPECIAL = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, math.inf, -math.inf, math.nan]

# These round in the same way everywhere, so a program of them must agree to the last bit.
EXACT = [
    lambda a, b, c: a + b,
    lambda a, b, c: a - b,
    lambda a, b, c: a * b,
    lambda a, b, c: a / b,
    lambda a, b, c: -a + b,
    lambda a, b, c: a * 1 - 0 + b / 2,
    lambda a, b, c: 0 * a + (b - b) + c,
    lambda a, b, c: abs(a),
    lambda a, b, c: autograd.sqrt(a),
    lambda a, b, c: autograd.relu(a),
    lambda a, b, c: autograd.leaky_relu(a),
    lambda a, b, c: autograd.minimum(a, b),
    lambda a, b, c: autograd.maximum(a, b),
    lambda a, b, c: where(a > b, c, a),
    lambda a, b, c: where((a <= 0) | (b == c), b, 1 / c),
    lambda a, b, c: where((a != b) & (b >= c), autograd.sqrt(a), 0) * (c < 1),
]
BRANCHES = [lambda a, b, c: a * c if a < b else b, lambda a, b, c: a if c else -b]


def random_program(rng):
    moves = rng.choices(EXACT, k=rng.randint(2, 14)) + rng.choices(BRANCHES, k=rng.randint(0, 3))
    rng.shuffle(moves)
    picks = [[rng.randrange(3 + n) for _ in range(3)] for n in range(len(moves))]

    def f(p):
        nodes = list(p)
        for move, pick in zip(moves, picks, strict=True):
            nodes.append(move(*[nodes[k] for k in pick]))
        return nodes[-1] + nodes[-2]

    return f


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(40))
def test_random_programs(seed):
    rng = random.Random(seed)
    eager = value_and_grad(random_program(rng))
    points = [
        [rng.choice(SPECIAL) if rng.random() < 0.3 else rng.uniform(-3, 3) for _ in range(3)]
        for _ in range(60)
    ]
    expected = [[value, *gradient] for value, gradient in map(eager, points)]
    np.testing.assert_array_equal([[v, *g] for v, g in map(jit(eager), points)], expected)
    stacked = jit(eager, rows="stack", shared=())(points)
    np.testing.assert_allclose(np.column_stack(stacked), expected, 1e-13, 1e-13)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("seed", range(25))
def test_random_networks_summed_over_rows(seed):
    """Sparse, tied and transposed weights, so that the products come in every arrangement."""
    rng, draw = random.Random(seed), np.random.default_rng(seed).normal
    sizes = [rng.randint(1, 12) for _ in range(rng.randint(2, 4))]
    layers = []
    for n_in, n_out in itertools.pairwise(sizes):
        index = rng.randrange(50) + np.arange(n_in * n_out)
        if rng.random() < 0.3:
            index = np.array(rng.choices(range(200), k=len(index)))
        index = index.reshape(n_out, n_in) if rng.random() < 0.5 else index.reshape(n_in, n_out).T
        activation = rng.choice(
            [autograd.relu, autograd.tanh, lambda z: autograd.maximum(z, z / 9)]
        )
        layers.append((index.tolist(), activation, rng.random() < 0.5))

    def f(w, x):
        for index, activation, with_dot in layers:
            rows = [[w[k] for k in row] for row in index]
            dot = autograd.dot if with_dot else lambda a, b: sum(map(lambda p, q: p * q, a, b))
            x = [activation(dot(row, x) + w[-1 - n]) for n, row in enumerate(rows)]
        return autograd.logsumexp([*x, w[0]]) + sum(v * v for v in w[:20])

    w, xs = draw(size=200), draw(size=(rng.choice([3, 40, 300]), sizes[0]))
    expected = sum(autograd.grad(f)(w, x) for x in xs)
    np.testing.assert_allclose(jit(autograd.grad(f), rows="sum")(w, xs), expected, 1e-9, 1e-10)


@pytest.mark.parametrize("name", TABLE)
def test_every_operation_at_the_edges(name):
    op = TABLE[name]
    arity = 3 if isinstance(op, WideOp) else len(op.partials)
    numbers = SPECIAL + [-3.0, 0.3, -2.7, 1e-300, 800.0, -800.0, 1e300][: 7 if arity < 3 else 0]
    points = [list(point) for point in itertools.product(numbers, repeat=arity)]

    def f(p):
        node = op(*map(Value, p))
        slopes = autograd.grad(lambda q: op(*q))(list(p))
        return [node.data, *slopes]

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        expected = list(map(f, points))
        np.testing.assert_allclose(list(map(jit(f), points)), expected, 1e-15)
        stacked = np.column_stack(jit(f, rows="stack", shared=())(points))
    np.testing.assert_allclose(stacked, expected, 1e-12, 1e-15 if name == "tanh" else 1e-300)
