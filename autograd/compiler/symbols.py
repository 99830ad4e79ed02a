"""Symbols: numbers that write down what is done to them.

Tracing runs the user's function, and the ordinary engine, with a `Symbol` wherever a float would
be. Each carries the float too, so that an `if` can be answered. The answer becomes a guard.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from autograd import ops
from autograd.compiler.program import (
    COMPARISONS,
    Instruction,
    Program,
    at_most,
    equal,
    gated_mul,
    less,
    needed,
    unequal,
)
from autograd.compiler.rewrites import REWRITES
from autograd.operands import SKIP, apply_to_others, as_number
from autograd.ops import Op
from autograd.primitives import Primitive
from autograd.scalar import Scalar
from autograd.value import Value


class NotTraceable(TypeError):
    """The function did something with a number that a program cannot repeat."""


class Tape:
    """The record of one trace."""

    def __init__(self, *, careful: bool = False) -> None:
        self.careful = careful  # the code may catch the errors that plain floats raise
        self.n_inputs = self.count = 0
        self.code: dict[int, Instruction] = {}
        self.constants: dict[int, float] = {}
        self.guards: dict[int, None] = {}
        self.known: dict[Any, Symbol] = {}  # so that a repeated instruction is recorded once
        self.repeatable = True  # whether the program will accept the inputs that it was traced on
        self.spoiled: str | None = None  # kept, since the function may swallow our error

    def inputs(self, numbers: Iterable[float]) -> list[Symbol]:
        symbols = [self._symbol(Symbol, float(number)) for number in numbers]
        self.n_inputs = self.count
        return symbols

    def symbol(self, x: Any) -> Symbol:
        """`x` itself, or the constant that stands for it."""
        if isinstance(x, Symbol):
            return x if x.tape is self else self.refuse("it kept a number from an earlier call")
        key = x if x and x == x else repr(x)  # 0.0 == −0.0, and NaN equals nothing
        if key not in self.known:
            self.known[key] = self._symbol(Symbol, x)
            self.constants[self.known[key].id] = x
        return self.known[key]

    def apply(self, op: Op, operands: Sequence[Any]) -> Any:
        for x in operands:
            if type(x) not in _TRACEABLE:
                if isinstance(x, Value):
                    return x._apply(op, operands)
                return apply_to_others(op, operands)
        rewrite = REWRITES.get(op)
        result = rewrite(*operands) if rewrite else None
        if result is None:
            result = self._record(op, operands)
        if type(op) is Primitive:
            self.require(result == result)
        elif self.careful and op in (ops.div, ops.mod, ops.floordiv, ops.power):
            self.require(abs(result) < math.inf)
        return result

    def _record(self, op: Op, operands: Sequence[Any]) -> Symbol:
        symbols = [x if type(x) is Symbol and x.tape is self else self.symbol(x) for x in operands]
        instruction = (op, *[x.id for x in symbols])
        result = self.known.get(instruction)
        if result is None:
            kind = Condition if op in COMPARISONS else Symbol
            result = self._symbol(kind, op(*[x.number for x in symbols]))
            result.op, result.operands = op, operands
            self.known[instruction] = result
            self.code[result.id] = instruction
        return result

    def _symbol(self, kind: type[Symbol], number: float) -> Symbol:
        symbol = kind()
        symbol.tape, symbol.id, symbol.number, symbol.op = self, self.count, number, None
        self.count += 1
        return symbol

    def require(self, condition: Condition | bool) -> None:
        """Let the program apply only where the condition holds."""
        if isinstance(condition, Condition):
            self.guards[(~condition).id] = None
            self.repeatable &= bool(condition.number)

    def refuse(self, reason: str) -> NoReturn:
        self.spoiled = self.spoiled or reason
        raise NotTraceable(reason)

    def program(self, results: Iterable[Any]) -> Program:
        outputs = [self.symbol(x).id for x in results]
        code = needed(self.code.items(), [*outputs, *self.guards])
        self.known.clear()  # symbols point at the tape, so this would be a large cycle
        return Program(self.n_inputs, self.constants, code, list(self.guards), outputs)


def _comparison(op: Op, *, swapped: bool = False) -> Callable[[Symbol, object], Any]:
    def compare(self: Symbol, other: object) -> Any:
        number = as_number(other)
        if number is None or isinstance(number, Value):
            return NotImplemented
        return self.tape.apply(op, (number, self) if swapped else (self, number))

    return compare


def _refusal(reason: str) -> Callable[..., NoReturn]:
    def refuse(self: Symbol, *args: Any) -> NoReturn:
        self.tape.refuse(reason)

    return refuse


class Symbol(Scalar):
    """A float, while its function is being traced."""

    __slots__ = ("id", "number", "op", "operands", "tape")
    id: int
    number: float
    op: Op | None
    operands: Sequence[Any]
    tape: Tape

    # Code that asks `isinstance(x, float)` must take the branch that a float would.
    __class__ = property(lambda self: float)

    def _apply(self, op: Op, operands: Sequence[Any]) -> Any:
        return self.tape.apply(op, operands)

    def _choose(self, a: Any, b: Any) -> Any:
        if a is SKIP or b is SKIP:
            return Gate(self != 0 if b is SKIP else self == 0)
        return ops.where(self, a, b)

    __lt__, __gt__ = _comparison(less), _comparison(less, swapped=True)
    __le__, __ge__ = _comparison(at_most), _comparison(at_most, swapped=True)
    __eq__, __ne__ = _comparison(equal), _comparison(unequal)

    def __bool__(self) -> bool:
        self.tape.require(self != 0 if self.number else self == 0)
        return bool(self.number)

    __float__ = __complex__ = _refusal(
        "it needs a real float, as math.exp and arrays of floats do (use autograd's functions, "
        "and dtype=object)"
    )
    __int__ = __index__ = __round__ = __floor__ = __ceil__ = __trunc__ = _refusal(
        "it rounds a traced number, or indexes with one"
    )
    __hash__ = _refusal("it uses a traced number as a key")
    __repr__ = __str__ = __format__ = _refusal("it turns a traced number into text")

    def __copy__(self, memo: object = None) -> Symbol:
        return self

    __deepcopy__ = __copy__


class Condition(Symbol):
    """The result of a comparison. It counts as 1 or 0, as a bool does."""

    __slots__ = ()
    __class__ = property(lambda self: bool)

    def __invert__(self) -> Any:
        return self == 0

    def __and__(self, other: Any) -> Any:
        return self * other != 0 if isinstance(other, Symbol) else self if other else False

    def __or__(self, other: Any) -> Any:
        return self + other != 0 if isinstance(other, Symbol) else True if other else self

    def __xor__(self, other: Any) -> Any:
        return self != other

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__


_TRACEABLE = {float, Symbol, Condition}


class Gate:
    """The slope of `where`, `relu` and their kin: 1 where `live`, and a skipped edge elsewhere.

    A slope of plain 0 would not do, since 0·inf is NaN. This is the traced form of `SKIP`.
    """

    def __init__(self, live: Symbol) -> None:
        self.live = live

    def __rmul__(self, upstream: Any) -> Gated:
        return Gated(ops.where(self.live, upstream, 0.0), self.live)


class Gated:
    """A gradient that flows only where `live` is not 0. Elsewhere `ungated` is 0."""

    __slots__ = ("live", "ungated")

    def __init__(self, ungated: Any, live: Symbol) -> None:
        self.ungated, self.live = ungated, live

    def __mul__(self, local: Any) -> Gated:
        if type(local) is Gate:
            both = ops.where(self.live, local.live, 0.0)
            return Gated(ops.where(local.live, self.ungated, 0.0), both)
        if type(local) is float and abs(local) == 1:
            return Gated(self.ungated * local, self.live)
        if type(self.ungated) in _TRACEABLE and type(local) in _TRACEABLE:
            return Gated(gated_mul(self.live, self.ungated, local), self.live)
        return Gated(ops.where(self.live, self.ungated * local, 0.0), self.live)

    def __add__(self, other: Any) -> Any:
        if type(other) is not Gated:
            return self.ungated + other
        # Gates are never negative, so their sum is their "or".
        either = self.live if self.live is other.live else self.live + other.live
        return Gated(self.ungated + other.ungated, either)

    def __radd__(self, other: Any) -> Any:
        return other + self.ungated
