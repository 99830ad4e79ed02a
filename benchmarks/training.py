"""`fit` and `predict` with NumPy alone, beside PyTorch and micrograd. Times are per step."""

import sys
import tempfile
from functools import partial

import numpy as np
import safetensors.torch
import torch

import nn
from benchmarks.engine import twin_networks
from benchmarks.networks import Problem, backend
from benchmarks.timing import agree, compare, once, report, report_limit

SMALL = [([2, 16, 16, 1], 96), ([64, 32, 10], 32), ([784, 30, 10], 10)]
LARGE = [784, 100, 10], 128


def micrograd_step(problem):
    """micrograd has no exp, so it gets squared error, which is less work than cross-entropy."""
    _, model = twin_networks(problem.sizes[0], problem.sizes[1:])

    def step():
        loss = 0
        for x in problem.X[: problem.batch].tolist():
            outputs = model(x)
            loss += sum((a - 1) ** 2 for a in (outputs if problem.classes else [outputs]))
        model.zero_grad()
        loss.backward()
        for p in model.parameters():
            p.data -= 1e-6 * p.grad

    return min(once(step) for _ in range(2))


def steps():
    sys.setrecursionlimit(100_000)
    for sizes, batch in [*SMALL, LARGE]:
        is_large = sizes == LARGE[0]
        for optimizer in ("SGD", "Adam"):
            problem = Problem(sizes, batch, optimizer, batches=30 if is_large else 100)
            contenders = {"stepgrad": problem.ours("numpy")}
            contenders |= {f"PyTorch on {n}": problem.torch(n) for n in (1, 2)}
            work = f"fit {problem}, NumPy back end"
            ours = compare(work, contenders, 1 if is_large else 2, per=problem.steps, rounds=3)
            if optimizer == "SGD" and not is_large:
                report(f"{work} (micrograd)", ours, {"micrograd": micrograd_step(problem)}, 1000)


def first_step():
    problem = Problem(*LARGE, batches=1)
    fit = partial(nn.fit, problem.model(), problem.X, problem.y, problem.loss, batch_size=128)
    report_limit(f"from fit to the first step, {problem}", once(lambda: fit(epochs=1)), 2, "s")


def predictions():
    for sizes, _ in SMALL:
        problem = Problem(sizes, 1000)
        model, theirs = problem.model(), problem.torch_model()
        for X in (problem.X[:1], problem.X):
            for which in ("numpy", "native"):

                def by_torch(X=X, theirs=theirs):
                    with torch.inference_mode():
                        return theirs(torch.from_numpy(X)).numpy()

                with backend(which):
                    work = f"predict {'-'.join(map(str, sizes))}, {len(X):,} rows, {which}"
                    ours = partial(nn.predict, model, X)
                    compare(work, {"stepgrad": ours, "PyTorch": by_torch}, rounds=3)


def saved_model_loads_into_torch():
    problem = Problem([5, 4, 3], 8)
    ours, theirs = nn.MLP(5, [4, 3], seed=1), problem.torch_model()
    with tempfile.TemporaryDirectory() as folder:
        nn.save(ours, f"{folder}/model.safetensors")
        theirs.load_state_dict(safetensors.torch.load_file(f"{folder}/model.safetensors"))
    outputs = np.array(theirs(torch.tensor(problem.X)).tolist())
    agree({"stepgrad": nn.predict(ours, problem.X), "PyTorch": outputs})
    print("a saved MLP gives the same outputs in torch.nn.Sequential")


def main():
    first_step()
    steps()
    predictions()
    saved_model_loads_into_torch()
