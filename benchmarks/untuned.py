"""Other models, widths and batch sizes than those that have targets."""

from benchmarks import jobs
from benchmarks.native import fit, over_rows
from benchmarks.networks import Problem

JOBS = [
    ("predators", 5000), ("recurrent", 8), ("recurrent", 32), ("heat", 500), ("garch", 1000),
    ("garch", 3_000_000), ("kalman", 300), ("posterior", 1000), ("posterior", 2_000_000),
]  # fmt: skip


def main():
    over_rows("wave_error", target=None)
    over_rows("curve_error", 300, None)
    over_rows("curve_error", 3_000_000, None)
    fit(Problem([2, 4, 1], 4, "Adam", "tanh", batches=1, epochs=3000), None)
    fit(Problem([13, 7, 3], 1, batches=1000), None)
    fit(Problem([20, 50, 50, 50, 5], 17, "Adam", "tanh"), None)
    fit(Problem([8, 64, 64, 1], 256, "Adam", "tanh", batches=40), None)
    fit(Problem([30, 20, 2], 2000, batches=10), None)
    fit(Problem([300, 200, 4], 5), None)
    fit(Problem([100, 256, 256, 10], 64, "Adam", batches=30), None, with_torch=True)
    for name, size in JOBS:
        jobs.run(name, size)
