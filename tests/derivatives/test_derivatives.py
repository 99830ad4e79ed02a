import math
from collections import namedtuple
from dataclasses import dataclass
from unittest.mock import Mock

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, optimize

import autograd
import nn
from autograd import Value, exp, grad, hessian, jacobian, sqrt, value_and_grad, where
from autograd.backward import sweep

Point = namedtuple("Point", "x y")


@dataclass(frozen=True)
class Spring:
    mass: float
    stiffness: np.ndarray
    name: str = "spring"

    def __post_init__(self):
        assert self.mass > 0


def derivatives(f, x, count):
    found = []
    for _ in range(count):
        f = grad(f)
        found.append(f(x))
    return found


def test_higher_orders():
    assert derivatives(lambda x: x**4, 2, 3) == [32, 48, 48]
    assert derivatives(lambda x: exp(-(x**2)), 0.0, 4) == [0, -2, 0, 12]
    assert derivatives(lambda x: 3 * x, 7.0, 3) == [3, 0, 0]
    assert derivatives(lambda x: where(x > 0, sqrt(x), 5 * x), -1.0, 2) == [5, 0]
    assert all(type(d) is float for d in derivatives(lambda x: 3 * x, 7.0, 3))


def test_mixed_partials_of_a_power():
    found = hessian(lambda p: p[0] ** p[1])(np.array([2.0, 0.0]))
    assert found == approx(np.array([[0, 0.5], [0.5, math.log(2) ** 2]]))


def test_nested_derivatives_keep_their_variables_apart():
    assert grad(lambda x: x * grad(lambda y: x + y)(1.0))(1.0) == 1
    assert grad(lambda x: x * grad(lambda y: x * y)(1.0))(2.0) == 4
    assert grad(lambda x: grad(lambda y: x * y * y)(x))(3.0) == 12


def test_a_derivative_in_a_loss_can_be_trained():
    w = Value(3)

    def u(t):
        return w * t**2

    loss = (grad(u)(1.0) - u(1.0)) ** 2
    assert w.grad == 0
    loss.backward()
    assert w.grad == 6


def test_values_in_give_values_out():
    x = Value(2)
    value, slope = value_and_grad(lambda x: x**3)(x)
    (value + slope).backward()
    assert (value.data, slope.data, x.grad) == (8, 12, 24)


def test_answers_have_the_structure_of_the_argument():
    def f(p):
        spring = p["spring"]
        return p["at"].x * p["at"].y + (spring.stiffness / spring.mass).sum() + p["rest"][0][0]

    found = grad(f)({"at": Point(2, 3), "spring": Spring(2.0, np.ones((2, 2))), "rest": [(1.0,)]})
    assert found["at"] == Point(3, 2) and type(found["at"]) is Point
    assert found["rest"] == [(1.0,)]
    assert (found["spring"].mass, found["spring"].name) == (-1, None)
    assert found["spring"].stiffness.tolist() == [[0.5, 0.5], [0.5, 0.5]]
    assert found["spring"].stiffness.dtype == float


def test_a_derived_attribute_is_refused_rather_than_ignored():
    @dataclass
    class Oscillator:
        k: float

        def __post_init__(self):
            self.omega = self.k**0.5

    with pytest.raises(TypeError, match=r"'omega'.*property"):
        grad(lambda o: o.omega)(Oscillator(4.0))


def test_argnums_and_keywords():
    def f(a, b, *, scale):
        return scale * a * b

    assert grad(f, 1)(2, 3, scale=10) == grad(f, argnums=-1)(2, 3, scale=10) == 20
    assert grad(f, argnums=(1, 0))(2, 3, scale=1) == (2, 3)
    assert hessian(f, argnums=(0, 1))(2, 3, scale=1) == ((0, 1), (1, 0))


def test_a_plain_result_has_derivative_zero():
    assert value_and_grad(lambda p: 3)([1.0, 2.0]) == (3.0, [0.0, 0.0])
    assert jacobian(lambda x: (1.0, x, 2, x))(5.0) == (0, 1, 0, 1)


def test_loops_branches_and_recursion():
    def newton(a, guess=1.0):
        return guess if abs(guess * guess - a) < 1e-14 else newton(a, (guess + a / guess) / 2)

    assert derivatives(newton, 4.0, 2) == approx([1 / 4, -1 / 32])


@pytest.mark.parametrize("rows", [1, 3, 40])
def test_jacobian_of_arrays(rows):
    matrix, x = np.arange(rows * 3.0).reshape(rows, 3) / 50, np.array([0.3, -0.2, 0.5])
    found = jacobian(lambda x: np.sin(matrix @ x))(x)
    assert found == approx(np.cos(matrix @ x)[:, None] * matrix)
    second = hessian(lambda x: np.sin(matrix @ x))(x)
    assert second == approx(-np.einsum("i,ij,ik->ijk", np.sin(matrix @ x), matrix, matrix))


@pytest.mark.parametrize("padding", [0, 5])
def test_one_bad_output_spoils_no_other_row(padding):
    with pytest.warns(RuntimeWarning, match=r"sqrt\(-1\)") as caught:
        rows = jacobian(lambda p: [2 * p[0], sqrt(p[1])] + [p[0]] * padding)([1, -1])
    assert rows[0] == [2, 0] and math.isnan(rows[1][1]) and len(caught) == 1


def test_grad_warns_where_a_nan_began():
    with pytest.warns(RuntimeWarning, match=r"sqrt\(0\)"):
        assert math.isnan(grad(lambda x: sqrt(x) ** 2)(0.0))


def test_a_tall_jacobian_of_one_simulation_takes_a_sweep_for_each_input(monkeypatch):
    def simulate(p):
        states = [p[0]]
        for _ in range(10_000):
            states.append(states[-1] * p[1])
        return states

    counted = Mock(wraps=sweep)
    monkeypatch.setattr("autograd.derivatives.graph.sweep", counted)
    assert jacobian(simulate)([2.0, 1.0]) == [[1, 2 * k] for k in range(10_001)]
    assert counted.call_count == 2


def test_a_tall_jacobian_skips_dead_branches_and_can_be_differentiated():
    def f(x):
        return [where(x > k, sqrt(x - k), 5 * x) + sqrt(autograd.relu(-x)) for k in (0, 3, 9)]

    assert jacobian(f)(4.0) == [0.25, 0.5, 5]
    assert grad(lambda x: sum(jacobian(f)(x)))(4.0) == -1 / 32 - 1 / 4


def test_closed_over_gradients_are_left_alone():
    model = nn.MLP(1, [3, 1], activation="tanh", seed=0)
    hessian(lambda x: model([x]))(0.5)
    assert all(p.grad == 0 for p in model.parameters())


def test_logsumexp_has_the_right_curvature():
    p = np.array([0.25, 0.75])
    assert hessian(autograd.logsumexp)(np.log(p)) == approx(np.diag(p) - np.outer(p, p))


def rosenbrock(x):
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


@pytest.mark.parametrize("wrap", [lambda f: f, lambda f: autograd.jit(f)], ids=["eager", "jit"])
def test_results_go_straight_into_scipy(wrap):
    x = np.array([-1.2, 1.0, 0.7])
    jac, hess = wrap(grad(rosenbrock)), wrap(hessian(rosenbrock))
    assert jac(x) == approx(optimize.rosen_der(x)) and hess(x) == approx(optimize.rosen_hess(x))
    found = optimize.minimize(rosenbrock, x, jac=jac, hess=hess, method="trust-exact")
    assert found.x == approx(1, abs=1e-4)

    def residuals(p, t=np.linspace(0, 1, 20)):  # noqa: B008
        return p[0] * np.exp(-p[1] * t) - 2 * np.exp(-3 * t)

    assert optimize.least_squares(residuals, [1, 1], wrap(jacobian(residuals))).x == approx([2, 3])

    def circle(p):
        return [p[0] ** 2 + p[1] ** 2 - 2, p[0] - p[1]]

    assert optimize.root(circle, [2, 0.5], jac=wrap(jacobian(circle))).x == approx([1, 1])

    def decay(t, y):
        return [-y[0], y[0] - 1000 * y[1]]

    solution = integrate.solve_ivp(
        decay, (0, 1), [1, 0], "Radau", jac=wrap(jacobian(decay, 1)), rtol=1e-8
    )
    assert solution.njev > 0 and solution.y[0, -1] == approx(math.exp(-1))
