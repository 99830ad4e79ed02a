"""What drives the stages: when to trace, which path a call takes, and when to build.

- `jitted.py`      `jit`, which sorts calls by their `arguments.py`
- `cache.py`       the paths of one function, and how a call, an `invocation.py`, adds one
- `account.py`     whether they can afford to, going by the counts of `measuring.py`
- `forks.py`       the line to blame, when they cannot
- `entry.py`       the quick way from a call to those paths
- `path.py`        one path, on the back end that `tiering.py` has chosen so far
- `hosting.py`     a compiled call inside another function
- `loops/`         `scan`
- `rows/`          the same for a function of one row, and for training
"""
