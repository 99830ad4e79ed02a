"""A call on the year's highest price, and its Greeks, by Monte Carlo."""

import numpy as np

TITLE = "A lookback option's Greeks, 100 steps, {:,} paths"
TARGETS = {"JAX": 2, "JAX, by steps": 2, "JAX, by steps, forward mode": 2}
SIZE = 2000
STEPS, STRIKE = 100, 105.0
HAS_MINIMUM = False


def data(size):
    return np.array([100.0, 0.03, 0.2]), np.random.default_rng(0).normal(size=(size, STEPS))


def payoff(market, shocks, np=np):
    """What it pays on one path, in today's money."""
    spot, rate, volatility = market
    dt = 1 / STEPS
    returns = (rate - volatility**2 / 2) * dt + volatility * dt**0.5 * shocks
    prices = spot * np.exp(np.cumsum(returns))
    return np.exp(-rate) * np.maximum(np.max(prices) - STRIKE, 0)


def stepgrad():
    from autograd import jit, value_and_grad

    return jit(value_and_grad(payoff), rows="mean")


def peers(jax, jnp):
    def by_steps(market, shocks_by_step):
        """All paths a step at a time, which spares JAX its slow `cumsum`."""
        spot, rate, volatility = market
        dt, zeros = 1 / STEPS, jnp.zeros(shocks_by_step.shape[1])

        def step(carry, shocks):
            growth = carry[0] + (rate - volatility**2 / 2) * dt + volatility * dt**0.5 * shocks
            return (growth, jnp.maximum(carry[1], spot * jnp.exp(growth))), None

        (_, highest), _ = jax.lax.scan(step, (zeros, zeros), shocks_by_step)
        return (jnp.exp(-rate) * jnp.maximum(highest - STRIKE, 0)).mean()

    def transposed(shocks):
        return [shocks.T.copy()]

    return {
        "JAX": lambda market, shocks: jax.vmap(lambda row: payoff(market, row, jnp))(shocks).mean(),
        "JAX, by steps": (by_steps, transposed),
        "JAX, by steps, forward mode": (by_steps, transposed),
    }
