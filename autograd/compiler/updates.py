"""An optimiser's rule, applied to all the parameters at once, and where that leaves training."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograd.arrays import UFUNCS, Array
from autograd.compiler.program import Program
from autograd.compiler.symbols import Tape


class Descent(NamedTuple):
    """How far training has come. The arrays are never changed in place."""

    theta: Array  # every parameter, with the trained ones first
    memory: list[Array]
    steps: int
    gradient: Array  # the mean over the last batch
    loss: float = 0.0  # summed over rows


class Steps(NamedTuple):
    """Steps for a back end to take in one go. It stops before a batch with a row off its path."""

    columns: Sequence[Array]
    order: Array
    batch: int
    update: Update
    taken: int  # before these
    memory: list[Array]  # which it updates in place
    losses: Array  # where it puts each batch's summed loss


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
        moved = np.concatenate([moved, theta[len(moved) :]])
        memory = [np.broadcast_to(each, gradient.shape) for each in memory]
        return Descent(moved, memory, t, gradient, state.loss + loss)

    @functools.cached_property
    def program(self) -> Program | None:
        """The rule for one parameter, from lr, t, 1/rows, θ, the summed gradient and the memory.

        None if it is more than plain arithmetic.
        """
        tape = Tape()
        lr, t, scale, theta, total, *memory = tape.inputs([self.lr] + [1.0] * (4 + self.memories))
        try:
            program = tape.program(self.rule(lr, t, theta, total * scale, *memory))
        except TypeError:
            return None
        is_plain = all(op in UFUNCS for op, *_ in program.code.values())
        return program if is_plain and not (program.guards or tape.spoiled) else None

    def in_place(
        self, theta: Array, totals: Array, memory: list[Array]
    ) -> Callable[[int, float], None]:
        """The program as NumPy calls that reuse arrays, since new ones would miss the cache."""
        program, settings = self.program, np.array([self.lr, 0.0, 0.0])
        assert program is not None
        arrays = dict(enumerate([*(settings[n, ...] for n in range(3)), theta, totals, *memory]))
        arrays |= {k: np.array(number) for k, number in program.constants.items()}
        homes = dict(zip(program.outputs, [3, *range(5, 5 + len(memory))], strict=True))
        uses, free, calls = program.uses(), list[Array](), []
        for k, (op, *operands) in program.code.items():
            uses.subtract(operands)
            free += [arrays[j] for j in set(operands) if not uses[j] and j in program.code]
            free = [array for array in free if array.ndim]
            if not any(arrays[j].ndim for j in operands):
                arrays[k] = np.empty(())
            elif k in homes and not uses[homes[k]]:
                arrays[k] = arrays[homes[k]]
            else:
                arrays[k] = free.pop() if free else np.empty_like(theta)
            calls.append(functools.partial(UFUNCS[op], *[arrays[j] for j in operands], arrays[k]))
        pairs = zip([theta, *memory], [arrays[k] for k in program.outputs], strict=True)
        moves = [(target, source) for target, source in pairs if target is not source]

        def update(t: int, scale: float) -> None:
            settings[1:] = t, scale
            for call in calls:
                call()
            for target, source in [(target, source.copy()) for target, source in moves]:
                target[...] = source

        return update
