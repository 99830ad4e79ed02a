"""Which back end runs a program.

Machine code is faster but takes time to build. Unless told otherwise, we build it once the time
that it would have saved equals the time to build it, so a wrong guess costs at most double. Both
times are estimated from counts, never from the clock, so that runs repeat.
"""

from __future__ import annotations

import functools
import importlib.util
import os

# Rough costs in nanoseconds.
PYTHON_OPERATION = 12
NUMPY_CALL = 900
NUMPY_ELEMENT = 0.6
BUILD_START = 60e6
BUILD_OPERATION = 30e3
BUILD_STEP = 3e6


def chosen(backend: str | None) -> str | None:
    """The back end that the argument or the environment asks for, or None to leave it to us."""
    backend = backend or os.environ.get("STEPGRAD_BACKEND") or None
    if backend not in (None, "numpy", "native"):
        raise ValueError(f"The backend must be 'numpy', 'native' or None, not {backend!r}.")
    if backend == "native" and not _has_llvm():
        raise ImportError("The native backend needs llvmlite: pip install llvmlite")
    return backend if _has_llvm() else "numpy"


@functools.cache
def _has_llvm() -> bool:
    return importlib.util.find_spec("llvmlite") is not None


def wants_native(backend: str | None, saving: float, building: float) -> bool:
    return backend == "native" or (backend is None and saving >= BUILD_START + building)
