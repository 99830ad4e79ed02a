"""Lesson: a deep sigmoid network stalls, we find out why, and we cure it.

Read `lesson_four_formulas.py` first. Run this with `python demos/lesson_vanishing_gradients.py`.
"""

import numpy as np
from matplotlib import colormaps
from plotting import new_figure, save
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import nn
from autograd.stepping import Terminal

say = Terminal().say  # `print`, but it also serves a terminal that cannot show ∂ or δ

images, digits = load_digits(return_X_y=True)
X, held_out_X, y, held_out_y = train_test_split(
    images / 16, digits, train_size=1400, random_state=0
)


def train(activation):
    """The model, its history, and the length of each layer's ∂E/∂W after each epoch."""
    model = nn.MLP(64, [20] * 6 + [10], activation=activation, seed=0)
    lengths = []

    def after_epoch(epoch, history):
        # Each weight's .grad is that of the epoch's last batch.
        grads = [[w.grad for n in layer.neurons for w in n.w] for layer in model.layers]
        lengths.append([np.linalg.norm(each) for each in grads])

    optimizer = nn.SGD(model.parameters(), lr=0.05)
    options = {"epochs": 40, "batch_size": 50, "seed": 0, "callback": after_epoch}
    options["validation"] = held_out_X, held_out_y
    history = nn.fit(model, X, y, nn.cross_entropy, optimizer=optimizer, **options)
    return model, history, np.array(lengths)


def accuracy(model):
    return np.mean(nn.predict(model, held_out_X).argmax(axis=1) == held_out_y)


stalled, stalled_history, stalled_lengths = train("sigmoid")
say(f"""1. A network that does not learn

It has six hidden layers of 20 sigmoids, and it has had 40 epochs to learn to read
digits. Guessing among ten digits has a loss of ln 10 = {np.log(10):.3f}.

{stalled_history}
Held-out accuracy with sigmoid: {accuracy(stalled):.1%}

2. Why not?

{nn.diagnose(stalled, X, y, nn.cross_entropy, history=stalled_history)}

Read the table's last column from the bottom up. Formula 2 explains it:

  δ(l) = (W(l+1)ᵀ δ(l+1)) ⊙ f′(z(l))

The starting weights are chosen so that Wᵀ keeps the length of δ. But a sigmoid's
slope, a·(1 − a), is at most 1/4. So each layer keeps about a quarter, and six keep
1/{4**6}. The early layers hardly move, and the later ones get nothing of use from them.
""")

cured, cured_history, cured_lengths = train("tanh")
say(f"""3. The cure

tanh has the same S shape, but its slope at 0 is 1. We change that one word, and keep
the starting weights, the rate and the batches.

{cured_history}
Held-out accuracy with tanh: {accuracy(cured):.1%}

{nn.diagnose(cured, X, y, nn.cross_entropy, history=cured_history)}

4. To try

  a. How few sigmoid layers does it take to stall?
  b. Keep the sigmoids, and use nn.Adam at a rate of 0.01. It divides each gradient
     by its own running size. What does that do to the plot?
  c. Keep the sigmoids, and multiply every starting weight by 4, and then by 40.
     What does nn.diagnose say each time?
""")

figure, (left, middle, right) = new_figure(3)
colours = colormaps["viridis"](np.linspace(0, 0.9, len(cured.layers)))
middle.sharey(left)
for axes, name, lengths in (left, "sigmoid", stalled_lengths), (middle, "tanh", cured_lengths):
    for k in reversed(range(len(colours))):
        axes.semilogy(lengths[:, k], color=colours[k], label=f"layer {k + 2}")
    axes.set(title=f"Each layer's gradient, with {name}", xlabel="epoch", ylabel="length of ∂E/∂W")
middle.legend(loc="lower right")
right.plot(stalled_history.validation_loss, label="sigmoid")
right.plot(cured_history.validation_loss, label="tanh")
right.set(title="Held-out loss", xlabel="epoch", ylabel="loss", ylim=0)
right.legend()
save(figure, "lesson_vanishing_gradients")
