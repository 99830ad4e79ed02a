"""Small sigmoid networks with known answers. Each function gives a model, an input and a target."""

import nn


def _sigmoid_network(weights, biases):
    return nn.MLP.from_arrays(weights, biases, activation="sigmoid", output_activation="sigmoid")


def mazur():
    """From Matt Mazur's "A Step by Step Backpropagation Example"."""
    weights = [[[0.15, 0.20], [0.25, 0.30]], [[0.40, 0.45], [0.50, 0.55]]]
    return _sigmoid_network(weights, [[0.35, 0.35], [0.60, 0.60]]), [0.05, 0.10], [0.01, 0.99]


def three_three_two():
    weights = [
        [[0.1, 0.2, 0.3], [0.4, -0.5, 0.6], [-0.7, 0.8, 0.9]],
        [[0.3, -0.2, 0.5], [-0.6, 0.4, 0.1]],
    ]
    return _sigmoid_network(weights, [[0.1, -0.2, 0.3], [0.2, -0.1]]), [1, 0.5, -1], [1, 0]


def two_one_two():
    return _sigmoid_network([[[1, -2]], [[2], [-1]]], None), [1, -1], [1, 0]
