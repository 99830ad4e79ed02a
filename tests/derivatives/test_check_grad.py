import math

import numpy as np
import pytest

import autograd
from autograd import check_grad, primitive

slightly_wrong = primitive("slightly_wrong", math.sin, lambda x, y: 1.001 * autograd.cos(x))
own_log = primitive("own_log", math.log, lambda x, y: 1 / x)


@pytest.mark.parametrize(
    ("f", "x"),
    [
        (own_log, 1e-9),
        (autograd.log, 1e12),
        (autograd.exp, 300.0),
        (autograd.exp, -300.0),
        (autograd.relu, 0.0),
        (abs, 1e-7),
        (autograd.tanh, 25.0),
        (autograd.asin, 1 - 1e-7),
        (lambda x: autograd.sin(1e5 * x), 0.3),
        (lambda x: 1e9 + x.sin(), 0.3),
        (lambda x: x**3, 0.0),
        (lambda x: (x - 1) ** 2 + 5, 1.0),
        (lambda x: (x + 1e3) * (x + 1e3) - 2e3 * x - 1e6, 1e-3),
        (lambda p: np.cumsum(np.sin(p)), np.arange(4.0)),
    ],
)
def test_quiet_on_right_derivatives(f, x):
    assert check_grad(f, x) is None


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_a_wrong_primitive_is_caught_at_any_scale(scale):
    with pytest.raises(AssertionError, match=r"args\[0\] is"):
        check_grad(lambda x: scale * slightly_wrong(x), 0.7)


def test_the_argument_the_element_and_the_output_are_named():
    def f(a, p):
        return [a, a * p["w"][0, 0] + slightly_wrong(p["w"][1, 0])]

    with pytest.raises(AssertionError, match=r"of the result\[1\] in args\[1\]\['w'\]\[1, 0\]"):
        check_grad(f, 2.0, {"w": np.ones((2, 2))}, argnums=(0, 1))


def test_a_nan_slope_is_wrong():
    with pytest.raises(AssertionError, match="is nan"), pytest.warns(RuntimeWarning):
        check_grad(primitive("bad", math.sin, lambda x, y: math.nan), 1.0)
