"""The Lotka–Volterra equations by Runge–Kutta, fitted to noisy counts of prey and predators."""

import numpy as np

TITLE, TARGETS = "Predators and prey, {:,} Runge–Kutta steps", {}
SIZE = 5000
YEARS = 10


def populations(rates, steps, np, scan):
    def change(s):
        return np.stack([s[0] * (rates[0] - rates[1] * s[1]), s[1] * (rates[2] * s[0] - rates[3])])

    def step(s, _):
        h = YEARS / steps
        a = change(s)
        b = change(s + h / 2 * a)
        c = change(s + h / 2 * b)
        s = s + h / 6 * (a + 2 * b + 2 * c + change(s + h * c))
        return s, s

    return scan(step, np.array([4.0, 2.0]), None, steps)[1]


def data(size):
    def loop(step, s, _, length):
        return None, np.array([s := step(s, None)[0] for _ in range(length)])

    rates = np.array([1.1, 0.4, 0.1, 0.45])
    noise = 0.1 * np.random.default_rng(0).normal(size=(size, 2))
    return np.log(rates) + 0.1, np.log(populations(rates, size, np, loop)) + noise


def misfit(p, log_counts, np, scan):
    return np.mean((np.log(populations(np.exp(p), len(log_counts), np, scan)) - log_counts) ** 2)


def stepgrad():
    from autograd import jit, scan, value_and_grad

    return jit(value_and_grad(lambda *args: misfit(*args, np, scan)))


def peers(jax, jnp):
    return {"JAX": lambda *args: misfit(*args, jnp, jax.lax.scan)}
