"""A graph's local derivatives as a student has them, after rounding in the forward pass."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from autograd.engine.operands import CUT, as_number
from autograd.stepping.marking.estimates import Estimate, total
from autograd.stepping.marking.habits import Habit
from autograd.value import Value

KINKED = "relu", "leaky_relu", "abs", "minimum", "maximum"  # books differ on the slope at a kink


class Slopes(dict[Value, list[Estimate]]):
    """For each of these nodes, its slope in each parent.

    In a graph that is not `small`, each slope only gets the error of its own rounding.
    """

    def __init__(self, nodes: Sequence[Value], habit: Habit, small: bool) -> None:
        self.habit = habit
        self.results: dict[Value, Estimate] = {}
        for node in nodes if small else ():
            self._work_out(node)

    def __missing__(self, node: Value) -> list[Estimate]:
        noise = self.habit.noise  # 1 − tanh² is as far off as tanh is, however small it is itself
        slopes = [self.habit.slope(Estimate(x, noise if x else 0.0)) for x in node.local_grads]
        return self.setdefault(node, slopes)

    def _work_out(self, node: Value) -> None:
        exact = Estimate(data_of(node))
        self.results[node] = self.habit.value(exact) if not node.parents else exact
        if node.parents and math.isfinite(exact.value):
            try:
                self.results[node], self[node] = self._rerun(node)
            except Exception:  # a user's primitive may refuse numbers that it never had
                return

    def _rerun(self, node: Value) -> tuple[Estimate, list[Estimate]]:
        """Apply its operation again, with each number in turn moved as far as it may be off."""
        op, habit = node.operation, self.habit
        assert op is not None
        wanted = [isinstance(x, Value) for x in node.operands]
        operands = [self.results[x] if isinstance(x, Value) else Estimate(x) for x in node.operands]
        numbers = [x.value for x in operands]
        # Only changes count, since `.data` may no longer be what the slopes were recorded from.
        now = [data_of(x) for x in node.operands]
        edges = zip(node.parents, node.local_grads, strict=True)
        error = total([self.results[parent] * Estimate(local) for parent, local in edges]).error
        result = habit.value(Estimate(data_of(node) + op(*numbers) - op(*now), error))

        def slopes_at(point: list[float], y: float | None = None) -> Sequence[float]:
            return op.slopes(point, op(*point) if y is None else y, wanted)

        moves = [[slopes_at(point) for point in ends] for ends in _ends(op.name, operands)]
        # A rule such as 1 − y² may have been worked from the rounded result.
        from_result = [slopes_at(numbers, result.value + k * result.error) for k in (-1, 1)]
        slopes = []
        for k, (old, new) in enumerate(zip(slopes_at(now), slopes_at(numbers), strict=True)):
            down = sum(min(new, a[k], b[k]) - new for a, b in moves)
            up = sum(max(new, a[k], b[k]) - new for a, b in moves)
            ends = [new + down, new + up, *(each[k] for each in from_result)]
            local = node.local_grads[k]
            span = Estimate.between(min(ends) - old + local, max(ends) - old + local)
            slopes.append(habit.slope(span if math.isfinite(span.error) else Estimate(local)))
        return result, slopes


def _ends(name: str, operands: Sequence[Estimate]) -> Iterator[list[list[float]]]:
    """For each operand that may be off, all the operands with that one at either of its ends."""
    numbers = [x.value for x in operands]
    for k, x in enumerate(operands):
        reach = x.error + (1e-300 if name in KINKED else 0.0)
        if reach and (name, k) != ("where", 0):  # a test is true or false, and never a bit off
            yield [[*numbers[:k], x.value + step, *numbers[k + 1 :]] for step in (-reach, reach)]


def data_of(x: Value | float) -> float:
    number = as_number(x.data if isinstance(x, Value) else x)
    return number if type(number) is float else math.nan


def is_cut(consumer: Value, place: int, slope: Estimate) -> bool:
    return consumer.local_grads[place] is CUT and not slope.error
