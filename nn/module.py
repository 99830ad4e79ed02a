"""`Module`: anything that holds parameters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from autograd import Value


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


def find_parameters(module: Module) -> dict[Value, tuple[Any, ...]]:
    """Each leaf, with the attribute names, keys and indices that lead to it."""
    found: dict[Value, tuple[Any, ...]] = {}
    visited: set[int] = set()

    def visit(holder: Any, path: tuple[Any, ...]) -> None:
        for key, item in _contents(holder):
            if isinstance(item, Value):
                if item.op is None and item not in found:
                    found[item] = (*path, key)
            elif id(item) not in visited:
                visited.add(id(item))
                visit(item, (*path, key))

    visited.add(id(module))
    visit(module, ())
    return found


def _contents(holder: Any) -> Any:
    if isinstance(holder, Module):
        return vars(holder).items()
    if isinstance(holder, Mapping):
        return holder.items()
    if isinstance(holder, list | tuple):
        return enumerate(holder)
    if getattr(holder, "dtype", None) == "O" and hasattr(holder, "flat"):
        return enumerate(holder.flat)  # a NumPy array of Values
    return ()
