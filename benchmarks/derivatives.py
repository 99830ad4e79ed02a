"""`grad` and `jit` with NumPy alone, beside PyTorch and HIPS autograd."""

import numpy as np
import torch

import autograd
from autograd import grad, jacobian, jit
from benchmarks import hips
from benchmarks.timing import agree, compare, duration, once, race, report
from benchmarks.workloads import RATES, curve_error, ode_loss, predator_prey_step

STEPS = 100


def torch_ode_gradient():
    p = [torch.tensor(rate, dtype=torch.float64, requires_grad=True) for rate in RATES]
    return [g.item() for g in torch.autograd.grad(ode_loss(p, STEPS), p)]


def ode():
    eager, fast = grad(ode_loss), jit(grad(ode_loss), backend="numpy")
    with hips.ode_gradient() as hips_gradient:
        contenders = {
            "eager": lambda: eager(RATES, STEPS),
            "jit": lambda: fast(RATES, STEPS),
            "PyTorch": torch_ode_gradient,
            "HIPS autograd": lambda: hips_gradient(STEPS),
        }
        agree({name: run() for name, run in contenders.items()})
        times = race(contenders)
    for peer in ("PyTorch", "HIPS autograd"):
        report(f"eager grad of an ODE loop ({peer})", times["eager"], {peer: times[peer]}, 5)
    report("jit of the same, NumPy back end", times["jit"], {"eager grad": times["eager"]}, 8)


def curve_data(rows=100_000):
    rng = np.random.default_rng(0)
    t = rng.uniform(0, 5, rows)
    return np.array([2.0, 0.7, 0.3]), t, 2.5 * np.exp(-t) + 0.5 + rng.normal(0, 0.1, rows)


def curve_fit():
    p, t, y = curve_data()
    fast = jit(grad(curve_error(autograd)), rows="sum", backend="numpy")
    error, columns = curve_error(torch), [torch.from_numpy(t), torch.from_numpy(y)]

    def by_hand():
        weights = torch.tensor(p, requires_grad=True)
        return torch.autograd.grad(error(weights, *columns).sum(), weights)[0].numpy()

    contenders = {"stepgrad": lambda: fast(p, t, y), "PyTorch": by_hand}
    compare("curve fit on 100,000 rows, NumPy back end", contenders, 1)


def tall_jacobians():
    def independent(p, rows):
        return [
            p[0] * autograd.exp(-p[1] * t) + p[2] * t + p[3] + p[4] * t * t for t in range(rows)
        ]

    def simulation(p, rows):
        states = [(p[4], 5.0)]
        for _ in range(rows):
            states.append(predator_prey_step(p, *states[-1]))
        return [x for x, _ in states[1:]]

    for f in (independent, simulation):
        times = [once(lambda f=f, n=n: jacobian(f)([*RATES, 10.0], n)) for n in (1000, 10_000)]
        print(f"Jacobian, {f.__name__}, 1,000 and 10,000 rows:", *map(duration, times), flush=True)


def main():
    ode()
    curve_fit()
    tall_jacobians()
