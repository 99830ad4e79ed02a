"""`LongArray`: the per-step results of a long scan, or long data under `jit`.

An object for each of 100,000 numbers would cost far more than the loop that made them. So
arithmetic on one is only noted down, and its sum is one more loop. For anything else it turns
into an ordinary array of ours, which is always right.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from autograd.compiler.runtime.loops.job import ScanJob, stacked
from autograd.compiler.runtime.loops.looping import SHORT, loop
from autograd.compiler.runtime.loops.stacks import Stack, stack_of
from autograd.compiler.trace.symbols import Symbol
from autograd.compiler.trace.typed import dtype_of
from autograd.derivatives.trees import flatten
from autograd.engine.hooks import Deferred
from autograd.engine.operands import Operand
from autograd.engine.value_array import Mask

MOST_SPREAD = 2000  # numbers with no gradient, from which plain Python beats a traced program
_ROW_BY_ROW = np.where, np.clip, np.nan_to_num
_KNOWN = Operand, float, int, np.generic, np.ndarray, Mask, type(None)


def handed_out(stack: Any) -> Any:
    """A plain array, unless it has a gradient or is being traced."""
    if type(stack) is not Stack:
        return stack
    if stack.node is None and not isinstance(stack.numbers, Symbol):
        return stack.numbers.reshape(stack.shape).astype(stack.dtype, copy=False)
    return LongArray(stack)


class LongArray(Deferred, NDArrayOperatorsMixin):
    """A stack, or a function of one row of each operand that is a `LongArray` too."""

    __array_priority__ = 2.0

    def __init__(self, source: Stack | Callable[..., Any], operands: Sequence[Any] = ()) -> None:
        self._source, self._operands = source, operands
        self._spread: Any = None  # the ordinary array, which from then on stands for it
        self._is_shared = False
        if isinstance(source, Stack):
            self.shape, self.dtype = source.shape, source.dtype
        else:
            self._first = source(*[x._first if type(x) is LongArray else x for x in operands])
            length = next(len(x) for x in operands if type(x) is LongArray)
            self.shape, self.dtype = (length, *np.shape(self._first)), dtype_of(self._first)
        self.ndim, self.size = len(self.shape), int(np.prod(self.shape))

    @functools.cached_property
    def _first(self) -> Any:
        """The first row, on which each new function is tried at once."""
        return self[0]

    def _outer_state(self) -> list[Any]:
        return []

    # Row by row

    def _parts(self) -> list[LongArray]:
        """All that it is made from and then itself, each once and after its own operands."""
        found: dict[int, LongArray] = {}
        waiting = [self]
        while waiting:
            operands = [x for x in waiting[-1]._operands if type(x) is LongArray]
            if new := [x for x in operands if id(x) not in found]:
                waiting += new
            else:
                found.setdefault(id(waiting[-1]), waiting.pop())
        return list(found.values())

    def _by_rows(self) -> tuple[list[Stack], Callable[[Sequence[Any]], Any]]:
        """Its stacks, and the function from a row of each to its own row."""
        parts = self._parts()

        def own_row(rows: Sequence[Any]) -> Any:
            given, known = iter(rows), dict[int, Any]()
            for part in parts:
                if isinstance(part._source, Stack):
                    known[id(part)] = next(given)
                else:
                    known[id(part)] = part._source(*[known.get(id(x), x) for x in part._operands])
            return known[id(self)]

        return [part._source for part in parts if isinstance(part._source, Stack)], own_row

    def _rows(self, steps: Sequence[int]) -> list[Any]:
        stacks, own_row = self._by_rows()
        return [own_row([stack.row(t) for stack in stacks]) for t in steps]

    @property
    def stack(self) -> Stack:
        if self._spread is not None:
            return stack_of(self._spread)
        if not isinstance(self._source, Stack):
            stacks, own_row = self._by_rows()
            ys = loop(ScanJob(lambda _, rows: (None, own_row(rows)), None, stacks, len(self)))[1]
            self._source, self._operands = ys if type(ys) is Stack else stack_of(ys), ()
        return self._source

    def split(self) -> tuple[Any, Any]:
        stack = self.stack
        return stack.node, handed_out(stack.detached())

    def map(self, function: Callable[..., Any], *operands: Any) -> Any:
        """`function`, which works on each element, of these, of which this is one."""
        operands = tuple([np.asarray(x) if type(x) is list else x for x in operands])
        if not all(map(self._lines_up, operands)):
            return function(*_ordinary(operands))
        return LongArray(function, list(map(self._operand, operands)))

    def _lines_up(self, x: Any) -> bool:
        if type(x) is LongArray:
            return x._spread is None and (x.ndim, len(x)) == (self.ndim, len(self))
        if not isinstance(x, _KNOWN) or hasattr(x, "mask"):
            return False
        return np.ndim(x) < self.ndim or (np.ndim(x) == self.ndim and len(x) in (1, len(self)))  # type: ignore[arg-type]

    def _operand(self, x: Any) -> Any:
        """Copies, since the caller may write to an array before we get round to reading it."""
        if type(x) is LongArray:
            return x
        if not isinstance(x, np.ndarray | Mask):
            return x
        if x.ndim < self.ndim or len(x) == 1:
            return (x if x.ndim < self.ndim else x[0]).copy()
        return LongArray(stack_of(x))

    # Sums

    def sum(self, axis: Any = None, **options: Any) -> Any:
        if options or self._spread is not None or not isinstance(axis, int | None):
            return np.sum(self.spread(), axis, **options)
        if axis is not None and (axis := range(self.ndim)[axis]) > 0:
            return LongArray(lambda row: np.sum(row, axis - 1), [self])
        totals = self.stack.summed()
        totals.dtype = np.promote_types(self.dtype, int)
        return np.sum(totals.row(0)) if axis is None and self.ndim > 1 else totals.row(0)

    def mean(self, axis: Any = None, **options: Any) -> Any:
        if options or not isinstance(axis, int | None):
            return np.mean(self.spread(), axis, **options)
        return self.sum(axis) / (self.size if axis is None else self.shape[axis])

    def var(self, axis: Any = None, *, ddof: float = 0, **options: Any) -> Any:
        if options or axis not in (None, 0):
            return np.var(self.spread(), axis, ddof=ddof, **options)
        count = self.size if axis is None else len(self)
        return ((self - self.mean(axis)) ** 2).sum(axis) / (count - ddof)

    def std(self, *args: Any, **options: Any) -> Any:
        return np.sqrt(self.var(*args, **options))

    def _product(self, a: Any, b: Any) -> Any:
        if np.ndim(a) == np.ndim(b) == 1 and len(a) == len(b):
            return (a * b).sum()
        is_matrix = a is self and self._spread is None and self.ndim == 2
        if is_matrix and isinstance(b, np.ndarray) and b.ndim in (1, 2):
            return LongArray(np.matmul, [self, b.copy()])
        return NotImplemented

    # NumPy's ways in

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options:
            if ufunc is np.matmul and (found := self._product(*inputs)) is not NotImplemented:
                return found
            if ufunc.signature is None and ufunc.nout == 1:
                return self.map(ufunc, *inputs)
        result = getattr(ufunc, method)(*_ordinary(inputs), **_ordinary(options))
        return self if options.get("out", [None])[0] is self else result

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function in (np.sum, np.mean, np.var, np.std) and args[0] is self and len(args) < 3:
            return getattr(self, function.__name__)(*args[1:], **kwargs)
        if function in (np.shape, np.ndim, np.size) and len(args) == 1 and not kwargs:
            return getattr(self, function.__name__)
        if (
            function is np.dot
            and not kwargs
            and (found := self._product(*args)) is not NotImplemented
        ):
            return found
        if (
            function in _ROW_BY_ROW
            and not kwargs
            and len(args) == (1 if function is np.nan_to_num else 3)
        ):
            return self.map(function, *args)
        return function(*_ordinary(args), **_ordinary(kwargs))

    def __getitem__(self, index: Any) -> Any:
        first, *rest = index if type(index) is tuple and index else (index,)
        if self._spread is not None or not all(isinstance(x, int | slice) for x in rest):
            return self.spread()[_ordinary(index)]
        if isinstance(first, slice):
            part = self._sliced(first)
            if type(part) is LongArray and rest:
                part = LongArray(lambda row: row[tuple(rest)], [part])
                part._is_shared = self._is_shared = True
                return part
            return part[(slice(None), *rest)] if rest else part
        if type(first) is int or isinstance(first, np.integer):
            row = self._rows([range(len(self))[first]])[0]
            return row[tuple(rest)] if rest else self._read_only(row)
        is_list = type(first) is np.ndarray and first.dtype.kind in "iu" and first.ndim == 1
        if is_list and len(first) and all(type(x) is slice for x in rest):
            return stacked(self._rows(np.arange(len(self))[first].tolist()))[(slice(None), *rest)]
        return self.spread()[_ordinary(index)]

    def _sliced(self, rows: slice) -> Any:
        steps = range(len(self))[rows]
        if len(steps) == len(self) and steps.step == 1:
            return self
        if not steps:
            return np.empty((0, *self.shape[1:]), self.dtype)
        if len(steps) <= SHORT:
            return self._read_only(stacked(self._rows(steps)))
        part = handed_out(self.stack.sliced(rows))
        if type(part) is LongArray:
            part._is_shared = self._is_shared = True
        return self._read_only(part)

    def _read_only(self, part: Any) -> Any:
        """NumPy's would be a view, and a write to either would show in both."""
        if isinstance(part, np.ndarray):
            part.flags.writeable, self._is_shared = False, True
        return part

    # As an ordinary array

    def spread(self) -> Any:
        if self._spread is None:
            stack = self.stack
            if stack.node is None and isinstance(stack.numbers, Symbol) and self.size > MOST_SPREAD:
                stack.numbers.tape.refuse("")
            self._spread = stack.whole()
            if self._is_shared and isinstance(self._spread, np.ndarray):
                self._spread.flags.writeable = False
        return self._spread

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.spread(), dtype, copy=bool(copy))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(f"An array has no attribute {name!r}.")
        return getattr(self.spread(), name)

    def __setitem__(self, index: Any, value: Any) -> None:
        self.spread()[_ordinary(index)] = _ordinary(value)

    def __iter__(self) -> Iterator[Any]:
        yield from self.spread()

    def __len__(self) -> int:
        return self.shape[0]

    def __bool__(self) -> bool:
        return bool(self.spread())

    def __repr__(self) -> str:
        return f"<the results of a scan, an array of shape {self.shape}>"


def _ordinary(tree: Any) -> Any:
    leaves, structure = flatten(tree)
    return structure.fill(x.spread() if type(x) is LongArray else x for x in leaves)
