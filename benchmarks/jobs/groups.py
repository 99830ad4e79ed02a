"""Least squares with an effect for each of 50 groups."""

import numpy as np

TITLE, TARGETS = "Group effects, 50 groups, {:,} rows", {"JAX": 2}
SIZE = 20_000


def data(size):
    rng = np.random.default_rng(0)
    return rng.normal(size=50), rng.integers(50, size=size), rng.normal(size=size)


def error(a, g, y):
    return (a[g] - y) ** 2


def stepgrad():
    from autograd import jit, value_and_grad

    return jit(value_and_grad(error), rows="sum")


def peers(jax, jnp):
    return {"JAX": lambda a, g, y: error(a, g, y).sum()}
