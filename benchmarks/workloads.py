"""The functions that every contender differentiates. `m` is the module that gives exp and its kin.

This file imports nothing, so that a peer in another environment can load it too.
"""

RATES = [1.1, 0.4, 0.1, 0.4]
OPTION = (100.0, 105.0, 0.75, 0.03, 0.2)  # spot, strike, years, rate, volatility


def predator_prey_step(p, x, y, dt=0.02):
    """One Runge-Kutta step of the Lotka-Volterra equations."""

    def slopes(x, y):
        meetings = x * y
        return p[0] * x - p[1] * meetings, p[2] * meetings - p[3] * y

    a1, b1 = slopes(x, y)
    a2, b2 = slopes(x + dt / 2 * a1, y + dt / 2 * b1)
    a3, b3 = slopes(x + dt / 2 * a2, y + dt / 2 * b2)
    a4, b4 = slopes(x + dt * a3, y + dt * b3)
    return x + dt / 6 * (a1 + 2 * a2 + 2 * a3 + a4), y + dt / 6 * (b1 + 2 * b2 + 2 * b3 + b4)


def ode_loss(p, steps):
    p = [p[0], p[1], p[2], p[3]]
    x, y, loss = 10.0, 5.0, 0.0
    for _ in range(steps):
        x, y = predator_prey_step(p, x, y)
        loss = loss + (x - 4.0) * (x - 4.0)
    return loss


def rosenbrock(x, n):
    return sum(100 * (x[i + 1] - x[i] ** 2) ** 2 + (1 - x[i]) ** 2 for i in range(n - 1))


def black_scholes(m):
    exp, log, sqrt, erf = m.exp, m.log, m.sqrt, m.erf

    def price(spot, strike, years, rate, volatility):
        spread = volatility * sqrt(years)
        d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread
        n1, n2 = (1 + erf(d1 / 2**0.5)) / 2, (1 + erf((d1 - spread) / 2**0.5)) / 2
        return spot * n1 - strike * exp(-rate * years) * n2

    return price


def curve_error(m):
    return lambda p, t, y: (p[0] * m.exp(-p[1] * t) + p[2] - y) ** 2


def student_likelihood(m):
    """Minus the log-likelihood of a line with heavy-tailed noise."""
    return lambda p, t, y: 2.5 * m.log1p(((y - p[0] - p[1] * t) / p[2]) ** 2 / 4) + m.log(p[2])


def wave_error(m):
    return lambda p, t, y: (p[0] * m.sin(p[1] * t) * m.tanh(p[2] * t) - y) ** 2
