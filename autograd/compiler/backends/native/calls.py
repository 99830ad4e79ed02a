"""A function without rows: Python's numbers in, the program, and Python's numbers out."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from autograd.compiler.backends.native.instructions import apply, has_instructions
from autograd.compiler.backends.native.ir import INT, INT32, POINTER, VOID, IRFunction, Reg
from autograd.compiler.backends.native.module import Entry, IRModule, call_python, copy
from autograd.compiler.backends.native.steps import Loops, NativeWorkspace
from autograd.compiler.backends.native.tables import ScalarTables
from autograd.compiler.backends.numpy.steps import Pool
from autograd.compiler.backends.python import Kernel
from autograd.compiler.passes.plan import Plan
from autograd.compiler.program import Program, TableOp, gather, nan_on_error
from autograd.derivatives.trees import Shape, slices

PIECE = 1000  # LLVM's time grows faster than a function's length, so long programs come in pieces
MOST_ON_STACK = 2048
FAILED = 1  # a piece's status when a guard fails. It is −1 when Python raised.


def scalar_kernel(program: Program, inputs: Sequence[Shape], outputs: Sequence[Shape]) -> Kernel:
    """Straight-line code. Memory holds the inputs, the outputs, and what passes between pieces."""
    module = IRModule()
    body, size = body_of(module, program)
    entry = module.entry()
    arrays = _arrays(entry, inputs, 0)
    on_stack = size <= MOST_ON_STACK
    if on_stack:
        memory = entry.allocate(f"[{size} x double]")
    else:
        memory = entry.call("PyMem_Malloc", POINTER, size * 8)
        with entry.when(memory.eq(0)):
            entry.ret(entry.call("PyErr_NoMemory", POINTER))

    def release() -> None:
        if not on_stack:
            entry.call("PyMem_Free", VOID, memory)

    _copy_in(entry, memory, inputs, arrays, 0)
    status = entry.call(body.name, INT, memory)
    _finish(entry, status, memory.at(program.n_inputs), outputs, release)
    return module.compile(optimise=False).builtin(entry)


def body_of(module: IRModule, program: Program) -> tuple[IRFunction, int]:
    """A function that runs the program on a stretch of memory, and how many doubles that holds."""
    order = list(program.code)
    pieces = [order[start : start + PIECE] for start in range(0, len(order), PIECE)]
    piece_of = {k: n for n, piece in enumerate(pieces) for k in piece}
    slots = {k: k for k in range(program.n_inputs)}
    tables = ScalarTables(program, program.n_inputs + len(program.outputs))
    free = itertools.count(tables.end)
    for k, (_, operands) in program.code.items():
        for j in operands:
            if piece_of.get(j, piece_of[k]) != piece_of[k] and j not in slots:
                slots[j] = next(free)
    results: dict[int, list[int]] = {}
    for n, k in enumerate(program.outputs):
        results.setdefault(k, []).append(program.n_inputs + n)

    body, guards = module.function(INT, [POINTER]), set(program.guards)
    as_they_are = [k for k in results if k not in piece_of]  # inputs and constants
    pieces += [as_they_are[start : start + PIECE] for start in range(0, len(as_they_are), PIECE)]
    for piece in pieces:
        fn = module.function(INT, [POINTER], noalias=1)
        _write_piece(fn, program, piece, slots, results, guards, tables)
        status = body.call(fn.name, INT, body.args[0])
        body.return_if(status.ne(0), status)
    body.ret(0)
    return body, max(next(free), 1)


def _write_piece(
    fn: IRFunction,
    program: Program,
    piece: list[int],
    slots: dict[int, int],
    results: dict[int, list[int]],
    guards: set[int],
    tables: ScalarTables,
) -> None:
    memory, regs = fn.args[0], dict[int, Reg]()

    def read(k: int) -> Reg:
        if k in program.constants:
            return fn.constant(program.constants[k])
        return regs[k] if k in regs else memory.at(slots[k]).load()

    for k in piece:
        if k in program.code:
            op, ids = program.code[k]
            if has_instructions(op):
                regs[k] = apply(op, [read(j) for j in ids])
            elif op is gather:
                regs[k] = tables.table(memory, ids[0]).gather(read(ids[1]))
            elif type(op) is TableOp:
                tables.fill(memory, k, read)
                continue
            else:
                function = fn.python_object(nan_on_error(op))
                regs[k] = call_python(fn, function, [read(j).number() for j in ids])
            if k in slots:
                memory.at(slots[k]).store(regs[k].number())
            if k in guards:
                fn.return_if(regs[k].truth(), FAILED)
        for slot in results.get(k, ()):
            memory.at(slot).store(read(k).number())
    fn.ret(0)


def wide_kernel(plan: Plan, inputs: Sequence[Shape], outputs: Sequence[Shape]) -> Kernel:
    """Loops over the steps of a plan, on a workspace that already holds its constants."""
    module = IRModule()
    loops = Loops(module, plan, block=0)
    before = loops.shared_phase()
    entry = module.entry()
    memory, arrays = entry.array_argument(0), _arrays(entry, inputs, 2)
    _copy_in(entry, memory, inputs, arrays, 2)
    status = entry.call(before.name, INT, memory, entry.argument(1))
    if plan.failed:
        status = (status.eq(0) & memory.at(plan.failed.start).load().truth()).select(FAILED, status)
    _finish(entry, status, memory.at(plan.outputs.start), outputs, lambda: None)
    run = module.compile().builtin(entry)
    workspaces = Pool(functools.partial(NativeWorkspace, plan, loops.layout))

    def kernel(*leaves: Any) -> Any:
        with workspaces.take() as space:
            return run(space.memory, space.callback, *leaves)

    return kernel


def _arrays(entry: Entry, shapes: Sequence[Shape], first: int) -> dict[int, Reg]:
    places = [n for n, shape in enumerate(shapes) if shape is not None]
    return {n: entry.address_of(entry.argument(first + n)) for n in places}


def _leaves(fn: IRFunction, shapes: Sequence[Shape]) -> Iterator[tuple[Any, Reg | int, Shape]]:
    """Each leaf's position, first slot and shape. A long run of floats becomes a loop."""
    places = slices(shapes)
    for shape, run in itertools.groupby(range(len(shapes)), shapes.__getitem__):
        positions = list(run)
        if shape is None and len(positions) > 16:
            offset = places[positions[0]].start - positions[0]
            yield from ((n, n + offset, None) for n in fn.range(positions[0], positions[-1] + 1))
        else:
            yield from ((n, places[n].start, shape) for n in positions)


def _copy_in(
    entry: Entry, memory: Reg, shapes: Sequence[Shape], arrays: dict[int, Reg], first: int
) -> None:
    for n, slot, shape in _leaves(entry, shapes):
        if shape is None:
            memory.at(slot).store(entry.float_argument(n + first))
        else:
            copy(memory.at(slot), arrays[n], math.prod(shape))


def _finish(
    entry: Entry, status: Reg, numbers: Reg, shapes: Sequence[Shape], release: Callable[[], None]
) -> None:
    """Return None if a guard failed, and otherwise a tuple of new floats and arrays."""

    def leave_if(condition: Reg, result: Callable[[], Reg | int]) -> None:
        with entry.when(condition):
            release()
            entry.ret(result())

    def give_up() -> int:
        entry.call("Py_DecRef", VOID, result)
        return 0

    leave_if(status < 0, lambda: 0)
    leave_if(status > 0, entry.none)
    result = entry.call("PyTuple_New", POINTER, len(shapes))
    leave_if(result.eq(0), lambda: 0)
    for n, slot, shape in _leaves(entry, shapes):
        if shape is None:
            item = entry.call("PyFloat_FromDouble", POINTER, numbers.at(slot).load())
        else:
            empty = entry.python_object(functools.partial(np.empty, shape))
            item = entry.call("PyObject_CallNoArgs", POINTER, empty)
        leave_if(item.eq(0), give_up)
        entry.call("PyTuple_SetItem", INT32, result, n, item)
        if shape is not None:
            copy(entry.address_of(item), numbers.at(slot), math.prod(shape))
    release()
    entry.ret(result)
