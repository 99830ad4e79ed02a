"""A program as straight-line Python. For scalar code, a NumPy call per operation is too slow."""

from __future__ import annotations

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograd import ops
from autograd.compiler.generated import GeneratedCode
from autograd.compiler.program import (
    COMPARISONS,
    INFIX,
    Program,
    gated_mul,
    gather,
    nan_on_error,
    pack,
)
from autograd.derivatives.trees import Shape, shaped, slices, spread
from autograd.engine.operation import Op
from autograd.engine.primitives import Primitive

# Every back end's kernel takes a float or a contiguous array for each input leaf. It returns a
# tuple with the same for each output leaf, or None if a guard fails.
Kernel = Callable[..., Any]

DEEPEST_EXPRESSION = 12
_SELECTIONS = {ops.where: "({1} if {0} else {2})", gated_mul: "({1} * {2} if {0} else 0.0)"}


def interpreted(program: Program, outputs: Sequence[Shape]) -> Kernel:
    places = list(zip(slices(outputs), outputs, strict=True))

    def kernel(*leaves: Any) -> Any:
        flat = program.run(spread(leaves))
        return None if flat is None else tuple(shaped(flat[at], shape) for at, shape in places)

    return kernel


def straight_line(program: Program, inputs: Sequence[Shape], outputs: Sequence[Shape]) -> Kernel:
    """Python's own operators, with a slower twin for the calls on which they raise."""
    slow_twin = functools.cache(lambda: _Writer(program, None).kernel(inputs, outputs))
    return _Writer(program, slow_twin).kernel(inputs, outputs)


class _Writer:
    def __init__(self, program: Program, fallback: Callable[[], Kernel] | None) -> None:
        self.program, self.fallback = program, fallback
        self.generated = GeneratedCode()
        self.uses = program.uses()
        self.variables = {k: f"x{k}" for k in range(program.n_inputs)}
        self.free: list[str] = []  # reusing names keeps a call's floats few, and in the cache

    def kernel(self, inputs: Sequence[Shape], outputs: Sequence[Shape]) -> Kernel:
        leaves = ", ".join(f"a{n}" for n in range(len(inputs)))
        self.generated.add(f"def kernel({leaves}):", " try:")
        for n, (shape, at) in enumerate(zip(inputs, slices(inputs), strict=True)):
            names = ", ".join(f"x{k}" for k in range(at.start, at.stop))
            self.line(f"{names} = a{n}" if shape is None else f"[{names}] = a{n}.ravel().tolist()")
        self.body()
        results = []
        for shape, at in zip(outputs, slices(outputs), strict=True):
            numbers = ", ".join(map(self.read, self.program.outputs[at]))
            array = f"{self.generated.name(np.array)}([{numbers}], float)"
            reshape = "" if shape is None or len(shape) == 1 else f".reshape({shape})"
            results.append(f"{numbers if shape is None else array}{reshape}, ")
        self.line(f"return ({''.join(results)})")
        again = f"return {self.generated.name(self.fallback)}()({leaves})"
        self.generated.add(" except (ArithmeticError, ValueError):")
        self.line(again if self.fallback else "raise")
        return self.generated.function("kernel")

    def line(self, text: str) -> None:
        self.generated.add(f"  {text}")

    def body(self) -> None:
        guards, depths = set(self.program.guards), defaultdict[int, int](int)
        for k, (_, operands) in self.program.code.items():
            depth = 1 + max(map(depths.__getitem__, operands))
            if k in guards:
                self.line(f"if {self.condition(k)}: return None")
                self.variables[k] = "0.0"
                self.uses[k] = -1  # a literal, which is never to be reused as a name
            elif self.uses[k] == 1 and depth < DEEPEST_EXPRESSION:
                depths[k] = depth  # it is written out where it is used
            else:
                expression = self.read(k)
                self.variables[k] = self.free.pop() if self.free else f"v{k}"
                self.line(f"{self.variables[k]} = {expression}")

    def condition(self, k: int) -> str:
        if k in self.program.code and k not in self.variables:
            op, operands = self.program.code[k]
            if op in COMPARISONS:
                return f" {INFIX[op]} ".join(map(self.read, operands))
        return self.read(k)

    def read(self, k: int) -> str:
        if k in self.variables:
            self.uses[k] -= 1
            if self.uses[k] == 0:
                self.free.append(self.variables[k])
            return self.variables[k]
        if k in self.program.constants:
            number = self.program.constants[k]
            return f"({number!r})" if math.isfinite(number) else self.generated.name(number)
        op, operands = self.program.code[k]
        if op in COMPARISONS:
            return f"(1.0 if {self.condition(k)} else 0.0)"
        if op in _SELECTIONS:
            test, *choices = operands
            return _SELECTIONS[op].format(self.condition(test), *map(self.read, choices))
        return self.spelled(op, [self.read(j) for j in operands])

    def spelled(self, op: Op, words: list[str]) -> str:
        if op in INFIX and (op is not ops.div or self.fallback):
            return f"({words[0]} {INFIX[op]} {words[1]})"
        if op is ops.neg:
            return f"(-{words[0]})"
        if op is pack:  # Python builds a tuple of constants only once
            return f"({', '.join(words)},)"
        if op is gather:
            return f"{words[0]}[int({words[1]})]"
        if op is ops.dot and len(words) < 40:
            products = map("{} * {}".format, words, words[len(words) // 2 : -1])
            return f"({' + '.join([words[-1], *products])})"
        function = op.forward if self.fallback and type(op) is not Primitive else nan_on_error(op)
        return f"{self.generated.name(function)}({', '.join(words)})"
