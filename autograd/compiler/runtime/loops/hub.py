"""A run of a loop as one node, the hub, between all that it reads and all that it gives.

The hub's gradient is a `Bundle`, which gathers those of the results. When the sweep passes it on,
a second loop runs backwards over the carries that the first one kept. That loop's body comes from
sweeping the graph of one step, so there is no calculus here. Forward mode is the same the other
way round, and since these loops can have hubs in their turn, derivatives go to any order.
"""

from __future__ import annotations

import math
import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, compress
from typing import Any

import numpy as np

from autograd import functions
from autograd.backward import topological_order
from autograd.compiler.runtime.hosting import apart, call_out
from autograd.compiler.runtime.loops.body import (
    LoopBody,
    StepPath,
    Stuck,
    guards_of_its_own,
    placeholders,
)
from autograd.compiler.runtime.loops.lookups import Lookups
from autograd.compiler.runtime.loops.stacks import InScan, NoNumber, Stack, Terms
from autograd.compiler.trace.gates import Gated
from autograd.derivatives.graph import Graph
from autograd.engine.consumers import consumers_in
from autograd.engine.number_like import data_of
from autograd.support.collector import without_garbage_collection
from autograd.support.reaching import reached
from autograd.value import Value, new_node

_deriving = threading.RLock()  # a tape serves one thread at a time


def run(
    body: LoopBody, init: Sequence[Any], xs: Sequence[Stack], n: int, backwards: bool = False
) -> tuple[list[Any], list[Stack]]:
    """The last carry and the stacked results. Those that depend on a `Value` hang on a hub."""
    hub = Hub(body, init, xs, n, backwards)
    return hub.results[: len(init)], hub.results[len(init) :][: len(body.paths[0].ys)]


class Hub:
    """Its inputs are the first carry, the closed-over `Value`s and the stacks of x.

    Its results are the last carry, the stacks of y and, for its derivatives, all the carries.
    """

    def __init__(
        self, body: LoopBody, init: Sequence[Any], xs: Sequence[Stack], n: int, backwards: bool
    ) -> None:
        self.xs, self.n, self.backwards, self.n_carry = xs, n, backwards, len(init)
        self.nodes = nodes = [_nodes_of(path) for path in body.paths]
        older = [x for path, own in zip(body.paths, nodes, strict=True) for x in _older(path, own)]
        self.closed_over = list(dict.fromkeys(older))
        self.inputs = [*init, *self.closed_over, *xs]
        self.moving = self._moving(body.paths, nodes)
        has_gradient = any(map(_has_node, self.inputs))
        if has_gradient:  # so keep the carry of each step, as one more y
            paths = [path._replace(ys=[*path.ys, path.carry]) for path in body.paths]
            body = LoopBody(body.tape, body.backend, paths)
        self.body = body
        carry, ys = body.run(init, xs, n, backwards)
        widths = map(len, body.paths[0].ys)
        self.results = [*carry, *[Stack(y, (n, w)) for y, w in zip(ys, widths, strict=True)]]
        if has_gradient:
            self._hang_results()

    def _moving(self, paths: Sequence[StepPath], nodes: list[list[Value]]) -> set[Value]:
        """The nodes that some `Value` from outside reaches, in any number of steps."""
        feeds: dict[Any, list[Any]] = defaultdict(list)
        for x, consumers in consumers_in(chain(*nodes)).items():
            feeds[x] += [node for node, _ in consumers]
        found: list[Any] = [k for k in range(self.n_carry) if _has_node(self.inputs[k])]
        found += self.closed_over
        for path in paths:  # an int stands for that place in the carry, on every path
            for k, (before, after) in enumerate(zip(path.carry, path.new_carry, strict=True)):
                feeds[k] += filter(_has_node, [before])
                feeds[after if _has_node(after) else None].append(k)
            found += filter(_has_node, chain(*compress(path.xs, map(_has_node, self.xs))))
        return {x for x in reached(found, feeds) if isinstance(x, Value)}

    def _hang_results(self) -> None:
        places = [k for k, x in enumerate(self.inputs) if _has_node(x)]
        parents: list[Any] = [getattr(self.inputs[k], "node", self.inputs[k]) for k in places]
        # A warning shows the number of steps, unless it can follow a NaN further back.
        is_nan = any(type(x.data) is float and math.isnan(x.data) for x in parents)
        node = self._node(math.nan if is_nan else float(self.n), parents, places, is_input=True)
        for k, result in enumerate(self.results):
            if not any(self.moves(x) for p in self.body.paths for x in _results_of(p)[k]):
                continue
            if isinstance(result, Stack):
                result.node = self._node(node.data, [node], [k], is_input=False)
            else:
                self.results[k] = self._node(result, [node], [k], is_input=False)

    def _node(self, data: Any, parents: list[Value], places: list[int], is_input: bool) -> Value:
        plain: list[Any] = [HubSlope(self, k, is_input, nested=False) for k in places]
        as_values = [HubSlope(self, k, is_input, nested=True) for k in places]
        return new_node(data, tuple(parents), tuple(plain), InScan(as_values))

    def moves(self, x: Any) -> bool:
        return isinstance(x, Value) and x in self.moving

    def across(self, seeds: dict[int, Any], backwards: bool, nested: bool) -> dict[int, Any]:
        """From the gradients of some results to those of all inputs, or the other way round."""
        derivative = DerivedLoop(self, seeds, backwards, nested)
        found = apart(derivative.run, False)
        # A 0 that only means "nothing flows" may have met an inf. The sweep would have skipped it.
        return apart(derivative.run, True) if _has_nan(found) else found


class HubSlope:
    """The slope between a hub and one of its inputs or results."""

    def __init__(self, hub: Hub, k: int, is_input: bool, nested: bool) -> None:
        self.hub, self.k, self.is_input, self.nested = hub, k, is_input, nested

    def __rmul__(self, upstream: Any) -> Any:
        if type(upstream) is not Bundle:
            return Bundle({self.k: getattr(upstream, "ungated", upstream)})
        if upstream.found is None:
            upstream.found = self.hub.across(upstream.seeds, self.is_input, self.nested)
        x = upstream.found[self.k]
        return Terms(x.shape, [x], [], self.is_input) if isinstance(x, Stack) else x


class Bundle(NoNumber):
    """The gradient of a hub, by the places of its results or, in forward mode, of its inputs."""

    def __init__(self, seeds: dict[int, Any]) -> None:
        self.seeds = seeds
        self.found: dict[int, Any] | None = None

    def __iadd__(self, other: Bundle) -> Bundle:
        self.seeds |= other.seeds  # each place has one edge
        return self


class DerivedLoop:
    """The loop that takes a hub's seeds across it.

    Its carry holds a derivative for each moving number of the hub's carry, and one for each
    closed-over `Value`. Going backwards those add up over the steps, and going forwards they stay.
    Its xs are the hub's carries, the hub's xs, and the seeds that are stacks.

    An int k is a place among the hub's inputs or its results. Both start with the carry.
    """

    def __init__(self, hub: Hub, seeds: dict[int, Any], backwards: bool, nested: bool) -> None:
        self.hub, self.backwards, self.nested = hub, backwards, nested
        paths = hub.body.paths
        wide = sorted(k for k, seed in seeds.items() if type(seed) is Terms)
        self.seed_stacks = [(k, stack) for k in wide for stack in seeds[k].stacks]
        given = [*seeds.values(), *[stack for _, stack in self.seed_stacks]]
        self.as_values = nested or any(map(_has_node, given))
        is_first_gradient = backwards and not self.as_values
        self.lookups = Lookups(paths, hub.nodes) if is_first_gradient else Lookups([], [])

        self.places = {x: k for k, x in enumerate(hub.closed_over, hub.n_carry)}
        self.carried = carried = [k for k in range(hub.n_carry) if hub.moves(paths[0].carry[k])]
        closed = [k for x, k in self.places.items() if x not in self.lookups.only_in_tables]
        self.init = [seeds.get(k, 0.0) for k in carried]
        self.init += [0.0 if backwards else seeds.get(k, 0.0) for k in closed]
        # The single numbers at which the sweep of a step starts, and those at which it ends.
        inputs = [*carried, *closed]
        self.seeded, self.sought = (carried, inputs) if backwards else (inputs, carried)
        far_side = hub.inputs if backwards else hub.results
        self.sought_stacks = [
            k for k, x in enumerate(far_side) if type(x) is Stack and _has_node(x)
        ]

    @without_garbage_collection
    def run(self, gated: bool) -> dict[int, Any]:
        hub, old = self.hub, self.hub.body
        kept = [x if self.nested else x.detached() for x in (hub.results[-1], *hub.xs)]
        xs = [*kept, *[stack for _, stack in self.seed_stacks]]
        with _deriving:
            old.tape.thread = threading.get_ident()
            paths = [self._path(path, gated) for path in old.paths]
            body = LoopBody(old.tape, old.backend, self.lookups.padded(paths))
        try:
            carry, ys = run(body, self.init, xs, hub.n, hub.backwards != self.backwards)
        except Stuck:
            raise ValueError(
                "In a long scan, the derivative of a primitive branches or gives NaN. "
                "Write its partials with `where`, or use a plain loop."
            ) from None
        found = dict(zip(self.sought, carry, strict=False))
        found |= zip(self.sought_stacks, ys, strict=False)
        for x, amount in self.lookups.added_up(*ys[-2:]):
            k = self.places[x]
            found[k] = found[k] + amount if k in found else amount
        return found

    def _path(self, old: StepPath, gated: bool) -> StepPath:
        hub, tape, n = self.hub, self.hub.body.tape, len(self.carried)
        widths = [len(self.init), *[x.width for _, x in self.seed_stacks]]
        carry, *rows = (placeholders(tape, [1.0] * w, as_values=self.as_values) for w in widths)
        inputs = [*[[x] for x in (*old.carry, *hub.closed_over)], *old.xs]
        results = _results_of(old)
        sources, targets = (results, inputs) if self.backwards else (inputs, results)

        pairs = [(sources[k][0], seed) for k, seed in zip(self.seeded, carry, strict=False)]
        for (k, _), row in zip(self.seed_stacks, rows, strict=True):
            pairs += zip(sources[k], row, strict=True)
        sought = [targets[k] for k in (*self.sought, *self.sought_stacks)]
        with guards_of_its_own(tape) as guards:
            seeds = [(x, self._gate(x, d) if gated else d) for x, d in pairs if hub.moves(x)]
            found = iter(self._swept(old, seeds, sought))
            new_carry = [next(found) for _ in self.carried]
            new_carry += [total + next(found) if self.backwards else total for total in carry[n:]]
            ys = [[next(found) for _ in targets[k]] for k in self.sought_stacks]
            ys += self.lookups.rows(list(found))
        # The first loop got through every step, so one that fits no other path is the last one's.
        tests = {} if old is hub.body.paths[-1] else dict.fromkeys(old.guards)
        xs = [old.carry, *old.xs, *rows]
        return StepPath(carry, xs, new_carry, ys, list(tests | guards), old.since)

    def _gate(self, x: Value, seed: Any) -> Gated:
        flows = data_of(seed) != 0
        if self.nested:  # a 0 may yet have a derivative, so only what cannot have counted is cut
            flows = flows | (abs(x.data) < math.inf)
        return Gated(seed, flows)

    def _swept(
        self, path: StepPath, seeds: list[tuple[Value, Any]], targets: list[list[Any]]
    ) -> list[Any]:
        """The one sweep, over the graph of one step."""
        starts, ends = [x for x, _ in seeds], list(chain(*targets))
        if not self.backwards:
            return Graph(ends, starts, path.since, self.nested).across(seeds, backwards=False)
        ends += self.lookups.starts
        graph = Graph(starts, list(filter(self.hub.moves, ends)), path.since, self.nested)
        graph.order = [node for node in graph.order if node not in self.lookups.starts]
        found = iter(graph.across(seeds, backwards=True))
        return [next(found) if self.hub.moves(x) else 0.0 for x in ends]


def _results_of(path: StepPath) -> list[list[Any]]:
    return [*[[x] for x in path.new_carry], *path.ys]


def _nodes_of(path: StepPath) -> list[Value]:
    return topological_order(filter(_has_node, chain(path.new_carry, *path.ys)), path.since)


def _older(path: StepPath, nodes: list[Value]) -> list[Value]:
    return [x for x in nodes if x.serial < path.since]


def _has_node(x: Any) -> bool:
    return isinstance(x, Value) or (type(x) is Stack and x.node is not None)


@np.errstate(all="ignore")
def _has_nan(found: dict[int, Any]) -> bool:
    """Under `jit`, this leaves a guard."""
    numbers = [
        call_out("sum", lambda array: float(array.sum()), x.numbers)
        if isinstance(x, Stack)
        else data_of(x)
        for x in found.values()
    ]
    total = functions.sum(numbers)
    return bool(total != total)
