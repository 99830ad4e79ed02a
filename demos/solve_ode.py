"""A network that solves u″ + u′/2 + 4u = 0 with no data: the equation itself is the loss.

`grad` of the network in its input is made of `Value`s, so it can be trained like anything else.
"""

import numpy as np
from plotting import new_figure, save

import nn
from autograd import grad

END = 4.0


class Solution(nn.Module):
    def __init__(self):
        self.net = nn.MLP(1, [12, 12, 1], activation="tanh", seed=0)

    def u(self, t):
        """Whatever the network does, this has u(0) = 1 and u′(0) = 0."""
        return 1 + t * t / (1 + t * t) * self.net([t - END / 2])

    def __call__(self, x):
        """By how much the equation fails at this time."""
        (t,) = x
        return grad(grad(self.u))(t) + grad(self.u)(t) / 2 + 4 * self.u(t)


model, times = Solution(), np.linspace(0, END, 64)
optimizer = nn.Adam(model.parameters(), lr=0.01)
for optimizer.lr in (0.01, 0.001):
    nn.fit(model, times, np.zeros(len(times)), nn.mse, optimizer=optimizer, epochs=2000, seed=0)

omega = np.sqrt(4 - 1 / 16)
exact = np.exp(-times / 4) * (np.cos(omega * times) + np.sin(omega * times) / (4 * omega))
learned = np.array([model.u(t).data for t in times])
print(f"Largest error against the exact solution: {np.abs(learned - exact).max():.4f}")

figure, axes = new_figure()
axes.plot(times, exact, label="exact")
axes.plot(times, learned, ".", label="network")
axes.set(title="u″ + u′/2 + 4u = 0", xlabel="t", ylabel="u")
axes.legend()
save(figure, "solve_ode")
