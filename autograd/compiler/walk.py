"""The search for all that a function can read besides its arguments.

It covers globals, closure cells, defaults, and the attributes, containers, arrays and `Value`s
behind them. It stops at libraries' classes and globals, and in a module or a class it follows only
the names that the code mentions.
"""

from __future__ import annotations

import contextlib
import contextvars
import ctypes
import dis
import functools
import gc
import io
import logging
import operator
import random
import sys
import sysconfig
import types
import weakref
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from autograd.ops import Op
from autograd.primitives import Primitive
from autograd.value import Value

# The commonest tests, which machine code can make too.
ITEM_IS, IS_ABSENT = "{}[{}] is {}", "{1} not in {0}"
CELL_IS, CODE_IS = "{}.cell_contents is {}", "{}.__code__ is {}"
DEFAULTS_ARE = "{}.__defaults__ is {}"

MISSING = object()
LONG = 48
_PLAIN = {float, int, bool, str, bytes, complex, range, type(None)}
_NOT_STATE = (np.generic, np.dtype, Op, io.IOBase, logging.Logger, types.CodeType)
_RANDOM = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_NEW_RANDOMNESS = {"default_rng", "RandomState", "Random", "SystemRandom", "urandom", "secrets"}
_ONLY_ON_FLOATS = {"nan_to_num", "logical_and", "logical_or"}  # on objects they differ, silently
_NEVER_THE_USERS = {"numpy", "scipy", "pandas", "sklearn", "matplotlib", "torch", "jax"}
_ANY_NAME = {"getattr", "hasattr", "vars", "globals", "eval", "__dict__"}
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__"}
_NEVER_CALLED = {"__repr__", "__str__"}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


class Walk:
    """One search from the roots, which passes over the `Value`s in `traced`."""

    def __init__(self, roots: list[Any], traced: Collection[Value]) -> None:
        self.probes: list[tuple[str, str, tuple[Any, ...]]] = []  # a name, a test, what it reads
        self.containers: list[tuple[str, Collection[Any], tuple[Any, ...]]] = []
        self.generators: list[Any] = [random, np.random]
        self.obstacle: str | None = None  # what makes tracing unsafe, whatever a run shows
        self.todo: list[tuple[str, Any]] = [("its own object", root) for root in roots]
        self.seen: dict[int, Any] = {id(value): value for value in traced}
        self.values: list[Value] = []
        self.names: set[str] = set()  # every name that the code so far mentions
        self.follows_any_name = False
        self.unfollowed: dict[int, tuple[Mapping[str, Any], set[str], bool]] = {}
        # The function's own package counts as the user's code, even if pip installed it.
        self.own = {_package(getattr(getattr(r, "func", r), "__module__", "")) for r in roots}
        self.own -= _NEVER_THE_USERS
        self.looked_up: set[tuple[int, str]] = set()
        self.run()

    def run(self) -> None:
        while self.todo:
            while self.todo:
                name, item = self.todo.pop()
                if id(item) not in self.seen:
                    self.seen[id(item)] = item
                    self.visit(name, item)
            self.follow_mentioned_names()
        if self.values:
            numbers = [x for value in self.values for x in (value.data, value.grad)]
            self.probe("a Value", "{}({}, {})", _same_values, self.values, numbers)

    def reach(self, name: str, items: Iterable[Any]) -> None:
        seen = self.seen
        self.todo += [(name, x) for x in items if type(x) not in _PLAIN and id(x) not in seen]

    def probe(self, name: str, test: str, *objects: Any) -> None:
        self.probes.append((name, test, objects))

    def visit(self, name: str, item: Any) -> None:
        if type(item) is Value:
            self.values.append(item)
        elif isinstance(item, types.FunctionType):
            self.visit_function(item)
        elif isinstance(item, types.ModuleType):
            if not self.is_library(item.__name__):
                self.visit_namespace(item)
        elif isinstance(item, type):
            self.visit_class(item, constructed=True)
        elif isinstance(item, Primitive):
            self.reach(name, item.given)
        elif isinstance(item, random.SystemRandom):
            self.obstacle = "it draws random numbers"
        elif isinstance(item, _RANDOM):
            self.generators.append(item)
        elif isinstance(item, _NOT_STATE):
            return
        elif hasattr(type(item), "_outer_state"):  # our own caches say what lies behind them
            self.reach(name, item._outer_state())
        elif isinstance(item, Iterator):
            self.obstacle = f"it can reach an iterator, {name}, which a call may use up"
        elif _is_routine(item):
            self.reach(
                name, [getattr(item, a, None) for a in ("__self__", "__func__", "__wrapped__")]
            )
        elif isinstance(item, operator.attrgetter | operator.methodcaller):
            self.follows_any_name = True
        elif isinstance(item, contextvars.ContextVar):
            self.probe(name, "{0}.get({1}) is {2}", item, MISSING, item.get(MISSING))
            self.reach(name, [item.get(None)])
        elif isinstance(item, np.ufunc):  # it may be the user's, from np.frompyfunc
            self.reach(name, [x for x in gc.get_referents(item) if type(x) is not dict])
        elif isinstance(item, weakref.ref):
            self.reach(name, [item()])
        else:
            self.visit_object(name, item)

    def visit_object(self, name: str, item: Any) -> None:
        if _package(type(item).__module__) == "pandas" and hasattr(item, "equals"):
            # Merely reading a table changes its inner bookkeeping, so compare the contents.
            self.probe(name, "{}.equals({})", item, item.copy())
            self.reach(name, [getattr(item, "attrs", None)])
            return
        if isinstance(item, np.ndarray):
            test, contents = "{0}({1}) == {2} and {1}.shape == {3}", np.ndarray.tobytes
            self.probe(name, test, contents, item, contents(item), item.shape)
            self.reach(name, item.flat if item.dtype == object else ())
        elif isinstance(item, dict):
            self.visit_dict(name, item)
        elif isinstance(item, list | set | deque):
            self.visit_container(name, item)
        else:
            with contextlib.suppress(TypeError, ValueError):
                self.probe(name, "bytes({}) == {}", item, bytes(memoryview(item)))
            self.reach(name, [x for x in gc.get_referents(item) if not _is_namespace(x, item)])
        if isinstance(attributes := getattr(item, "__dict__", None), dict):
            self.seen[id(attributes)] = attributes
            self.visit_dict(f"an attribute of {type(item).__name__}", attributes)
        self.visit_slots(item)
        self.visit_class(type(item), constructed=False)

    def visit_slots(self, item: Any) -> None:
        for cls in type(item).__mro__:
            for slot, member in vars(cls).items() if "__slots__" in vars(cls) else ():
                if isinstance(member, types.MemberDescriptorType):
                    content = getattr(item, slot, MISSING)
                    self.probe(slot, "getattr({}, {}, {}) is {}", item, slot, MISSING, content)

    def visit_dict(self, name: str, item: dict[Any, Any]) -> None:
        if self.is_small(item) and all(type(key) is str for key in item):
            self.probe(name, "tuple({}) == {}", item, tuple(item))
            for key in item:
                self.look_up(item, key)
        else:
            self.visit_container(name, item.keys())
            self.visit_container(name, item.values())

    def is_small(self, item: Collection[Any]) -> bool:
        """A few items are quicker to test one by one than to put through a general loop."""
        return type(item) in (dict, list) and len(item) <= 8 and len(self.probes) < 100

    def visit_container(self, name: str, view: Collection[Any]) -> None:
        snapshot = tuple(view)
        if self.is_small(view):
            self.probe(name, "len({}) == {}", view, len(view))
            for k, x in enumerate(snapshot):
                self.probe(name, ITEM_IS, view, k, x)
        elif len(snapshot) < LONG:
            self.containers.append((name, view, snapshot))
        else:  # the snapshot keeps its items alive, so their addresses cannot be reused
            self.probe(name, "{0}({1}) == {2}", _addresses, view, _addresses(snapshot), snapshot)
        self.reach(name, snapshot)

    def visit_class(self, cls: type, *, constructed: bool) -> None:
        for base in cls.__mro__[:-1]:
            if self.is_library(base.__module__):
                continue
            if id(base) not in self.unfollowed:
                self.visit_namespace(base)
                # A library's base class may call methods that the user's class defines.
                parents = [each for each in base.__mro__ if self.is_library(each.__module__)]
                for method in chain.from_iterable(vars(each).values() for each in parents):
                    self.names.update(getattr(getattr(method, "__code__", None), "co_names", ()))
            if constructed:
                self.reach(base.__name__, [vars(base).get(name) for name in _CONSTRUCTORS])

    def visit_namespace(self, owner: type | types.ModuleType) -> None:
        namespace = vars(owner)
        self.unfollowed[id(owner)] = namespace, set(namespace), isinstance(owner, type)
        self.probe(owner.__name__, "len({}) == {}", namespace, len(namespace))

    def follow_mentioned_names(self) -> None:
        for namespace, waiting, is_class in list(self.unfollowed.values()):
            for name in sorted(waiting):
                if name.startswith("__") and name.endswith("__"):
                    wanted = is_class and name not in _CONSTRUCTORS | _NEVER_CALLED
                    wanted = wanted and isinstance(namespace[name], types.FunctionType)
                else:
                    wanted = self.follows_any_name or name in self.names
                if wanted:
                    waiting.remove(name)
                    self.look_up(namespace, name)

    def look_up(self, namespace: Mapping[str, Any], name: str) -> None:
        if name in namespace:
            self.probe(name, ITEM_IS, namespace, name, namespace[name])
            self.reach(name, [namespace[name]])
        else:  # a builtin, unless someone defines it
            self.probe(name, IS_ABSENT, namespace, name)

    def visit_function(self, f: types.FunctionType) -> None:
        is_users = not self.is_library(f.__globals__.get("__name__", ""))
        for name, cell in zip(f.__code__.co_freevars, f.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # the cell is still empty
                if name != "__class__":
                    self.reach(name, [cell.cell_contents])
                if is_users:
                    self.probe(name, CELL_IS, cell, cell.cell_contents)
        if not is_users:
            return
        self.probe(f.__name__, CODE_IS, f, f.__code__)
        if f.__defaults__:
            self.probe(f.__name__, DEFAULTS_ARE, f, f.__defaults__)
        self.reach(f"a default of {f.__name__}", [f.__defaults__, f.__kwdefaults__])
        reading = _read(f.__code__)
        self.names |= reading.names
        self.follows_any_name |= not _ANY_NAME.isdisjoint(reading.names)
        if vars(f) or self.follows_any_name:
            self.reach(f"an attribute of {f.__name__}", [vars(f)])
        for name in _ONLY_ON_FLOATS & reading.names:
            self.obstacle = f"{name} needs real floats"
        if not _NEW_RANDOMNESS.isdisjoint(reading.names):
            self.obstacle = "it makes a generator of random numbers"
        for name in f.__globals__ if {"globals", "eval"} & reading.names else reading.globals:
            if (id(f.__globals__), name) not in self.looked_up and not name.startswith("__"):
                self.looked_up.add((id(f.__globals__), name))
                self.look_up(f.__globals__, name)
        package = f.__globals__.get("__package__")
        for name in reading.imports:
            spellings = name, _package(name), f"{package}.{name}".rstrip(".")
            self.reach(name, [sys.modules.get(spelling) for spelling in spellings])

    def is_library(self, module: str | None) -> bool:
        package = _package(module)
        if package in ("autograd", "nn"):
            return True
        path = getattr(sys.modules.get(package), "__file__", None) or ""
        if package in sys.stdlib_module_names:
            return not path.endswith(".py") or path.startswith(_STANDARD_LIBRARY)
        return package not in self.own and ("site-packages" in path or "dist-packages" in path)


class _Reading(NamedTuple):
    names: frozenset[str]
    globals: tuple[str, ...]
    imports: tuple[str, ...]


@functools.lru_cache(maxsize=512)
def _read(code: types.CodeType) -> _Reading:
    """What a function's code mentions, with the functions and comprehensions inside it."""
    codes = [code]
    for each in codes:
        codes += [inner for inner in each.co_consts if isinstance(inner, types.CodeType)]
    instructions = [i for each in codes for i in dis.get_instructions(each)]
    catches = {"except" for i in instructions if i.opname == "PUSH_EXC_INFO"}
    return _Reading(
        frozenset(name for each in codes for name in each.co_names) | catches,
        tuple(i.argval for i in instructions if i.opname.endswith(("_GLOBAL", "LOAD_NAME"))),
        tuple(i.argval for i in instructions if i.opname == "IMPORT_NAME"),
    )


def _addresses(items: Iterable[Any]) -> bytes:
    """The identity of every item at once, which is ten times as quick as comparing each."""
    together = tuple(items)
    return ctypes.string_at(id(together) + tuple.__basicsize__, len(together) * tuple.__itemsize__)


def _package(module: str | None) -> str:
    return str(module).partition(".")[0]


def _is_routine(item: Any) -> bool:
    kinds = types.MethodType, types.BuiltinFunctionType, type(_read), type(np.sum)
    return isinstance(item, kinds) or "cython_function" in type(item).__name__


def _is_namespace(referent: Any, owner: Any) -> bool:
    """An object's class, and its own or a module's attributes, have their own ways in."""
    if referent is type(owner) or referent is getattr(owner, "__dict__", MISSING):
        return True
    return type(referent) is dict and "__spec__" in referent


def _same_values(values: list[Value], numbers: list[Any]) -> bool:
    now = chain.from_iterable(map(operator.attrgetter("data", "grad"), values))
    return all(map(operator.is_, now, numbers))
