"""`Module`: anything that holds parameters."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from autograd import Value

Path = tuple[Any, ...]


class Module:
    """Subclass this, keep `Value`s or other modules in attributes, and define `__call__`.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(2), Value(1)
    ...     def __call__(self, x):
    ...         return self.slope * x[0] + self.offset
    >>> [p.data for p in Line().parameters()]
    [2.0, 1.0]
    """

    # `fit` and `predict` keep their compiled programs in a slot, so that copies leave them behind.
    __slots__ = ("__dict__", "__weakref__", "_programs")

    def __call__(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a __call__(self, x) method.")

    def parameters(self) -> list[Value]:
        """Each leaf `Value` in the attributes, once, in the order of assignment."""
        return list(Search(self).parameters)

    def zero_grad(self) -> None:
        """Clear the gradients, which `backward()` would otherwise add to."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


class Search:
    """All that a module holds, each thing once, in the order of assignment."""

    def __init__(self, module: Module) -> None:
        # Each leaf has the names and keys that lead to it or, in a list, to that list.
        self.parameters: dict[Value, Path] = {}
        self.holders: dict[int, Any] = {}
        self._visit(module, ())

    def _visit(self, holder: Any, path: Path) -> None:
        self.holders[id(holder)] = holder
        contents = _contents(holder)
        is_sequence = isinstance(contents, enumerate)
        for key, item in contents:
            if isinstance(item, Value):
                if item.op is None and item not in self.parameters:
                    self.parameters[item] = path if is_sequence else (*path, key)
            elif not isinstance(item, float | int | str | None) and id(item) not in self.holders:
                self._visit(item, (*path, key))


def _contents(holder: Any) -> Any:
    if isinstance(holder, Module):
        return vars(holder).items()
    if dataclasses.is_dataclass(holder) and not isinstance(holder, type):
        return [(f.name, getattr(holder, f.name, None)) for f in dataclasses.fields(holder)]
    if isinstance(holder, Mapping):
        return holder.items()
    if isinstance(holder, list | tuple | deque):
        return enumerate(holder)
    if getattr(holder, "dtype", None) == "O" and hasattr(holder, "flat"):  # an array of Values
        return enumerate(holder if holder.ndim else holder.flat)
    # A block that is no Module, but plainly holds some, would otherwise go untrained.
    attributes = {} if isinstance(holder, type | ModuleType) else getattr(holder, "__dict__", {})
    return attributes.items() if any(map(_is_trainable, attributes.values())) else ()


def _is_trainable(item: Any) -> bool:
    while isinstance(item, list | tuple) and item and item[0] is not item:
        item = item[0]
    return isinstance(item, Module | Value)
