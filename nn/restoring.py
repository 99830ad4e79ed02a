"""Running a model only to look at it, with no effect on how it goes on to train.

Most models change nothing when they run. But dropout draws random numbers, and a running average
moves with each sample that it sees.
"""

from __future__ import annotations

import contextlib
import functools
import operator
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from autograd import Value
from nn.module import Module
from nn.search import Search

Undo = Callable[[], Any]


@contextlib.contextmanager
def left_as_it_was(search: Search, generators: Iterable[Any]) -> Iterator[None]:
    """Afterwards, put back all that the search found in the model, and the random generators."""
    things = [*generators, *(holder for _, holder in search.holders.values())]
    undos = [_undo_for_values(list(search.parameters)), *filter(None, map(_undo_for, things))]
    try:
        yield
    finally:
        for undo in undos:
            undo()


def _undo_for_values(values: list[Value]) -> Undo:
    numbers, grads = [value.data for value in values], [value.grad for value in values]

    def undo() -> None:
        for value, number, grad in zip(values, numbers, grads, strict=True):
            value.data, value.grad = number, grad

    return undo


def _undo_for(thing: Any) -> Undo | None:
    """A function that gives it the contents that it has now, if it is of a kind that we know."""
    match thing:
        case Module():
            return _undo_for(vars(thing))
        case dict():
            return functools.partial(_refill, thing, dict(thing))
        case list():
            return functools.partial(operator.setitem, thing, slice(None), list(thing))
        case np.ndarray() if thing.flags.writeable:
            return functools.partial(np.copyto, thing, thing.copy())
        case random.Random() if not isinstance(thing, random.SystemRandom):
            return functools.partial(thing.setstate, thing.getstate())
        case np.random.RandomState():
            return functools.partial(thing.set_state, thing.get_state(legacy=False))
        case np.random.Generator():
            return _undo_for(thing.bit_generator)
        case np.random.BitGenerator():
            return functools.partial(setattr, thing, "state", thing.state)
    return None


def _refill(entries: dict[Any, Any], old: dict[Any, Any]) -> None:
    """Not by way of `clear()`, after which Ctrl-C would leave the model empty."""
    for key in entries.keys() - old.keys():
        del entries[key]
    entries.update(old)
