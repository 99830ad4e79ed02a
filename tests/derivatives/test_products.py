"""`jvp`, `vjp` and `has_aux`. The structures and the numbers for `mixed` are those of JAX 0.10."""

import math
import pickle

import numpy as np
import pytest
from pytest import approx

from autograd import (
    Value,
    grad,
    hessian,
    jacobian,
    jit,
    jvp,
    log,
    relu,
    sin,
    sqrt,
    value_and_grad,
    vjp,
    where,
)  # fmt: skip

pytestmark = pytest.mark.filterwarnings("error")
PRIMALS = {"a": 2.0, "b": np.array([1.0, 2.0])}, 3.0


def mixed(p, y):
    return {"s": p["a"] * p["b"] * y, "t": [sin(p["b"]), 3.0, None]}


def test_jvp_takes_any_structure_and_dict_keys_in_any_order():
    value, tangent = jvp(mixed, PRIMALS, ({"b": np.array([1.0, -1.0]), "a": 0.5}, 2))
    assert value["s"].tolist() == [6, 12] and value["t"][1:] == [3, None]
    assert tangent["s"].tolist() == [11.5, 5] and tangent["t"][1:] == [0, None]
    assert tangent["t"][0] == approx([0.54030231, 0.41614684])


def test_vjp_takes_any_structure_and_can_be_called_again():
    _, pull_back = vjp(mixed, *PRIMALS)
    for _ in range(2):
        p, y = pull_back({"t": [np.array([3.0, 4.0]), 1.0, None], "s": np.array([1.0, 2.0])})
        assert (p["a"], y) == (15, 10) and p["b"] == approx([7.62090692, 10.33541265])


def test_a_result_may_be_an_argument_a_repeat_or_feed_another():
    def f(x, unused):
        y = x * x
        return x, y, y, y * x

    assert vjp(f, 2.0, 5.0)[1]((1, 10, 100, 1000)) == (1 + 40 + 400 + 12000, 0)
    assert jvp(f, (2.0, 5.0), (3.0, 1.0))[1] == (3, 12, 12, 36)


def forwards(f):
    return lambda x: jvp(f, (x,), (1.0,))[1]


def backwards(f):
    return lambda x: vjp(f, x)[1](1.0)[0]


@pytest.mark.parametrize("outer", [forwards, backwards, grad])
@pytest.mark.parametrize("inner", [forwards, backwards, grad])
def test_they_nest_in_any_order_and_keep_their_variables_apart(outer, inner):
    third = outer(inner(outer(lambda x: relu(x) ** 5)))
    fast = jit(third)
    assert [third(2.0), fast(2.0), fast(-1.0), fast(3.0)] == [240, 240, 0, 540]
    assert outer(lambda x: x * inner(lambda y: x + y)(1.0))(1.0) == 1


def test_the_vector_may_be_the_variable_even_at_zero():
    def f(x):
        return where(x > 0, x**3, log(-x))

    for slope in (
        grad(lambda v, x: jvp(f, (x,), (v,))[1]),
        grad(lambda v, x: vjp(f, x)[1](v)[0]),
    ):
        fast = jit(slope)
        assert [slope(0.0, 2.0), fast(0.0, 2.0), fast(1.0, -2.0)] == [12, 12, -0.5]
    assert grad(lambda v, back: back(v * v)[0])(3.0, vjp(f, 2.0)[1]) == 72


def test_a_hessian_times_a_vector_compiles_over_rows():
    def product(w, v, x):
        return jvp(grad(lambda w: (w @ x) ** 2 / 2), (w,), (v,))[1]

    X, v = np.random.default_rng(0).normal(size=(20, 3)), np.array([1.0, 0.0, -2.0])
    assert jit(product, rows="sum", shared=(0, 1))(np.ones(3), v, X) == approx(X.T @ X @ v)


def cube(x):
    return x**3, {"half": x / 2, "n": 3, "name": "cube"}


def test_aux_comes_where_jax_puts_it():
    aux = {"half": 1.0, "n": 3, "name": "cube"}
    for transform in (grad, jacobian, hessian):
        assert repr(transform(cube, has_aux=True)(2.0)) == repr((12.0, aux))
    assert pickle.loads(pickle.dumps(value_and_grad(cube, has_aux=True)))(2.0) == ((8, aux), 12)
    assert jvp(cube, (2.0,), (1.0,), has_aux=True) == (8, 12, aux)
    assert vjp(cube, 2.0, has_aux=True)[::2] == (8, aux)


def test_aux_may_hold_arrays_comparisons_and_other_objects():
    f = grad(lambda x: (x @ x, (2 * x, x[0] > 0, np.arange(2), print)), has_aux=True)
    doubled, positive, counts, other = f(np.array([1.0, 2.0]))[1]
    assert doubled.dtype == float and doubled.tolist() == [2, 4]
    assert positive is True and counts.dtype.kind == "i" and other is print


def test_aux_compiles():
    f = value_and_grad(lambda w, x: ((w * x) ** 2, {"fit": w * x}), has_aux=True)
    fast = jit(f)
    assert [fast(1.0, 2.0), fast(3.0, 1.0)] == [((4, {"fit": 2}), 8), ((9, {"fit": 3}), 6)]
    assert jit(f, rows="sum")(1.0, np.array([1.0, 2.0])) == ((5, {"fit": 3}), 10)


def test_aux_keeps_its_gradient_in_an_outer_variable():
    assert grad(lambda y: grad(lambda x: (x * x, x * y), has_aux=True)(y)[1])(2.0) == 4
    w = Value(3)
    slope, aux = grad(lambda x: (x * x, x * w), has_aux=True)(2.0)
    aux.backward()
    assert type(slope) is float and w.grad == 2


def test_a_nan_is_traced_to_where_it_began():
    with pytest.warns(RuntimeWarning, match="began at log"):
        assert math.isnan(jvp(log, (-1.0,), (1.0,))[0])
    with pytest.warns(RuntimeWarning, match="began at sqrt"):
        assert math.isnan(vjp(lambda x: (x, sqrt(x)), 0.0)[1]((1.0, 0.0))[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: jvp(sin, 1.0, 1.0), r"write jvp\(f, \(x,\), \(v,\)\)"),
        (lambda: jvp(sin, (1.0,), (1.0, 2.0)), r"tangents\[1\] is a number"),
        (lambda: jvp(sin, (np.ones(2),), (np.ones(3),)), r"shape \(2,\), but .* shape \(3,\)"),
        (lambda: vjp(mixed, *PRIMALS)[1]({"s": np.ones(2)}), r"cotangent\['t'\]\[0\] is no"),
        (lambda: vjp(sin), "needs the arguments"),
        (lambda: vjp(1.0, sin), "a function first"),
        (lambda: grad(sin, has_aux=True)(1.0), r"must return \(result, aux\)"),
    ],
)
def test_a_mistaken_call_names_its_cause(call, message):
    with pytest.raises(TypeError, match=message):
        call()
