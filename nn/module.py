"""`Module`: anything that holds parameters."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Mapping
from types import SimpleNamespace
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
        return list(find_parameters(self))

    def zero_grad(self) -> None:
        """Clear the gradients, which `backward()` would otherwise add to."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


def find_parameters(module: Module) -> dict[Value, Path]:
    """Each leaf, with the attribute names, keys and indices that lead to it."""
    return {x: path for x, path in _search(module) if isinstance(x, Value) and x.op is None}


def submodules(module: Module) -> list[Module]:
    """The module itself and those inside it."""
    return [x for x, _ in _search(module) if isinstance(x, Module)]


def _search(module: Module) -> list[tuple[Any, Path]]:
    found: dict[int, tuple[Any, Path]] = {id(module): (module, ())}

    def visit(holder: Any, path: Path) -> None:
        for key, item in _contents(holder):
            if type(item) is not float and id(item) not in found:
                found[id(item)] = item, (*path, key)
                if not isinstance(item, Value):
                    visit(item, (*path, key))

    visit(module, ())
    return list(found.values())


def _contents(holder: Any) -> Any:
    if isinstance(holder, Module | SimpleNamespace):
        return vars(holder).items()
    if dataclasses.is_dataclass(holder) and not isinstance(holder, type):
        return [(f.name, getattr(holder, f.name, None)) for f in dataclasses.fields(holder)]
    if isinstance(holder, Mapping):
        return holder.items()
    if isinstance(holder, list | tuple | deque):
        return enumerate(holder)
    if getattr(holder, "dtype", None) == "O" and hasattr(holder, "flat"):
        return enumerate(holder.flat)  # a NumPy array of Values
    return ()
