"""What drives the stages: when to trace, which path a call takes, and when to build.

- `decorator.py`   `jit`
- `jitted.py`      what it returns, which sorts calls by their `arguments.py`
- `cache.py`       the paths of one function, and how a call, an `invocation.py`, adds one
- `recording.py`   the trace that makes a path, and the tests of it
- `account.py`     whether a function can afford one, going by the counts of `measuring.py`
- `blame.py`       what a warning names, when it cannot
- `entry.py`       the quick way from a call to those paths
- `path.py`        one path, on the back end that `tiering.py` has chosen so far
- `hosting.py`     a compiled call inside another function
- `loops/`         `scan`
- `rows/`          the same for a function of one row, and for training
"""
