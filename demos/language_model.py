"""A character-level language model with one attention block, written one scalar at a time.

It learns from the reference text that ships with Python, the one behind `help("if")`.
"""

import re
from pydoc_data.topics import topics

import numpy as np
from plotting import new_figure, save

import nn
from autograd import Value, dot, softmax

ALPHABET = " abcdefghijklmnopqrstuvwxyz.,"
CONTEXT, WIDTH, HEADS = 8, 32, 4


class Transformer(nn.Module):
    """Predicts the next character. Only the last position asks, so it alone needs a query."""

    def __init__(self):
        self.embed = nn.Embedding(len(ALPHABET), WIDTH, seed=0)
        starts = np.random.default_rng(0).normal(0, 0.3, (CONTEXT, WIDTH))
        self.positions = [[Value(x) for x in row] for row in starts]
        self.query, self.key, self.value = (
            nn.Layer(WIDTH, WIDTH, activation=None, bias=False, seed=k) for k in (1, 2, 3)
        )
        self.feed_forward = nn.MLP(WIDTH, [4 * WIDTH, WIDTH], seed=4)
        self.logits = nn.Layer(WIDTH, len(ALPHABET), activation=None, seed=5)

    def __call__(self, context):
        tokens = list(map(add, self.embed(context), self.positions))
        x = add(tokens[-1], self.attend(tokens))
        return self.logits(add(x, self.feed_forward(x)))

    def attend(self, tokens):
        query, size = self.query(tokens[-1]), WIDTH // HEADS
        keys, values = [self.key(t) for t in tokens], [self.value(t) for t in tokens]
        result = []
        for start in range(0, WIDTH, size):
            head = slice(start, start + size)
            weights = softmax(dot(query[head], key[head]) / size**0.5 for key in keys)
            result += [dot(weights, [v[j] for v in values]) for j in range(start, start + size)]
        return result


def add(xs, ys):
    return [x + y for x, y in zip(xs, ys, strict=True)]


def sample(model, prompt, length, rng):
    codes = [ALPHABET.index(character) for character in prompt]
    for _ in range(length):
        (logits,) = nn.predict(model, [codes[-CONTEXT:]])
        codes.append(rng.choice(len(ALPHABET), p=softmax(logits / 0.6)))
    return "".join(ALPHABET[code] for code in codes)


text = re.sub(r"[^a-z.,]+", " ", " ".join(topics.values()).lower())[:110_000]
windows = np.lib.stride_tricks.sliding_window_view([ALPHABET.index(c) for c in text], CONTEXT + 1)
(X, y), (held_out_X, held_out_y) = ((w[:, :-1], w[:, -1]) for w in np.split(windows, [100_000]))

model = Transformer()
optimizer = nn.Adam(model.parameters(), lr=0.006)
held_out = []


def after_epoch(epoch, history):
    pairs = zip(nn.predict(model, held_out_X), held_out_y, strict=True)
    held_out.append(np.mean([nn.cross_entropy(logits, label) for logits, label in pairs]))
    optimizer.lr *= 0.7


options = {"epochs": 6, "batch_size": 64, "seed": 0, "callback": after_epoch}
history = nn.fit(model, X, y, nn.cross_entropy, optimizer=optimizer, **options)
print(f"Held-out loss: {held_out[-1]:.2f} a character (guessing gives {np.log(len(ALPHABET)):.2f})")
rng = np.random.default_rng(0)
for prompt in ("the function ", "an object ", "if the value "):
    print(" ", sample(model, prompt, 80, rng))

figure, axes = new_figure()
axes.plot(range(1, 7), history.loss, label="training")
axes.plot(range(1, 7), held_out, label="held out")
axes.set(title="A character-level transformer", xlabel="epoch", ylabel="loss a character")
axes.legend()
save(figure, "language_model")
