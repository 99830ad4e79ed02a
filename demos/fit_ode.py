"""Recover the four rates of a predator-prey model, by differentiating through its solver."""

import numpy as np
from plotting import new_figure, save
from scipy.optimize import least_squares

from autograd import jacobian, jit

TRUE_RATES = np.array([1.1, 0.4, 0.1, 0.4])
DT, STEPS, EVERY = 0.1, 200, 5


def simulate(rates):
    """An ordinary Runge-Kutta loop, which knows nothing about derivatives."""
    birth, predation, growth, death = rates

    def slope(state):
        prey, predators = state
        return np.array(
            [prey * (birth - predation * predators), predators * (growth * prey - death)]
        )

    states = [np.array([10.0, 5.0])]
    for _ in range(STEPS):
        k1 = slope(states[-1])
        k2 = slope(states[-1] + DT / 2 * k1)
        k3 = slope(states[-1] + DT / 2 * k2)
        k4 = slope(states[-1] + DT * k3)
        states.append(states[-1] + DT / 6 * (k1 + 2 * k2 + 2 * k3 + k4))
    return np.array(states)


clean = simulate(TRUE_RATES)[::EVERY]
observed = clean + np.random.default_rng(0).normal(0, 0.3, clean.shape)


def residuals(rates):
    return (simulate(rates)[::EVERY] - observed).ravel()


guess = np.array([1.0, 0.5, 0.15, 0.5])
found = least_squares(jit(residuals), guess, jac=jit(jacobian(residuals))).x
print("True rates: ", *(f"{rate:.2f}" for rate in TRUE_RATES))
print("Found rates:", *(f"{rate:.2f}" for rate in found))

figure, axes = new_figure()
times = DT * np.arange(STEPS + 1)
for k, name in enumerate(["prey", "predators"]):
    axes.plot(times[::EVERY], observed[:, k], ".", color=f"C{k}")
    axes.plot(times, simulate(found)[:, k], color=f"C{k}", label=f"{name}, fitted")
    axes.plot(times, simulate(guess)[:, k], ":", color=f"C{k}", label=f"{name}, first guess")
axes.set(title="Fitting an ODE to noisy counts", xlabel="time", ylabel="population", ylim=(-1, 18))
axes.legend(ncols=2, loc="upper center", fontsize="small")
save(figure, "fit_ode")
