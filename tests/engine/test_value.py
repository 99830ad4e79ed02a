import copy
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from pytest import approx

import autograd
from autograd import Value, ops, primitive


def test_the_graph_is_what_the_user_wrote():
    a, b = Value(5), Value(2)
    difference, scaled = a - b, 3 * a
    assert (difference.op, difference.local_grads) == ("sub", (1, -1))
    assert difference.parents[0] is a and difference.parents[1] is b
    assert (len(scaled.operands), len(scaled.parents), scaled.local_grads) == (2, 1, (3,))
    assert (a.op, a.operands, a.parents, a.local_grads, a.grad) == (None, (), (), (), 0.0)


def test_sum_and_dot_are_one_node_each():
    a, b = Value(5), Value(2)
    assert autograd.sum(x for x in (a, b, 1)).local_grads == (1, 1)
    node = autograd.dot([a, b], np.array([3, 4]), a)
    assert (node.op, node.data, node.local_grads) == ("dot", 28, (3, 4, 1))
    assert (autograd.sum([]), autograd.sum([a], 2).data, autograd.dot([], [], 3)) == (0, 7, 3)


def test_every_kind_of_real_number_works():
    x = Value(2)
    results = [sum([x, x]), 5 - x, 6 / x, x ** np.int64(2), np.float64(3) * x, x + Fraction(1, 2)]
    results += [x * True, x * np.bool_(True), x + np.array(1.0), x + np.array(x), x % 1.5, 7 // x]
    assert [y.data for y in results] == [4, 3, 3, 4, 6, 2.5, 2, 2, 3, 4, 0.5, 3]
    assert all(type(y.data) is float for y in [*results, Value(np.float32(1))])
    assert (x * 10**400).data == math.inf
    assert not Value(0)


@pytest.mark.parametrize(
    ("given", "named"),
    [("a", "str"), (1j, "complex"), ([1, 2], "list"), (None, "None"), (Value(2), "given a Value")],
)
def test_only_real_numbers_make_values(given, named):
    with pytest.raises(TypeError, match=named):
        Value(given)


def test_nothing_cuts_the_graph_silently():
    x = Value(1)
    for cut in (float, math.sin, lambda v: np.array([v], float)):
        with pytest.raises(TypeError, match=r"autograd\.sin.*autograd\.array.*no gradient"):
            cut(x)
    assert f"{x:.3f}" == "1.000"


def test_nan_is_kept_and_powers_are_never_complex():
    nan = Value(math.nan)
    results = [nan.relu(), autograd.maximum(0, nan), autograd.maximum(nan, 0), Value(-8) ** 0.5]
    assert all(math.isnan(y.data) for y in results)


def test_comparisons_go_by_number_and_hashing_by_identity():
    a, b = Value(1), Value(1)
    assert a == b == 1 and a < 2 and a >= b and a != "1"
    assert len({a, b}) == 2


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))]
)
def test_leaves_copy_and_inner_nodes_refuse(clone):
    x = Value(2, label="x")
    x.grad = 5.0
    twin = clone(x)
    assert twin is not x and (twin.data, twin.grad, twin.label) == (2, 5, "x")
    with pytest.raises(TypeError, match="detach"):
        clone(x * x)


def test_detach_stops_the_gradient():
    x = Value(3)
    (x * (x * x).detach()).backward()
    assert x.grad == 9


def test_a_subclass_stays_in_the_graph():
    class Parameter(Value):
        pass

    x = Parameter(3)
    (Value(2) * x + autograd.dot([x], [x]) + autograd.sum([x]) + Value(1) ** x).backward()
    assert x.grad == 9


def test_arrays_hold_a_value_in_each_element():
    v, array = Value(2), np.array([1.0, 3.0])
    for product in (v * array, array * v, autograd.maximum(array * v, 0)):
        assert [y.data for y in product] == [2, 6]
    assert np.exp(v).data == math.exp(2)
    assert list(v > array) == [True, False]

    values = np.array([Value(1), Value(3)])
    (np.var(values) + (np.array([[1.0, 2.0]]) @ values)[0] + np.arctan(values)[0]).backward()
    assert [x.grad for x in values] == approx([-1 + 1 + 0.5, 1 + 2])
    assert autograd.exp(np.array([0.0, v]))[1].op == "exp"


@pytest.mark.parametrize(
    "name", "arcsin arccos fabs exp2 deg2rad rad2deg conjugate real square reciprocal".split()
)
def test_numpys_own_names_work(name):
    function, x = getattr(np, name), Value(-0.3)
    function(x).backward()
    assert x.grad == approx((function(-0.3 + 1e-6) - function(-0.3 - 1e-6)) / 2e-6)


def test_functions_give_floats_for_plain_numbers():
    results = [autograd.relu(2), autograd.where(True, 1, 2), autograd.sum([1]), autograd.mean([1])]
    results += [autograd.dot([1], [2]), autograd.logsumexp([1]), *autograd.softmax([1])]
    assert all(type(y) is float for y in results)


def test_logsumexp_has_softmax_for_its_gradient():
    xs = [Value(1000), Value(1000 + math.log(3)), Value(-math.inf)]
    autograd.logsumexp(xs).backward()
    assert [x.grad for x in xs] == approx([0.25, 0.75, 0])
    assert [y.data for y in autograd.softmax(xs)] == approx([0.25, 0.75, 0])
    assert autograd.logsumexp([-math.inf, -math.inf]) == -math.inf


def test_leaky_relu_takes_its_slope():
    assert Value(-2).leaky_relu().local_grads == (0.01,)
    assert autograd.leaky_relu(Value(-2), negative_slope=0.5).data == -1


def test_a_primitive_is_an_operation_like_any_other():
    fma = primitive(
        "fma",
        lambda a, b, c: a * b + c,
        lambda a, b, c, y: b,
        lambda a, b, c, y: a,
        lambda a, b, c, y: 1,
    )
    node = fma(Value(2), 3, Value(4))
    assert (node.op, node.data, node.local_grads) == ("fma", 10, (3, 1))
    assert fma(2, 3, 4) == 10.0


def test_a_primitives_slope_may_divide_by_zero():
    root = primitive("root", math.sqrt, lambda x, y: 0.5 / y)
    assert root(Value(0)).local_grads == (math.inf,)
    with pytest.raises(ValueError, match=r"domain|nonnegative"):
        root(Value(-1))


def test_a_primitive_that_returns_no_number_is_named():
    with pytest.raises(TypeError, match="partial of odd must return one real number, not None"):
        primitive("odd", abs, lambda x, y: None)(Value(1))


def test_a_sum_of_one_term_is_a_node_however_it_is_reached():
    assert ops.total(Value(2)).local_grads == (1,)
    assert autograd.jit(autograd.grad(lambda x: autograd.sum([x * x]))).program(1.0).run([3.0]) == [
        6
    ]
