"""The idioms of programs written for micrograd keep working."""

import random

import numpy as np
from sklearn.datasets import make_moons

from autograd import Value
from nn import MLP


def test_augmented_assignment_and_numbers_on_the_left():
    p, q = Value(3.0), Value(-1.0)
    r = p * q
    r += r + 1 + (-p)  # 2pq + 1 − p = −8
    r += 4.0 / (p + q).relu() + q**3
    r.backward()
    assert (f"{r.data:.4f}", p.grad, q.grad) == ("-7.0000", -2 - 1 - 1, 6 - 1 + 3)


def test_a_hinge_loss_over_wrapped_inputs_with_updates_by_hand():
    random.seed(0)
    points, classes = make_moons(60, noise=0.1, random_state=0)
    model, signs = MLP(2, [16, 16, 1]), 2 * classes - 1
    for step in range(60):
        scores = [model([Value(x) for x in point]) for point in points]
        margins = [(1 + -sign * score).relu() for sign, score in zip(signs, scores, strict=True)]
        loss = sum(margins) / len(margins) + 1e-4 * sum(p * p for p in model.parameters())
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= (1 - step / 66) * p.grad
    assert np.mean([score.data for score in scores] * signs > 0) >= 0.95
