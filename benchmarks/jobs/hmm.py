"""A hidden Markov model with 4 states and 6 symbols, by the scaled forward algorithm."""

import numpy as np

TITLE, TARGETS = "A hidden Markov model, {:,} symbols", {"JAX": 5}
SIZE = 10_000
STATES, SYMBOLS = 4, 6


def data(size):
    rng = np.random.default_rng(0)
    moves = 0.8 * np.eye(STATES) + 0.2 / STATES
    shows = rng.dirichlet(np.full(SYMBOLS, 0.5), STATES)
    state, seen = 0, []
    for move, show in rng.random((size, 2)):
        state = np.searchsorted(moves[state].cumsum(), move)
        seen.append(np.searchsorted(shows[state].cumsum(), show))
    return rng.normal(size=STATES * (STATES + SYMBOLS)), np.array(seen)


def minus_log_likelihood(p, seen, np, scan, softmax):
    A = softmax(p[: STATES**2].reshape(STATES, STATES), axis=1)
    B = softmax(p[STATES**2 :].reshape(STATES, SYMBOLS), axis=1)

    def step(belief, symbol):
        joint = (belief @ A) * B[:, symbol]
        chance = joint.sum()
        return joint / chance, np.log(chance)

    return -scan(step, np.full(STATES, 1 / STATES), seen)[1].sum()


def stepgrad():
    from autograd import jit, scan, softmax, value_and_grad

    return jit(value_and_grad(lambda p, seen: minus_log_likelihood(p, seen, np, scan, softmax)))


def peers(jax, jnp):
    return {"JAX": lambda p, seen: minus_log_likelihood(p, seen, jnp, jax.lax.scan, jax.nn.softmax)}
