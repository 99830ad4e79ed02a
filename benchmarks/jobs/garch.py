"""GARCH(1,1): each day's variance follows from the day before."""

import numpy as np

TITLE, TARGETS = "GARCH(1,1), {:,} returns", {"JAX": 1.5}
SIZE = 100_000


def data(size):
    variance, returns = 1.0, []
    for shock in np.random.default_rng(0).normal(size=size).tolist():
        returns.append(variance**0.5 * shock)
        variance = 0.05 + 0.1 * returns[-1] ** 2 + 0.85 * variance
    return np.array([-2.0, 2.0, -2.0]), np.array(returns)


def coefficients(p, np):
    """All are positive, and alpha + beta stays below 1."""
    persistence, share = 1 / (1 + np.exp(-p[1:]))
    return np.exp(p[0]), persistence * share, persistence * (1 - share)


def minus_log_likelihood(p, returns, np, scan):
    omega, alpha, beta = coefficients(p, np)

    def step(variance, r):
        cost = (np.log(variance) + r**2 / variance) / 2
        return omega + alpha * r**2 + beta * variance, cost

    return scan(step, np.var(returns), returns)[1].mean()


def stepgrad():
    from autograd import jit, scan, value_and_grad

    return jit(value_and_grad(lambda p, returns: minus_log_likelihood(p, returns, np, scan)))


def peers(jax, jnp):
    def by_hand(p, returns):
        """Only the recurrence is in the loop, so that the logarithms run as vectors."""
        omega, alpha, beta = coefficients(p, jnp)
        squares = returns**2
        _, h = jax.lax.scan(lambda h, s: (omega + alpha * s + beta * h, h), returns.var(), squares)
        return (jnp.log(h) + squares / h).mean() / 2

    return {
        "JAX": lambda p, returns: minus_log_likelihood(p, returns, jnp, jax.lax.scan),
        "JAX, tuned by hand": by_hand,
    }
