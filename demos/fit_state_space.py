"""Fit a trend and a season to readings with gaps, by differentiating through a Kalman filter."""

import numpy as np
from plotting import new_figure, save
from scipy.optimize import minimize

from autograd import hessian, jit, scan, value_and_grad

NOISES, TRUTH = ["reading", "level", "slope", "season"], np.array([0.7, 0.5, 0.05, 0.2])

# The state is the level, its slope, and the effects of the last three quarters.
TRANSITION = np.array(
    [
        [1.0, 1, 0, 0, 0],
        [0, 1, 0, 0, 0],
        [0, 0, -1, -1, -1],  # four quarters add up to 0
        [0, 0, 1, 0, 0],
        [0, 0, 0, 1, 0],
    ]
)
READ = np.array([1.0, 0, 1, 0, 0])  # a reading is the level plus this quarter's effect


def kalman(log_noises, readings):
    """Each reading's forecast, and its surprise: minus its log-likelihood, up to a constant."""
    variances = np.exp(2 * log_noises)
    drift = np.diag([*variances[1:], 0, 0])

    def step(belief, reading):
        mean, covariance = belief
        forecast, surprise = READ @ mean, 0.0
        if not np.isnan(reading):
            miss, spread = reading - forecast, READ @ covariance @ READ + variances[0]
            gain = covariance @ READ / spread
            mean, covariance = mean + gain * miss, covariance - np.outer(gain, gain) * spread
            surprise = (np.log(spread) + miss**2 / spread) / 2
        belief = TRANSITION @ mean, TRANSITION @ covariance @ TRANSITION.T + drift
        return belief, (forecast, surprise)

    return scan(step, (np.zeros(5), 1e6 * np.eye(5)), readings)[1]


def misfit(log_noises, readings):
    _, surprises = kalman(log_noises, readings)
    return surprises[5:].sum()  # the first five only pin down the state


rng = np.random.default_rng(0)
state, readings = np.array([10, 0.1, 4, -1, 0]), np.empty(400)
for t in range(len(readings)):
    readings[t] = READ @ state + rng.normal(0, TRUTH[0])
    state = TRANSITION @ state + rng.normal(0, [*TRUTH[1:], 0, 0])
readings[rng.random(len(readings)) < 0.1] = np.nan  # from pandas, use frame["y"].to_numpy()

best = minimize(jit(value_and_grad(misfit)), np.full(4, -1.0), (readings,), jac=True).x
log_errors = np.sqrt(np.diag(np.linalg.inv(hessian(misfit)(best, readings))))
for name, noise, log_error, true in zip(NOISES, np.exp(best), log_errors, TRUTH, strict=True):
    print(f"{name:>7} noise: {noise:.4f} +/- {noise * log_error:.4f}  (true {true})")

figure, axes = new_figure()
quarters = np.arange(len(readings))[-60:]
axes.plot(quarters, readings[quarters], ".", color="grey", label="readings")
axes.plot(quarters, kalman(best, readings)[0][quarters], label="forecast, a quarter ahead")
axes.set(title="A state-space model, fitted to readings with gaps", xlabel="quarter")
axes.legend()
save(figure, "fit_state_space")
