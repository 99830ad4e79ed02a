"""Indexing by data, beside JAX: group effects, and a character model with an embedding."""

import random
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

import nn
from autograd import grad, jit, take
from benchmarks.networks import backend
from benchmarks.timing import compare

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)  # which is quicker for small calls
ROWS = 20_000
CHARACTERS, CONTEXT, WIDTH, HIDDEN, RATE = 27, 3, 10, 64, 0.1


def jax_call(f, *args):
    """Its arguments are already on the device, and its result stays there."""
    fast, args = jax.jit(f), jax.device_put(args)
    return lambda: jax.block_until_ready(fast(*args))


def gradient_race(work, error, args, *, for_jax=None):
    """We give `error` one row at a time, and JAX gives it whole columns."""
    contenders = {
        "stepgrad": partial(jit(grad(error), rows="sum", backend="native"), *args),
        "JAX": jax_call(jax.grad(lambda *args: (for_jax or error)(*args).sum()), *args),
    }
    compare(f"{work}, {ROWS:,} rows", contenders, builds=True)


def group_effects(groups):
    rng = np.random.default_rng(0)
    args = rng.normal(size=groups), rng.integers(groups, size=ROWS), rng.normal(size=ROWS)
    gradient_race(f"effects of {groups:,} groups", lambda a, g, y: (a[g] - y) ** 2, args)


def other_tables():
    rng = np.random.default_rng(0)
    g, h = rng.integers(200, size=ROWS), rng.integers(30, size=ROWS)
    x, y = rng.normal(size=(2, ROWS))
    a, b, cells, exposure = (rng.normal(size=shape) for shape in (200, 30, (200, 30), 200))
    gradient_race(
        "200 intercepts and a slope",
        lambda p, g, x, y: (p[0][g] + p[1] * x - y) ** 2,
        ((a, 0.5), g, x, y),
    )
    gradient_race(
        "crossed effects, 200 + 30",
        lambda p, g, h, y: (p[0][g] + p[1][h] - y) ** 2,
        ((a, b), g, h, y),
    )
    gradient_race(
        "an effect for each cell, 200 × 30", lambda a, g, h, y: (a[g, h] - y) ** 2, (cells, g, h, y)
    )
    gradient_race(
        "200 effects, as mean + scale · z",
        lambda p, g, y: ((p[0] + p[1] * p[2:])[g] - y) ** 2,
        (rng.normal(size=202), g, y),
    )
    gradient_race(
        "a table of plain data",
        lambda p, g, y: (p[0] + p[1] * take(exposure, g) - y) ** 2,
        (rng.normal(size=2), g, y),
        for_jax=lambda p, g, y: (p[0] + p[1] * jnp.asarray(exposure)[g] - y) ** 2,
    )


class CharacterModel(nn.Module):
    """The next character, from the embeddings of the last few."""

    def __init__(self, characters, context, width):
        self.embed = nn.Embedding(characters, width, seed=0)
        self.mlp = nn.MLP(context * width, [HIDDEN, characters], activation="tanh", seed=0)

    def __call__(self, context):
        return self.mlp([x for vector in self.embed(context) for x in vector])


def fit_ours(model, X, y, batch, epochs):
    options = {"epochs": epochs, "batch_size": batch, "seed": 0, "progress": False}
    optimizer = nn.SGD(model.parameters(), RATE)

    def train():
        with backend("native"):
            nn.fit(model, X, y, nn.cross_entropy, optimizer=optimizer, **options)
        return [x.data for x in model.embed(0)]

    return train


def fit_jax(model, X, y, batch, epochs, *, one_hot):
    """Each epoch is one scan, over the batches that `fit` takes with seed 0."""
    table = jnp.array([[x.data for x in row] for row in model.embed.weight])
    weights, biases = model.mlp.to_arrays()
    params = table, [jnp.array(w.T) for w in weights], list(map(jnp.array, biases))
    X, y = jnp.array(X), jnp.array(y)

    def loss(params, context, label):
        table, w, b = params
        vectors = jax.nn.one_hot(context, len(table)) @ table if one_hot else table[context]
        logits = jnp.tanh(vectors.reshape(batch, -1) @ w[0] + b[0]) @ w[1] + b[1]
        return -jnp.sum(jax.nn.log_softmax(logits) * jax.nn.one_hot(label, len(table))) / batch

    @partial(jax.jit, donate_argnums=0)
    def epoch(params, X, y, batches):
        def step(params, rows):
            grads = jax.grad(loss)(params, X[rows], y[rows])
            return jax.tree.map(lambda p, g: p - RATE * g, params, grads), None

        return jax.lax.scan(step, params, batches)[0]

    def train():
        nonlocal params
        shuffler = np.random.default_rng(random.Random(0).getrandbits(64))
        for _ in range(epochs):
            params = epoch(params, X, y, shuffler.permutation(len(X)).reshape(-1, batch))
        return np.asarray(params[0])[0].tolist()

    return train


def character_model(characters=CHARACTERS, context=CONTEXT, width=WIDTH, batch=32, target=None):
    batches, epochs = 500, 4
    text = np.random.default_rng(0).integers(characters, size=batch * batches + context)
    windows = np.lib.stride_tricks.sliding_window_view(text, context + 1)
    job = CharacterModel(characters, context, width), windows[:, :-1], windows[:, -1], batch, epochs
    contenders = {
        "stepgrad": fit_ours(*job),
        "JAX scan": fit_jax(*job, one_hot=False),
        "JAX scan, one-hot": fit_jax(*job, one_hot=True),
    }
    work = f"fit, {context} of {characters} characters, {width} wide, batch {batch}"
    compare(work, contenders, target, per=batches * epochs, rounds=3, builds=True)


def main():
    character_model(target=2)
    group_effects(3)
    group_effects(5000)
    other_tables()
    character_model(characters=96, context=8, width=16, batch=64)


if __name__ == "__main__":
    main()
