"""Whether anything that a function reads, besides its arguments, has changed.

A program holds the outer values that it was traced with, so this is checked before each run.
"""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

import numpy as np

from autograd.compiler.source import Source
from autograd.compiler.walk import Walk
from autograd.value import Value


class Watch:
    """A snapshot of all that `roots` can reach, but for the `Value`s in `traced`."""

    def __init__(self, roots: Iterable[Any], traced: Collection[Value] = ()) -> None:
        found = Walk(list(roots), traced)
        self.probes, self.containers, self.generators = (
            found.probes,
            found.containers,
            found.generators,
        )
        self.obstacle, self.mentioned = found.obstacle, found.names
        source = Source()
        source.add("def holds():", "    try:", f"        return {self.test(source)}")
        source.add("    except Exception:", "        return False")
        self.holds = source.function("holds")

    def test(self, source: Source) -> str:
        """An expression that is true while nothing has changed. If it raises, something has."""
        tests = [test.format(*map(source.name, objects)) for _, test, objects in self.probes]
        if self.containers:
            _, views, snapshots = zip(*self.containers, strict=True)
            known = views, list(map(len, snapshots)), tuple(chain.from_iterable(snapshots))
            tests.append(f"{source.name(functools.partial(_same_items, *known))}()")
        return " and ".join(tests) or "True"

    def what_changed(self) -> str:
        for name, view, snapshot in self.containers:
            if not _same_items([view], [len(snapshot)], snapshot):
                return name
        for name, test, objects in self.probes:
            source = Source()
            source.add(f"holds = lambda: {test.format(*map(source.name, objects))}")
            with contextlib.suppress(Exception):
                if source.function("holds")():
                    continue
            return name
        return "something that it reads"

    def random_state(self) -> list[Any]:
        """Generators matter only if the function draws from them, so `holds` leaves them out."""
        return [_state_of(generator) for generator in self.generators]


def _same_items(views: Iterable[Collection[Any]], lengths: list[int], items: Iterable[Any]) -> bool:
    return list(map(len, views)) == lengths and all(
        map(operator.is_, chain.from_iterable(views), items)
    )


def _state_of(generator: Any) -> Any:
    if hasattr(generator, "getstate"):
        return generator.getstate()
    if hasattr(generator, "get_state"):
        state = generator.get_state(legacy=False)
    else:
        state = getattr(generator, "bit_generator", generator).state
    return [np.asarray(x).tobytes() if np.ndim(x) else x for x in _leaves(state)]


def _leaves(state: Any) -> list[Any]:
    return [x for v in state.values() for x in _leaves(v)] if isinstance(state, dict) else [state]
