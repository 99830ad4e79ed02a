import numpy as np
import pytest
from pytest import approx

import nn
from autograd import Value


def positions(make, gradients, start=1.0):
    w = Value(start)
    optimizer, visited = make([w]), []
    for w.grad in gradients:
        optimizer.step()
        visited.append(w.data)
    return visited


def test_first_adam_step_is_the_rate():
    assert positions(lambda p: nn.Adam(p, lr=0.1), [3.0], start=0) == approx([-0.1])


def test_second_adam_step_follows_the_paper():
    mean = (0.9 * 0.1 * 3 + 0.1 * -1) / (1 - 0.9**2)
    square = (0.999 * 0.001 * 9 + 0.001 * 1) / (1 - 0.999**2)
    assert positions(lambda p: nn.Adam(p, lr=0.1), [3.0, -1.0])[1] == approx(
        0.9 - 0.1 * mean / square**0.5
    )


def test_momentum_and_weight_decay():
    # v₁ = 2 + 0.5·1 = 2.5 and w₁ = 0.75; v₂ = 0.9·2.5 + 2 + 0.5·0.75 = 4.625.
    visited = positions(lambda p: nn.SGD(p, 0.1, momentum=0.9, weight_decay=0.5), [2.0, 2.0])
    assert visited == approx([0.75, 0.75 - 0.4625])


def test_a_tied_weight_is_stepped_once():
    assert positions(lambda p: nn.SGD(p + p, 0.5), [1.0]) == [0.5]


def test_a_rule_runs_on_arrays_and_changes_none_of_them():
    theta, grad, zeros = np.ones(2), np.array([3.0, -5.0]), np.zeros(2)
    new, *_ = nn.Adam([Value(0)]).rule(0.1, 1, theta, grad, zeros, zeros)
    assert new == approx([0.9, 1.1])
    assert (theta.tolist(), zeros.tolist()) == ([1, 1], [0, 0])


@pytest.mark.parametrize(
    "make", [lambda p: nn.SGD(p, 0.1, momentum=0.9), lambda p: nn.Adam(p, 0.05)]
)
def test_a_hand_written_loop_learns_xor(make):
    model = nn.MLP(2, [8, 1], activation="tanh", seed=0)
    optimizer = make(model.parameters())
    table = [([0, 0], 0), ([0, 1], 1), ([1, 0], 1), ([1, 1], 0)]
    for _ in range(200):
        loss = sum(nn.mse(model(x), y) for x, y in table) / 4
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert [round(model(x).data, 1) for x, _ in table] == [0, 1, 1, 0]
