"""Check that we and each peer agree, time us in turn, and print the ratios."""

import argparse
import importlib

SUITES = ["engine", "derivatives", "training", "native", "untuned", "sweep"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; all by default")
for suite in parser.parse_args().suites or SUITES:
    if suite not in SUITES:
        parser.error(f"there is no suite {suite!r}")
    print(f"\n# {suite}", flush=True)
    importlib.import_module(f"benchmarks.{suite}").main()
