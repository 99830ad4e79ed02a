"""The wrong things that people really pass get an error that names the cause."""

import math

import numpy as np
import pytest

import autograd
import nn
from autograd import Value, check_grad, grad, jacobian, jit, primitive

X = [[1, 2], [3, 4]]


def model():
    return nn.MLP(2, [2], seed=0)


def nested(depth):
    tree = 1.0
    for _ in range(depth):
        tree = [tree]
    return tree


CASES = [
    (lambda: autograd.exp("1"), "exp needs real numbers.*'1'"),
    (lambda: autograd.exp([1, 2]), "NumPy array"),
    (lambda: autograd.exp(np.array(["a"])), "exp needs real numbers"),
    (lambda: autograd.maximum(Value(1), None), "not None"),
    (lambda: autograd.maximum(Value(1), 2, 3), "maximum takes 2 numbers, but was given 3"),
    (lambda: autograd.log(Value(8), 2), "log takes one number"),
    (lambda: autograd.where(Value(1) > 0, 2), "missing 1 required positional argument: 'b'"),
    (lambda: autograd.sum(Value(1)), "needs a list"),
    (lambda: autograd.dot([1], [1, 2]), "1 and 2"),
    (lambda: autograd.mean([]), "at least one"),
    (lambda: autograd.softmax(X), "flat list"),
    (lambda: round(Value(1.5), 1), r"v\.data"),
    (lambda: int(Value(1.5)), r"v\.data"),
    (lambda: primitive(math.sin, math.cos), "name first"),
    (lambda: primitive("f", math.sin), "one partial derivative for each"),
    (lambda: primitive("f", math.hypot, abs)(1, 2), "f takes one number"),
    (lambda: grad(Value(1)), r"takes a function, as in grad\(f\)\(x\)"),
    (lambda: grad(abs)("1"), "Pass numbers"),
    (lambda: grad(sum)(x for x in [1]), r"args\[0\] holds the generator"),
    (lambda: grad(abs)({"a": [1, 2j]}), r"args\[0\]\['a'\]\[1\] holds the complex"),
    (lambda: grad(abs)(nested(5000)), "nested over 50 deep"),
    (lambda: grad(lambda x: x)(x=1), "by position"),
    (lambda: grad(max, (0, 0))(1, 2), "each argument once"),
    (lambda: grad(lambda x: None)(1), "must return numbers"),
    (lambda: grad(lambda x: [x, x])(1), "use jacobian"),
    (lambda: grad(lambda x: np.exp(np.array([1.0, x])))(1), "autograd.array"),
    (lambda: jacobian(lambda x: {x})(1), "result holds the set"),
    (lambda: check_grad(autograd.exp, math.nan), "not finite"),
    (lambda: jit("f"), "takes a function"),
    (lambda: jit(abs, rows=True), "'sum', 'mean', 'stack'"),
    (lambda: jit(abs, shared="p"), "positions"),
    (lambda: jit(abs, backend="llvm"), "'numpy', 'native'"),
    (lambda: jit(abs, rows="sum")([1.0]), "shared is"),
    (lambda: nn.Module()([1]), "__call__"),
    (lambda: nn.Neuron(0), "at least 1"),
    (lambda: nn.Layer(10**6, 10**6), "past the limit"),
    (lambda: nn.MLP([2, 3], [1]), "n_in must be a whole number"),
    (lambda: nn.MLP(2, []), "sizes is empty"),
    (lambda: nn.MLP(2, [1], activation="ReLu"), "Use one of"),
    (lambda: nn.MLP(2, [3], output_activation="softmax"), "cross_entropy applies it"),
    (lambda: nn.MLP(2, [1], seed="a"), "seed must be"),
    (lambda: nn.MLP.from_arrays([[[1], [1, 2]]], None), r"weights\[0\] must be a matrix"),
    (lambda: nn.MLP.from_arrays([X], [[1]]), r"\[1\].*\[2\]"),
    (lambda: nn.MLP.from_arrays([[[math.nan]]], None), "holds nan"),
    (lambda: model()(np.array(X)), r"nn\.predict"),
    (lambda: model()(None), "input must be"),
    (lambda: nn.mse(X, X), "one sample"),
    (lambda: nn.cross_entropy([1, 2], "cat"), "'cat'"),
    (lambda: nn.SGD(model(), 0.1), r"model\.parameters\(\)"),
    (lambda: nn.SGD(model().parameters, 0.1), r"model\.parameters\(\)"),
    (lambda: nn.SGD([], 0.1), "no parameters"),
    (lambda: nn.SGD([Value(1) * 2], 0.1), "leaf"),
    (lambda: nn.Adam([Value(1)], lr=-1), "lr must be 0 or more"),
    (lambda: nn.Adam([Value(1)], betas=0.9), "two numbers"),
    (lambda: nn.fit(model().parameters(), X, X, nn.mse), r"nn\.Module"),
    (lambda: nn.fit(nn.Module(), X, X, nn.mse), "no parameters"),
    (lambda: nn.fit(model(), X, None, nn.mse), "y must hold one row"),
    (lambda: nn.fit(model(), X, ["cat", "dog"], nn.cross_entropy), "classes 0, 1, 2"),
    (lambda: nn.fit(model(), X, X, "mse"), r"nn\.mse"),
    (lambda: nn.fit(model(), X, X, lambda a, y: a), "loss must return one number"),
    (lambda: nn.fit(model(), X, X, lambda a, y: a[0].data), r"reads \.data"),
    (lambda: nn.fit(model(), X, X, nn.mse, optimizer=nn.SGD), r"nn\.SGD\(model"),
    (lambda: nn.fit(model(), X, X, nn.mse, epochs=1e3), "epochs must be a whole number"),
    (lambda: nn.fit(model(), X, X, nn.mse, batch_size=0), "batch_size must be at least 1"),
    (lambda: nn.predict(model(), [1, 2]), r"pass \[X\]"),
    (lambda: nn.predict(model(), [[1, math.nan]]), "column 1 of X is nan"),
    (lambda: nn.save("model.safetensors", model()), "first argument of save"),
    (lambda: nn.save(model(), "missing/model.safetensors"), "does not exist. Create it"),
    (lambda: nn.load("missing.safetensors"), "no file at"),
]


@pytest.mark.parametrize(("call", "words"), CASES, ids=[words for _, words in CASES])
def test_the_error_names_the_cause(call, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((TypeError, ValueError, OSError, NotImplementedError), match=words):
        call()
    assert not list(tmp_path.iterdir())


def test_nesting_up_to_the_limit_works():
    fast = jit(jacobian(lambda tree: tree))
    assert fast(nested(24)) == fast(nested(24)) == nested(48)
