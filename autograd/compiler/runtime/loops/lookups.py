"""The gradient of a large table that a step closes over, such as the emissions of a Markov model.

A running sum for each entry would cost the whole table at every step. So the sweep of a step stops
at the table, each step gives the places and amounts that reached it, and those are added up last.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np

from autograd.compiler.program import pack
from autograd.compiler.runtime.hosting import call_out, item
from autograd.compiler.runtime.loops.body import StepPath
from autograd.compiler.runtime.loops.stacks import Stack
from autograd.engine.arrays import Array
from autograd.value import Value

SMALL_TABLE = 16


class Lookups:
    """`nodes` lists those of each path. The tables lie end to end, from the places in `starts`."""

    def __init__(self, paths: Sequence[StepPath], nodes: Sequence[list[Value]]) -> None:
        pairs = zip(paths, nodes, strict=True)
        tables = [x for path, own in pairs for x in own if _is_large_table(x, path.since)]
        *starts, self.size = accumulate([len(x.operands) for x in tables], initial=0)
        self.starts = dict(zip(tables, starts, strict=True))
        parents = [x.parents for x in chain(*nodes) if x not in self.starts]
        read = chain(*parents, *[chain(path.new_carry, *path.ys) for path in paths])
        # The entries that need no running sum.
        self.only_in_tables = {x for table in tables for x in table.parents}
        self.only_in_tables -= {x for x in read if isinstance(x, Value)}

    def rows(self, gradients: Sequence[Any]) -> list[list[Any]]:
        """The places and the amounts of one step, from the gradient of each table."""
        pairs = zip(self.starts.values(), gradients, strict=True)
        terms = [(start, term) for start, found in pairs for term in getattr(found, "terms", ())]
        return [
            [at + start for start, (at, _, _) in terms],
            [amount for _, (_, amount, _) in terms],
        ]

    def padded(self, paths: list[StepPath]) -> list[StepPath]:
        """Each path must give as many as the others."""
        width = max(len(path.ys[-1]) for path in paths)
        for row in chain(*[path.ys[-2:] for path in paths]):
            row += [0.0] * (width - len(row))
        return paths

    def added_up(self, places: Stack, amounts: Stack) -> Iterator[tuple[Value, Any]]:
        size = self.size

        def scatter(places: Array, amounts: Array) -> Any:
            return np.bincount(places.ravel().astype(np.intp), amounts.ravel(), size).tolist()

        sums = call_out("scatter", scatter, places.numbers, amounts.numbers)
        for table, start in self.starts.items():
            entries = enumerate(table.operands, start)
            yield from ((x, item(sums, k)) for k, x in entries if isinstance(x, Value))


def _is_large_table(node: Value, since: int) -> bool:
    is_table = node.operation is not None and node.operation.forward is pack.forward
    is_large = is_table and len(node.parents) > SMALL_TABLE
    return is_large and all(x.serial < since for x in node.parents)
