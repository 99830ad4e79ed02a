"""A recurrent network that predicts the next number of a series. Its step is a matrix product."""

import numpy as np

TITLE, TARGETS = "A recurrent network, {:,} units, 2,000 steps", {}
SIZE = 32
STEPS = 2000
HAS_MINIMUM = False


def data(size):
    rng = np.random.default_rng(0)
    series = np.sin(np.arange(STEPS + 1) / 5) + 0.1 * rng.normal(size=STEPS + 1)
    return 0.1 * rng.normal(size=(size + 2, size)), series[:-1], series[1:]


def error(weights, inputs, targets, np, scan):
    W, u, v = weights[:-2], weights[-2], weights[-1]

    def step(state, x):
        state = np.tanh(W @ state + u * x)
        return state, v @ state

    return np.mean((scan(step, np.zeros(len(u)), inputs)[1] - targets) ** 2)


def stepgrad():
    from autograd import jit, scan, value_and_grad

    return jit(value_and_grad(lambda *args: error(*args, np, scan)))


def peers(jax, jnp):
    return {"JAX": lambda *args: error(*args, jnp, jax.lax.scan)}
