"""One job, at its own size or at others, as in `python -m benchmarks.jobs garch 500 2000000`."""

import sys

from benchmarks.jobs import run

job, *sizes = sys.argv[1:]
for size in map(int, sizes or [0]):
    run(job, size)
