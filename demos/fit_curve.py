"""Fit a damped oscillation, with standard errors from the exact Hessian of the likelihood."""

import numpy as np
from plotting import new_figure, save
from scipy.optimize import minimize

from autograd import cos, exp, grad, hessian, jit, value_and_grad

NAMES, TRUTH = ["amplitude", "decay", "frequency", "log noise"], [2.0, 0.4, 3.0, -1.0]


def curve(p, t):
    return p[0] * exp(-p[1] * t) * cos(p[2] * t)


def surprise(p, t, y):
    """Minus the log-likelihood of one point, up to a constant."""
    return ((y - curve(p, t)) / exp(p[3])) ** 2 / 2 + p[3]


rng = np.random.default_rng(1)
t = np.sort(rng.uniform(0, 8, 200))
y = curve(TRUTH, t) + rng.normal(0, np.exp(TRUTH[3]), len(t))

cost, curvature = jit(value_and_grad(surprise), rows="sum"), jit(hessian(surprise), rows="sum")
best = minimize(cost, [1, 0.3, 2.8, 0], (t, y), "trust-exact", jac=True, hess=curvature).x
covariance = np.linalg.inv(curvature(best, t, y))
for name, found, variance, true in zip(NAMES, best, np.diag(covariance), TRUTH, strict=True):
    print(f"{name:>10}: {found:6.3f} +/- {variance**0.5:.3f}  (true {true})")

# The curve's own gradient carries the parameters' uncertainty to each point on it.
slopes = jit(grad(curve), rows="stack")(best, t)
band = 1.96 * np.sqrt(np.einsum("ni,ij,nj->n", slopes, covariance, slopes))

figure, axes = new_figure()
axes.plot(t, y, ".", color="grey", markersize=4)
axes.plot(t, curve(best, t), label="fit")
axes.fill_between(t, curve(best, t) - band, curve(best, t) + band, alpha=0.3, label="95% band")
axes.set(title="A curve with its uncertainty", xlabel="t", ylabel="y")
axes.legend()
save(figure, "fit_curve")
