"""The heat equation on a rod: find its diffusivity and its source from the last temperatures."""

import numpy as np

TITLE, TARGETS = "The heat equation, {:,} cells, 5,000 steps", {"JAX": 2}
SIZE = 50
STEPS, DT = 5000, 0.01


def last_temperatures(p, start, np, scan):
    diffusivity, source = np.exp(p[0]), p[1]

    def step(u, _):
        inner = u[1:-1] + DT * (diffusivity * (u[2:] - 2 * u[1:-1] + u[:-2]) + source)
        return np.concatenate([u[:1], inner, u[-1:]]), None

    return scan(step, start, None, STEPS)[0]


def data(size):
    def loop(step, u, _, length):
        for _ in range(length):
            u, _ = step(u, None)
        return u, None

    start = np.exp(-(np.linspace(-4, 4, size) ** 2))
    return np.array([0.0, 0.0]), start, last_temperatures([0.7, 0.002], start, np, loop)


def misfit(p, start, measured, np, scan):
    return np.sum((last_temperatures(p, start, np, scan) - measured) ** 2)


def stepgrad():
    from autograd import jit, scan, value_and_grad

    return jit(value_and_grad(lambda *args: misfit(*args, np, scan)))


def peers(jax, jnp):
    return {"JAX": lambda *args: misfit(*args, jnp, jax.lax.scan)}
