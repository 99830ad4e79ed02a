"""An optimiser's rule, applied to all the parameters at once, and where that leaves training."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from autograd.arrays import Array
from autograd.compiler.program import Program
from autograd.compiler.symbols import Tape


class Descent(NamedTuple):
    """How far training has come. The arrays are never changed in place."""

    theta: Array  # every parameter, with the trained ones first
    memory: list[Array]
    steps: int
    gradient: Array  # the mean over the last batch
    loss: float = 0.0  # summed over rows


class Update:
    """`rule(lr, t, θ, gradient, *memory)` gives the new θ and memory, in any kind of number."""

    def __init__(self, rule: Callable[..., tuple[Any, ...]], lr: float, memories: int) -> None:
        self.rule, self.lr, self.memories = rule, lr, memories

    def apply(self, state: Descent, gradient: Array, loss: float) -> Descent:
        theta, t = state.theta, state.steps + 1
        arguments = self.lr, t, theta[: len(gradient)], gradient, *state.memory
        try:
            moved, *memory = self.rule(*arguments)
        except (TypeError, ValueError):  # a rule with an `if` needs one number at a time
            moved, *memory = np.vectorize(self.rule, [float] * (1 + self.memories))(*arguments)
        if len(moved) < len(theta):
            moved = np.concatenate([moved, theta[len(moved) :]])
        return Descent(moved, memory, t, gradient, state.loss + loss)

    @functools.cached_property
    def program(self) -> Program | None:
        """The rule for one parameter, or None if it is more than plain arithmetic."""
        tape = Tape()
        try:
            program = tape.program(self.rule(*tape.inputs([self.lr] + [1.0] * (3 + self.memories))))
        except TypeError:
            return None
        return None if program.guards or tape.spoiled else program
