"""A likelihood with special functions, as a statistician writes it, beside JAX."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import gammaln

from autograd import exp, grad, jit, lgamma, log
from benchmarks.native import jax_call
from benchmarks.timing import compare


def counts(rows=10_000):
    """Parameters, three features for each row, and counts that vary more than Poisson's would."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    mean = np.exp(1.5 + X @ [0.5, -0.3, 0.2])
    y = rng.negative_binomial(3, 3 / (3 + mean)).astype(float)
    return np.array([0.4, -0.2, 0.1, 1.2, 0.8]), X, y


def log_likelihood(p, x, y):
    mu, r = exp(x @ p[:3] + p[3]), exp(p[4])
    ways = lgamma(y + r) - lgamma(r) - lgamma(y + 1)
    return ways + r * log(r / (r + mu)) + y * log(mu / (r + mu))


def jax_log_likelihood(p, x, y):
    """`x` is the matrix, or its columns, which spares JAX a product with a narrow matrix."""
    effect = sum(p[k] * column for k, column in enumerate(x)) if type(x) is list else x @ p[:3]
    mu, r = jnp.exp(effect + p[3]), jnp.exp(p[4])
    ways = gammaln(y + r) - gammaln(r) - gammaln(y + 1)
    return jnp.sum(ways + r * jnp.log(r / (r + mu)) + y * jnp.log(mu / (r + mu)))


def main():
    data = p, X, y = counts()
    contenders = {
        "stepgrad": partial(jit(grad(log_likelihood), rows="sum", backend="native"), *data),
        "JAX": jax_call(jax.grad(jax_log_likelihood), *data),
        "JAX, by columns": jax_call(jax.grad(jax_log_likelihood), p, list(X.T.copy()), y),
        "JAX, forward mode": jax_call(jax.jacfwd(jax_log_likelihood), *data),
    }
    compare("a negative binomial likelihood's gradient, 10,000 rows", contenders, 1.5, builds=True)


if __name__ == "__main__":
    main()
