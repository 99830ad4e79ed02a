"""Logistic regression on 10 features, with a normal prior on the weights."""

import numpy as np

TITLE, TARGETS = "A logistic posterior, {:,} rows", {"JAX": 2}
SIZE = 100_000


def data(size):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(size, 10))
    y = rng.random(size) < 1 / (1 + np.exp(-X @ rng.normal(size=10)))
    return np.full(10, 0.1), X, y.astype(float)


def stepgrad():
    from autograd import jit, softplus, value_and_grad

    @jit(rows="sum")
    def misfit(w, x, y):
        z = x @ w
        return softplus(z) - y * z

    return jit(value_and_grad(lambda w, X, y: misfit(w, X, y) + np.sum(w**2) / 2))


def peers(jax, jnp):
    def posterior(w, X, y):
        z = X @ w
        return jnp.sum(jax.nn.softplus(z) - y * z) + jnp.sum(w**2) / 2

    return {"JAX": posterior}
