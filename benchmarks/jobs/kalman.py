"""A Kalman filter that tracks a position in the plane, with 4 states and 2 readings."""

import numpy as np

TITLE, TARGETS = "A Kalman filter, {:,} steps", {"JAX": 20, "JAX, tuned by hand": 5}
SIZE = 10_000
H = np.eye(2, 4)


def data(size):
    rng = np.random.default_rng(0)
    state, readings = np.zeros(4), []
    for _ in range(size):
        state = transition(0.9, np.array) @ state + [0.1, 0.1, 0.3, 0.3] * rng.normal(size=4)
        readings.append(H @ state + 0.5 * rng.normal(size=2))
    return np.array([0.8, -3.0, -2.0, -1.0]), np.array(readings)


def transition(drag, array):
    return array([[1, 0, 0.1, 0], [0, 1, 0, 0.1], [0, 0, drag, 0], [0, 0, 0, drag]])


def minus_log_likelihood(p, readings, np, scan, array):
    F = transition(p[0], array)
    Q, R = np.diag(np.exp(array([p[1], p[1], p[2], p[2]]))), np.exp(p[3]) * np.eye(2)

    def step(carry, y):
        m, P = carry
        m, P = F @ m, F @ P @ F.T + Q
        v, S = y - H @ m, H @ P @ H.T + R
        K = np.linalg.solve(S, H @ P).T
        cost = (v @ np.linalg.solve(S, v) + np.linalg.slogdet(S)[1]) / 2
        return (m + K @ v, P - K @ S @ K.T), cost

    return scan(step, (np.zeros(4), np.eye(4)), readings)[1].sum()


def stepgrad():
    from autograd import array, jit, scan, value_and_grad

    return jit(value_and_grad(lambda p, ys: minus_log_likelihood(p, ys, np, scan, array)))


def peers(jax, jnp):
    def by_hand(p, readings):
        """No calls to LAPACK, and products as broadcasts, which XLA can fuse."""
        F = transition(p[0], jnp.array)
        Q, R = jnp.diag(jnp.exp(jnp.array([p[1], p[1], p[2], p[2]]))), jnp.exp(p[3]) * jnp.eye(2)

        def times(A, B):
            return (A[:, :, None] * B[None]).sum(1)

        def step(carry, y):
            m, P, total = carry
            m, P = (F * m).sum(1), times(times(F, P), F.T) + Q
            v, S = y - m[:2], P[:2, :2] + R
            det = S[0, 0] * S[1, 1] - S[0, 1] * S[1, 0]
            inverse = jnp.array([[S[1, 1], -S[0, 1]], [-S[1, 0], S[0, 0]]]) / det
            K = times(inverse, P[:2]).T
            cost = ((v[:, None] * inverse * v).sum() + jnp.log(det)) / 2
            return (m + (K * v).sum(1), P - times(times(K, S), K.T), total + cost), None

        return jax.lax.scan(step, (jnp.zeros(4), jnp.eye(4), 0.0), readings)[0][2]

    return {
        "JAX": lambda p, ys: minus_log_likelihood(p, ys, jnp, jax.lax.scan, jnp.array),
        "JAX, tuned by hand": by_hand,
    }
