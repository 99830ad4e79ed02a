"""How the special functions are computed. Their derivatives are in `special.py`, and not here.

Each algorithm is written once, as `f(m, x)`. It uses arithmetic and the functions of a kit `m`, so
the same lines run on one float, on a NumPy array, and on a vector of machine registers.

- `kit.py`         what a kit has, and the one for floats
- `on_arrays.py`   the one for NumPy
- `elementary.py`  `asinh`, `logaddexp` and others that only need care over rounding
- `normal.py`      `erf` and the normal distribution
- `gamma.py`       `lgamma`, `digamma` and `betaln`
- `entries.py`     `Special`, which makes an entry of the table from an algorithm
"""
