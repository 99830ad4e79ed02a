"""Negative binomial regression, for counts that vary more than Poisson's would."""

import numpy as np

TITLE = "A negative binomial likelihood, {:,} rows"
TARGETS = {"JAX": 1.5, "JAX, by columns": 1.5, "JAX, forward mode": 1.5}
SIZE = 10_000


def data(size):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(size, 3))
    mean = np.exp(1.5 + X @ [0.5, -0.3, 0.2])
    y = rng.negative_binomial(3, 3 / (3 + mean)).astype(float)
    return np.array([0.4, -0.2, 0.1, 1.2, 0.8]), X, y


def misfit(p, effect, y, np, lgamma):
    mu, r = np.exp(effect + p[3]), np.exp(p[4])
    ways = lgamma(y + r) - lgamma(r) - lgamma(y + 1)
    return -(ways + r * np.log(r / (r + mu)) + y * np.log(mu / (r + mu)))


def stepgrad():
    from autograd import jit, lgamma, value_and_grad

    return jit(value_and_grad(lambda p, x, y: misfit(p, x @ p[:3], y, np, lgamma)), rows="mean")


def peers(jax, jnp):
    from jax.scipy.special import gammaln

    def by_matrix(p, X, y):
        return misfit(p, X @ p[:3], y, jnp, gammaln).mean()

    def by_columns(p, columns, y):
        """This spares JAX a product with a narrow matrix."""
        return misfit(p, sum(p[k] * x for k, x in enumerate(columns)), y, jnp, gammaln).mean()

    return {
        "JAX": by_matrix,
        "JAX, by columns": (by_columns, lambda X, y: [list(X.T.copy()), y]),
        "JAX, forward mode": by_matrix,
    }
