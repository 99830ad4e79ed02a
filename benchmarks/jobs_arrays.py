"""A job in ordinary NumPy code, beside JAX in each of its idioms."""

import jax
import jax.numpy as jnp
import numpy as np

from autograd import grad, jit
from benchmarks.timing import compare

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)
STEPS, PATHS, STRIKE = 100, 2000, 105.0


def lookback(market, shocks, np=np):
    """What a call on the year's highest price pays, on one path, in today's money."""
    spot, rate, volatility = market
    dt = 1 / STEPS
    returns = (rate - volatility**2 / 2) * dt + volatility * dt**0.5 * shocks
    prices = spot * np.exp(np.cumsum(returns))
    return np.exp(-rate) * np.maximum(np.max(prices) - STRIKE, 0)


def mean_of_vmap(market, shocks):
    return jax.vmap(lambda row: lookback(market, row, jnp))(shocks).mean()


def mean_by_scan(market, shocks_by_step):
    """All paths a step at a time, which spares JAX its slow `cumsum`."""
    spot, rate, volatility = market
    dt = 1 / STEPS

    def step(carry, shocks):
        growth = carry[0] + (rate - volatility**2 / 2) * dt + volatility * dt**0.5 * shocks
        return (growth, jnp.maximum(carry[1], spot * jnp.exp(growth))), None

    (_, highest), _ = jax.lax.scan(step, (jnp.zeros(PATHS), jnp.zeros(PATHS)), shocks_by_step)
    return (jnp.exp(-rate) * jnp.maximum(highest - STRIKE, 0)).mean()


def on_device(f, *args):
    fast, args = jax.jit(f), jax.device_put(args)
    return lambda: fast(*args).block_until_ready()


def main():
    market = np.array([100.0, 0.03, 0.2])
    shocks = np.random.default_rng(0).normal(size=(PATHS, STEPS))
    by_step = np.ascontiguousarray(shocks.T)
    greeks = jit(grad(lookback), rows="mean", backend="native")
    contenders = {
        "stepgrad": lambda: greeks(market, shocks),
        "JAX, grad of vmap": on_device(jax.grad(mean_of_vmap), market, shocks),
        "JAX, grad of scan": on_device(jax.grad(mean_by_scan), market, by_step),
        "JAX, jacfwd of scan": on_device(jax.jacfwd(mean_by_scan), market, by_step),
    }
    compare("A lookback option's Greeks, 100 steps, 2,000 paths", contenders, 2, builds=True)


if __name__ == "__main__":
    main()
