"""The Greeks of a European call, first and second order, from nothing but its price."""

from typing import NamedTuple

import numpy as np
from plotting import new_figure, save

from autograd import erf, exp, grad, hessian, jit, log, sqrt


class Market(NamedTuple):
    spot: float
    volatility: float
    years: float
    rate: float


def normal_cdf(x):
    return (1 + erf(x / sqrt(2))) / 2


def price(market, strike=100.0):
    """The Black-Scholes formula."""
    spot, volatility, years, rate = market
    spread = volatility * sqrt(years)
    d1 = (log(spot / strike) + rate * years) / spread + spread / 2
    return spot * normal_cdf(d1) - strike * exp(-rate * years) * normal_cdf(d1 - spread)


@jit
def greeks(market):
    first, second = grad(price)(market), hessian(price)(market)
    return {
        "price": price(market),
        "delta": first.spot,
        "vega": first.volatility,
        "theta": -first.years,
        "rho": first.rate,
        "gamma": second.spot.spot,
        "vanna": second.spot.volatility,
        "volga": second.volatility.volatility,
    }


today = Market(spot=100.0, volatility=0.2, years=1.0, rate=0.05)
for name, number in greeks(today).items():
    print(f"{name}: {number:.4f}")

figure, panels = new_figure(3)
spots = np.linspace(60, 140, 200)
for years in (1.0, 0.25, 0.05):
    rows = [greeks(today._replace(spot=spot, years=years)) for spot in spots]
    for axes, name in zip(panels, ["delta", "gamma", "vanna"], strict=True):
        axes.plot(spots, [row[name] for row in rows], label=f"{years * 365:.0f} days left")
        axes.set(title=name, xlabel="spot")
panels[0].legend()
save(figure, "greeks")
