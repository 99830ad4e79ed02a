"""When a path moves up to machine code.

Machine code is faster but takes time to build. Unless told otherwise, we build it once the time
that it would have saved equals the time to build it, so a wrong guess costs at most double. Both
times are estimated from counts, never from the clock, so that runs repeat.
"""

from __future__ import annotations

import functools
import importlib
import os
import re
from collections.abc import Callable
from typing import Generic, TypeVar

from autograd.compiler.runtime.account import CostAccount
from autograd.support.collector import without_garbage_collection

T = TypeVar("T")

# Rough nanoseconds to build: to start, for each scalar operation, and for each loop.
BUILD_START, BUILD_OPERATION, BUILD_LOOP = 60e6, 30e3, 3e6


class Tiering(Generic[T]):
    """A count of one path's work, and the machine code that `build` makes when that pays."""

    def __init__(
        self, backend: str | None, account: CostAccount, build_cost: float, build: Callable[[], T]
    ) -> None:
        self.backend, self._build = backend, without_garbage_collection(build)
        self._account = account
        self._cost = self._to_break_even = (
            BUILD_START + build_cost
        )  # the saving that is still needed
        self._native: T | None = None

    def native(self, saving: float, to_come: float = 0) -> T | None:
        """Machine code, or None. It would save `saving` now, and is sure to save `to_come`."""
        if self._native is None and self.backend != "numpy":
            self._to_break_even -= saving
            can_pay = max(self._account.balance, to_come) >= self._cost
            if self.backend == "native" or (to_come >= self._to_break_even and can_pay):
                if _llvm_problem():  # LLVM is slow to load, so this is the last thing that we ask
                    self.backend = "numpy"
                else:
                    self._native = self._build()
                    self._account.pay(0 if to_come else self._cost)
        return self._native


def chosen(backend: str | None) -> str | None:
    """The back end that the argument or the environment asks for, or None to leave it to us."""
    backend = backend or os.environ.get("STEPGRAD_BACKEND") or None
    if backend not in (None, "numpy", "native"):
        raise ValueError(f"The backend must be 'numpy', 'native' or None, not {backend!r}.")
    if backend == "native" and (problem := _llvm_problem()):
        raise ImportError(
            f"The native backend needs llvmlite 0.45 or later, but {problem}. "
            'Run pip install --upgrade llvmlite, or use the backend "numpy".'
        )
    return backend


@functools.cache
def _llvm_problem() -> str | None:
    """Why machine code cannot be built here, or None if it can."""
    try:
        version = importlib.import_module("llvmlite").__version__
        if [int(number) for number in re.findall(r"\d+", version)] < [0, 45]:
            return f"this is {version}"  # such as Colab's, which cannot read the text that we write
        from autograd.compiler.backends.native.module import try_out

        try_out()
    except Exception as error:  # each way of being broken raises its own kind
        return f"it does not load ({type(error).__name__}: {error})"
    return None
