"""Lesson: find the bug in a backpropagation of your own.

`backprop` below is written in NumPy, as a first course would have you write it. One of its lines
is wrong. Run this with `python demos/lesson_find_the_bug.py`, read what it says, mend that line,
and run it again. Read `lesson_four_formulas.py` first.
"""

import numpy as np

import nn
from autograd.stepping import Terminal

say = Terminal().say  # `print`, but it also serves a terminal that cannot show ∂ or δ

ACTIVATIONS = {  # f and f′
    "sigmoid": (lambda z: 1 / (1 + np.exp(-z)), lambda z: np.exp(-z) / (1 + np.exp(-z)) ** 2),
    "relu": (lambda z: np.maximum(z, 0), lambda z: 1.0 * (z > 0)),
}


def forward(weights, biases, x, f):
    zs, activations = [], [x]
    for W, b in zip(weights, biases, strict=True):
        zs.append(W @ activations[-1] + b)
        activations.append(f(zs[-1]))
    return zs, activations


def backprop(weights, biases, x, y, f, fprime):
    """The gradients of E = ½‖y − a‖², as a list of ∂E/∂W and a list of ∂E/∂b."""
    zs, activations = forward(weights, biases, x, f)
    delta = (activations[-1] - y) * fprime(zs[-1])
    dW, db = [np.outer(delta, activations[-2])], [delta]
    for k in range(2, len(weights) + 1):
        delta = (weights[-k + 1].T @ delta) * fprime(activations[-k])
        dW.insert(0, np.outer(delta, activations[-k - 1]))
        db.insert(0, delta)
    return dW, db


# A 2-3-2-1 network, and one sample. The input is layer 1, so the output is layer 4.
weights = [
    np.array([[0.9, -0.6], [-0.4, 0.8], [0.7, 0.5]]),
    np.array([[0.8, -0.9, 0.6], [-0.7, 0.4, -0.9]]),
    np.array([[0.9, -0.8]]),
]
biases = [np.array([0.3, -0.2, 0.1]), np.array([0.5, -0.3]), np.array([0.2])]
x, y = np.array([2.0, -1.0]), np.array([0.0])


def cost(weights):
    output = forward(weights, biases, x, ACTIVATIONS["sigmoid"][0])[1][-1]
    return 0.5 * np.sum((y - output) ** 2)


def marked(name):
    """The same network in stepgrad, and what it makes of our gradients."""
    dW, db = backprop(weights, biases, x, y, *ACTIVATIONS[name])
    model = nn.MLP.from_arrays(weights, biases, activation=name, output_activation=name)
    return nn.explain(model, x, y).check(dW=dW, db=db)


dW, _ = backprop(weights, biases, x, y, *ACTIVATIONS["sigmoid"])
stepped = [W - 0.5 * gradient for W, gradient in zip(weights, dW, strict=True)]
say(f"""1. A falling cost proves nothing

One step down our gradients takes E from {cost(weights):.4f} to {cost(stepped):.4f}. But E falls
along any direction that is roughly downhill, so wrong code often learns, only worse.
""")

h = 1e-6
nudged = [W.copy() for W in weights]
nudged[0][0, 0] += h
say(f"""2. A gradient check says whether, but not where

Move the very first weight by a millionth, and see how far E moves:

  by nudging   {(cost(nudged) - cost(weights)) / h:.5f}
  by backprop  {dW[0][0, 0]:.5f}

If those differ, something is wrong. But all four formulas lie between that weight and E.
""")

say(f"""3. A test that passes may only have missed the bug

Here is our code with ReLU. Note what the report says that it could not have seen.

{marked("relu")}
""")

report = marked("sigmoid")
say(f"""4. Marking says where, and why

Here it is with the sigmoid. Each step is judged on our own earlier numbers.

{report}
""")

if report.ok:
    say("""5. Mended

Now plant a bug for a friend: drop a factor f′, turn a sign, or double the first δ.""")
else:
    say(f"""5. Your turn

Find formula {report.mistakes[0].formula} in backprop, mend it, and run this lesson again.""")
